//! `start` succeeds when a real JVM is up, and only then.

use std::{
    net::{TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    process::Command,
};

use crate::support::{Cluster, RELEASES, Sandbox, fetched, free_port, unprivileged};

fn configured(version: &str, jdk: u32) -> (Sandbox, u16) {
    let sandbox = Sandbox::real(version, jdk);
    let rest_port = Cluster::configure(&sandbox).rest_port;
    sandbox.add_config("env.java.opts.taskmanager: -XX:TieredStopAtLevel=1");
    sandbox.add_config("env.java.opts.jobmanager: -XX:TieredStopAtLevel=1");
    sandbox.write("flink/conf/workers", "localhost\n");
    (sandbox, rest_port)
}

#[track_caller]
fn assert_fails_with(sandbox: &Sandbox, arguments: &[&str], cause: &str) -> String {
    let said = sandbox.run(arguments);
    assert!(said.starts_with("exit 1") && said.contains(cause), "{said}");
    said
}

/// Starts and stops a cluster, which must be known to be up in between.
#[track_caller]
fn assert_confirmed(sandbox: &Sandbox, rest_port: u16, launcher: impl Fn() -> Command) {
    let table = sandbox.succeed(launcher().args(["cluster", "start"]));
    let is_open = || TcpStream::connect(("127.0.0.1", rest_port)).is_ok();
    let was_open = is_open();
    sandbox.succeed(launcher().args(["cluster", "stop"]));
    assert_eq!(table.matches("  started  pid").count(), 2, "{table}");
    assert!(was_open && !is_open());
}

#[test]
fn another_open_port_does_not_stand_in_for_the_data_port() {
    let (sandbox, _) = configured("2.3", 17);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    // Like a metrics reporter it opens a port early on, but it can be kept to loopback.
    sandbox.add_config(&format!(
        "env.java.default-opts.all: -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0\n\
         taskmanager.data.port: {}",
        taken.local_addr().unwrap().port()
    ));
    assert_fails_with(&sandbox, &["taskmanager", "start"], "is taken by pid");
}

#[test]
fn a_taskmanager_that_fails_after_its_last_port_is_open_fails_the_start() {
    let (sandbox, _) = configured("2.3", 17);
    sandbox.add_config(
        "taskmanager.state.local.root-dirs: /proc/none\nstate.backend.local-recovery: true",
    );
    assert_fails_with(&sandbox, &["taskmanager", "start"], "ended before it was up");
}

#[test]
fn a_jobmanager_that_waits_for_zookeeper_is_not_up() {
    let (sandbox, rest_port) = configured("1.20", 17);
    sandbox.add_config(&format!(
        "high-availability.type: zookeeper\nhigh-availability.zookeeper.quorum: 127.0.0.1:{}\n\
         high-availability.storageDir: file://{}/ha",
        free_port(),
        sandbox.root.display()
    ));
    assert_fails_with(
        &sandbox,
        &["jobmanager", "start", "--timeout", "12"],
        "is not up after 12 s",
    );
    assert!(TcpStream::connect(("127.0.0.1", rest_port)).is_err());
    sandbox.stdout(&["jobmanager", "stop", "--timeout", "1"]);
}

#[test]
fn a_taken_rest_port_fails_the_jobmanager_and_no_taskmanager_starts() {
    let (sandbox, rest_port) = configured("2.3", 17);
    // With a cache, TaskManagers do not wait for all of the JobManager's start.
    sandbox.stdout(&["warm"]);
    let taken = TcpListener::bind(("127.0.0.1", rest_port)).unwrap();
    let said = assert_fails_with(&sandbox, &["cluster", "start"], "is taken by pid");
    assert!(!said.contains("Starting taskmanager"), "{said}");
    drop(taken);
    assert_fails_with(
        &sandbox,
        &["cluster", "start", "-Drest.bind-address=192.0.2.1"],
        "no JobManager is up",
    );
    assert_eq!(sandbox.run(&["taskmanager", "status"]).lines().next(), Some("exit 3"));
    assert!(
        sandbox.pids("standalonesession").is_empty() && sandbox.pids("taskexecutor").is_empty()
    );
}

#[test]
fn a_cluster_starts_behind_a_wrapper_that_runs_the_jvm_as_its_child() {
    let (sandbox, rest_port) = configured("2.3", 17);
    let wrapper = format!("#!/bin/sh\n{}/bin/java \"$@\"\nexit $?\n", sandbox.java_home.display());
    let wrapper = sandbox.program("wrapper", &wrapper);
    let sandbox = sandbox.with_java(&wrapper);
    assert_confirmed(&sandbox, rest_port, || sandbox.launcher(&[]));
}

/// A program that its user cannot read hides its descriptors, as one with capabilities does.
#[test]
fn a_cluster_starts_on_a_java_that_hides_its_descriptors() {
    let (sandbox, rest_port) = configured("2.3", 17);
    let (flink, jdk) = (fetched("fetch-flink", &["2.3"]), sandbox.java_home.clone());
    // The other user may be unable to reach the download cache.
    sandbox.succeed(sandbox.command("rm").args(["-r", "flink/lib"]));
    sandbox.succeed(sandbox.command("cp").arg("-r").arg(flink.join("lib")).arg("flink"));
    sandbox.succeed(sandbox.command("cp").arg("-rs").arg(&jdk).arg("closed"));
    sandbox.succeed(
        sandbox
            .command("cp")
            .arg("--remove-destination")
            .arg(jdk.join("bin/java"))
            .arg("closed/bin"),
    );
    let java = sandbox.root.join("closed/bin/java");
    std::fs::set_permissions(java, PermissionsExt::from_mode(0o111)).unwrap();
    sandbox.succeed(sandbox.command("chmod").args(["a+w", "pid", "tmp", "flink/log"]));
    let launcher = sandbox.copy_of_launcher();
    assert_confirmed(&sandbox, rest_port, || {
        let mut command = sandbox.command(&launcher);
        unprivileged(&mut command).env("JAVA_HOME", sandbox.root.join("closed"));
        command
    });
}

#[test]
fn a_silent_taskmanager_starts_without_a_jobmanager_and_so_does_a_history_server() {
    let (sandbox, port) = configured("2.3", 17);
    sandbox.add_config("env.log.level: \"OFF\"");
    assert_history_server_is_confirmed(&sandbox, port);
    assert_eq!(sandbox.json(&["taskmanager", "start"])["up"], true);
    sandbox.stdout(&["taskmanager", "stop"]);
}

fn assert_history_server_is_confirmed(sandbox: &Sandbox, port: u16) {
    sandbox.add_config(&format!(
        "historyserver.web.address: 127.0.0.1\nhistoryserver.web.port: {port}\n\
         historyserver.web.tmpdir: {0}/web\nhistoryserver.archive.fs.dir: file://{0}/archive",
        sandbox.root.display()
    ));
    assert_eq!(sandbox.json(&["history-server", "start", "--timeout", "60"])["up"], true);
    TcpStream::connect(("127.0.0.1", port)).unwrap();
    sandbox.stdout(&["history-server", "stop"]);
}

#[test]
#[ignore = "starts three servers on each of 14 releases"]
fn every_release_shows_when_it_is_up() {
    for (release, jdk) in
        RELEASES.into_iter().map(|release| (release, 11)).chain([("1.11", 8), ("2.3", 25)])
    {
        let (sandbox, rest_port) = configured(release, jdk);
        assert_confirmed(&sandbox, rest_port, || sandbox.launcher(&[]));
        assert_history_server_is_confirmed(&sandbox, rest_port);
    }
}
