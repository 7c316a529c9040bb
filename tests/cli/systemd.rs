//! The units, judged by systemd's own checker.

use crate::support::{Sandbox, fetched, snapshot};

const ROLES: [&str; 5] =
    ["taskmanager", "jobmanager", "standalone-job", "history-server", "sql-gateway"];

fn unit(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let launcher = ["systemd", "unit", "--launcher", "/usr/bin/flink-launcher"];
    sandbox.filtered(&sandbox.stdout(&[&launcher, arguments].concat()))
}

#[test]
fn units_are_pinned() {
    let sandbox = Sandbox::fake("2.3.0");
    for role in ROLES {
        snapshot!(format!("unit-{role}"), unit(&sandbox, &[role]));
    }
    sandbox.add_config("env.log.dir: /home/etl/my logs\nexternal-resources: gpu");
    let options =
        ["taskmanager", "--instance", "--memory-max", "4Gi", "--user", "etl", "--group", "data"];
    snapshot!("unit-instance", unit(&sandbox, &options));
}

#[test]
fn text_is_escaped_and_secrets_are_refused() {
    let sandbox = Sandbox::fake("2.3.0");
    let unit = unit(
        &sandbox,
        &["--flink-home", "/opt/my 100% $flink", "standalone-job", "--name", "a\"b\nc", ";", ""],
    );
    let expected = r#"--flink-home "/opt/my 100%% $$flink" standalone-job start-foreground --name "a\"b\x0ac" ";" """#;
    assert!(unit.contains(expected), "{unit}");
    snapshot!(
        "unit-secret",
        sandbox.run(&["systemd", "unit", "taskmanager", "-Ds3.secret-key=abc"])
    );
}

#[test]
fn a_unit_that_could_not_start_is_refused() {
    let sandbox = Sandbox::fake("2.3.0");
    let refused = [["taskmanager", "--memory-max=4096"], ["history-server", "-Da=b"]];
    snapshot!(
        "unit-refused",
        refused.map(|words| sandbox.run(&[&["systemd", "unit"], &words[..]].concat())).concat()
    );
}

#[test]
fn systemd_accepts_every_unit_and_rates_it_safe() {
    let (sandbox, analyze) = (Sandbox::fake("2.3.0"), fetched("fetch-tool", &["systemd-analyze"]));
    let home = ["--flink-home=/opt/my 100% $flink", "--conf-dir=flink/conf"];
    for role in ROLES {
        for options in [&[][..], &["--instance", "--memory-max=2g"]] {
            sandbox.config(if options.is_empty() { "" } else { "external-resources: gpu" });
            let printed = sandbox.json(&[&home[..], &["systemd", "unit", role], options].concat());
            let file =
                sandbox.write(printed["file"].as_str().unwrap(), printed["unit"].as_str().unwrap());
            let verified = sandbox.command(&analyze).arg("verify").arg(&file).output().unwrap();
            assert_eq!(sandbox.transcript(&verified), "exit 0\n");
            let rating = ["security", "--offline=yes", "--threshold=30"];
            sandbox.succeed(sandbox.command(&analyze).args(rating).arg(&file));
        }
    }
}
