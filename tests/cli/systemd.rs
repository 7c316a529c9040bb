//! The units, judged by systemd's own checker.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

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
    sandbox.add_config(
        "env.log.dir: /home/étl/my logs\nexternal-resources: gpu\nio.tmp.dirs: /data/a,/usr/no/b:/etc/no\n\
         execution.checkpointing.dir: file:///usr/no/100%\nhigh-availability.storageDir: s3://usr/a\n\
         env.java.opts.all: -Xlog:gc:file=/usr/no/gc/gc.log:time -XX:HeapDumpPath=/usr/no/dumps",
    );
    let options =
        ["taskmanager", "--instance", "--memory-max", "4Gi", "--user", "etl", "--group", "data"];
    snapshot!("unit-instance", unit(&sandbox, &options));
    snapshot!(
        "unit-systemd-219",
        unit(&sandbox, &[&options[..], &["--systemd-version=219"]].concat())
    );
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

#[test]
fn the_unit_suits_the_systemd_at_hand() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.program("bin/systemctl", "#!/bin/sh\necho 'systemd 232'; echo +PAM");
    let written = |options: &[&str]| {
        let mut command = sandbox.launcher(&[&["systemd", "unit", "jobmanager"], options].concat());
        sandbox.succeed(command.env("PATH", sandbox.root.join("bin")))
    };
    assert_eq!(written(&[]), written(&["--systemd-version=232"]));
    assert_ne!(written(&[]), written(&["--systemd-version=235"]));
    assert!(
        sandbox
            .run(&["systemd", "unit", "jobmanager", "--systemd-version=215"])
            .starts_with("exit 2")
    );
}

#[test]
fn links_in_the_paths_stay_links() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.program("flink/bin/flink", "");
    sandbox.write("flink/bin/config.sh", "");
    fs::create_dir(sandbox.root.join("path")).unwrap();
    symlink("flink", sandbox.root.join("current")).unwrap();
    symlink(sandbox.root.join("current/bin/flink"), sandbox.root.join("path/flink")).unwrap();
    symlink(sandbox.copy_of_launcher(), sandbox.root.join("path/flink-launcher")).unwrap();
    for folder in ["path", "current/bin"] {
        let mut command = sandbox.command(sandbox.root.join("path/flink-launcher"));
        command.args(["systemd", "unit", "jobmanager"]).env_remove("FLINK_HOME");
        let unit =
            sandbox.filtered(&sandbox.succeed(command.env("PATH", sandbox.root.join(folder))));
        let expected =
            "ExecStart=[ROOT]/path/flink-launcher --flink-home [ROOT]/current jobmanager";
        assert!(unit.contains(expected), "{unit}");
    }
}

#[test]
fn a_launcher_in_a_closed_home_is_not_what_the_unit_runs() {
    let sandbox = Sandbox::fake("2.3.0");
    let launcher = sandbox.copy_of_launcher();
    fs::set_permissions(&sandbox.root, PermissionsExt::from_mode(0o700)).unwrap();
    let mut command = sandbox.command(launcher);
    command.args(["systemd", "unit", "jobmanager", "--user=nobody"]).env_remove("JAVA_HOME");
    let said = sandbox.transcript(&command.output().unwrap());
    assert!(said.contains("ExecStart=/usr/local/bin/flink-launcher "), "{said}");
    snapshot!("unit-closed-home", said.split_once("--- stderr\n").unwrap().1);
}

#[test]
fn a_limit_above_the_machine_is_refused_unless_the_unit_is_for_another() {
    let sandbox = Sandbox::fake("2.3.0");
    let said = sandbox.run(&["systemd", "unit", "taskmanager", "--memory-max=4000t"]);
    assert!(said.starts_with("exit 78") && said.contains("this machine has only"), "{said}");
    assert!(unit(&sandbox, &["taskmanager", "--memory-max=4000t"]).contains("MemoryMax=4000T"));
}
