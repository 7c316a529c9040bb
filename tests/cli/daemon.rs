//! `start`, `stop` and `status`, with a stand-in JVM that listens.

use std::{collections::HashSet, fs, os::unix::fs::symlink};

use flink_launcher::sys::host::procfs::is_alive;
use nix::unistd::Pid;

use crate::support::{Running, Sandbox, snapshot, wait_for};

const PID_FILE: &str = "pid/flink-tester-taskexecutor.pid";

fn sandbox() -> Sandbox {
    Sandbox::fake("2.3.0").with_listening_java()
}

fn alive(pid: i32) -> bool {
    is_alive(Pid::from_raw(pid))
}

fn code(sandbox: &Sandbox, arguments: &[&str]) -> Option<i32> {
    sandbox.launcher(arguments).output().unwrap().status.code()
}

#[test]
fn start_status_stop() {
    let sandbox = sandbox();
    assert_eq!(code(&sandbox, &["taskmanager", "status"]), Some(3));
    sandbox.stdout(&["taskmanager", "start"]);
    let [pid] = sandbox.pids("taskexecutor")[..] else { panic!() };
    assert_eq!(
        sandbox.read("flink/log/flink-tester-taskexecutor-0-host.out"),
        format!("fake JVM {pid}\n")
    );
    let status = sandbox.stdout(&["taskmanager", "status"]);
    assert!(status.starts_with(&format!("taskmanager is running (pid {pid})\n")), "{status}");
    assert_eq!(sandbox.json(&["taskmanager", "stop"])["pids"][0], pid);
    assert!(!alive(pid) && !sandbox.root.join(PID_FILE).exists());
    assert_eq!(code(&sandbox, &["taskmanager", "stop"]), Some(0));
}

#[test]
fn the_launchers_options_count_wherever_they_stand_and_stop_takes_no_others() {
    let sandbox = sandbox();
    let moved =
        sandbox.stdout(&["taskmanager", "print", "-Da=b", "--conf-dir", "flink/conf", "-D", "c=d"]);
    assert!(
        moved.contains("--configDir flink/conf") && moved.ends_with("-Da=b -D c=d\n"),
        "{moved}"
    );
    sandbox.stdout(&["taskmanager", "start"]);
    for (word, expected) in [("--dry-run", 2), ("123", 2), ("--help", 0)] {
        assert_eq!(code(&sandbox, &["taskmanager", "stop", "-Da=b", word]), Some(expected));
    }
    assert_eq!(code(&sandbox, &["taskmanager", "status"]), Some(0));
}

#[test]
fn stop_kills_a_jvm_that_ignores_term() {
    let sandbox = sandbox();
    sandbox.stdout(&["-Denv.java.opts=-Dfake.stubborn", "taskmanager", "start"]);
    let pid = sandbox.pids("taskexecutor")[0];
    let said = sandbox.run(&["taskmanager", "stop", "--timeout", "1"]);
    assert!(said.starts_with("exit 0") && said.contains("Killed pid"), "{said}");
    assert!(!alive(pid));
}

#[test]
fn stop_passes_over_a_dead_entry_and_a_later_start_takes_a_free_slot() {
    let sandbox = sandbox();
    (0..4).for_each(|_| drop(sandbox.stdout(&["taskmanager", "start"])));
    let pids = sandbox.pids("taskexecutor");
    for pid in [pids[0], pids[3]] {
        nix::sys::signal::kill(Pid::from_raw(pid), nix::sys::signal::SIGKILL).unwrap();
        wait_for("its end", || (!alive(pid)).then_some(()));
    }
    sandbox.stdout(&["taskmanager", "stop"]);
    assert!(alive(pids[1]) && !alive(pids[2]));
    assert_eq!(sandbox.pids("taskexecutor"), [pids[1]]);
    assert!(sandbox.stdout(&["taskmanager", "print"]).contains("taskexecutor-2-host.log"));
}

#[test]
fn twenty_starts_at_once_get_twenty_slots() {
    let sandbox = sandbox();
    let starts: Vec<_> =
        (0..20).map(|_| Running::start(&mut sandbox.launcher(&["taskmanager", "start"]))).collect();
    starts.into_iter().for_each(|mut start| assert!(start.child.wait().unwrap().success()));
    let pids: HashSet<_> = sandbox.pids("taskexecutor").into_iter().collect();
    let owner =
        |slot| sandbox.read(&format!("flink/log/flink-tester-taskexecutor-{slot}-host.out"));
    let owners: HashSet<i32> =
        (0..20).map(|slot| owner(slot)[9..].trim().parse().unwrap()).collect();
    assert_eq!((pids.len(), &pids), (20, &owners));
    sandbox.stdout(&["taskmanager", "stop-all"]);
    assert!(!pids.into_iter().any(alive));
}

#[test]
fn a_jvm_that_dies_fails_the_start_and_its_output_outlives_a_restart() {
    let sandbox = sandbox();
    let said = sandbox.run(&["-Denv.java.opts.taskmanager=-Dfake.crash", "taskmanager", "start"]);
    let pid = said.split(['(', ')']).nth(1).unwrap();
    snapshot!("start-failed", said.replace(pid, "pid: [PID]"));
    assert!(!sandbox.root.join(PID_FILE).exists());
    sandbox.stdout(&["taskmanager", "start"]);
    assert!(sandbox.read("flink/log/flink-tester-taskexecutor-0-host.out.1").contains("no room"));
}

#[test]
fn start_waits_for_a_port_unless_told_not_to() {
    let sandbox = sandbox();
    sandbox.add_config("env.java.opts: -Dfake.mute");
    sandbox.stdout(&["taskmanager", "start", "-Da=b", "--no-wait"]);
    let said = sandbox.run(&["taskmanager", "start", "--timeout", "1"]);
    assert!(said.starts_with("exit 1") && said.contains("is not up after 1 s"), "{said}");
    assert_eq!(sandbox.json(&["taskmanager", "status"])["pids"].as_array().unwrap().len(), 2);
}

#[test]
fn a_jvm_that_shows_nothing_is_neither_waited_for_nor_called_up() {
    let sandbox = sandbox();
    sandbox.add_config("env.java.opts: -Dfake.nameless\nrest.port: 0");
    sandbox.write("flink/conf/workers", "localhost\n");
    let output = sandbox.launcher(&["cluster", "start"]).output().unwrap();
    let said = sandbox.transcript(&output);
    assert!(output.status.success() && said.contains("cannot tell whether it is up"), "{said}");
    assert_eq!(said.matches("  unconfirmed  pid ").count(), 2, "{said}");
    sandbox.stdout(&["cluster", "stop"]);
}

#[test]
fn a_server_under_a_thread_name_that_is_not_known_blocks_no_start() {
    let (sandbox, port) = (sandbox(), crate::support::free_port());
    sandbox
        .add_config(&format!("env.java.opts: -Dfake.mute -Dfake.port={port}\nrest.port: {port}"));
    assert_eq!(sandbox.json(&["jobmanager", "start"])["up"], false);
    sandbox.stdout(&["jobmanager", "stop"]);
}

#[test]
fn no_taskmanager_starts_if_the_jobmanager_fails() {
    let sandbox = sandbox();
    sandbox.add_config("env.java.opts.jobmanager: -Dfake.crash");
    sandbox.write("flink/conf/workers", "localhost\n");
    let said = sandbox.run(&["cluster", "start"]);
    assert!(said.starts_with("exit 1") && !said.contains("Starting taskexecutor"), "{said}");
}

#[test]
fn the_foreground_needs_no_pid_file() {
    let sandbox = Sandbox::fake("2.3.0");
    let file = sandbox.write("file", "");
    symlink("/dev/full", sandbox.root.join(PID_FILE)).unwrap();
    for folder in [file.join("pid"), sandbox.root.join("pid")] {
        let mut start = sandbox.launcher(&["taskmanager", "start-foreground"]);
        let arguments = sandbox.record(start.env("FLINK_PID_DIR", folder)).args;
        assert!(arguments.iter().any(|word| word.ends_with("taskexecutor-0-host.log")));
    }
}

#[test]
fn stop_needs_no_valid_configuration() {
    let sandbox = sandbox();
    let ident = format!("test{}", std::process::id());
    let in_tmp = |verb| {
        let mut command = sandbox.launcher(&["taskmanager", verb]);
        let output = command.env_remove("FLINK_PID_DIR").env("FLINK_IDENT_STRING", &ident).output();
        output.unwrap().status.code()
    };
    assert_eq!(in_tmp("start"), Some(0));
    sandbox.config("taskmanager.memory.process.size: 1\n");
    assert_eq!(in_tmp("status"), Some(0));
    sandbox.config("a: [\n");
    assert_eq!([in_tmp("stop"), in_tmp("status")], [Some(0), Some(3)]);
}

#[test]
fn a_pid_file_that_is_a_link_is_neither_followed_nor_replaced() {
    let sandbox = sandbox();
    let target = sandbox.write("precious", "1\n");
    symlink(&target, sandbox.root.join(PID_FILE)).unwrap();
    for verb in ["start", "stop"] {
        snapshot!("pid-file-link", sandbox.run(&["taskmanager", verb]));
    }
    assert_eq!(sandbox.read("precious"), "1\n");
}

#[test]
fn numa_starts_and_stops_one_taskmanager_a_node() {
    let sandbox = sandbox();
    let numactl = "#!/bin/sh\n[ $1 = --show ] && exec echo 'nodebind: 0 1 '\necho $1 $2; shift 3; exec \"$@\"\n";
    let path = format!(
        "{}:/usr/bin:/bin",
        sandbox.program("tools/numactl", numactl).parent().unwrap().display()
    );
    sandbox.add_config("taskmanager.compute.numa: true");
    sandbox.succeed(sandbox.launcher(&["taskmanager", "start"]).env("PATH", &path));
    let out = sandbox.read("flink/log/flink-tester-taskexecutor-1-host.out");
    assert!(out.starts_with("--membind=1 --cpunodebind=1\n"), "{out}");
    sandbox.succeed(sandbox.launcher(&["taskmanager", "stop"]).env("PATH", &path));
    assert!(!sandbox.root.join(PID_FILE).exists());
}

#[test]
fn the_foreground_jvm_can_write_to_files() {
    let sandbox = sandbox();
    sandbox.add_config("env.stdout-err.redirect-to-file: true");
    let jvm = Running::start(&mut sandbox.launcher(&["taskmanager", "start-foreground"]));
    let out = sandbox.home.join("log/flink-tester-taskexecutor-0-host.out");
    let expected = format!("fake JVM {}\n", jvm.child.id());
    wait_for("its output", || fs::read_to_string(&out).ok().filter(|text| *text == expected));
    assert_eq!(sandbox.pids("taskexecutor"), [jvm.child.id() as i32]);
}

#[test]
fn a_local_cluster_follows_masters_and_workers() {
    let sandbox = sandbox();
    sandbox.add_config("high-availability.type: ZooKeeper");
    sandbox.write("flink/conf/masters", "localhost\n127.0.0.1:0 # standby\n");
    sandbox.write("flink/conf/workers", "\u{feff}# rack one\r\n/rack/localhost\r\n\r\nlocalhost");
    sandbox.stdout(&["cluster", "start"]);
    assert_eq!(
        (sandbox.pids("standalonesession").len(), sandbox.pids("taskexecutor").len()),
        (2, 2)
    );
    assert_eq!(code(&sandbox, &["cluster", "status"]), Some(0));
    sandbox.stdout(&["taskmanager", "stop"]);
    assert_eq!(code(&sandbox, &["cluster", "status"]), Some(3));
    let stopped = &sandbox.json(&["cluster", "stop"])["members"];
    assert_eq!([&stopped[2]["result"], &stopped[3]["result"]], ["stopped", "not running"]);
    snapshot!("cluster-status", sandbox.run(&["cluster", "status"]));
}

#[test]
fn a_bad_worker_setting_starts_no_jobmanager() {
    let sandbox = sandbox();
    sandbox.write("flink/conf/workers", "localhost\n");
    assert_eq!(
        code(&sandbox, &["cluster", "start", "-Dtaskmanager.memory.process.size=1m"]),
        Some(78)
    );
    sandbox.write("flink/conf/workers", "-oProxyCommand=x\n");
    snapshot!("cluster-bad-host", sandbox.run(&["cluster", "start"]));
    assert_eq!(fs::read_dir(sandbox.root.join("pid")).unwrap().count(), 0);
}
