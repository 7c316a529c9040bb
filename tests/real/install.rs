//! `compare`, `install` and `uninstall` on real releases.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt};

use crate::support::{Cluster, Sandbox, fetched, snapshot};

fn bin(sandbox: &Sandbox) -> BTreeMap<String, (u32, Vec<u8>)> {
    let describe = |entry: fs::DirEntry| {
        let mode = entry.metadata().unwrap().permissions().mode();
        (entry.file_name().into_string().unwrap(), (mode, fs::read(entry.path()).unwrap()))
    };
    fs::read_dir(sandbox.home.join("bin")).unwrap().flatten().map(describe).collect()
}

fn append(sandbox: &Sandbox, path: &str, line: &str) {
    sandbox.program(path, &format!("{}\n{line}\n", sandbox.read(path)));
}

#[test]
fn the_usual_scripts_run_a_job_after_install_and_uninstall_restores_them() {
    let sandbox = Sandbox::real("2.3", 17);
    let mut cluster = Cluster::configure(&sandbox);
    let before = bin(&sandbox);
    sandbox.stdout(&["install", "--no-warm"]);
    let installed = bin(&sandbox);
    assert_eq!(sandbox.read("flink/bin/taskmanager.sh").lines().count(), 2);
    sandbox.stdout(&["install", "--no-warm", "--force"]);
    assert!(bin(&sandbox) == installed);

    sandbox.succeed(
        sandbox.command("bash").arg("flink/bin/start-cluster.sh").env_remove("FLINK_HOME"),
    );
    cluster.wait_for_taskmanagers(1);
    let job = fetched("build-java", &["2.3", "SmallJob"]);
    sandbox.succeed(&mut sandbox.script("flink", &["run", job.to_str().unwrap()]));
    cluster.wait_for_finished_job();
    sandbox.succeed(&mut sandbox.script("stop-cluster.sh", &[]));
    assert_eq!((cluster.try_rest("/overview"), sandbox.pids("taskexecutor")), (None, vec![]));

    sandbox.stdout(&["uninstall"]);
    assert!(bin(&sandbox) == before);
}

#[test]
fn compare_gives_the_reason_for_each_difference_and_runs_nothing() {
    let sandbox = Sandbox::real("1.20", 17);
    // The stock script would run this Java, and this command, and would empty the `.out` file.
    sandbox.add_config(&format!(
        "env.java.home: {}\nenv.stdout-err.redirect-to-file: true\n\
         env.java.opts.taskmanager: -Da=\"x y\" -Db=$(touch ran) -Dpassword=\"a top secret\"",
        sandbox.java_home.display()
    ));
    let out = sandbox.write("flink/log/flink-tester-taskexecutor-0-host.out", "kept");
    snapshot!("compare", sandbox.run(&["compare"]));
    assert!(!sandbox.root.join("ran").exists());
    assert_eq!(fs::read_to_string(out).unwrap(), "kept");
    assert_eq!(fs::read_dir(sandbox.home.join("log")).unwrap().count(), 1);
}

#[test]
fn install_keeps_local_changes() {
    let sandbox = Sandbox::real("1.12", 11);
    let config_sh = sandbox.read("flink/bin/config.sh");
    append(&sandbox, "flink/bin/config.sh", "JVM_ARGS=-Dsite=1; export SITE=a");
    let before = bin(&sandbox);
    snapshot!("install-differs", sandbox.run(&["install", "--no-warm"]));
    assert!(bin(&sandbox) == before);

    sandbox.program("flink/bin/config.sh", &config_sh);
    append(&sandbox, "flink/bin/taskmanager.sh", "# ours");
    let before = bin(&sandbox);
    let left = sandbox.json(&["install", "--no-warm"])["left_alone"].to_string();
    assert_eq!(left, r#"["taskmanager.sh","start-cluster.sh","stop-cluster.sh"]"#);
    assert!(bin(&sandbox)["taskmanager.sh"] == before["taskmanager.sh"]);
    sandbox.stdout(&["install", "--no-warm", "--force"]);
    assert!(bin(&sandbox)["taskmanager.sh.stock"] == before["taskmanager.sh"]);
    sandbox.stdout(&["uninstall"]);
    assert!(bin(&sandbox) == before);
}

#[test]
fn even_force_overwrites_no_edited_shim_and_no_backup() {
    let sandbox = Sandbox::real("2.3", 17);
    sandbox.write("flink/bin/flink.stock", "my backup");
    sandbox.stdout(&["install", "--no-warm", "--force"]);
    append(&sandbox, "flink/bin/jobmanager.sh", "# my edit");
    let before = bin(&sandbox);
    let left = sandbox.json(&["install", "--no-warm", "--force"])["left_alone"].to_string();
    assert_eq!(left, r#"["jobmanager.sh","flink"]"#);
    assert!(sandbox.run(&["uninstall"]).starts_with("exit 1") && bin(&sandbox) == before);
    sandbox.stdout(&["uninstall", "--force"]);
    assert_eq!(sandbox.read("flink/bin/flink.stock"), "my backup");
}

#[test]
fn an_interrupted_install_is_finished_or_undone_by_the_next_run() {
    let sandbox = Sandbox::real("2.3", 17);
    let before = bin(&sandbox);
    for commands in [&["uninstall"][..], &["install", "uninstall"]] {
        // What a run leaves if it is killed after its first rename.
        sandbox.stdout(&["install", "--no-warm", "--force"]);
        let path = |name| sandbox.home.join("bin").join(name);
        fs::rename(path("jobmanager.sh"), path(".jobmanager.sh.shim")).unwrap();
        fs::hard_link(path("jobmanager.sh.stock"), path("jobmanager.sh")).unwrap();
        for command in commands {
            let no_warm = (*command == "install").then_some("--no-warm");
            sandbox.succeed(sandbox.launcher(&[command, "--force"]).args(no_warm));
        }
        assert!(bin(&sandbox) == before);
    }
}

#[test]
fn a_shim_runs_the_original_once_the_launcher_is_gone() {
    let sandbox = Sandbox::real("1.12", 11).with_recording_java();
    let launcher = sandbox.copy_of_launcher();
    sandbox.succeed(sandbox.command(&launcher).args(["install", "--no-warm", "--force"]));
    let call = || sandbox.record(&mut sandbox.script("flink", &["--json", "a b", "--"])).args;
    let ours = call();
    fs::remove_file(launcher).unwrap();
    let stock = call();
    assert!(stock.iter().any(|word| word.ends_with(".jar:::")), "{stock:?}");
    assert_eq!((&ours[ours.len() - 3..], ours.len()), (&stock[stock.len() - 3..], stock.len()));
}
