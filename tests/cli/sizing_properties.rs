//! Whatever `size` and the Netty check tell people to paste must work, however they sized before.

use flink_launcher::{
    advice::{
        self, Goal, remedy, rules,
        size::{Question, Shape, size},
    },
    base::units::{MIB, parse_size},
    config::{Config, Format},
    deploy::Process,
    flink::{Manager, Mode, Release},
    memory::Part,
    render::size::SizeReport,
    report::{Code, Diagnostic, Edit},
    workload::{
        Backend,
        buffers::{self, Job, PlanOptions, Settings},
    },
};
use proptest::{
    collection::vec,
    option::weighted,
    prelude::*,
    sample::select,
    test_runner::{Config as Runs, RngSeed},
};
use serde_json::json;

use crate::support::{RELEASES, open_site};

/// Each way to size one.
const JOBMANAGERS: [&str; 5] = [
    "jobmanager.memory.process.size: 1600m\n",
    "jobmanager.memory.flink.size: 1g\n",
    "jobmanager.memory.heap.size: 700m\n",
    "jobmanager.memory.flink.size: 1g\njobmanager.memory.heap.size: 700m\n",
    "jobmanager.memory.process.size: 2g\njobmanager.memory.flink.size: 1g\n",
];

/// A configuration file that the model accepts.
#[derive(Clone, Debug)]
struct File {
    release: Release,
    mode: Mode,
    text: String,
}

impl File {
    fn config(&self) -> Config {
        let format = Format::shipped_with(self.release);
        Config::parse(self.release, format, "file", self.text.as_bytes()).unwrap()
    }

    fn process(&self) -> Process {
        advice::assess(&self.config(), Manager::TaskManager, &open_site(self.mode)).unwrap()
    }

    /// Does what the fragment's first line says.
    fn with(&self, fragment: &str) -> File {
        let key = |line: &str| line.split(':').next().map(String::from);
        let is_kept = |line: &&str| fragment.lines().all(|new| key(new) != key(line));
        let kept: String =
            self.text.lines().filter(is_kept).map(|line| format!("{line}\n")).collect();
        File { text: kept + fragment, ..self.clone() }
    }

    /// The warning about direct memory, and the note about a larger cluster.
    fn shortages(&self) -> [Option<Diagnostic>; 2] {
        let (config, site, process) = (self.config(), open_site(self.mode), self.process());
        [rules::direct_memory_shortage, rules::limit_to_growth]
            .map(|rule| rule(&config, &site, &process))
    }
}

/// Random settings, mended by the model's own fix where they contradict each other.
fn files() -> impl Strategy<Value = File> {
    let line = |key: &'static str, odds, values: std::ops::Range<u32>, before, after| {
        weighted(odds, values).prop_map(move |value| {
            value.map_or(String::new(), |value| format!("{key}: {before}{value}{after}\n"))
        })
    };
    let size = |key, odds, mebibytes| line(key, odds, mebibytes, "", "m");
    let lines = vec![
        size("taskmanager.memory.process.size", 0.6, 1200..20_000),
        size("taskmanager.memory.flink.size", 0.3, 800..16_000),
        size("taskmanager.heap.size", 0.1, 1200..16_000),
        size("taskmanager.memory.task.heap.size", 0.3, 64..4000),
        size("taskmanager.memory.managed.size", 0.3, 0..4000),
        line("taskmanager.memory.managed.fraction", 0.3, 0..7, "0.", ""),
        size("taskmanager.memory.network.min", 0.2, 8..500),
        size("taskmanager.network.memory.max", 0.2, 500..4000),
        line("taskmanager.network.numberOfBuffers", 0.1, 500..9000, "", ""),
        size("taskmanager.memory.framework.off-heap.size", 0.4, 0..80),
        size("taskmanager.memory.task.off-heap.size", 0.2, 0..80),
        size("taskmanager.memory.jvm-overhead.max", 0.2, 192..3000),
        line("taskmanager.memory.jvm-metaspace.size", 0.2, 90_000..500_000, "", "k"),
        line("taskmanager.numberOfTaskSlots", 0.7, 1..80, "", ""),
        line("parallelism.default", 0.5, 1..2000, "", ""),
    ];
    let modes = select(&[Mode::Standalone, Mode::Container, Mode::Yarn][..]);
    (select(&RELEASES[..]), modes, lines).prop_map(|(version, mode, lines)| {
        let file = File { release: Release::parse(version).unwrap(), mode, text: lines.concat() };
        let Err(error) = advice::assess(&file.config(), Manager::TaskManager, &open_site(mode))
        else {
            return file;
        };
        let mended = file.config().edited(&error.fix.unwrap().edits);
        let text = mended.effective().map(|e| format!("{}: {}\n", e.key, e.text())).collect();
        File { text, ..file }
    })
}

fn workloads() -> impl Strategy<Value = Question> {
    let backends = weighted(0.5, select(&[Backend::HashMap, Backend::RocksDb][..]));
    let totals = weighted(0.5, (500..30_000u64).prop_map(|mebibytes| mebibytes * MIB));
    (1..400u32, 1..6u32, 1..40u32, backends, any::<bool>(), totals).prop_map(
        |(parallelism, stages, slots, state_backend, batch, total)| {
            let shape = Shape::Stages { parallelism, stages };
            Question { shape, slots, state_backend, batch, total, room: None }
        },
    )
}

/// The need of the TaskManager that holds the slots in the bit set `here`, counted task by task.
fn need_by_hand(widths: &[u32], edges: &[(usize, usize)], here: u32) -> u64 {
    let is_here = |task: &u32| here >> task & 1 == 1;
    let need = |&(from, to): &(usize, usize)| {
        let outputs = (0..widths[from]).filter(is_here).map(|_| widths[to] + 1);
        let remote = (0..widths[from]).filter(|task| !is_here(task)).count() as u32;
        let inputs = (0..widths[to]).filter(is_here).map(|_| 2 * remote + 1);
        u64::from(outputs.chain(inputs).sum::<u32>())
    };
    edges.iter().map(need).sum()
}

proptest! {
    #![proptest_config(Runs {
        cases: 1000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Runs::default()
    })]

    #[test]
    fn a_pasted_fragment_gives_what_size_promised(file in files(), mut workload in workloads()) {
        let config = file.config();
        let answer = |workload: &Question| size(&config, &open_site(file.mode), workload);
        let first = answer(&workload);
        let complaint = first.as_ref().map_or_else(Some, |sizing| sizing.warnings.first());
        if let Some(complaint) = complaint {
            prop_assert!([Code::TotalTooSmall, Code::TightTotal].contains(&complaint.code), "{complaint:?}");
            let total = complaint.help.as_ref().and_then(|help| parse_size(help.rsplit(' ').next()?));
            let advised = Question { total: Some(total.unwrap()), ..workload.clone() };
            prop_assert_eq!(answer(&advised).map(|sizing| sizing.warnings), Ok(Vec::new()));
            if first.is_err() {
                workload = advised;
            }
        }
        let sizing = answer(&workload).unwrap();
        let pasted = file.with(&SizeReport { config: &config, question: &workload, sizing: &sizing }.fragment());
        let (before, after) = (file.process().memory.layout(), pasted.process().memory.layout());
        prop_assert_eq!(after, sizing.after.layout());

        let enough = match sizing.warnings.is_empty() {
            true => sizing.segments.comfortable[0],
            false => sizing.segments.floor,
        };
        prop_assert!(after[Part::Network] / sizing.segment_bytes >= enough);
        prop_assert_eq!(&pasted.shortages()[0], &None);
        let idle = workload.state_backend == Some(Backend::HashMap) && !workload.batch;
        if workload.state_backend.is_some() || workload.batch {
            prop_assert_eq!(after[Part::Managed] == 0, idle);
        }
        match workload.total {
            Some(total) => prop_assert_eq!(pasted.process().memory.process_bytes(), total),
            None => {
                prop_assert!(after[Part::Heap] >= before[Part::Heap]);
                prop_assert!(idle || after[Part::Managed] >= before[Part::Managed]);
                let again = size(&pasted.config(), &open_site(file.mode), &workload).unwrap();
                prop_assert_eq!(again.after.layout(), after);
            }
        }
    }

    #[test]
    fn a_pasted_netty_fix_ends_the_shortage(file in files()) {
        for finding in file.shortages().into_iter().flatten() {
            let line = |edit: &Edit| flink_launcher::render::diagnostic::edit(edit) + "\n";
            let fixed = file.with(&finding.fix.as_ref().unwrap().edits.iter().map(line).collect::<String>());
            prop_assert_eq!((fixed.shortages(), fixed.process().netty.options), ([None, None], vec![]));
            prop_assert!(fixed.process().memory.user_heap().bytes >= file.process().memory.user_heap().bytes / 4 * 3);
        }
    }

    #[test]
    fn any_region_of_either_manager_can_grow_at_no_cost_to_the_others(
        file in files(),
        jobmanager in select(&JOBMANAGERS[..]),
        part in select(&Part::ALL[..]),
        more in 1..3000 * MIB,
    ) {
        let (config, site) = (file.with(jobmanager).config(), open_site(file.mode));
        for manager in Manager::BOTH {
            let before = advice::assess(&config, manager, &site).unwrap().memory;
            let Some(region) = before.region(part) else { continue };
            let wanted = before.layout().with(part, region.bytes + more);
            let found = remedy(&config, manager, &site, Goal::AtLeast(part, wanted[part]));
            let edits = found.unwrap_or_else(|refusal| panic!("{manager:?}: {refusal:?}")).edits;
            let after = advice::assess(&config.edited(&edits), manager, &site).unwrap().memory;
            prop_assert!(after.layout().covers(&wanted), "{edits:?}");
            prop_assert!(after.process_bytes() < before.process_bytes() + more * 5 / 4 + 1024 * MIB, "{edits:?}");
        }
    }

    #[test]
    fn the_floor_is_the_need_of_the_worst_placement(
        widths in vec(1..=9u32, 2..5),
        ends in vec((0..4usize, 0..4usize), 1..6),
        slots in 1..=9u32,
    ) {
        let edges: Vec<_> = ends.iter().map(|(a, b)| (a % widths.len(), b % widths.len())).collect();
        let node = |(id, width)| {
            let inputs = edges.iter().filter(|(_, to)| *to == id);
            let inputs: Vec<_> = inputs.map(|(from, _)| json!({"id": from, "ship_strategy": "HASH"})).collect();
            json!({"id": id, "parallelism": width, "inputs": inputs})
        };
        let plan = json!({"nodes": widths.iter().enumerate().map(node).collect::<Vec<_>>()});
        let job = Job::from_plan(&plan.to_string(), PlanOptions::default()).unwrap();
        let widest = job.parallelism();
        let fullest = widest.div_ceil(widest.div_ceil(slots))..=slots;
        let placements = (0..1u32 << widest).filter(|here| fullest.contains(&here.count_ones()));
        let worst = placements.map(|here| need_by_hand(&widths, &edges, here)).max();
        let settings = Settings::read(&Config::empty(Release::NEWEST, Format::Standard)).unwrap();
        prop_assert_eq!(Some(buffers::floor(&job, slots, &settings)), worst);
    }
}
