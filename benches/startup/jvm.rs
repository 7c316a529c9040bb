//! The time until real JVMs are of use.

use std::{
    fs,
    net::TcpStream,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{SIGTERM, kill},
    unistd::Pid,
};

use crate::{
    Pair, Samples, launcher,
    support::{Cluster, Running, Sandbox, fetched},
    time, try_time,
};

const ROUNDS: usize = 5;
const REGISTERED: &str = "Successful registration at resource manager";

pub const CASES: [&str; 5] =
    ["TaskManager registered", "cluster usable", "flink list", "flink run", "cluster stopped"];

#[derive(Default)]
pub struct Results {
    /// In the order of `CASES`.
    pub times: [Pair; 5],
    resident_mib: Pair,
    warm_seconds: f64,
}

fn poll_until(is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(5));
    }
}

struct Bench<'a> {
    sandbox: &'a Sandbox,
    rest_port: u16,
}

impl<'a> Bench<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        let shipped = fs::read_to_string(&sandbox.config_file).unwrap();
        let rest_port = Cluster::configure(sandbox).rest_port;
        // The tests' client is tuned for speed; this one must be as it is shipped.
        let configured = fs::read_to_string(&sandbox.config_file).unwrap();
        let added = configured[shipped.len()..].lines().filter(|line| !line.starts_with("env."));
        sandbox.config(shipped + &Vec::from_iter(added).join("\n") + "\n");
        Bench { sandbox, rest_port }
    }

    /// Side 0 is the stock script, and side 1 the launcher.
    fn command(&self, side: usize, script: &str, own: &[&str], arguments: &[&str]) -> Command {
        match side {
            0 => self.sandbox.script(script, arguments),
            _ => launcher(self.sandbox, &[own, arguments].concat()),
        }
    }

    /// Until a TaskManager is registered and REST listens. Asking REST would slow the JobManager.
    fn start_cluster(&self, side: usize) -> f64 {
        let log = self.sandbox.home.join("log/flink-tester-taskexecutor-0-host.log");
        let _ = fs::remove_file(&log);
        let started = Instant::now();
        time(&mut self.command(side, "start-cluster.sh", &["cluster", "start"], &[]));
        poll_until(|| fs::read_to_string(&log).is_ok_and(|text| text.contains(REGISTERED)));
        poll_until(|| TcpStream::connect(("127.0.0.1", self.rest_port)).is_ok());
        started.elapsed().as_secs_f64()
    }

    fn stop_cluster(&self, side: usize) -> f64 {
        time(&mut self.command(side, "stop-cluster.sh", &["cluster", "stop"], &[]))
    }

    /// Seconds until it is registered, and its resident MiB by then.
    fn taskmanager(&self, side: usize) -> (f64, f64) {
        let started = Instant::now();
        let mut jvm = Running::start(&mut self.command(
            side,
            "taskmanager.sh",
            &["taskmanager"],
            &["start-foreground"],
        ));
        poll_until(|| jvm.output().contains(REGISTERED));
        let measured = (started.elapsed().as_secs_f64(), resident_mib(jvm.child.id()));
        kill(Pid::from_raw(jvm.child.id() as i32), SIGTERM).unwrap();
        jvm.child.wait().unwrap();
        measured
    }

    fn client(&self, side: usize, arguments: &[&str]) -> Option<f64> {
        try_time(&mut self.command(side, "flink", &["flink"], arguments))
    }
}

fn resident_mib(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    kib.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

/// A JVM goes on compiling after it is up, which would slow whatever is measured next.
fn settle() {
    std::thread::sleep(Duration::from_millis(1000));
}

pub fn start_up(release: &str, jdk: u32) -> Results {
    eprintln!("measuring Flink {release} on JDK {jdk}");
    let (sandbox, job) =
        (Sandbox::real(release, jdk), fetched("build-java", &[release, "SmallJob"]));
    let bench = Bench::new(&sandbox);
    let mut results =
        Results { warm_seconds: time(&mut launcher(&sandbox, &["warm"])), ..Results::default() };
    // From JDK 24 on, the stock scripts pass a flag that the JVM refuses.
    let sides = if jdk < 24 { 0..2 } else { 1..2 };
    let [registered, usable, list, run, stopped] = &mut results.times;
    for side in (0..ROUNDS).flat_map(|_| sides.clone()) {
        usable[side].0.push(bench.start_cluster(side));
        settle();
        stopped[side].0.push(bench.stop_cluster(side));
    }
    // Both sides get the same cluster, one that has served a client before.
    bench.start_cluster(1);
    let clients = [(list, vec!["list"]), (run, vec!["run", job.to_str().unwrap()])];
    for (pair, arguments) in clients {
        bench.client(1, &arguments);
        settle();
        for side in (0..ROUNDS).flat_map(|_| sides.clone()) {
            pair[side].0.extend(bench.client(side, &arguments));
        }
    }
    for side in (0..ROUNDS).flat_map(|_| sides.clone()) {
        let (seconds, mebibytes) = bench.taskmanager(side);
        registered[side].0.push(seconds);
        results.resident_mib[side].0.push(mebibytes);
    }
    bench.stop_cluster(1);
    results
}

pub fn print(groups: &[(String, Results)]) {
    println!(
        "\n| Seconds: stock → launcher | {} | TaskManager's resident MiB | `warm` |",
        CASES.join(" | ")
    );
    println!("|---|{}", "--:|".repeat(CASES.len() + 2));
    let cell = |pair: &Pair| match pair.each_ref().map(Samples::median) {
        [Some(stock), Some(ours)] => format!("{stock:.2} → {ours:.2} **{:.1}x**", stock / ours),
        [None, Some(ours)] => format!("{ours:.2}"),
        _ => "fails".into(),
    };
    for (name, results) in groups {
        let resident =
            results.resident_mib.iter().filter_map(|side| Some(format!("{:.0}", side.median()?)));
        let (times, resident) =
            (results.times.each_ref().map(cell).join(" | "), Vec::from_iter(resident).join(" → "));
        println!("| {name} | {times} | {resident} | {:.0} |", results.warm_seconds);
    }
}

pub fn stalls(jdk: u32) {
    let sandbox = Sandbox::real("2.3", jdk);
    let bench = Bench::new(&sandbox);
    time(&mut launcher(&sandbox, &["warm"]));
    let (mut times, mut retries) = (Samples::default(), 0);
    for _ in 0..30 {
        times.0.push(bench.start_cluster(1));
        retries += sandbox
            .read("flink/log/flink-tester-taskexecutor-0-host.log")
            .matches("retrying in")
            .count();
        bench.stop_cluster(1);
    }
    println!("\nJDK {jdk}, 30 cluster starts: {}, {retries} retries", times.range());
}

pub fn throughput(jdk: u32) {
    let (sandbox, job) = (Sandbox::real("2.3", jdk), fetched("build-java", &["2.3", "BusyJob"]));
    let bench = Bench::new(&sandbox);
    time(&mut launcher(&sandbox, &["warm"]));
    let (mut runtimes, mut resident) = (Pair::default(), Pair::default());
    for side in (0..ROUNDS).flat_map(|_| 0..2) {
        bench.start_cluster(side);
        runtimes[side].0.push(job_seconds(&sandbox, &job));
        resident[side].0.push(resident_mib(sandbox.pids("taskexecutor")[0] as u32));
        bench.stop_cluster(1);
    }
    let [stock, ours] = [0, 1].map(|side| {
        format!("{}, {:.0} MiB resident", runtimes[side].range(), resident[side].median().unwrap())
    });
    println!("\nJDK {jdk}, a CPU-bound job: stock {stock}; with the cache {ours}");
}

fn job_seconds(sandbox: &Sandbox, job: &Path) -> f64 {
    let said = sandbox.succeed(&mut launcher(sandbox, &["flink", "run", job.to_str().unwrap()]));
    let runtime = said.lines().find_map(|line| line.strip_prefix("Job Runtime: ")).unwrap();
    runtime.trim_end_matches(" ms").parse::<f64>().unwrap() / 1e3
}
