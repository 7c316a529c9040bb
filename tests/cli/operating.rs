//! `status`, `restart` and `cluster` with stand-in JVMs, which have no REST API.

use std::{
    io::{Read, Write},
    net::TcpListener,
};

use serde_json::{Value, json};

use crate::support::{Sandbox, free_port};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::fake("2.3.0").with_listening_java();
    sandbox.add_config(&format!("rest.port: {}", free_port()));
    sandbox
}

fn stale(sandbox: &Sandbox) -> Value {
    sandbox.json(&["taskmanager", "status"])["processes"][0]["stale"].clone()
}

#[test]
fn each_kind_of_drift_is_named_and_ends_with_a_restart() {
    let sandbox = sandbox();
    sandbox.stdout(&["taskmanager", "start", "-Dpinned=1"]);
    let restart = || sandbox.json(&["taskmanager", "restart", "--stale"])["changed"] == true;
    sandbox.add_config("# a comment\npinned: 2\nrest.flamegraph.enabled: true");
    assert_eq!((stale(&sandbox), restart()), (json!([]), false));
    for key in ["env.java.opts.taskmanager: -Da=b", "parallelism.default: 2"] {
        sandbox.add_config(key);
        assert_eq!((stale(&sandbox), restart()), (json!([key.split(':').next()]), true));
        assert_eq!(stale(&sandbox), json!([]));
    }
    sandbox.write("flink/lib/connector.jar", "");
    assert_eq!((stale(&sandbox), restart()), (json!(["jars"]), true));
    let mut with_variable = sandbox.launcher(&["taskmanager", "status"]);
    assert!(sandbox.succeed(with_variable.env("JVM_ARGS", "-Dc=d")).contains("stale: JVM options"));

    let pids = sandbox.pids("taskexecutor");
    sandbox.add_config("broken: [");
    assert_eq!(stale(&sandbox), json!(["the configuration file"]));
    assert!(sandbox.run(&["taskmanager", "restart"]).starts_with("exit 78"));
    assert_eq!(sandbox.json(&["taskmanager", "stop"])["pids"], json!(pids));
}

#[test]
fn every_outcome_is_one_json_object_that_says_whether_anything_changed() {
    let sandbox = sandbox();
    for (command, code, changed) in [
        ("status", 3, false),
        ("taskmanager start -Dtaskmanager.memory.process.size=1m", 78, false),
        ("taskmanager restart", 0, true),
        ("taskmanager restart --dry-run", 0, false),
        ("taskmanager status --check", 1, false),
        ("taskmanager stop --pid 1", 1, false),
        ("taskmanager stop --stale", 2, false),
        ("taskmanager stop", 0, true),
        ("taskmanager stop", 0, false),
        ("cluster start", 78, false),
        ("no-such-command", 2, false),
    ] {
        let output = sandbox.launcher(&["--json"]).args(command.split(' ')).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).expect(command);
        let outcome = (output.status.code(), &report["changed"]);
        assert_eq!(outcome, (Some(code), &json!(changed)), "{command}: {report}");
    }
}

#[test]
fn a_server_that_is_not_flink_or_never_ends_is_a_reason_and_hides_no_process() {
    let sandbox = sandbox();
    sandbox.stdout(&["taskmanager", "start"]);
    for (is_endless, reason) in [(false, "not that of Flink's REST API"), (true, "limit")] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.local_addr().unwrap());
        let serving = std::thread::spawn(move || {
            let (mut client, _) = server.accept().unwrap();
            assert_ne!(client.read(&mut [0; 4096]).unwrap(), 0);
            client.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n<html>").unwrap();
            while is_endless && client.write_all(&[b' '; 1 << 16]).is_ok() {}
        });
        let said = sandbox.run(&["status", "--rest", &url]);
        serving.join().unwrap();
        assert!(said.starts_with("exit 0") && said.contains("registration unknown"), "{said}");
        assert!(said.contains(reason) || said.contains("no answer within"), "{said}");
    }
    sandbox.stdout(&["taskmanager", "stop"]);
}
