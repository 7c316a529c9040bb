//! `size` and the Netty options against real jobs that shuffle between real TaskManagers.

use std::{
    path::PathBuf,
    process::{Command, Output},
};

use flink_launcher::{
    base::units::{KIB, MIB},
    config::{Config, Format},
    flink::Release,
    workload::direct::DirectNeed,
};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::support::{Cluster, Sandbox, fetched, wait_for};

const TOO_FEW_BUFFERS: &str = "Insufficient number of network buffers";
const NETWORK: u64 = 64 * MIB;

/// One JobManager, under which TaskManagers come and go.
struct Bench<'a> {
    cluster: Cluster<'a>,
    jar: PathBuf,
    /// The configuration without a trial's own settings.
    base: String,
}

/// How a job ended, and what each TaskManager printed.
struct Trial {
    job: Output,
    logs: Vec<String>,
}

impl Trial {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.job.stderr).into_owned() + &self.logs.concat()
    }

    #[track_caller]
    fn assert_finished(&self, what: &str) {
        assert!(self.job.status.success(), "{what}: {}", String::from_utf8_lossy(&self.job.stderr));
    }

    #[track_caller]
    fn assert_failed_with(&self, message: &str, what: &str) {
        assert!(!self.job.status.success(), "{what} finished");
        assert!(self.text().contains(message), "{what}: {}", self.text());
    }

    /// The most direct memory that a JVM counted beside its network pool.
    fn direct_bytes(&self) -> u64 {
        let lines = self.logs.iter().flat_map(|log| log.lines());
        let counts = lines.filter_map(|line| line.strip_prefix("direct bytes ")?.parse().ok());
        counts.max().map(|bytes: u64| bytes - NETWORK).unwrap()
    }
}

impl<'a> Bench<'a> {
    fn start(sandbox: &'a Sandbox, version: &str) -> Bench<'a> {
        let jar = fetched("build-java", &[version, "ShapedJob"]);
        sandbox.add_config("metrics.fetcher.update-interval: 100");
        let cluster = Cluster::start(sandbox, 0);
        Bench { cluster, jar, base: std::fs::read_to_string(&sandbox.config_file).unwrap() }
    }

    fn launcher(&self) -> Command {
        self.cluster.sandbox.launcher(&["taskmanager", "start-foreground"])
    }

    fn script(&self) -> Command {
        self.cluster.sandbox.script("taskmanager.sh", &["start-foreground"])
    }

    fn configure(&self, slots: u32, network: u64, more: &str) {
        self.cluster.sandbox.config(&self.base).add_config(&format!(
            "taskmanager.numberOfTaskSlots: {slots}\ntaskmanager.memory.network.min: {network}b\n\
             taskmanager.memory.network.max: {network}b\n{more}"
        ));
    }

    fn client(&self, verb: &str, job: &[&str]) -> Command {
        self.cluster.sandbox.launcher(&[&["flink", verb, self.jar.to_str().unwrap()], job].concat())
    }

    fn run(&mut self, start: fn(&Self) -> Command, taskmanagers: usize, job: &[&str]) -> Trial {
        for _ in 0..taskmanagers {
            self.cluster.spawn(&mut start(self));
        }
        self.cluster.wait_for_taskmanagers(taskmanagers);
        // The web interface asks for metrics, which opens a second RPC connection.
        for taskmanager in self.cluster.rest("/taskmanagers")["taskmanagers"].as_array().unwrap() {
            let path = format!("/taskmanagers/{}/metrics", taskmanager["id"].as_str().unwrap());
            wait_for("metrics", || self.cluster.rest(&path).get(0).cloned());
        }
        let job = self.client("run", job).output().unwrap();
        let mut stopped = self.cluster.processes.split_off(1);
        let logs = stopped.iter().map(|running| running.output()).collect();
        // Unlike KILL, TERM lets a TaskManager sign off.
        for running in &stopped {
            kill(Pid::from_raw(running.child.id() as i32), Signal::SIGTERM).unwrap();
        }
        stopped.iter_mut().for_each(|running| drop(running.child.wait()));
        self.cluster.wait_for_taskmanagers(0);
        Trial { job, logs }
    }

    fn floor(&self, plan: &str, batch: bool) -> u64 {
        let sandbox = self.cluster.sandbox;
        sandbox.write("plan.json", plan);
        let size = ["size", "--slots", "4", "--plan", "plan.json", "--batch"];
        let answer = sandbox.json(&size[..size.len() - usize::from(!batch)]);
        assert_eq!(answer["taskmanagers"], 2);
        answer["segments"]["floor"].as_u64().unwrap()
    }

    /// The job finishes at the floor of its plan. Returns that floor.
    fn run_at_floor(&mut self, shape: &str) -> u64 {
        let plan = self.cluster.sandbox.succeed(&mut self.client("info", &[shape, "8"]));
        let floor = self.floor(&plan, shape == "batch");
        self.configure(4, floor * 32 * KIB, "");
        self.run(Bench::launcher, 2, &[shape, "8"]).assert_finished(shape);

        let jobs = self.cluster.rest("/jobs/overview");
        let job = jobs["jobs"].as_array().unwrap().iter().find(|job| job["name"] == shape).unwrap();
        let plan = self.cluster.rest(&format!("/jobs/{}/plan", job["jid"].as_str().unwrap()));
        assert_eq!(self.floor(&plan.to_string(), false), floor, "{shape} by its REST plan");
        floor
    }

    fn check_floor(&mut self, shape: &str) {
        let floor = self.run_at_floor(shape);
        let below = floor * 85 / 100;
        self.configure(4, below * 32 * KIB, "");
        self.run(Bench::launcher, 2, &[shape, "8"]).assert_failed_with(TOO_FEW_BUFFERS, shape);
        println!("{shape}: finished with {floor} segments, failed with {below}");
    }

    fn check_rescue(&mut self) {
        self.configure(8, NETWORK, "taskmanager.memory.framework.off-heap.size: 10m");
        let stock = self.run(Bench::script, 2, &["shuffle", "16"]);
        stock.assert_failed_with("direct buffer memory", "the job under taskmanager.sh");
        self.run(Bench::launcher, 2, &["shuffle", "16"]).assert_finished("under the launcher");
    }
}

#[test]
fn a_job_runs_at_the_floor_of_its_plan_and_fails_below_it() {
    let sandbox = Sandbox::real("2.3", 17);
    Bench::start(&sandbox, "2.3").check_floor("pipeline");
}

#[test]
fn a_job_that_runs_out_of_direct_memory_under_the_script_finishes() {
    let sandbox = Sandbox::real("1.20", 17);
    Bench::start(&sandbox, "1.20").check_rescue();
}

#[test]
fn real_flink_reads_fragments_as_size_says() {
    let cases = [
        ("1.16", "-p 64 -s 8 --stages 6 --state-backend rocksdb"),
        ("1.20", "-p 200 -s 4 --total 3g --state-backend hashmap"),
        ("2.3", "-p 640 -s 16 --batch"),
    ];
    for (version, workload) in cases {
        let sandbox = Sandbox::real(version, 17);
        let answer = sandbox.json(&Vec::from_iter(["size"].into_iter().chain(workload.split(' '))));
        sandbox.add_config(answer["fragment"].as_str().unwrap());
        let mut helper = sandbox.command(sandbox.java_home.join("bin/java"));
        helper.args([
            "-XX:TieredStopAtLevel=1",
            "-cp",
            "flink/bin/bash-java-utils.jar:flink/lib/*",
        ]);
        helper.arg("org.apache.flink.runtime.util.bash.BashJavaUtils");
        helper.args(["GET_TM_RESOURCE_PARAMS", "--configDir", "flink/conf"]);
        let printed = sandbox.succeed(&mut helper);
        let regions = [
            ("task_heap", "task.heap.size"),
            ("managed", "managed.size"),
            ("network", "network.max"),
            ("framework_off_heap", "framework.off-heap.size"),
        ];
        for (region, key) in regions {
            let pair = format!("taskmanager.memory.{key}={}b", answer["after"][region]);
            assert!(printed.contains(&pair), "{version} {workload}: no {pair} in {printed}");
        }
    }
}

#[test]
#[ignore = "runs 32 jobs, each on new TaskManagers"]
fn the_floor_holds_for_every_job_shape() {
    for version in ["1.20", "2.3"] {
        println!("Flink {version}");
        let sandbox = Sandbox::real(version, 17);
        let mut bench = Bench::start(&sandbox, version);
        for shape in ["shuffle", "pipeline", "join", "fan-out", "forward", "funnel", "batch"] {
            bench.check_floor(shape);
        }
        // Their need depends on which slots Flink picks, so they may also run below the floor.
        for shape in ["widening", "rescale"] {
            println!("{shape}: finished with {} segments", bench.run_at_floor(shape));
        }
    }
}

#[test]
#[ignore = "runs 16 jobs, each on new TaskManagers"]
fn direct_memory_stays_within_what_auto_allows_for() {
    const UNPOOLED: &str = "launcher.netty.allocator: unpooled";
    let points = [
        ("1.18", vec![(2, 8, "")]),
        ("1.20", vec![(2, 8, ""), (2, 8, UNPOOLED), (4, 8, ""), (4, 8, UNPOOLED), (3, 2, "")]),
        (
            "2.3",
            vec![
                (2, 8, ""),
                (2, 8, UNPOOLED),
                (2, 8, "launcher.netty.allocator: pooled"),
                (2, 8, "launcher.netty.allocator: adaptive"),
                (2, 4, "execution.runtime-mode: batch"),
            ],
        ),
    ];
    for (version, points) in points {
        let sandbox = Sandbox::real(version, 17);
        let mut bench = Bench::start(&sandbox, version);
        let config = Config::empty(Release::parse(version).unwrap(), Format::Standard);
        for (taskmanagers, slots, setting) in points {
            bench.configure(
                slots,
                NETWORK + u64::from(setting.contains("batch")) * NETWORK,
                setting,
            );
            let parallelism = (taskmanagers * slots).to_string();
            let trial =
                bench.run(Bench::launcher, taskmanagers as usize, &["shuffle", &parallelism]);
            trial.assert_finished(setting);
            let batch = setting.contains("batch");
            let taken = trial.direct_bytes() - u64::from(batch) * NETWORK;
            let need = DirectNeed::new(&config, slots, taskmanagers, batch);
            let allowed = if setting == UNPOOLED { need.unpooled() } else { need.pooled() };
            let mebibytes = taken as f64 / MIB as f64;
            println!("{version}, {taskmanagers} × {slots} slots, {setting}: {mebibytes:.1} MiB");
            assert!((need.shuffle..=allowed).contains(&taken), "{need:?}");
        }
        if version == "2.3" {
            bench.check_rescue();
        }
        if version == "1.20" {
            check_shortage(&mut bench);
        }
    }
}

/// Where no allocator will do, the launcher says so and its fix works. Reflection also gets the
/// job through, but only by taking memory that the JVM does not count.
fn check_shortage(bench: &mut Bench) {
    const SHORT: &str = "taskmanager.memory.framework.off-heap.size: 7m";
    bench.configure(8, NETWORK, SHORT);
    let trial = bench.run(Bench::launcher, 2, &["shuffle", "16"]);
    trial.assert_failed_with("direct buffer memory", "the job with 7m");
    let help = trial.logs[0].lines().find_map(|line| line.strip_prefix("help: ")).unwrap();
    bench.configure(8, NETWORK, help);
    bench.run(Bench::launcher, 2, &["shuffle", "16"]).assert_finished(help);

    bench.configure(8, NETWORK, &format!("{SHORT}\nlauncher.netty.reflection: true"));
    let trial = bench.run(Bench::launcher, 2, &["shuffle", "16"]);
    trial.assert_finished("with reflection");
    assert!(trial.direct_bytes() < MIB);
}
