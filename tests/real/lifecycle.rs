//! Either tool stops what the other started, and neither is misled by an old pid file.

use std::process::Command;

use flink_launcher::sys::host::procfs::{is_alive, listening_ports};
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
    wait_for("its ports", || listening_ports(pid)?.pop());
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
fn a_daemon_whose_pid_folder_the_script_misread_is_stopped() {
    for line in ["env.pid.dir: \"ROOT/pid\"", "env.pid.dir: ROOT/pid\r"] {
        let sandbox = Sandbox::real("1.18", 17).with_listening_java();
        sandbox.add_config(&line.replace("ROOT", sandbox.root.to_str().unwrap()));
        let mut stock = sandbox.script("flink-daemon.sh", &["start", "taskexecutor"]);
        sandbox.succeed(stock.env_remove("FLINK_PID_DIR"));
        let pid = wait_for("its first line", || {
            let out = std::fs::read_to_string(
                sandbox.home.join("log/flink-tester-taskexecutor-0-host.out"),
            );
            out.ok()?.strip_prefix("fake JVM ")?.trim().parse().ok()
        });
        sandbox.succeed(sandbox.launcher(&["taskmanager", "stop"]).env_remove("FLINK_PID_DIR"));
        assert!(!is_alive(Pid::from_raw(pid)), "{line}");
    }
}

#[test]
fn a_thread_of_a_jvm_is_not_taken_for_a_process() {
    let sandbox = Sandbox::real("2.3", 17);
    Cluster::configure(&sandbox);
    let pid = sandbox.json(&["taskmanager", "start"])["pids"][0].clone();
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let thread = threads.flatten().nth(1).unwrap().file_name();
    sandbox.write("pid/flink-tester-taskexecutor.pid", format!("{pid}\n{}\n", thread.display()));
    assert_eq!(sandbox.json(&["taskmanager", "status"])["pids"], serde_json::json!([pid]));
    sandbox.stdout(&["taskmanager", "stop"]);
}

#[test]
fn a_network_bound_on_the_command_line_does_not_stop_a_taskmanager() {
    let sandbox = Sandbox::real("2.3", 17);
    Cluster::configure(&sandbox);
    sandbox.stdout(&["taskmanager", "start", "-Dtaskmanager.memory.network.max=1g"]);
    sandbox.stdout(&["taskmanager", "stop"]);
}
