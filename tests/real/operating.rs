//! `status` and `restart` beside real daemons on this host.

use std::net::TcpListener;

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::{Value, json};

use crate::support::{Cluster, Sandbox, fetched, free_port, start_zookeeper, wait_for};

fn sandbox(version: &str, jdk: u32) -> Sandbox {
    let sandbox = Sandbox::real(version, jdk);
    sandbox.add_config("env.java.opts.jobmanager: -XX:TieredStopAtLevel=1");
    sandbox.add_config("env.java.opts.taskmanager: -XX:TieredStopAtLevel=1");
    sandbox
}

fn of_each(sandbox: &Sandbox, field: &str) -> Value {
    let status = sandbox.json(&["status"]);
    status["processes"].as_array().unwrap().iter().map(|one| one[field].clone()).collect()
}

fn wait_until_healthy(sandbox: &Sandbox, arguments: &[&str]) {
    let check = [arguments, &["--check"]].concat();
    wait_for("health", || sandbox.run(&check).starts_with("exit 0").then_some(()));
}

fn start_job(sandbox: &Sandbox, version: &str, arguments: &[&str]) {
    let jar = fetched("build-java", &[version, "EndlessJob"]);
    sandbox.stdout(&[&["flink", "run", "-d"], arguments, &[jar.to_str().unwrap()]].concat());
    wait_for("the job", || {
        (sandbox.json(&["status"])["jobs"][0]["state"] == "RUNNING").then_some(())
    });
}

#[test]
fn what_the_scripts_started_is_current_until_the_file_changes() {
    for (version, jdk) in [("1.11", 8), ("2.3", 17)] {
        let sandbox = sandbox(version, jdk);
        let mut cluster = Cluster::configure(&sandbox);
        // An old release misses a TaskManager only by its heartbeat.
        sandbox.add_config(
            "s3.secret-key: hunter2\nheartbeat.interval: 1000\nheartbeat.timeout: 15000",
        );
        sandbox.succeed(&mut sandbox.script("start-cluster.sh", &[]));
        cluster.wait_for_taskmanagers(1);
        assert_eq!(of_each(&sandbox, "stale"), json!([[], []]), "{version}");
        assert_eq!(of_each(&sandbox, "slots"), json!([null, 1]), "{version}");

        let changed = ["taskmanager.memory.process.size", "taskmanager.numberOfTaskSlots"];
        sandbox.add_config(&format!("{}: 1200m\n{}: 2", changed[0], changed[1]));
        assert_eq!(of_each(&sandbox, "stale"), json!([[], changed]), "{version}");
        assert!(
            sandbox.run(&["explain"]).contains("still running as started earlier: taskmanager")
        );
        sandbox.stdout(&["cluster", "restart", "--stale"]);
        assert_eq!(of_each(&sandbox, "stale"), json!([[], []]), "{version}");
        assert_eq!(cluster.rest("/taskmanagers")["taskmanagers"][0]["slotsNumber"], 2);

        // Only the launcher's own record can tell that a secret has changed.
        sandbox.config(
            std::fs::read_to_string(&sandbox.config_file).unwrap().replace("hunter2", "hunter3"),
        );
        assert_eq!(of_each(&sandbox, "stale"), json!([[], ["s3.secret-key"]]), "{version}");
        assert!(!sandbox.run(&["status"]).contains("hunter"));
        sandbox.stdout(&["cluster", "stop"]);
    }
}

#[test]
fn the_older_taskmanager_is_restarted_by_pid_and_no_job_is_lost_unasked() {
    let sandbox = sandbox("1.20", 17);
    let mut cluster = Cluster::configure(&sandbox);
    sandbox.stdout(&["jobmanager", "start"]);
    sandbox.stdout(&["taskmanager", "start", "-Dtaskmanager.numberOfTaskSlots=3"]);
    sandbox.stdout(&["taskmanager", "start", &format!("-Djobmanager.rpc.port={}", free_port())]);
    cluster.wait_for_taskmanagers(1);
    assert_eq!(of_each(&sandbox, "registered"), json!([null, true, false]));
    assert!(sandbox.run(&["status", "--check"]).starts_with("exit 1"));

    let [older, astray] = sandbox.pids("taskexecutor")[..] else { panic!() };
    let restarted = sandbox.json(&["taskmanager", "restart", "--pid", &older.to_string()]);
    assert_eq!(restarted["stopped"], json!([older]));
    assert_eq!(
        sandbox.json(&["taskmanager", "stop", &format!("--pid={astray}")])["pids"][0],
        astray
    );
    wait_until_healthy(&sandbox, &["status"]);
    assert_eq!(of_each(&sandbox, "slots"), json!([null, 3]));

    start_job(&sandbox, "1.20", &[]);
    let before = of_each(&sandbox, "pid");
    for (role, reason) in [
        ("jobmanager", "would end its jobs"),
        ("taskmanager", "take no checkpoints"),
        ("cluster", "take no checkpoints"),
    ] {
        let said = sandbox.run(&[role, "restart"]);
        assert!(said.starts_with("exit 1") && said.contains(reason), "{said}");
    }
    assert_eq!(of_each(&sandbox, "pid"), before);
    assert_eq!(sandbox.json(&["cluster", "stop"])["ended_jobs"][0]["name"], "endless job");
}

#[test]
fn two_jobmanagers_under_zookeeper_are_both_replaced_and_the_job_runs_on() {
    let sandbox = sandbox("1.20", 17);
    Cluster::configure(&sandbox);
    let (_zookeeper, quorum) = start_zookeeper(&sandbox);
    sandbox.add_config(&format!(
        "high-availability.type: zookeeper\nhigh-availability.zookeeper.quorum: {quorum}\n\
         high-availability.storageDir: file://{}/ha",
        sandbox.root.display()
    ));
    let masters = [free_port(), free_port()].map(|port| format!("localhost:{port}\n"));
    sandbox.write("flink/conf/masters", masters.concat());
    sandbox.stdout(&["cluster", "start"]);
    wait_until_healthy(&sandbox, &["cluster", "status"]);
    start_job(&sandbox, "1.20", &["-Dexecution.checkpointing.interval=1s"]);
    let (before, job) = (of_each(&sandbox, "pid"), sandbox.json(&["status"])["jobs"].clone());

    sandbox.add_config("web.refresh-interval: 4s");
    assert_eq!(sandbox.json(&["cluster", "restart", "--stale"])["changed"], true);
    let (after, status) = (of_each(&sandbox, "pid"), sandbox.json(&["cluster", "status"]));
    assert_eq!([0, 1, 2].map(|at| after[at] == before[at]), [false, false, true]);
    assert_eq!((&status["healthy"], &status["jobs"]), (&json!(true), &job));

    let killed = sandbox.pids("standalonesession")[1];
    kill(Pid::from_raw(killed), Signal::SIGKILL).unwrap();
    wait_for("its end", || sandbox.run(&["cluster", "status"]).starts_with("exit 3").then_some(()));
    let members = &sandbox.json(&["cluster", "start"])["members"];
    let started = members.as_array().unwrap().iter().filter(|one| one["result"] == "started");
    assert_eq!(
        (started.count(), of_each(&sandbox, "role")),
        (1, json!(["jobmanager", "jobmanager", "taskmanager"]))
    );
    sandbox.stdout(&["cluster", "stop"]);
}

#[test]
fn https_needs_the_authority_and_takes_no_proxy() {
    let sandbox = sandbox("2.3", 17);
    Cluster::configure(&sandbox);
    let keytool = |arguments: &str| {
        let mut keytool = sandbox.command(sandbox.java_home.join("bin/keytool"));
        keytool.args(arguments.split(' ')).args(["-keystore", "rest.p12", "-storepass", "secret"]);
        sandbox.succeed(&mut keytool)
    };
    keytool("-genkeypair -keyalg RSA -dname CN=flink -ext SAN=ip:127.0.0.1");
    sandbox.write("rest.pem", keytool("-exportcert -rfc"));
    sandbox.add_config(&format!(
        "security.ssl.rest.enabled: true\nsecurity.ssl.rest.keystore: {}/rest.p12\n\
         security.ssl.rest.keystore-password: secret\nsecurity.ssl.rest.key-password: secret",
        sandbox.root.display()
    ));
    sandbox.stdout(&["jobmanager", "start"]);
    let untrusted = sandbox.run(&["status"]);
    assert!(untrusted.starts_with("exit 0") && untrusted.contains("certificate"), "{untrusted}");
    assert!(sandbox.run(&["status", "--check"]).starts_with("exit 1"));
    let mut trusted = sandbox.launcher(&["status", "--check", "--rest-ca", "rest.pem"]);
    trusted.env("HTTPS_PROXY", format!("http://127.0.0.1:{}", free_port()));
    wait_for("health", || trusted.output().unwrap().status.success().then_some(()));
    sandbox.stdout(&["jobmanager", "stop"]);
}

#[test]
fn a_taken_port_is_reported_with_its_holder() {
    let sandbox = sandbox("2.3", 17);
    let cluster = Cluster::configure(&sandbox);
    for port in [cluster.rpc_port, cluster.rest_port] {
        let _holder = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let output = sandbox.launcher(&["--json", "jobmanager", "start"]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let expected = format!("port {port} is taken by pid {}", std::process::id());
        assert!(report["error"]["message"].as_str().unwrap().contains(&expected), "{report}");
        assert_eq!((output.status.code(), &report["changed"]), (Some(1), &json!(false)));
    }
}
