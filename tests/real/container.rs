//! Real JVMs started through `entrypoint`, as a container runtime would start them.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use flink_launcher::base::units::{GIB, KIB, MIB};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::support::{
    Cluster, Running, Sandbox, fetched, free_port, project, unprivileged, wait_for,
};

/// A Flink that nobody may write to, and the environment of its containers.
struct Image<'a> {
    sandbox: &'a Sandbox,
    properties: String,
}

impl<'a> Image<'a> {
    /// The cluster's ports are in `FLINK_PROPERTIES` alone.
    fn new(cluster: &mut Cluster<'a>, properties: &str) -> Self {
        let sandbox = cluster.sandbox;
        sandbox.add_config("launcher.container.memory: fit");
        sandbox.copy_of_launcher();
        sandbox.succeed(sandbox.command("chmod").args(["-R", "a-w", "flink"]));
        fs::set_permissions(sandbox.root.join("tmp"), PermissionsExt::from_mode(0o1777)).unwrap();
        (cluster.rpc_port, cluster.rest_port) = (free_port(), free_port());
        let ports = format!(
            "jobmanager.rpc.port: {}\nrest.port: {}\nblob.server.port: {}",
            cluster.rpc_port,
            cluster.rest_port,
            free_port()
        );
        Image { sandbox, properties: format!("{ports}\n{properties}") }
    }

    /// As `docker exec` would run it, but without the variable, so that only the merge can help.
    fn exec(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(self.sandbox.root.join("flink-launcher"));
        command.args(arguments).env("FLINK_PID_DIR", self.sandbox.root.join("tmp"));
        unprivileged(&mut command);
        command
    }

    fn run(&self, role: &str, limit: &str) -> Command {
        let mut command = self.exec(&["--memory-limit", limit, "entrypoint", role]);
        command.env("FLINK_PROPERTIES", &self.properties).env("POD_NAME", "pod-1");
        command.env("LD_LIBRARY_PATH", fetched("fetch-jemalloc", &[]));
        command
    }
}

impl Drop for Image<'_> {
    fn drop(&mut self) {
        let _ = self.sandbox.command("chmod").args(["-R", "u+w", "flink"]).status();
    }
}

fn proc_file(process: &Running, name: &str) -> String {
    fs::read_to_string(format!("/proc/{}/{name}", process.child.id())).unwrap()
}

const PROPERTIES: &str = "
    # Blanks, dollars, a parent beside its child, nesting and a block: all arrive as meant.
    env.java.opts.taskmanager: -Dfirst=1 -Dsecond=2
    taskmanager.numberOfTaskSlots: 2   # a comment
    test.text: ab$cd and ${POD_NAME}
    test.text.child=\"it's: \\\"007\\\"\"
    test:
      folded: >-
        one
        two";

fn cluster_runs_a_job(version: &str, jdk: u32, starts: usize, extra: &[(&str, &str)]) {
    let sandbox = Sandbox::real(version, jdk);
    let jar = fetched("build-java", &[version, "SmallJob"]);
    let mut cluster = Cluster::configure(&sandbox);
    let lines: String = extra.iter().map(|(key, value)| format!("\n    {key}: {value}")).collect();
    let image = Image::new(&mut cluster, &format!("{PROPERTIES}{lines}"));
    let conf_files = || sandbox.succeed(sandbox.command("sh").args(["-c", "cksum flink/conf/*"]));
    let (before, mut commands) = (conf_files(), Vec::new());
    for _ in 0..starts {
        cluster.start_jobmanager(&mut image.run("jobmanager", "800m"));
        cluster.spawn(&mut image.run("taskmanager", "1100m"));
        cluster.wait_for_taskmanagers(1);
        sandbox.succeed(&mut image.exec(&["flink", "run", jar.to_str().unwrap()]));
        cluster.wait_for_finished_job();

        let settings = cluster.rest("/jobmanager/config");
        let expected = [
            ("env.java.opts.taskmanager", "-Dfirst=1 -Dsecond=2"),
            ("test.text", "ab$cd and pod-1"),
            ("test.text.child", "it's: \"007\""),
            ("test.folded", "one two"),
        ];
        for (key, value) in expected.iter().chain(extra) {
            let seen = settings.as_array().unwrap().iter().find(|entry| entry["key"] == *key);
            assert_eq!(seen.expect(key)["value"], *value);
        }
        let taskmanager = &cluster.rest("/taskmanagers")["taskmanagers"][0];
        assert_eq!(taskmanager["slotsNumber"], 2);
        assert_eq!(taskmanager["memoryConfiguration"]["totalProcessMemory"], 1100 * MIB);
        commands.push(proc_file(&cluster.processes[1], "cmdline"));

        while let Some(mut process) = cluster.processes.pop() {
            assert!(proc_file(&process, "maps").contains("libjemalloc.so"));
            assert_eq!(proc_file(&process, "comm"), "java\n");
            kill(Pid::from_raw(process.child.id() as i32), Signal::SIGTERM).unwrap();
            assert_eq!(process.child.wait().unwrap().code(), Some(143));
            let output = process.output();
            assert!(output.contains("RECEIVED SIGNAL 15") && !output.contains("main ERROR"));
        }
    }
    assert!(commands.iter().all(|command| *command == commands[0]), "{commands:#?}");
    assert!(commands[0].contains("\0-Dfirst=1\0-Dsecond=2\0"));
    assert_eq!(conf_files(), before);
}

#[test]
fn a_read_only_image_runs_a_job_twice() {
    cluster_runs_a_job("2.3", 17, 2, &[("test.odd", "a#b \\ é 😀 *"), ("test.number", "1.10")]);
}

#[test]
fn a_release_with_the_older_file_format_runs_a_job() {
    cluster_runs_a_job("1.18", 17, 1, &[]);
}

#[test]
#[ignore = "runs a RocksDB job for four minutes and writes several GiB"]
fn a_taskmanager_under_rocksdb_load_stays_within_its_limit() {
    let sandbox = Sandbox::real("2.3", 17);
    let jar = fetched("build-java", &["2.3", "HeavyStateJob"]);
    let mut cluster = Cluster::configure(&sandbox);
    let properties = format!(
        "state.backend.type: rocksdb\nexecution.checkpointing.incremental: true\n\
         execution.checkpointing.interval: 20 s\nexecution.checkpointing.unaligned.enabled: true\n\
         execution.checkpointing.dir: file://{}/tmp/checkpoints\nrestart-strategy.type: none\n\
         taskmanager.numberOfTaskSlots: 2\nparallelism.default: 2",
        sandbox.root.display()
    );
    let image = Image::new(&mut cluster, &properties);
    cluster.start_jobmanager(&mut image.run("jobmanager", "1g"));
    // With the optimising compiler, and with every page of the heap resident: the worst case.
    let mut taskmanager = image.run("taskmanager", "2g");
    cluster.processes.push(Running::start(taskmanager.env("JVM_ARGS", "-XX:+AlwaysPreTouch")));
    cluster.wait_for_taskmanagers(1);
    sandbox.succeed(&mut image.exec(&["flink", "run", "--detached", jar.to_str().unwrap()]));
    let job =
        wait_for("the job", || cluster.rest("/jobs")["jobs"][0]["id"].as_str().map(String::from));
    let (start, mut peak) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_secs(240) {
        std::thread::sleep(Duration::from_secs(20));
        let status = proc_file(&cluster.processes[1], "status");
        let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak = field.trim_end_matches("kB").trim().parse::<u64>().unwrap() * KIB;
        println!("{:3} s: peak resident size {} MiB", start.elapsed().as_secs(), peak / MIB);
    }
    assert_eq!(cluster.rest(&format!("/jobs/{job}"))["state"], "RUNNING");
    let checkpoints = cluster.rest(&format!("/jobs/{job}/checkpoints"));
    let state = checkpoints["latest"]["completed"]["state_size"].as_u64().unwrap();
    println!("state: {} MiB", state / MIB);
    assert!(state > GIB, "the state must outgrow managed memory");
    assert!(peak <= 2 * GIB);
}

/// No container engine is needed: the last stage's commands run on a copy of the release.
#[test]
fn the_dockerfile_makes_a_flink_that_follows_the_limit() {
    let packaging = project().join("packaging");
    let read = |name| fs::read_to_string(packaging.join(name)).unwrap();
    let dockerfile = read("Dockerfile").replace("\\\n", "");
    let last_stage = dockerfile.rsplit("\nFROM ").next().unwrap();
    let launcher = Path::new(env!("CARGO_BIN_EXE_flink-launcher"));
    for version in ["1.18", "2.2"] {
        let sandbox = Sandbox::real(version, 17);
        let folders =
            [launcher.parent().unwrap(), &sandbox.home.join("bin"), Path::new("/usr/bin:/bin")];
        let path = folders.map(|folder| folder.to_str().unwrap()).join(":");
        for step in last_stage.lines().filter_map(|line| line.strip_prefix("RUN ")) {
            let mut shell = sandbox.command("sh");
            sandbox.succeed(shell.args(["-c", step]).env("PATH", &path).current_dir(&sandbox.home));
        }
        let sandbox = sandbox.with_recording_java();
        let sized = sandbox.record(&mut sandbox.launcher(&[
            "--memory-limit=2g",
            "entrypoint",
            "taskmanager",
        ]));
        assert!(sized.args.contains(&"-Xmx697932173".into()), "{sized:?}");

        // The call that native Kubernetes makes, with the settings of each example.
        for example in ["compose.yaml", "kubernetes.yaml"] {
            let text = read(example);
            let block = text.split_once("FLINK_PROPERTIES: |\n").unwrap().1.lines();
            let properties = Vec::from_iter(block.take_while(|line| line.starts_with("    ")));
            let mut pod = sandbox.command(packaging.join("docker-entrypoint.sh"));
            pod.args(["bash", "-c", "kubernetes-taskmanager.sh -Da=b"]).env("PATH", &path);
            pod.env("FLINK_PROPERTIES", properties.join("\n"))
                .env("FLINK_TM_JVM_MEM_OPTS", "-Xmx1g");
            let recorded = sandbox.record(&mut pod);
            let merged = recorded.env["FLINK_CONF_DIR"].replace("[ROOT]/", "");
            let name = sandbox.config_file.file_name().unwrap().display();
            let file = sandbox.read(&format!("{merged}/{name}"));
            assert!(file.replace('"', "").contains("taskmanager.numberOfTaskSlots: 2\n"), "{file}");
            assert!(recorded.args.contains(&"-Xmx1g".into()), "{recorded:?}");
        }
    }
}
