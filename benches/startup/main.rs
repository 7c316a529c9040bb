//! The launcher beside the stock scripts, in one run. `docs/testing.md` has the results.

#[path = "../../tests/support/mod.rs"]
mod support;

mod chart;
mod diagnose;
mod exec;
mod jvm;
mod status;

use std::{
    path::PathBuf,
    process::{Command, Stdio},
    sync::LazyLock,
    time::Instant,
};

use support::{Sandbox, fetched};

const RELEASES: [&str; 2] = ["2.3", "1.20"];
const JDKS: [u32; 4] = [11, 17, 21, 25];

static LAUNCHER: LazyLock<PathBuf> = LazyLock::new(|| fetched("build", &[]));

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    if is_chosen("exec") {
        exec::run();
    }
    if is_chosen("status") {
        status::run();
    }
    if is_chosen("diagnose") {
        diagnose::run();
    }
    let mut groups = Vec::new();
    for (release, jdk) in RELEASES.into_iter().flat_map(|release| JDKS.map(|jdk| (release, jdk))) {
        if is_chosen("jvm") || is_chosen(&format!("{release}/{jdk}")) {
            groups.push((format!("Flink {release}, JDK {jdk}"), jvm::start_up(release, jdk)));
        }
    }
    if !groups.is_empty() {
        jvm::print(&groups);
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("start-up.svg");
        std::fs::write(&path, chart::svg(&groups)).unwrap();
        eprintln!("the chart is in {}", path.display());
    }
    for jdk in [17, 21] {
        if is_chosen("stalls") {
            jvm::stalls(jdk);
        }
        if is_chosen("throughput") {
            jvm::throughput(jdk);
        }
    }
}

fn launcher(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(&*LAUNCHER);
    command.args(arguments);
    command
}

/// Seconds until the command ends, or none if it fails.
fn try_time(command: &mut Command) -> Option<f64> {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    status.success().then(|| started.elapsed().as_secs_f64())
}

#[track_caller]
fn time(command: &mut Command) -> f64 {
    try_time(command).unwrap_or_else(|| panic!("{command:?} failed"))
}

#[derive(Default)]
struct Samples(Vec<f64>);

impl Samples {
    fn median(&self) -> Option<f64> {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len() / 2).copied()
    }

    fn range(&self) -> String {
        let (least, most) =
            (self.0.iter().copied().reduce(f64::min), self.0.iter().copied().reduce(f64::max));
        format!("{:.2} s ({:.2} to {:.2})", self.median().unwrap(), least.unwrap(), most.unwrap())
    }
}

/// The stock side, then the launcher's.
type Pair = [Samples; 2];
