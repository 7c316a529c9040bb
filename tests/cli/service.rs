//! A start as one of our units makes it. `scripts/test-vm` runs the units themselves.

use std::process::Command;

use crate::support::{Sandbox, snapshot};

fn said(sandbox: &Sandbox, command: &mut Command) -> String {
    sandbox.transcript(&command.output().unwrap())
}

#[test]
fn what_cannot_pass_ends_with_78() {
    let sandbox = Sandbox::fake("2.3.0");
    let mut all = String::new();
    for role in ["history-server", "standalone-job", "sql-gateway"] {
        all += &said(&sandbox, &mut sandbox.service(role, &[]));
    }
    sandbox.write("flink/opt/flink-sql-gateway-2.3.0.jar", "");
    all += &said(&sandbox, &mut sandbox.service("sql-gateway", &[]));
    all += &said(&sandbox, &mut sandbox.service("history-server", &["-Da=b"]));
    all += &said(&sandbox, &mut sandbox.service("jobmanager", &["--timeout=soon"]));
    sandbox.write("state/.starting-flink-standalone-job.service", "");
    all += &said(&sandbox, &mut sandbox.service("standalone-job", &["-j", "Gone"]));
    snapshot!("service-refused", all);
}

#[test]
fn a_job_that_the_launcher_cannot_see_is_left_to_flink() {
    let sandbox = Sandbox::fake("2.3.0");
    for job in [&["--job-classname=Job"][..], &["-pym", "job"], &["--jars", "s3://jobs/a.jar"]] {
        sandbox.record(&mut sandbox.service("standalone-job", job));
    }
}

#[test]
fn the_command_parts_stdout_from_the_log() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write("flink/conf/log4j-console.properties", "appender.c.type = CONSOLE\n");
    let recorded = sandbox.record(&mut sandbox.service("jobmanager", &[]));
    snapshot!("service-command", recorded.args.join("\n"));
    assert!(!recorded.env.contains_key("FLINK_LAUNCHER_UNIT"));
    assert_eq!(sandbox.read("logs/flink-tester-standalonesession-0-host.out"), "");
}

#[test]
fn the_configured_log_folder_wins_over_the_units() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config(&format!("env.log.dir: {}/own", sandbox.root.display()));
    let recorded = sandbox.record(&mut sandbox.service("taskmanager", &[]));
    assert!(recorded.args.iter().any(|word| word.starts_with("-Dlog.file=[ROOT]/own/")));
}
