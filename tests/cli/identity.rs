//! Which processes `status` and `stop` take for this Flink's.

use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt},
    process::Command,
};

use flink_launcher::sys::host::procfs::is_alive;
use nix::unistd::Pid;

use crate::support::{Running, Sandbox, project, unprivileged, wait_for};

const PID_FILE: &str = "pid/flink-tester-taskexecutor.pid";

fn sandbox() -> Sandbox {
    Sandbox::fake("2.3.0").with_listening_java()
}

fn alive(pid: i32) -> bool {
    is_alive(Pid::from_raw(pid))
}

fn start(sandbox: &Sandbox, command: &mut Command) -> i32 {
    let report = sandbox.succeed(command.args(["--json", "taskmanager", "start"]));
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    report["pids"][0].as_i64().unwrap() as i32
}

#[track_caller]
fn assert_passed_over(sandbox: &Sandbox, pid: i32) {
    sandbox.write(PID_FILE, format!("{pid}\n"));
    assert!(sandbox.run(&["taskmanager", "status"]).starts_with("exit 3"));
    sandbox.stdout(&["taskmanager", "stop-all"]);
    assert!(alive(pid));
}

#[test]
fn a_pid_that_some_other_program_reuses_is_dropped() {
    let sandbox = sandbox();
    let other = Running::start(Command::new("sleep").arg("600"));
    assert_passed_over(&sandbox, other.child.id() as i32);
    assert!(!sandbox.root.join(PID_FILE).exists());
}

#[test]
fn the_jvm_of_another_install_configuration_or_name_is_left_alone_and_stays_listed() {
    let (sandbox, other) = (sandbox(), sandbox());
    sandbox.write("other-conf/config.yaml", sandbox.read("flink/conf/config.yaml"));
    let conf_dir = sandbox.home.join("conf");
    let mut starts = [
        other.launcher(&[]),
        other.launcher(&["--conf-dir", conf_dir.to_str().unwrap()]),
        sandbox.launcher(&["--conf-dir", "other-conf"]),
    ];
    for command in &mut starts {
        let pid = start(&sandbox, command);
        assert_passed_over(&sandbox, pid);
        assert_eq!(sandbox.pids("taskexecutor"), [pid]);
    }
    let pid = start(&sandbox, sandbox.launcher(&[]).env("FLINK_IDENT_STRING", "other"));
    sandbox.write(PID_FILE, format!("{pid}\n"));
    sandbox.succeed(sandbox.launcher(&["taskmanager", "stop"]).env("FLINK_IDENT_STRING", "tester"));
    assert!(alive(pid));
}

#[test]
fn a_jobs_arguments_do_not_disguise_its_jvm() {
    let sandbox = sandbox();
    sandbox.add_config("rest.port: 0\nenv.java.opts: -Dlog.file=/var/log/flink-mine/b.log");
    let job = ["--job-classname", "X", "-Dlog.file=/var/log/flink-jobs/a.log", "--configDir", "/"];
    sandbox.stdout(&[&["standalone-job", "start"][..], &job].concat());
    let [pid] = sandbox.pids("standalonejob")[..] else { panic!() };
    sandbox.stdout(&["standalone-job", "stop"]);
    assert!(!alive(pid));
}

#[test]
fn a_daemon_is_found_when_its_pid_file_is_gone_or_has_moved() {
    let sandbox = sandbox();
    let pid = start(&sandbox, &mut sandbox.launcher(&[]));
    fs::remove_file(sandbox.root.join(PID_FILE)).unwrap();
    let second = start(&sandbox, &mut sandbox.launcher(&[]));
    assert!(sandbox.home.join("log/flink-tester-taskexecutor-1-host.out").exists());
    assert_eq!(
        sandbox.json(&["taskmanager", "stop-all"])["pids"],
        serde_json::json!([second, pid])
    );

    let clean = sandbox.read("flink/conf/config.yaml");
    sandbox.config(format!("{clean}env.pid.dir: before"));
    let pid = start(&sandbox, sandbox.launcher(&[]).env_remove("FLINK_PID_DIR"));
    sandbox.config(format!("{clean}env.pid.dir: after"));
    sandbox.succeed(sandbox.launcher(&["taskmanager", "stop"]).env_remove("FLINK_PID_DIR"));
    assert!(!alive(pid));
}

#[test]
fn stop_fails_with_the_way_to_a_daemon_that_was_started_under_another_name() {
    let sandbox = sandbox();
    let pid = start(&sandbox, sandbox.launcher(&[]).env("USER", "flink"));
    let said = sandbox.run(&["taskmanager", "stop"]);
    assert!(said.starts_with("exit 1") && said.contains("FLINK_IDENT_STRING=flink "), "{said}");
    assert!(alive(pid));
    sandbox.succeed(sandbox.launcher(&["taskmanager", "stop"]).env("FLINK_IDENT_STRING", "flink"));
    assert!(!alive(pid));
}

#[test]
fn clusters_that_are_kept_apart_by_their_pid_folders_stay_apart() {
    let sandbox = sandbox();
    let pid = start(&sandbox, sandbox.launcher(&[]).env("FLINK_PID_DIR", "other"));
    sandbox.stdout(&["taskmanager", "stop"]);
    assert!(alive(pid));
}

/// Without root, one user starts and stops them.
#[test]
fn root_stops_a_users_daemon_in_a_folder_open_to_all_and_leaves_the_file_to_that_user() {
    let sandbox = Sandbox::fake("2.3.0");
    let java = fs::read_to_string(project().join("tests/support/listening-java")).unwrap();
    let java = sandbox.program("java", &java);
    let (sandbox, mut pids) = (sandbox.with_java(&java), Vec::new());
    for folder in ["pid", "flink/log"] {
        fs::set_permissions(sandbox.root.join(folder), PermissionsExt::from_mode(0o1777)).unwrap();
    }
    let launcher = sandbox.copy_of_launcher();
    for _ in 0..2 {
        pids.push(start(&sandbox, unprivileged(&mut sandbox.command(&launcher))));
    }
    let owner = || sandbox.root.join(PID_FILE).metadata().unwrap().uid();
    let user = owner();
    sandbox.stdout(&["taskmanager", "stop"]);
    assert_eq!((alive(pids[0]), alive(pids[1]), owner()), (true, false, user));
    sandbox.succeed(unprivileged(sandbox.command(&launcher).args(["taskmanager", "stop"])));
    assert!(!alive(pids[0]));
}

#[test]
fn the_jvm_behind_a_wrapper_is_awaited_and_stopped() {
    for ending in ["\nexit $?", " &"] {
        let sandbox = Sandbox::fake("2.3.0");
        let java = project().join("tests/support/listening-java");
        let wrapper = format!("#!/bin/sh\n'{}' \"$@\"{ending}\n", java.display());
        let wrapper = sandbox.program("wrapper", &wrapper);
        let sandbox = sandbox.with_java(&wrapper);
        assert_eq!(sandbox.json(&["taskmanager", "start"])["up"], true);
        let jvm = wait_for("its first line", || {
            let out = sandbox.read("flink/log/flink-tester-taskexecutor-0-host.out");
            out.strip_prefix("fake JVM ")?.trim().parse().ok()
        });
        assert_eq!(sandbox.json(&["taskmanager", "status"])["pids"].as_array().unwrap().len(), 1);
        sandbox.stdout(&["taskmanager", "stop"]);
        assert!(!alive(jvm));
    }
}
