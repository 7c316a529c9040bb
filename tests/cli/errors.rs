//! Pins the messages of a launch that is refused or warned about.

use std::{fs, process::Stdio};

use crate::support::{Sandbox, snapshot, unprivileged};

const SIZE: &str = "taskmanager.memory.process.size: 1728m\n";

/// Starts a role, and checks that a refusal has started and written nothing.
fn said(sandbox: &Sandbox, role: &str) -> String {
    let said = sandbox.run(&[role, "start-foreground"]);
    if !said.starts_with("exit 0") {
        assert!(!sandbox.java_home.join("bin/java.args").exists());
        assert_eq!(fs::read_dir(sandbox.root.join("pid")).unwrap().count(), 0);
    }
    said
}

fn each(version: &str, configs: &[&str]) -> String {
    let section = |config: &&str| {
        let sandbox = Sandbox::fake(version);
        sandbox.config(config.replace("SIZE\n", SIZE));
        let role = if config.starts_with("jobmanager") { "jobmanager" } else { "taskmanager" };
        format!("=== {config:?}\n{}\n", said(&sandbox, role))
    };
    configs.iter().map(section).collect()
}

#[test]
fn memory() {
    snapshot!(
        "errors-memory",
        each(
            "2.3.0",
            &[
                "jobmanager.memory.process.size: 500m",
                "taskmanager.memory.process.size: 2048m\ntaskmanager.memory.framework.heap.size: 1024m",
                "taskmanager.memory.process.size: 4096m\ntaskmanager.memory.flink.size: 1280m",
                "taskmanager.memory.process.size: 2048",
                "taskmanager.memory.process.size: 1.5g",
                "taskmanager.memory.process.size: 4Gi",
                "taskmanager.memory.process.size: 99999999999t",
                "SIZE\ntaskmanager.memory.managed.size: 0.3",
                "SIZE\ntaskmanager.memory.managed.fraction: .nan",
                "SIZE\ntaskmanager.memory.network.min: 2g\ntaskmanager.memory.network.max: 1g",
                "",
            ]
        )
    );
}

#[test]
fn config_yaml() {
    snapshot!(
        "errors-config-yaml",
        each(
            "2.3.0",
            &[
                "SIZE\na: 1\nSIZE\n",
                "SIZE\nrest:\n\tport: 1",
                "SIZE\nrest.port:",
                "SIZE\ntaskmanager.numberOfTaskSlots=2\na: b",
                "taskmanager:\n  memory:\n    process:\n      size:2g",
                "SIZE\n\0",
                "```yaml\nSIZE\n```",
                "SIZE\nrest:\n\u{a0}\u{a0}port: 1",
                "SIZE\ntaskmanager.numberOfTaskSlots\u{a0}: 2",
            ]
        )
    );
}

#[test]
fn flink_conf_yaml() {
    snapshot!(
        "errors-flink-conf-yaml",
        each(
            "1.18.1",
            &[
                "taskmanager.memory.process.size:2g",
                "taskmanager.memory.process.size:\u{a0}2g",
                "SIZE\ntaskmanager.numberOfTaskSlots=2",
                "SIZE\ntaskmanager:\n  numberOfTaskSlots: 2",
                "taskmanager.memory.process.size: \"2g\"",
                "SIZE\ns3.secret-key:abc\nrest.port\t1",
            ]
        )
    );
}

#[test]
fn jvm_options() {
    snapshot!(
        "errors-jvm-options",
        each(
            "2.3.0",
            &[
                "SIZE\nenv.java.opts.all: -Xmx2g",
                "SIZE\nenv.java.opts.all: -Xmx256m",
                "SIZE\nenv.java.opts.all: -Xmx1.5g",
                "SIZE\nenv.java.opts.all: -XX:+UseG1GC\nenv.java.opts.taskmanager: -XX:+UseZGC",
                "SIZE\nenv.java.opts.all: -Dname=O'Brien",
                "SIZE\nenv.java.opts.all: -Dname=two words",
                "SIZE\nenv.java.home: /no/such/jdk",
                "SIZE\nenv.java.home: ${JAVA_HOME}",
                "SIZE\nenv.java.home: jdk/bin/java",
            ]
        )
    );
}

#[test]
fn flink_and_java() {
    let broken = |version, change: &dyn Fn(&Sandbox)| {
        let sandbox = Sandbox::fake(version);
        change(&sandbox);
        said(&sandbox, "taskmanager")
    };
    let remove = |sandbox: &Sandbox, path| fs::remove_file(sandbox.root.join(path)).unwrap();
    let cases = [
        broken("2.3.0", &|sandbox| {
            drop(sandbox.write("jdk/release", "JAVA_VERSION=\"1.8.0_412\""))
        }),
        broken("2.3.0", &|sandbox| remove(sandbox, "jdk/bin/java")),
        broken("2.3.0", &|sandbox| {
            remove(sandbox, "jdk/bin/java");
            sandbox.write("jdk/bin/java", "");
        }),
        broken("2.3.0", &|sandbox| remove(sandbox, "flink/lib/flink-dist-2.3.0.jar")),
        broken("2.3.0", &|sandbox| drop(sandbox.write("flink/lib/flink-dist-2.2.0.jar", ""))),
        broken("2.3.0", &|sandbox| {
            fs::rename(&sandbox.config_file, sandbox.home.join("conf/flink-conf.yaml")).unwrap()
        }),
        broken("1.10.3", &|_| ()),
        broken("2.9.0", &|_| ()),
    ];
    snapshot!("errors-flink-and-java", cases.join("\n"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let laughs: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let inputs = [
        "#".repeat(5 << 20),
        "a: 1\n".repeat(200_000),
        format!("a: {}", "[".repeat(2_000_000)),
        format!("a: {}", "{b: ".repeat(500_000)),
        format!("a0: &a0 x\n{laughs}"),
    ];
    let said_to = |input: &String| {
        let sandbox = Sandbox::fake("2.3.0");
        said(sandbox.config(input), "taskmanager")
    };
    snapshot!("errors-limits", inputs.iter().map(said_to).collect::<String>());
}

#[test]
fn folders_that_cannot_be_written() {
    let sandbox = Sandbox::fake("2.3.0").with_listening_java();
    let launcher = sandbox.copy_of_launcher();
    let start = |verb, modes: [&str; 2]| {
        for (mode, folder) in modes.into_iter().zip(["pid", "flink/log"]) {
            sandbox.succeed(sandbox.command("chmod").args([mode, folder]));
        }
        let output = unprivileged(sandbox.command(&launcher).args(["taskmanager", verb])).output();
        sandbox.transcript(&output.unwrap())
    };
    let said = [start("start", ["777", "555"]), start("start", ["555", "777"])];
    snapshot!("errors-folders", said.concat());
}

#[test]
fn a_full_or_closed_stdout() {
    let sandbox = Sandbox::fake("2.3.0");
    let print = |stdout: Stdio| {
        sandbox.transcript(
            &sandbox.launcher(&["taskmanager", "print"]).stdout(stdout).output().unwrap(),
        )
    };
    let full = print(fs::File::create("/dev/full").unwrap().into());
    assert!(full.starts_with("exit 1") && full.contains("No space left"), "{full}");
    assert_eq!(print(std::io::pipe().unwrap().1.into()), "exit 0\n");
}
