//! `compare`, `install` and `uninstall` on real releases.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
};

use nix::{
    sys::signal::{SIGINT, killpg},
    unistd::Pid,
};

use crate::support::{Cluster, Running, Sandbox, fetched, snapshot, wait_for};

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
         env.java.opts.taskmanager: -Da=\"x y\" -Db=$(touch ran) -Dpassword=\"a top secret\" -ea",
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
    let left = sandbox.json(&["install", "--no-warm", "--force"])["left_alone"].to_string();
    assert_eq!(left, r#"["jobmanager.sh","flink"]"#);
    assert!(sandbox.read("flink/bin/jobmanager.sh").contains("# my edit"));
    let before = bin(&sandbox);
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

#[test]
fn a_fault_of_the_scripts_excuses_only_the_words_that_it_explains() {
    let sandbox = Sandbox::real("1.20", 17);
    let shipped = sandbox.read("flink/conf/config.yaml");
    let many_keys: String = (0..1500).map(|number| format!("my.key{number}: value\n")).collect();
    let faults = [
        ("# a CR\r\n", "-Da=b"),
        (&*many_keys, "-Da=b"),
        ("", "-Denv.java.opts.taskmanager=-Dgiven"),
        ("env.java.opts.taskmanager: -Da=x|y -Db=$HOME\n", "-Da=b"),
    ];
    let is_as_listed = |(lines, setting): (&str, &str)| {
        sandbox.config(format!("{shipped}{lines}"));
        sandbox.run(&["compare", "taskmanager.sh", setting])
    };
    for said in faults.map(is_as_listed) {
        assert!(said.starts_with("exit 0"), "{said}");
    }
    append(&sandbox, "flink/bin/config.sh", "JVM_ARGS=\"$JVM_ARGS -Db\"");
    for said in faults.map(is_as_listed) {
        assert!(said.contains("  not a listed difference\n    stock    -Db\n"), "{said}");
    }
}

#[test]
fn compare_keeps_the_configuration_from_other_users_and_leaves_nothing_when_interrupted() {
    let sandbox = Sandbox::real("2.3", 17);
    let temporary = || fs::read_dir(sandbox.root.join("tmp")).unwrap().flatten();
    let mut compare = Running::start(sandbox.launcher(&["compare"]).process_group(0));
    let folder = wait_for("its folder", || temporary().next());
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    killpg(Pid::from_raw(compare.child.id() as i32), SIGINT).unwrap();
    assert!(!compare.child.wait().unwrap().success());
    assert_eq!(temporary().count(), 0);
}

#[test]
fn a_shim_runs_the_original_once_a_bypassed_script_is_edited() {
    let sandbox = Sandbox::real("1.12", 11).with_recording_java();
    let call = || {
        let output = sandbox.script("flink", &["list"]).output().unwrap();
        (sandbox.recorded().args.contains(&"-Dsite=1".into()), sandbox.transcript(&output))
    };
    for name in ["config.sh", "flink.stock"] {
        sandbox.stdout(&["install", "--no-warm", "--force"]);
        assert_eq!(call(), (false, "exit 0\n".into()));
        let path = format!("flink/bin/{name}");
        let edited = sandbox.read(&path).replacen("\n", "\nJVM_ARGS=-Dsite=1\n", 1);
        sandbox.program(&path, &edited);
        let (has_edit, said) = call();
        assert!(has_edit && said.contains(&format!("bin/{name} was edited after")), "{said}");
    }
}

#[test]
fn a_shim_of_0_1_0_is_run_upgraded_and_removed() {
    let sandbox = Sandbox::real("1.12", 11).with_recording_java();
    append(&sandbox, "flink/bin/config.sh", "# a vendor's build, installed with --force");
    let before = bin(&sandbox);
    let shim = format!(
        "#!/bin/sh\nset -- {} shim \"$0\" \"$@\"; test -x \"$1\" && exec \"$@\"; shift 3; \
         exec bash \"$(readlink -f \"$0\").stock\" \"$@\" # Written by flink-launcher install\n",
        env!("CARGO_BIN_EXE_flink-launcher")
    );
    for upgrades in [false, true] {
        fs::rename(sandbox.home.join("bin/flink"), sandbox.home.join("bin/flink.stock")).unwrap();
        sandbox.program("flink/bin/flink", &shim);
        let said = sandbox.transcript(&sandbox.script("flink", &["list"]).output().unwrap());
        assert_eq!(said, "exit 0\n");
        if upgrades {
            assert_eq!(
                sandbox.json(&["install", "--no-warm", "--force"])["left_alone"].to_string(),
                "[]"
            );
        }
        sandbox.stdout(&["uninstall"]);
        assert!(bin(&sandbox) == before);
    }
}

#[test]
fn uninstall_leaves_a_home_that_was_never_installed_as_it_is() {
    let sandbox = Sandbox::real("2.3", 17);
    sandbox.write("flink/bin/flink.stock", sandbox.read("flink/bin/flink"));
    let path = |name| sandbox.home.join("bin").join(name);
    fs::hard_link(path("jobmanager.sh"), path("jobmanager.sh.stock")).unwrap();
    let before = bin(&sandbox);
    sandbox.stdout(&["uninstall"]);
    assert!(bin(&sandbox) == before);
}

#[test]
fn a_client_runs_without_any_variable() {
    let sandbox = Sandbox::real("1.20", 17);
    sandbox.stdout(&["install", "--no-warm", "--force"]);
    // Whether a `java` is where bash looks without a PATH depends on the machine.
    let [stock, ours] = ["flink.stock", "flink"].map(|name| {
        let output = sandbox.script(name, &["--version"]).env_clear().output().unwrap();
        String::from_utf8_lossy(&output.stdout).contains("Version: 1.20")
    });
    assert_eq!(ours, stock);
}

#[test]
fn compare_needs_no_thread() {
    let sandbox = Sandbox::real("2.3", 17);
    // No stack of this size can be mapped.
    sandbox
        .succeed(sandbox.launcher(&["compare"]).env("RUST_MIN_STACK", (1_u64 << 60).to_string()));
}
