//! The time up to the JVM's exec, and that of the commands that only report.

use std::{os::unix::fs::symlink, process::Command};

use crate::{
    LAUNCHER, Pair, RELEASES, launcher,
    support::{Sandbox, fetched, project},
    time,
};

const ROUNDS: usize = 5;
/// A run of the launcher is short enough for the scheduler to blur it.
const RUNS_A_ROUND: usize = 40;

const LAUNCHES: [(&str, &str, &str); 10] = [
    ("taskmanager.sh", "taskmanager", "start-foreground"),
    ("jobmanager.sh", "jobmanager", "start-foreground"),
    ("standalone-job.sh", "standalone-job", "start-foreground"),
    ("historyserver.sh", "history-server", "start-foreground"),
    ("sql-gateway.sh", "sql-gateway", "start-foreground"),
    ("kubernetes-taskmanager.sh", "kubernetes-taskmanager", "-Da=b"),
    ("kubernetes-jobmanager.sh", "kubernetes-jobmanager", "kubernetes-session"),
    ("flink", "flink", "list"),
    ("sql-client.sh", "sql-client", "embedded"),
    ("yarn-session.sh", "yarn-session", "-d"),
];

const WITHOUT_SCRIPT: [&str; 10] = [
    "--memory-limit 2g entrypoint taskmanager",
    "yarn submit job.jar",
    "taskmanager print",
    "taskmanager stop",
    "explain",
    "check",
    "size --parallelism 64 --slots 8",
    "yarn args",
    "systemd unit taskmanager",
    "cluster stop",
];

/// A real release with a start-up cache, and a `java` that ends at once.
fn sandbox(release: &str, change: impl Fn(&Sandbox)) -> Sandbox {
    let mut sandbox = Sandbox::real(release, 17);
    // A script would count as a wrapper, and get no cache.
    let stand_in = sandbox.root.join("jdk");
    std::fs::create_dir_all(stand_in.join("bin")).unwrap();
    for (real, name) in [("bin/java", "bin/java.real"), ("lib", "lib"), ("release", "release")] {
        symlink(sandbox.java_home.join(real), stand_in.join(name)).unwrap();
    }
    let mut rustc = Command::new("rustc");
    rustc.args(["-O", "--edition=2024", "-o"]).arg(stand_in.join("bin/java"));
    sandbox.succeed(rustc.arg(project().join("benches/startup/java.rs")));
    sandbox.java_home = stand_in;
    sandbox.write("flink/opt/flink-sql-gateway-0.jar", "");
    sandbox.write("job.jar", "");
    change(&sandbox);
    sandbox.succeed(&mut launcher(&sandbox, &["warm"]));
    assert!(
        sandbox
            .succeed(&mut launcher(&sandbox, &["taskmanager", "print"]))
            .contains("SharedArchiveFile")
    );
    sandbox
}

fn row(name: &str, mut stock: Option<Command>, mut ours: Command) {
    let mut pair = Pair::default();
    for _ in 0..ROUNDS {
        pair[0].0.extend(stock.as_mut().map(time));
        pair[1].0.extend((0..RUNS_A_ROUND).map(|_| time(&mut ours)));
    }
    let ours = pair[1].median().unwrap();
    let stock = pair[0]
        .median()
        .map(|stock| (format!("{:.0} ms", stock * 1e3), format!("{:.0}x", stock / ours)));
    let (stock, ratio) = stock.unwrap_or_default();
    println!("| {name} | {stock} | {:.2} ms | {ratio} |", ours * 1e3);
}

fn taskmanager_row(name: &str, sandbox: &Sandbox) {
    let stock = sandbox.script("taskmanager.sh", &["start-foreground"]);
    row(name, Some(stock), launcher(sandbox, &["taskmanager", "start-foreground"]));
}

pub fn peak_mib(sandbox: &Sandbox, command: &Command) -> f64 {
    let mut measured = sandbox.command(fetched("fetch-tool", &["time"]));
    sandbox.succeed(
        measured.args(["-f%M", "-opeak"]).arg(command.get_program()).args(command.get_args()),
    );
    sandbox.read("peak").trim().parse::<f64>().unwrap() / 1024.0
}

pub fn run() {
    for release in RELEASES {
        println!("\n| Flink {release} | Stock | Launcher | Ratio |\n|---|--:|--:|--:|");
        let sandbox = sandbox(release, |_| ());
        for (script, role, argument) in LAUNCHES {
            row(
                &format!("`{role} {argument}`"),
                Some(sandbox.script(script, &[argument])),
                launcher(&sandbox, &[role, argument]),
            );
        }
        for line in WITHOUT_SCRIPT {
            row(&format!("`{line}`"), None, launcher(&sandbox, &Vec::from_iter(line.split(' '))));
        }
        row("the stand-in `java` alone", None, sandbox.command(sandbox.java_home.join("bin/java")));
        let peaks = [
            sandbox.script("taskmanager.sh", &["start-foreground"]),
            launcher(&sandbox, &["taskmanager", "start-foreground"]),
        ];
        let [stock, ours] = peaks.map(|command| peak_mib(&sandbox, &command));
        println!("| peak resident size | {stock:.0} MiB | {ours:.1} MiB | |");
        println!("| `compare` | | {:.0} ms | |", time(&mut launcher(&sandbox, &["compare"])) * 1e3);
        sandbox.succeed(sandbox.command(&*LAUNCHER).args(["install", "--no-warm"]));
        let [stock, shim] = ["taskmanager.sh.stock", "taskmanager.sh"]
            .map(|name| sandbox.script(name, &["start-foreground"]));
        row("`taskmanager.sh` as a shim", Some(stock), shim);
    }
    println!(
        "\n| Flink 2.3, `taskmanager start-foreground` | Stock | Launcher | Ratio |\n|---|--:|--:|--:|"
    );
    let many_keys = |sandbox: &Sandbox| {
        sandbox.add_config(&String::from_iter(
            (0..5000).map(|n| format!("site.group{}.key{n}: value {n}\n", n % 70)),
        ));
    };
    taskmanager_row("5,000 keys", &sandbox("2.3", many_keys));
    let many_jars = |sandbox: &Sandbox| {
        let jar = std::fs::read(project().join("templates/WarmJob.jar")).unwrap();
        (0..500).for_each(|n| drop(sandbox.write(&format!("flink/lib/connector-{n}.jar"), &jar)));
    };
    taskmanager_row("500 jars", &sandbox("2.3", many_jars));
}
