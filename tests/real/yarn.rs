//! Real jobs on a real YARN. What YARN grants and launches must be what `explain` predicted.

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use serde_json::Value;

use crate::{
    diagnose::record,
    support::{Hdfs, Running, Sandbox, Yarn, fetched, get_json, start_zookeeper, wait_for},
};

const CAPACITY: &[(&str, &str)] = &[];
const FAIR: &[(&str, &str)] = &[
    (
        "yarn.resourcemanager.scheduler.class",
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
    ),
    ("yarn.scheduler.minimum-allocation-mb", "800"),
    ("yarn.scheduler.increment-allocation-mb", "300"),
    ("yarn.scheduler.maximum-allocation-mb", "1400"),
];

/// The configuration's JVM options would each break a container's command as they stand.
const OPTIONS: &str = r#"-XX:TieredStopAtLevel=1 -Dtwo="x  y" -Dhosts=a|*.b -Dprice='$5 "net"'"#;
const ARRIVING: [&str; 3] = ["-Dtwo=x  y", "-Dhosts=a|*.b", r#"-Dprice=$5 "net""#];
const NAME: &str = "it's $my job";
/// What each test's line asks for in its own style.
const SETTINGS: [&str; 4] = [
    "-Djobmanager.memory.process.size=700m",
    "-Dtaskmanager.memory.process.size=1300m",
    "-Dtaskmanager.numberOfTaskSlots=2",
    "-Dparallelism.default=3",
];

struct Site {
    yarn: Yarn,
    sandbox: Sandbox,
    jar: String,
    _turn: MutexGuard<'static, ()>,
}

impl Site {
    fn new(version: &str, jdk: u32, scheduler: &[(&str, &str)]) -> Site {
        // A cluster is up to six JVMs, so the tests take turns.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let sandbox = Sandbox::real(version, jdk);
        let yarn = Yarn::start(&sandbox, scheduler);
        yarn.configure(&sandbox);
        sandbox.add_config(&format!(
            "launcher.netty.allocator: unpooled\n\
             env.java.opts.jobmanager: {OPTIONS}\nenv.java.opts.taskmanager: {OPTIONS}"
        ));
        let jar = fetched("build-java", &[version, "SmallJob"]).display().to_string();
        Site { yarn, sandbox, jar, _turn }
    }

    #[track_caller]
    fn run(&self, arguments: &[&[&str]]) -> String {
        self.sandbox.succeed(&mut self.yarn.launcher(&self.sandbox, &arguments.concat()))
    }

    #[track_caller]
    fn submit_in_json(&self, arguments: &[&[&str]]) -> Value {
        let line = [&["--json", "yarn", "submit"], &*arguments.concat()];
        let report: Value = serde_json::from_str(&self.run(&line)).unwrap();
        assert_eq!(report["application_id"], self.yarn.application(NAME)["id"]);
        report
    }

    #[track_caller]
    fn diagnose(&self, logs: &Path, code: &str, version: &str) {
        record(&self.sandbox, logs, code, version);
        let report = self.sandbox.json(&["diagnose", logs.to_str().unwrap()]);
        assert_eq!(report["findings"][0]["code"], code, "{report:#}");
    }

    /// Submits the job with options in every style at once, and waits for it to finish.
    fn submit(&self, options: &[&str]) {
        let mixed = ["-yjm", "700", SETTINGS[1], "-yD", &SETTINGS[2][2..], "-p", "3", "-ynm", NAME];
        self.run(&[&["yarn", "submit"], options, &mixed, &[&self.jar]]);
        assert_eq!(self.yarn.final_status(NAME), "SUCCEEDED");
    }

    /// Compares every container with `explain`, and gives the memory that each was granted.
    fn granted_as_predicted(&self, settings: &[&str]) -> Vec<u64> {
        let report = self.run(&[&["--json", "--mode", "yarn", "explain"], &SETTINGS, settings]);
        let report: Value = serde_json::from_str(&report).unwrap();
        let containers = self.yarn.containers(NAME);
        assert_eq!(report["yarn"]["count"], containers.len());
        for (index, container) in containers.iter().enumerate() {
            let role = if index == 0 { "jobmanager" } else { "taskmanager" };
            assert_eq!(report["yarn"][role]["granted_mib"], container.granted_mib);
            let is_derived = |option: &&String| {
                ["-Xm", "-XX:Max"].iter().any(|flag| option.starts_with(flag))
                    || option.contains("netty")
            };
            let derived: Vec<_> = container.jvm_options.iter().filter(is_derived).collect();
            assert_eq!(serde_json::json!(derived), predicted_options(&report, role));
            assert!(derived.iter().any(|option| option.ends_with("allocator.type=unpooled")));
            for option in ARRIVING {
                assert!(container.jvm_options.contains(&option.into()), "{option}: {container:#?}");
            }
            assert!(container.script.contains("GLIBC_TUNABLES=\"glibc.malloc.arena_max=4\""));
            assert!(container.script.contains("MALLOC_ARENA_MAX=\"4"));
        }
        containers.iter().map(|container| container.granted_mib).collect()
    }
}

/// What the cluster of a JSON report answers.
#[track_caller]
fn rest(report: &Value, path: &str) -> Value {
    let port = report["web_url"].as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap();
    wait_for(path, || get_json(port, path))
}

fn setting(report: &Value, key: &str) -> Value {
    let all = rest(report, "/jobmanager/config");
    let found = all.as_array().unwrap().iter().find(|setting| setting["key"] == key);
    found.unwrap_or_else(|| panic!("no {key} in {all}"))["value"].clone()
}

fn wait_until_running(report: &Value) {
    let job = format!("/jobs/{}", report["job_id"].as_str().unwrap());
    let is_running = |job: Value| (job["vertices"][0]["status"] == "RUNNING").then_some(());
    wait_for("the job", || is_running(rest(report, &job)));
}

fn predicted_options(report: &Value, role: &str) -> Value {
    let lists = [&report[role]["jvm_flags"], &report[role]["netty"]["options"]];
    lists.into_iter().flat_map(|list| list.as_array().unwrap().clone()).collect()
}

#[test]
fn flink_1_20_by_yarn_cluster() {
    let site = Site::new("1.20.5", 17, CAPACITY);
    site.submit(&["-m", "yarn-cluster"]);
    assert_eq!(site.granted_as_predicted(&[]), [1024, 2048, 2048]);
}

#[test]
fn flink_2_3_by_application_filling_the_fair_schedulers_containers() {
    let site = Site::new("2.3.0", 17, FAIR);
    site.submit(&["--fill"]);
    assert_eq!(site.granted_as_predicted(&["--fill"]), [900, 1400, 1400]);
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn flink_1_20_by_per_job_with_shipped_files() {
    let site = Site::new("1.20.5", 17, &[("yarn.scheduler.minimum-allocation-mb", "256")]);
    let files = ["one.txt", "t w o.txt"].map(|name| site.sandbox.write(name, "x"));
    let [one, two] = files.each_ref().map(|file| file.to_str().unwrap());
    site.submit(&["-t", "yarn-per-job", "-yt", one, "-yt", two]);
    assert_eq!(site.granted_as_predicted(&[]), [768, 1536, 1536]);
    let script = &site.yarn.containers(NAME)[1].script;
    assert!(script.contains("\"one.txt\"") && script.contains("\"t w o.txt\""), "{script}");
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn flink_1_20_by_application() {
    let site = Site::new("1.20.5", 17, FAIR);
    site.submit(&["--target", "application"]);
    assert_eq!(site.granted_as_predicted(&[]), [900, 1400, 1400]);
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn flink_2_3_by_session() {
    let site = Site::new("2.3.0", 17, CAPACITY);
    let session = ["flink-yarn-session", "-d", "-nm", NAME, "-Dpipeline.name=of the session"];
    let session = site.submit_in_json(&[&session, &SETTINGS]);
    let job = site.submit_in_json(&[&["flink", "run", "-p", "3", &site.jar]]);
    assert_eq!(site.granted_as_predicted(&[]), [1024, 2048, 2048]);
    let job = rest(&session, &format!("/jobs/{}/config", job["job_id"].as_str().unwrap()));
    assert_eq!(job["execution-config"]["job-parallelism"], 3);

    let gateway = fetched("fetch-gateway", &["2.3.0"]);
    let link = site.sandbox.home.join("opt").join(gateway.file_name().unwrap());
    std::os::unix::fs::symlink(&gateway, link).unwrap();
    let query = site.sandbox.write(
        "query.sql",
        "SET 'table.dml-sync' = 'true';\nCREATE TABLE sink (n INT) WITH ('connector' = 'blackhole');\n\
         INSERT INTO sink VALUES (1), (2);\n",
    );
    site.run(&[&["sql-client", "-f", query.to_str().unwrap()]]);
    assert_eq!(rest(&session, "/overview")["jobs-finished"], 2);
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn the_oldest_release_by_yarn_cluster() {
    let site = Site::new("1.11.4", 8, CAPACITY);
    site.submit(&["-m", "yarn-cluster"]);
    assert_eq!(site.granted_as_predicted(&[]), [1024, 2048, 2048]);
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn netty_options_arrive_beside_a_secret_that_stays_in_the_file() {
    let site = Site::new("2.3.0", 17, CAPACITY);
    let config = std::fs::read_to_string(&site.sandbox.config_file).unwrap();
    site.sandbox.config(config.replace(OPTIONS, "-XX:TieredStopAtLevel=1 -Dpassword=hush"));
    site.submit(&[]);
    for container in site.yarn.containers(NAME) {
        let has = |part| container.jvm_options.iter().any(|option| option.contains(part));
        assert!(has("allocator.type=unpooled") && has("Tiered"), "{container:#?}");
        assert!(container.script.contains("-Dpassword=hush"));
    }
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn keys_that_begin_other_keys_all_arrive() {
    let site = Site::new("1.20.5", 17, CAPACITY);
    let (_zookeeper, quorum) = start_zookeeper(&site.sandbox);
    let storage = format!("file://{}/storage", site.sandbox.root.display());
    // As typed, and the key that the cluster has it under.
    let settings = [
        ("state.backend", "rocksdb", "state.backend.type"),
        ("state.backend.incremental", "true", ""),
        ("restart-strategy", "fixed-delay", "restart-strategy.type"),
        ("restart-strategy.fixed-delay.attempts", "7", ""),
        ("high-availability", "zookeeper", "high-availability.type"),
        ("high-availability.zookeeper.quorum", &quorum, ""),
        ("high-availability.storageDir", &storage, ""),
        ("execution.checkpointing.interval", "1h", ""),
    ];
    let pairs = settings.map(|(key, value, _)| format!("-D{key}={value}"));
    let jar = fetched("build-java", &["1.20.5", "EndlessJob"]);
    let end = ["-Denv.java.opts=-Dmine=1", "-ynm", NAME, jar.to_str().unwrap()];
    let report = site.submit_in_json(&[&pairs.each_ref().map(String::as_str), &end]);
    wait_until_running(&report);
    for (key, value, renamed) in settings {
        assert_eq!(setting(&report, if renamed.is_empty() { key } else { renamed }), value);
    }
    let job = format!("/jobs/{}", report["job_id"].as_str().unwrap());
    let backend = &rest(&report, &format!("{job}/checkpoints/config"))["state_backend"];
    assert_eq!(backend, "EmbeddedRocksDBStateBackend");
    let options = &site.yarn.containers(NAME)[1].jvm_options;
    assert!(options.contains(&"-Dmine=1".into()) && options.contains(&ARRIVING[0].into()));
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn netty_options_arrive_beside_the_old_key_of_the_file() {
    let site = Site::new("1.20.5", 17, CAPACITY);
    let config = std::fs::read_to_string(&site.sandbox.config_file).unwrap();
    let config = config.replace("    opts:\n      all:", "    opts:");
    let kept = config.lines().filter(|line| !line.starts_with("env.java.opts."));
    site.sandbox.config(String::from_iter(kept.map(|line| format!("{line}\n"))));
    let jar = fetched("build-java", &["1.20.5", "EndlessJob"]);
    let report =
        site.submit_in_json(&[&["-t", "yarn-per-job", "-d", "-ynm", NAME, jar.to_str().unwrap()]]);
    wait_until_running(&report);
    assert!(setting(&report, "env.java.opts").as_str().unwrap().contains("--add-opens"));
    for container in site.yarn.containers(NAME) {
        let has = |part| container.jvm_options.iter().any(|option| option.contains(part));
        assert!(has("allocator.type=unpooled") && has("--add-opens"), "{container:#?}");
    }
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn flink_2_3_by_application_from_hdfs() {
    let site = Site::new("2.3.0", 17, CAPACITY);
    let hdfs = Hdfs::start(&site.sandbox);
    site.yarn.use_file_system(&hdfs.url);
    site.submit(&[&format!("-Dyarn.staging-directory={}/staging", hdfs.url)]);
    assert_eq!(site.granted_as_predicted(&[]), [1024, 2048, 2048]);
    assert!(hdfs.files_created() > 5);
}

#[test]
#[ignore = "one more YARN cluster; run with scripts/test --ignored"]
fn a_kill_for_virtual_memory_is_foretold_and_its_fix_works() {
    let check = [
        ("yarn.nodemanager.vmem-check-enabled", "true"),
        ("yarn.nodemanager.resource.memory.enforced", "false"),
        ("yarn.scheduler.minimum-allocation-mb", "256"),
        ("yarn.nodemanager.resource-monitor.interval-ms", "200"),
    ];
    let site = Site::new("1.13.6", 8, &check);
    // Without its second compiler, a JVM would reserve less than a usual one.
    site.sandbox.config(site.sandbox.read("flink/conf/flink-conf.yaml").replace(OPTIONS, "-ea"));
    let submit = |size: &str, name: &str| {
        let line = ["--json", "yarn", "submit", "-yjm", size, "-ynm", name, &site.jar];
        let output = site.yarn.launcher(&site.sandbox, &line).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let warnings = report["warnings"].as_array().unwrap();
        warnings.iter().find(|warning| warning["code"] == "yarn-virtual-memory").cloned()
    };
    let warning = submit("768", "small").unwrap();
    assert_eq!(site.yarn.final_status("small"), "FAILED");
    let why = site.yarn.application("small")["diagnostics"].clone();
    site.sandbox.write("told/diagnostics", why.as_str().unwrap());
    site.diagnose(&site.sandbox.root.join("told"), "virtual-memory-kill", "1.13");
    assert_eq!(submit(warning["fix"]["edits"][0]["value"].as_str().unwrap(), "fixed"), None);
    assert_eq!(site.yarn.final_status("fixed"), "SUCCEEDED");
}

#[test]
#[ignore = "starts YARN three times"]
fn a_job_that_is_killed_for_its_memory_finishes_after_diagnose_writes() {
    for (version, jdk) in [("2.3", 17), ("1.20", 17), ("1.13", 8)] {
        let check = [
            ("yarn.nodemanager.resource.memory.enforced", "false"),
            ("yarn.scheduler.minimum-allocation-mb", "64"),
            ("yarn.nodemanager.resource-monitor.interval-ms", "200"),
        ];
        let site = Site::new(version, jdk, &check);
        site.sandbox.add_config("taskmanager.memory.process.size: 1024m\nheartbeat.interval: 500\nheartbeat.timeout: 15000");
        let jar = fetched("build-java", &[version, "Trouble"]);
        let finishes = |name: &str| {
            site.run(&[&["yarn", "submit", "-ynm", name, jar.to_str().unwrap(), "native"]]);
            site.yarn.final_status(name) == "SUCCEEDED"
        };
        let is_mended = |failed: &str, next: &str| {
            site.run(&[&["diagnose", "--write", site.yarn.logs(failed).to_str().unwrap()]]);
            finishes(next)
        };
        assert!(!finishes("first"));
        site.diagnose(&site.yarn.logs("first"), "killed-for-memory", version);
        assert!(is_mended("first", "second") || is_mended("second", "third"), "{version}");
    }
}

#[test]
#[ignore = "the client says nothing for a minute"]
fn a_deployment_that_waits_for_room_is_diagnosed() {
    let site = Site::new("2.3", 17, &[("yarn.nodemanager.resource.memory-mb", "2048")]);
    site.run(&[&["yarn", "submit", "--target", "session", "-d"]]);
    let client = Running::start(
        &mut site
            .yarn
            .launcher(&site.sandbox, &["yarn", "submit", "--target", "application", &site.jar]),
    );
    wait_for("the client's word", || client.output().contains("Deployment took").then_some(()));
    site.sandbox.write("told/terminal", client.output());
    site.diagnose(&site.sandbox.root.join("told"), "yarn-no-room", "2.3");
}
