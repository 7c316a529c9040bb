//! Either tool stops what the other started, and neither is misled by an old pid file.

use std::process::Command;

use flink_launcher::host::procfs::{is_alive, listening_ports};
use nix::unistd::Pid;

use crate::support::{Cluster, Running, Sandbox, fetched, wait_for};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tool {
    Launcher,
    Stock,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Earlier {
    Absent,
    Stale,
    Reused,
    Live,
}

fn call(sandbox: &Sandbox, tool: Tool, verb: &str, options: &str) {
    let mut command = match tool {
        Tool::Launcher => sandbox.launcher(&[
            "taskmanager",
            verb,
            "--timeout",
            if verb == "stop" { "1" } else { "120" },
        ]),
        // What taskmanager.sh calls, less its helper JVM.
        Tool::Stock => sandbox.script("flink-daemon.sh", &[verb, "taskexecutor"]),
    };
    let real_java = fetched("fetch-jdk", &["17"]).join("bin/java");
    sandbox.succeed(command.env("REAL_JAVA", real_java).env("FLINK_ENV_JAVA_OPTS", options));
}

fn start(sandbox: &Sandbox, tool: Tool, options: &str) -> Pid {
    call(sandbox, tool, "start", options);
    let pid = Pid::from_raw(*sandbox.pids("taskexecutor").last().unwrap());
    wait_for("its ports", || listening_ports(pid).pop());
    pid
}

#[test]
fn the_launcher_stops_only_the_last_jvm_whatever_the_pid_file_held() {
    for earlier in [Earlier::Absent, Earlier::Stale, Earlier::Reused, Earlier::Live] {
        for (starter, options) in [Tool::Launcher, Tool::Stock]
            .into_iter()
            .flat_map(|tool| [(tool, "-ea"), (tool, "-Dfake.stubborn")])
        {
            let sandbox = Sandbox::real("1.18", 17).with_listening_java();
            let mut other = Running::start(Command::new("sleep").arg("600"));
            let write = |pid: u32| {
                drop(sandbox.write("pid/flink-tester-taskexecutor.pid", format!("{pid}\n")))
            };
            match earlier {
                Earlier::Absent => {}
                Earlier::Stale => write(i32::MAX as u32),
                Earlier::Reused => write(other.child.id()),
                Earlier::Live => drop(start(&sandbox, starter, "-ea")),
            }
            let live = sandbox
                .pids("taskexecutor")
                .into_iter()
                .filter(|_| earlier == Earlier::Live)
                .collect::<Vec<_>>();
            let pid = start(&sandbox, starter, options);
            call(&sandbox, Tool::Launcher, "stop", "");
            assert!(!is_alive(pid), "{earlier:?} {starter:?} {options}");
            assert_eq!(sandbox.pids("taskexecutor"), live, "{earlier:?} {starter:?} {options}");
            call(&sandbox, Tool::Launcher, "stop", "");
            other.assert_alive();
        }
    }
}

#[test]
fn the_stock_script_stops_what_the_launcher_started() {
    let sandbox = Sandbox::real("1.18", 17).with_listening_java();
    let (first, second) =
        (start(&sandbox, Tool::Stock, "-ea"), start(&sandbox, Tool::Launcher, "-ea"));
    assert!(sandbox.home.join("log/flink-tester-taskexecutor-1-host.out").exists());
    sandbox.succeed(sandbox.script("taskmanager.sh", &["stop"]).env("REAL_JAVA", "java"));
    assert!(is_alive(first) && !is_alive(second));
    call(&sandbox, Tool::Launcher, "stop", "");
}

#[test]
fn start_reports_a_real_jvm_that_cannot_bind_its_port() {
    let sandbox = Sandbox::real("2.3", 17);
    let cluster = Cluster::configure(&sandbox);
    let _taken = std::net::TcpListener::bind(("127.0.0.1", cluster.rest_port)).unwrap();
    let said = sandbox.run(&["jobmanager", "start"]);
    assert!(said.starts_with("exit 1") && said.contains("BindException"), "{said}");
    assert!(sandbox.pids("standalonesession").is_empty());
}

#[test]
fn a_network_bound_on_the_command_line_does_not_stop_a_taskmanager() {
    let sandbox = Sandbox::real("2.3", 17);
    Cluster::configure(&sandbox);
    sandbox.stdout(&["taskmanager", "start", "-Dtaskmanager.memory.network.max=1g"]);
    sandbox.stdout(&["taskmanager", "stop"]);
}

#[test]
fn a_silent_taskmanager_starts_without_a_jobmanager_and_so_does_a_history_server() {
    let sandbox = Sandbox::real("1.20", 17);
    let port = Cluster::configure(&sandbox).rest_port;
    sandbox.add_config(&format!(
        "env.log.level: \"OFF\"\nhistoryserver.web.address: 127.0.0.1\nhistoryserver.web.port: {port}\n\
         historyserver.web.tmpdir: {0}/web\nhistoryserver.archive.fs.dir: file://{0}/archive",
        sandbox.root.display()
    ));
    for role in ["taskmanager", "history-server"] {
        let pid = sandbox.json(&[role, "start"])["pids"][0].as_i64().unwrap();
        assert!(!listening_ports(Pid::from_raw(pid as i32)).is_empty());
        sandbox.stdout(&[role, "stop"]);
    }
}
