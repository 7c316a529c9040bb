//! Real jobs on a real YARN. What YARN grants and launches must be what `explain` predicted.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::support::{Sandbox, Yarn, fetched};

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
    site.run(&[&["yarn", "submit", "--target", "session", "-d", "-nm", NAME], &SETTINGS]);
    let output = site.run(&[&["yarn", "submit", "--target", "session", "-p", "3", &site.jar]]);
    assert!(output.contains("has finished"), "{output}");
    assert_eq!(site.granted_as_predicted(&[]), [1024, 2048, 2048]);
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
