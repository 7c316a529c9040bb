//! Provokes each failure in a real Flink, and has `diagnose` name it.
//!
//! With `RECORD_FAILURES=1` the logs are kept in `tests/failures/`, for the tests that need no Flink.

use std::{fs, io::Write, net::TcpListener, path::Path};

use flate2::{Compression, write::GzEncoder};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::{Value, json};

use crate::support::{Cluster, RELEASES, Sandbox, fetched, project, wait_for};

/// A code, the argument of `Trouble.java`, and the settings with which that fails so.
type Case = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const MEMORY: [Case; 5] = [
    ("heap-exhausted", "heap", ""),
    ("direct-memory-exhausted", "direct", ""),
    ("metaspace-exhausted", "metaspace", "taskmanager.memory.jvm-metaspace.size: 96m"),
    ("network-buffers-exhausted", "nothing", "taskmanager.memory.network.min: 512kb\ntaskmanager.memory.network.max: 512kb\n\
        taskmanager.numberOfTaskSlots: 8\nparallelism.default: 8\ntaskmanager.network.memory.exclusive-buffers-request-timeout-ms: 2000"),
    ("managed-memory-missing", "nothing", "taskmanager.memory.managed.size: 0\nexecution.runtime-mode: batch"),
];

#[rustfmt::skip]
const OF_JOBS: [Case; 12] = [
    ("managed-memory-missing", "nothing", "state.backend.type: rocksdb\ntaskmanager.memory.managed.consumer-weights: PYTHON:30"),
    ("threads-exhausted", "thread", ""),
    ("native-crash", "crash", "heartbeat.interval: 500"),
    ("module-not-open", "reflection", ""),
    ("class-version", "newer-class", ""),
    ("class-missing", "absent-class", ""),
    ("filesystem-missing", "nothing", "execution.checkpointing.interval: 1s\nexecution.checkpointing.dir: s3://bucket/path"),
    ("no-slots", "nothing", "parallelism.default: 2\nslot.request.timeout: 2000\nresourcemanager.standalone.start-up-time: 1000"),
    ("state-too-large", "state", "execution.checkpointing.interval: 1s\nenv.java.opts.taskmanager: -Dstate.mib=6"),
    ("rpc-message-too-large", "state", "execution.checkpointing.interval: 1s\nexecution.checkpointing.timeout: 3s\n\
        env.java.opts.taskmanager: -Dstate.mib=3\npekko.framesize: 2m"),
    ("cancel-stuck", "stuck", "taskmanager.numberOfTaskSlots: 2\nparallelism.default: 2\ntask.cancellation.timeout: 2000"),
    ("unknown", "by zero", ""),
];

struct Site {
    sandbox: Sandbox,
    version: &'static str,
    rest_port: u16,
}

impl Site {
    fn new(version: &'static str, jdk: u32, settings: &str) -> Site {
        let sandbox = Sandbox::real(version, jdk);
        let rest_port = Cluster::configure(&sandbox).rest_port;
        let strategy = if version.starts_with("1.1") { "" } else { ".type" };
        sandbox.add_config(&format!(
            "restart-strategy{strategy}: none\nenv.java.opts.jobmanager: -XX:TieredStopAtLevel=1\n{settings}"
        ));
        Site { sandbox, version, rest_port }
    }

    /// Its output lands among the logs.
    fn script(&self, name: &str, arguments: &[&str]) -> bool {
        let output = self.sandbox.script(name, arguments).output().unwrap();
        self.sandbox.write("flink/log/terminal", [output.stdout, output.stderr].concat());
        output.status.success()
    }

    fn start(&self) {
        self.sandbox.stdout(&["cluster", "start"]);
        let Site { sandbox, rest_port, .. } = self;
        Cluster { sandbox, rpc_port: 0, rest_port: *rest_port, processes: Vec::new() }
            .wait_for_taskmanagers(1);
    }

    fn start_endless_job(&self) {
        let jar = fetched("build-java", &[self.version, "EndlessJob"]);
        self.start();
        self.sandbox.stdout(&["flink", "run", "-d", jar.to_str().unwrap()]);
        let log = || self.sandbox.read("flink/log/flink-tester-standalonesession-0-host.log");
        wait_for("the job", || log().contains("INITIALIZING to RUNNING").then_some(()));
    }

    /// On a cluster of its own. Whether it has finished.
    fn run_job(&self, class: &str, argument: &str) -> bool {
        let jar = fetched("build-java", &[self.version, class]);
        self.start();
        let output =
            self.sandbox.launcher(&["flink", "run"]).arg(jar).arg(argument).output().unwrap();
        self.sandbox.write("flink/log/terminal", output.stderr);
        self.sandbox.stdout(&["cluster", "stop"]);
        output.status.success()
    }

    /// Returns the first finding.
    #[track_caller]
    fn expect(&self, code: &str) -> Value {
        record(&self.sandbox, &self.sandbox.home.join("log"), code, self.version);
        let first = self.sandbox.json(&["diagnose"])["findings"][0].clone();
        assert_eq!(first["code"], code, "{}", self.sandbox.run(&["diagnose"]));
        first
    }
}

pub fn record(sandbox: &Sandbox, logs: &Path, code: &str, version: &str) {
    if std::env::var_os("RECORD_FAILURES").is_none() {
        return;
    }
    let folder = project().join("tests/failures").join(code).join(version);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let downloads = fetched("fetch-flink", &[version]).parent().unwrap().to_owned();
    let is_log = |file: &walkdir::DirEntry| {
        let name = file.file_name().to_string_lossy();
        file.path().is_file() && !name.contains("launch") && name != "directory.info"
    };
    let yarn = logs.ancestors().find(|folder| folder.parent() == sandbox.root.parent()).unwrap();
    let places = [
        (&*sandbox.root, "/opt"),
        (yarn, "/yarn"),
        (&downloads, "/opt/dist"),
        (project(), "/opt/launcher"),
    ];
    for file in walkdir::WalkDir::new(logs).into_iter().flatten().filter(is_log) {
        let mut text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        places
            .iter()
            .for_each(|(here, anywhere)| text = text.replace(here.to_str().unwrap(), anywhere));
        let name = file.path().strip_prefix(logs).unwrap().to_str().unwrap().replace('/', "-");
        let archive = fs::File::create(folder.join(name + ".gz")).unwrap();
        GzEncoder::new(archive, Compression::best()).write_all(text.as_bytes()).unwrap();
    }
}

/// Tries every case, and then fails for all that have failed.
fn each<T: std::fmt::Debug + Copy + std::panic::UnwindSafe>(cases: &[T], test: fn(T)) {
    let has_failed = |case: &T| {
        let case = *case;
        std::panic::catch_unwind(move || test(case)).is_err()
    };
    let failed = Vec::from_iter(cases.iter().copied().filter(has_failed));
    assert!(failed.is_empty(), "{failed:?}");
}

fn is_mended_by_write(version: &'static str, jdk: u32, (code, kind, settings): Case) {
    let site = Site::new(version, jdk, settings);
    assert!(!site.run_job("Trouble", kind));
    site.expect(code);
    let round = || {
        assert_eq!(site.sandbox.json(&["diagnose", "--write"])["changed"], true);
        assert_eq!(site.sandbox.json(&["diagnose", "--write"])["changed"], false);
        site.run_job("Trouble", kind)
    };
    assert!(round() || round());
    let findings = site.sandbox.json(&["diagnose"])["findings"].clone();
    assert!(
        findings.as_array().unwrap().iter().all(|one| one["earlier_run"] == true),
        "{findings:#}"
    );
}

#[test]
fn a_job_that_lacks_memory_finishes_after_write() {
    each(&MEMORY[..2], |case| is_mended_by_write("2.3", 17, case));
}

#[test]
#[ignore = "runs some thirty clusters"]
fn every_lack_of_memory_is_mended_on_three_releases() {
    each(&MEMORY[2..], |case| is_mended_by_write("2.3", 17, case));
    each(&MEMORY, |case| is_mended_by_write("1.20", 17, case));
    each(&MEMORY, |case| is_mended_by_write("1.13", 8, case));
}

#[test]
#[ignore = "runs a dozen clusters"]
fn every_failure_of_a_job_is_named() {
    each(&OF_JOBS, |(code, kind, settings)| {
        // The full number keeps these recordings apart from those of `MEMORY`.
        let site = Site::new("2.3.0", 17, settings);
        assert!(!site.run_job("Trouble", kind));
        site.expect(code);
    });
}

#[test]
#[ignore = "runs Flink's scripts eight times"]
fn every_failure_of_a_start_or_a_submit_is_named() {
    #[rustfmt::skip]
    let cases = [
        ("bad-config", "taskmanager.sh start", "taskmanager.memory.process.size: 200m"),
        ("jvm-refused", "taskmanager.sh start-foreground", "env.java.opts.taskmanager: -XX:+UseG1GC -XX:+UseSerialGC"),
        ("host-memory-exhausted", "taskmanager.sh start-foreground", "taskmanager.memory.process.size: 900000g"),
        ("cannot-register", "taskmanager.sh start-foreground", "taskmanager.registration.timeout: 3s"),
        ("port-in-use", "jobmanager.sh start-foreground", ""),
        ("hadoop-missing", "flink list -t yarn-session", ""),
        ("option-taken-for-jar", "flink run -yjm 1024 job.jar", ""),
    ];
    each(&cases, |(code, line, settings)| {
        let site = Site::new("1.20", 17, settings);
        let _holder = TcpListener::bind(("127.0.0.1", site.rest_port)).unwrap();
        let words = Vec::from_iter(line.split(' '));
        site.script(words[0], &words[1..]);
        site.expect(code);
    });
}

#[test]
fn a_killed_taskmanager_is_the_cause_of_its_loss_and_status_says_so() {
    let site = Site::new("1.20", 17, "heartbeat.interval: 500");
    let sandbox = &site.sandbox;
    site.start_endless_job();
    let jobs = || sandbox.json(&["status"])["jobs"].clone();
    assert_eq!(sandbox.json(&["diagnose"])["findings"], json!([]));
    let pid = sandbox.pids("taskexecutor")[0];
    kill(Pid::from_raw(pid), Signal::SIGKILL).unwrap();
    wait_for("its failure", || (jobs() == json!([])).then_some(()));
    wait_for("its end", || (!Path::new(&format!("/proc/{pid}/fd/0")).exists()).then_some(()));
    let said = sandbox.run(&["status"]);
    assert!(said.contains("has ended: a process was killed"), "{said}");
    assert_eq!(site.expect("killed")["explains"][0]["code"], "taskmanager-lost");
    sandbox.stdout(&["cluster", "stop"]);
}

#[test]
fn a_stop_that_ends_a_job_is_no_failure() {
    let site = Site::new("2.3", 17, "");
    site.start_endless_job();
    site.sandbox.stdout(&["taskmanager", "stop"]);
    wait_for("the job's end", || {
        (site.sandbox.json(&["status"])["jobs"] == json!([])).then_some(())
    });
    assert_eq!(site.sandbox.json(&["diagnose"])["findings"][0]["code"], "taskmanager-lost");
    site.sandbox.stdout(&["jobmanager", "stop"]);
    assert_eq!(site.sandbox.json(&["diagnose"])["findings"], json!([]));
}

#[test]
fn a_failed_start_shows_its_cause() {
    let site = Site::new("2.3", 17, "env.java.opts.taskmanager: -javaagent:/no/such.jar");
    let said = site.sandbox.run(&["taskmanager", "start"]);
    assert!(
        said.starts_with("exit 1") && said.contains("the JVM has refused its options"),
        "{said}"
    );
}

#[test]
#[ignore = "runs a job on each of 14 releases"]
fn a_healthy_run_gives_no_finding() {
    each(&RELEASES, |version| {
        let site = Site::new(
            version,
            if version < "1.15" {
                8
            } else if version < "1.18" {
                11
            } else {
                17
            },
            "",
        );
        assert!(site.run_job("SmallJob", ""));
        record(&site.sandbox, &site.sandbox.home.join("log"), "none", version);
        assert_eq!(
            site.sandbox.json(&["diagnose"])["findings"],
            json!([]),
            "{}",
            site.sandbox.run(&["diagnose"])
        );
    });
}
