//! `explain`: the tree, its JSON, and the page that shows it.

use flink_launcher::base::units::MIB;

use crate::support::{Sandbox, project, snapshot};

const LARGE: &str = "\
taskmanager.memory.process.size: 14g
taskmanager.memory.managed.fraction: 0.5
taskmanager.memory.jvm-metaspace.size: 96m
taskmanager.memory.network.max: 1g
taskmanager.numberOfTaskSlots: 4
parallelism.default: 16
";
/// Left to itself, the JVM's collector depends on the machine that runs the test.
const G1: &str = "-Denv.java.opts.taskmanager=-XX:+UseG1GC";
const PARALLEL: &str = "-Denv.java.opts.jobmanager=-XX:+UseParallelGC";

#[test]
fn json_has_the_bytes_of_every_region() {
    let sandbox = Sandbox::fake("2.3.0");
    let report = sandbox.config(LARGE).json(&["explain", G1]);
    let expected = [
        ("/memory/flink/bytes", 13216),
        ("/memory/managed/bytes", 6608),
        ("/memory/task_heap/bytes", 5328),
        ("/heap_bytes", 5456),
        ("/direct_bytes", 1152),
        ("/direct/left_bytes", 128),
    ];
    for (path, mebibytes) in expected {
        assert_eq!(report["taskmanager"].pointer(path).unwrap(), mebibytes * MIB, "{path}");
    }
    assert_eq!(report["taskmanager"]["network"]["estimate_per_stage"], 456);
    snapshot!("explain-json", sandbox.filtered(&format!("{report:#}")));
}

#[test]
fn each_region_says_why_it_has_its_size() {
    let fine_grained = "taskmanager.memory.task.heap.size: 1g\ntaskmanager.memory.managed.size: 0\n\
                        taskmanager.network.numberOfBuffers: 4096\njobmanager.heap.size: 1g\n\
                        jobmanager.memory.enable-jvm-direct-memory-limit: true";
    let cases: [(&str, &str, &[&str]); 5] = [
        ("2.3.0", LARGE, &[G1]),
        ("1.17.2", fine_grained, &[PARALLEL]),
        (
            "1.20.5",
            LARGE,
            &[
                "taskmanager",
                "-Denv.java.opts.taskmanager=-XX:+UseZGC -Xmx8g -XX:MaxDirectMemorySize=2g",
            ],
        ),
        (
            "1.20.5",
            "taskmanager.memory.flink.size: 2g\ntaskmanager.memory.framework.off-heap.size: 12m",
            &[G1],
        ),
        ("2.3.0", "jobmanager.memory.process.size: 500m", &[]),
    ];
    let run = |(version, config, arguments): (&str, &str, &[&str])| {
        let sandbox = Sandbox::fake(version);
        let arguments = [&["explain", "--conf-dir=flink/conf"], arguments].concat();
        let mut command = sandbox.config(config).launcher(&arguments);
        sandbox.transcript(&command.env("JAVA_HOME", "jdk").output().unwrap())
    };
    snapshot!("explain", cases.map(run).join("\n"));
}

#[test]
fn it_fits_100_columns_with_and_without_colour() {
    let sandbox = Sandbox::fake("2.3.0");
    let file =
        sandbox.write(&format!("{0}/{0}.yaml", "long".repeat(40)), LARGE.replace("14g", "8000t"));
    let arguments = [
        "explain",
        "-Djobmanager.memory.heap.size=1",
        "-Dlauncher.netty.allocator=pooled",
        "--config",
    ];
    let explain =
        |colour| sandbox.succeed(sandbox.launcher(&arguments).arg(&file).env(colour, "1"));
    let (plain, coloured) = (explain("NO_COLOR"), explain("CLICOLOR_FORCE"));
    assert!(coloured.contains("\x1b[32m█"));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert_eq!(plain.lines().map(|line| line.chars().count()).max(), Some(100), "{plain}");
}

#[test]
fn it_needs_neither_flink_nor_java_nor_a_file() {
    let sandbox = Sandbox::fake("2.3.0");
    let mut command = sandbox.launcher(&["explain", "-Dtaskmanager.memory.process.size=1728m"]);
    let text =
        sandbox.succeed(command.env_clear().env("PATH", "nowhere").env("FLINK_HOME", "nowhere"));
    assert!(text.contains("-Xmx536870902") && text.contains("not found on this machine"), "{text}");
}

#[test]
fn it_shows_the_flags_of_a_launch() {
    let sandbox = Sandbox::fake("1.20.5");
    let report = sandbox.config(LARGE).json(&["explain", "-Dlauncher.netty.allocator=unpooled"]);
    let launch = ["-Dlauncher.netty.allocator=unpooled", "taskmanager", "start-foreground"];
    let launched = sandbox.record(&mut sandbox.launcher(&launch)).args;
    let shown = ["/taskmanager/jvm_flags", "/taskmanager/netty/options"];
    let shown: Vec<_> =
        shown.iter().flat_map(|p| report.pointer(p).unwrap().as_array().unwrap()).collect();
    assert_eq!(shown.len(), 5);
    assert!(shown.iter().all(|flag| launched.iter().any(|word| *flag == word)), "{launched:?}");
}

#[test]
fn a_small_container_gets_the_serial_collector() {
    let sandbox = Sandbox::fake("2.3.0");
    let report =
        sandbox.json(&["explain", "taskmanager", "--mode=container", "--memory-limit=1728m"]);
    assert_eq!(report["taskmanager"]["collector"]["name"], "Serial");
}

#[test]
fn the_page_shows_real_output() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write("config.yaml", LARGE);
    let page = std::fs::read_to_string(project().join("docs/sizing.md")).unwrap();
    let shown = sandbox.stdout(&["explain", "taskmanager", "--config", "config.yaml"]);
    let (same_everywhere, _) = shown.split_once("\nJava ").unwrap();
    assert!(page.contains(LARGE) && page.contains(same_everywhere), "{shown}");
}
