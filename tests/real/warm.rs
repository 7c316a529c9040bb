//! The start-up cache on real JVMs.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::support::{Cluster, Running, Sandbox, fetched, project, wait_for};

/// Tells whether Flink's own classes came from an archive.
const CLASS_LOG: &str = "-Xlog:class+load:file=classes.log";

fn state(sandbox: &Sandbox, settings: &[&str]) -> String {
    let explained = sandbox.json(&[settings, &["explain", "taskmanager"]].concat());
    explained["taskmanager"]["cache"]["state"].as_str().unwrap().into()
}

/// Starts a TaskManager, sees it register, and tells whether it used an archive.
fn registers_from_archive(cluster: &mut Cluster, command: &mut Command) -> bool {
    let jvm = Running::start(
        command.args(["taskmanager", "start-foreground"]).env("JVM_ARGS", CLASS_LOG),
    );
    wait_for("its registration", || jvm.output().contains("Successful registration").then_some(()));
    let loaded = cluster.sandbox.read("classes.log");
    loaded.lines().any(|line| line.contains("TaskManagerRunner source: shared objects file"))
}

fn warmed_cluster(sandbox: &Sandbox) -> Cluster<'_> {
    assert_eq!(state(sandbox, &[]), "missing");
    sandbox.stdout(&["warm"]);
    assert_eq!(state(sandbox, &[]), "in_use");
    let mut cluster = Cluster::start(sandbox, 0);
    assert!(registers_from_archive(&mut cluster, &mut sandbox.launcher(&[])));
    cluster
}

fn archive(sandbox: &Sandbox) -> PathBuf {
    sandbox.json(&["warm"])["taskexecutor"]["file"].as_str().unwrap().into()
}

#[test]
fn a_cache_that_no_longer_fits_costs_only_speed() {
    let sandbox = Sandbox::real("2.3", 17);
    let mut cluster = warmed_cluster(&sandbox);
    let archive = archive(&sandbox);
    let mut starts_without = |expected: &str, settings: &[&str]| {
        assert_eq!(state(&sandbox, settings), expected);
        assert!(
            !registers_from_archive(&mut cluster, &mut sandbox.launcher(settings)),
            "{expected}"
        );
    };
    starts_without("missing", &["-Denv.java.opts.taskmanager=-XX:+UseZGC"]);
    starts_without(
        "missing",
        &[
            "-Dtaskmanager.memory.process.size=40g",
            "-Dtaskmanager.memory.managed.size=0",
            "-Dtaskmanager.memory.network.max=64m",
            "-Denv.java.opts.taskmanager=-Xms64m",
        ],
    );
    starts_without(
        "missing",
        &[&format!("-Denv.java.home={}", fetched("fetch-jdk", &["21"]).display())],
    );
    starts_without("excluded_by", &["-Denv.java.opts.taskmanager=-Xshare:off"]);

    let jar = fs::read(project().join("templates/WarmJob.jar")).unwrap();
    let added = sandbox.write("flink/lib/added.jar", &jar);
    starts_without("jars_changed", &[]);
    fs::remove_file(added).unwrap();
    let (replaced, aside) =
        (sandbox.home.join("lib/flink-cep-2.3.0.jar"), sandbox.root.join("aside"));
    fs::rename(&replaced, &aside).unwrap();
    fs::write(&replaced, jar).unwrap();
    starts_without("jars_changed", &[]);
    fs::rename(aside, replaced).unwrap();
    assert_eq!(state(&sandbox, &[]), "in_use");

    for (path, open, closed) in [(&archive, 0o666, 0o644), (&sandbox.home, 0o775, 0o755)] {
        fs::set_permissions(path, PermissionsExt::from_mode(open)).unwrap();
        assert_eq!(state(&sandbox, &[]), "untrusted");
        fs::set_permissions(path, PermissionsExt::from_mode(closed)).unwrap();
    }
    fs::File::options().write(true).open(&archive).unwrap().set_len(20 << 20).unwrap();
    starts_without("damaged", &[]);
}

#[test]
fn a_warmed_cluster_runs_a_job_on_jdk_11() {
    let sandbox = Sandbox::real("1.12", 11);
    sandbox.stdout(&["warm"]);
    assert!(sandbox.stdout(&["jobmanager", "print"]).contains("SharedArchiveFile"));
    Cluster::start(&sandbox, 1).run_job(&fetched("build-java", &["1.12", "SmallJob"]));
}

#[test]
fn jdk_25_uses_its_aot_cache() {
    let sandbox = Sandbox::real("2.3", 25);
    warmed_cluster(&sandbox);
    assert!(sandbox.stdout(&["taskmanager", "print"]).contains("-XX:AOTCache="));
}

#[test]
#[ignore = "warms five times"]
fn every_kind_of_archive_is_used() {
    let big_heap = "taskmanager.memory.task.heap.size: 40g\ntaskmanager.memory.managed.size: 0\n\
                    taskmanager.memory.network.max: 64m\ntaskmanager.memory.process.size: 42g\n\
                    taskmanager.memory.jvm-overhead.max: 2g\ntaskmanager.memory.network.min: 64m\n\
                    taskmanager.memory.flink.size: 41280m\nenv.java.opts.taskmanager: -Xms64m";
    let zgc = "env.java.opts.taskmanager: -XX:+UseZGC";
    for (release, jdk, settings) in [
        ("1.20", 11, ""),
        ("1.20", 21, ""),
        ("2.3", 17, big_heap),
        ("2.3", 21, zgc),
        ("2.3", 25, zgc),
    ] {
        warmed_cluster(Sandbox::real(release, jdk).add_config(settings));
    }
}

#[test]
fn an_interrupted_warm_leaves_no_jvm_and_no_file() {
    let sandbox = Sandbox::real("2.3", 17);
    let jvms = || {
        let in_sandbox = |process: &fs::DirEntry| {
            process.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(&sandbox.home))
        };
        fs::read_dir("/proc").unwrap().flatten().filter(in_sandbox).count()
    };
    // KILL leaves files, which the next run clears.
    for signal in [Signal::SIGKILL, Signal::SIGINT] {
        let mut warm = Running::start(&mut sandbox.launcher(&["warm"]));
        wait_for("both JVMs", || (jvms() == 2).then_some(()));
        kill(Pid::from_raw(warm.child.id() as i32), signal).unwrap();
        assert!(!warm.child.wait().unwrap().success());
        wait_for("their end", || (jvms() == 0).then_some(()));
        assert_eq!(state(&sandbox, &[]), "missing");
    }
    assert!(!sandbox.home.join("launcher-cache").exists());
    assert_eq!(fs::read_dir(sandbox.root.join("tmp")).unwrap().count(), 0);
}
