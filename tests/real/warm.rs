//! The start-up cache on real JVMs.

use std::{
    fs,
    os::unix::{
        fs::{FileExt, MetadataExt, PermissionsExt, symlink},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};

use flink_launcher::sys::host::procfs;
use nix::{
    libc,
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::support::{Cluster, Running, Sandbox, fetched, project, unprivileged, wait_for};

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
    sandbox.json(&["warm"])["taskmanager"]["file"].as_str().unwrap().into()
}

/// The processes that run in `warm`'s folder.
fn trainees(sandbox: &Sandbox) -> Vec<Pid> {
    let in_sandbox = |process: &fs::DirEntry| {
        process.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(&sandbox.home))
    };
    let processes = fs::read_dir("/proc").unwrap().flatten().filter(in_sandbox);
    processes.filter_map(|one| one.file_name().to_str()?.parse().ok()).map(Pid::from_raw).collect()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o777
}

/// Writes into a file, and leaves its size and its time as they were.
fn overwrite(path: &Path, offset: u64, bytes: &[u8]) {
    let file = fs::File::options().write(true).open(path).unwrap();
    let before = file.metadata().unwrap();
    file.write_all_at(bytes, offset).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(file.metadata().unwrap().len(), before.len());
}

/// The same content and time in a new file, as in an image's layer.
fn replace_with_copy(sandbox: &Sandbox, path: &Path) {
    sandbox.succeed(sandbox.command("cp").arg("-p").arg(path).arg("copy"));
    fs::rename(sandbox.root.join("copy"), path).unwrap();
}

/// Two jars of `Greeter.java` that say `age`. The first is for `lib/`, and names the second in its
/// manifest. They are not compressed, so their sizes are the same for any three letters.
fn greeter_jars(sandbox: &Sandbox, age: &str) -> [Vec<u8>; 2] {
    let source = include_str!("../java/Greeter.java").replace("old ", &format!("{age} "));
    let services = "META-INF/services/org.apache.flink.core.fs.FileSystemFactory";
    sandbox.write("Greeter.java", source);
    sandbox.write(services, "Greeter\n");
    sandbox.write("manifest", "Class-Path: ../more/words.jar\n");
    let tool = |name| sandbox.command(fetched("fetch-jdk", &["17"]).join("bin").join(name));
    sandbox.succeed(tool("javac").args(["-proc:none", "-cp", "flink/lib/*", "Greeter.java"]));
    sandbox.succeed(tool("jar").args(["c0fm", "1.jar", "manifest", "Greeter.class", services]));
    sandbox.succeed(tool("jar").args(["c0f", "2.jar", "Words.class"]));
    ["1.jar", "2.jar"].map(|jar| fs::read(sandbox.root.join(jar)).unwrap())
}

fn use_copy_of_jdk(sandbox: &mut Sandbox) {
    sandbox.succeed(sandbox.command("cp").arg("-a").arg(&sandbox.java_home).arg("jdk"));
    sandbox.java_home = sandbox.root.join("jdk");
}

#[test]
fn a_file_of_the_same_size_and_time_is_known_by_its_content() {
    let mut sandbox = Sandbox::real("2.3", 17);
    use_copy_of_jdk(&mut sandbox);
    let (old, new) = (greeter_jars(&sandbox, "old"), greeter_jars(&sandbox, "new"));
    let greeter = sandbox.write("flink/lib/greeter.jar", &old[0]);
    let words = sandbox.write("flink/more/words.jar", &old[1]);
    let (archive, modules) = (archive(&sandbox), sandbox.java_home.join("lib/modules"));
    let greeting = || {
        let said =
            sandbox.succeed(sandbox.launcher(&["flink", "--version"]).env("JVM_ARGS", CLASS_LOG));
        said.lines().next().unwrap().to_owned()
    };

    overwrite(&greeter, 0, &new[0]);
    assert_eq!(greeting(), "new greeter, old words");
    assert_eq!(state(&sandbox, &[]), "jars_changed");
    overwrite(&greeter, 0, &old[0]);
    overwrite(&words, 0, &new[1]);
    assert_eq!(greeting(), "old greeter, new words");
    overwrite(&words, 0, &old[1]);

    for file in [&greeter, &words, &modules, &archive] {
        replace_with_copy(&sandbox, file);
    }
    assert_eq!(state(&sandbox, &[]), "in_use");
    assert_eq!(greeting(), "old greeter, old words");
    assert!(sandbox.read("classes.log").contains("Words source: shared objects file"));

    // `warm` keeps the archive, and seals the copies so that launches need not read them.
    let seal = || fs::read(archive.with_extension("seal")).unwrap();
    let (sealed, inode) = (seal(), archive.metadata().unwrap().ino());
    sandbox.stdout(&["warm"]);
    assert_ne!(seal(), sealed);
    assert_eq!(archive.metadata().unwrap().ino(), inode);

    overwrite(&modules, 50 << 20, b"another class");
    fs::File::options()
        .write(true)
        .open(&modules)
        .unwrap()
        .set_modified(std::time::SystemTime::now())
        .unwrap();
    assert_eq!(state(&sandbox, &[]), "jdk_changed");
}

#[test]
fn a_damaged_archive_is_left_unused_and_warm_replaces_it() {
    let sandbox = Sandbox::real("2.3", 17);
    let statuses = sandbox.json(&["warm"]);
    let [client, jobmanager, taskmanager] = ["flink", "jobmanager", "taskmanager"]
        .map(|role| PathBuf::from(statuses[role]["file"].as_str().unwrap()));
    overwrite(&client, 1 << 20, &vec![0xff; 8 << 20]);
    let client_uses_archive = || {
        sandbox.succeed(sandbox.launcher(&["flink", "--version"]).env("JVM_ARGS", CLASS_LOG));
        sandbox.read("classes.log").contains("CliFrontend source: shared objects file")
    };
    assert!(!client_uses_archive());

    // As a failing disk leaves it: the content is not the sealed one, and no time shows that.
    let seal = jobmanager.with_extension("seal");
    let mut sealed: serde_json::Value = serde_json::from_slice(&fs::read(&seal).unwrap()).unwrap();
    sealed["archive"]["content"] = "0".into();
    fs::write(seal, sealed.to_string()).unwrap();

    let seal_of_0_1 = r#"{"kind":"dynamic","jdk":"0a","jars":"0b","archive":"0c"}"#;
    fs::write(taskmanager.with_extension("seal"), seal_of_0_1).unwrap();
    assert_eq!(state(&sandbox, &[]), "outdated");

    let inodes = || [&client, &jobmanager, &taskmanager].map(|file| file.metadata().unwrap().ino());
    let before = inodes();
    assert_eq!(sandbox.json(&["warm"]), statuses);
    assert!(inodes().iter().zip(before).all(|(now, before)| *now != before));
    assert!(client_uses_archive());
}

#[test]
fn a_wrapper_that_switches_jdks_gets_only_options_that_fit() {
    let sandbox = Sandbox::real("2.3", 25);
    sandbox.program("manager/bin/java", "#!/bin/sh\nexec \"${0%/*}/../chosen/bin/java\" \"$@\"\n");
    sandbox.write("manager/release", "JAVA_VERSION=\"25\"\n");
    let run = |arguments: &[&str]| {
        let path = format!("{}/manager/bin:/usr/bin:/bin", sandbox.root.display());
        sandbox.succeed(sandbox.launcher(arguments).env_remove("JAVA_HOME").env("PATH", path))
    };
    let chosen = sandbox.root.join("manager/chosen");
    symlink(&sandbox.java_home, &chosen).unwrap();
    let warmed = run(&["warm"]);
    fs::remove_file(&chosen).unwrap();
    symlink(fetched("fetch-jdk", &["17"]), &chosen).unwrap();
    assert!(run(&["flink", "--version"]).contains("Version: 2.3"));
    assert!(warmed.contains("java is a wrapper"), "{warmed}");
    assert!(run(&["--json", "explain", "taskmanager"]).contains("\"major\": 17"));
}

#[test]
fn only_the_own_java_of_a_hotspot_jdk_gets_a_cache() {
    let mut sandbox = Sandbox::real("2.3", 17);
    use_copy_of_jdk(&mut sandbox);
    let warmed = || sandbox.json(&["warm"])["taskmanager"]["state"].clone();
    // OpenJ9 has this folder, beside a lib/server/libjvm.so that leads to it.
    let openj9 = sandbox.write("jdk/lib/j9vm/libjvm.so", "");
    assert_eq!(warmed(), "not_hotspot");
    fs::remove_dir_all(openj9.parent().unwrap()).unwrap();
    assert_eq!(state(&sandbox, &["-Denv.java.opts.taskmanager=-zero"]), "excluded_by");

    // A program in its place that does not answer as HotSpot does.
    sandbox.succeed(sandbox.command("install").args(["/bin/true", "jdk/bin/java"]));
    assert_eq!(warmed(), "not_hotspot");

    let other = fetched("fetch-jdk", &["21"]).join("bin/java");
    sandbox.program("jdk/bin/java", &format!("#!/bin/sh\nexec '{}' \"$@\"\n", other.display()));
    assert_eq!(warmed(), "wrapper");
    assert_eq!(sandbox.json(&["explain", "taskmanager"])["taskmanager"]["java"]["major"], 21);
    assert!(!sandbox.home.join("launcher-cache").exists());
}

/// As in `docker build`. An ordinary user lacks the capability anyway, and the call fails.
fn without_namespaces(command: &mut Command) -> &mut Command {
    const CAP_SYS_ADMIN: libc::c_ulong = 21;
    // SAFETY: one system call.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_SYS_ADMIN);
            Ok(())
        })
    }
}

fn assert_only_its_key_admits_to_the_cluster(release: &str, jdk: u32) {
    let sandbox = Sandbox::real(release, jdk);
    let folder = sandbox.home.join("launcher-cache/flink-launcher-warm");
    let mut warm = Running::start(without_namespaces(&mut sandbox.launcher(&["warm"])));
    let launcher = Pid::from_raw(warm.child.id() as i32);
    wait_for("both JVMs", || (trainees(&sandbox).len() == 2).then_some(()));
    // The cluster stays up for as long as the launcher stands still.
    kill(launcher, Signal::SIGSTOP).unwrap();
    let network = |pid: Pid| fs::read_link(format!("/proc/{pid}/ns/net")).unwrap();
    assert_eq!(network(trainees(&sandbox)[0]), network(Pid::this()));
    let ports = wait_for("REST, blobs, data, and RPC and metrics twice", || {
        let ports = Vec::from_iter(
            trainees(&sandbox).into_iter().filter_map(procfs::listening_ports).flatten(),
        );
        (ports.len() >= 7).then_some(ports)
    });

    let name = sandbox.config_file.file_name().unwrap();
    let settings = fs::read_to_string(folder.join(name)).unwrap();
    let setting = |key| settings.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    sandbox.add_config("rest.retry.max-attempts: 0\nrest.retry.delay: 1");
    let address = format!("127.0.0.1:{}", setting("rest.port: "));
    let mut submit = sandbox.launcher(&["flink", "run", "-d", "-m", &address]);
    let submitted =
        sandbox.transcript(&submit.arg(project().join("templates/WarmJob.jar")).output().unwrap());
    assert!(!submitted.starts_with("exit 0"), "{submitted}");
    assert_eq!(mode(&folder), 0o700);

    let password = setting("security.ssl.key-password: ");
    let tool = |name| sandbox.command(sandbox.java_home.join("bin").join(name));
    let other_key = "-genkeypair -keyalg EC -dname CN=localhost -keystore other.p12 -storepass";
    sandbox.succeed(tool("keytool").args(other_key.split(' ')).arg(password));
    let mut handshake = tool("java");
    handshake.arg(project().join("tests/java/Handshake.java"));
    handshake.arg(folder.join(setting("security.ssl.keystore: "))).args(["other.p12", password]);
    assert_eq!(
        sandbox.succeed(handshake.args(ports.iter().map(u16::to_string))),
        "own key admitted, other key refused, no key refused\n".repeat(ports.len())
    );

    kill(launcher, Signal::SIGCONT).unwrap();
    assert!(warm.child.wait().unwrap().success());
    assert!(!warm.output().contains("warning"), "its own job must run");
    assert_eq!(state(&sandbox, &[]), "in_use");
}

#[test]
fn without_a_namespace_no_one_else_can_submit_to_the_cluster() {
    assert_only_its_key_admits_to_the_cluster("2.3", 17);
}

#[test]
#[ignore = "warms for each release"]
fn no_release_admits_a_stranger_to_the_cluster() {
    for release in crate::support::RELEASES {
        assert_only_its_key_admits_to_the_cluster(release, 11);
    }
}

#[test]
fn the_cache_shows_others_nothing_that_they_could_not_read() {
    let sandbox = Sandbox::real("2.3", 17);
    let jar = sandbox.write("flink/lib/own.jar", include_bytes!("../../templates/WarmJob.jar"));
    fs::set_permissions(&jar, PermissionsExt::from_mode(0o600)).unwrap();
    sandbox.add_config(
        "s3.secret-key: hunter2\nenv.java.opts.taskmanager: -Dapp.UseCompact.password=hunter2",
    );
    let mut warm = sandbox.command("sh");
    warm.args(["-c", "umask 0; exec \"$0\" warm", env!("CARGO_BIN_EXE_flink-launcher")]);
    sandbox.succeed(warm.env("JAVA_TOOL_OPTIONS", "-Dtoken=hunter2").env("TOKEN", "hunter2"));
    let folder = sandbox.home.join("launcher-cache");
    let modes = || Vec::from_iter(fs::read_dir(&folder).unwrap().map(|f| mode(&f.unwrap().path())));
    assert_eq!((mode(&folder), modes()), (0o755, vec![0o600; 6]));
    let found = sandbox.command("grep").args(["-rl", "hunter2"]).arg(&folder).output().unwrap();
    assert_eq!(found.status.code(), Some(1));
    // An option that does not shape the archive has no part in its name, or in its training.
    assert_eq!(state(&sandbox, &["-Denv.java.opts.taskmanager=-Da=b"]), "in_use");

    // Copies, since others may have no way to the downloads.
    for entry in fs::read_dir(sandbox.home.join("lib")).unwrap() {
        let path = entry.unwrap().path();
        replace_with_copy(&sandbox, &path);
        fs::set_permissions(path, PermissionsExt::from_mode(0o644)).unwrap();
    }
    for (lib, expected) in [(0o750, 0o640), (0o700, 0o600), (0o755, 0o644)] {
        fs::set_permissions(sandbox.home.join("lib"), PermissionsExt::from_mode(lib)).unwrap();
        sandbox.stdout(&["warm"]);
        assert_eq!(modes(), [expected; 6]);
    }
    let seal = archive(&sandbox).with_extension("seal");
    fs::set_permissions(seal, PermissionsExt::from_mode(0o000)).unwrap();
    let mut explain = sandbox.command(sandbox.copy_of_launcher());
    let explained =
        sandbox.succeed(unprivileged(explain.args(["--json", "explain", "taskmanager"])));
    assert!(explained.contains("\"unreadable\""), "{explained}");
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
fn jdk_25_uses_an_aot_cache_that_holds_no_machine_code() {
    let sandbox = Sandbox::real("2.3", 25);
    warmed_cluster(&sandbox);
    assert!(sandbox.stdout(&["taskmanager", "print"]).contains("-XX:AOTCache="));
    // Code for this CPU would crash an older one.
    let mut client = sandbox.launcher(&["flink", "--version"]);
    client.env("JVM_ARGS", "-Xlog:aot+codecache+init:file=code.log").output().unwrap();
    let log = sandbox.read("code.log");
    assert!(log.contains("AOT Code Cache is empty"), "{log}");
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
    let jvms = || trainees(&sandbox).len();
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
