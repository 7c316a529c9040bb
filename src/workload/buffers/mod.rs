//! How many network segments a TaskManager needs for its share of a job.

mod floor;
mod job;

use std::ops::RangeInclusive;

pub use floor::floor;
pub use job::{Job, MAX_PARALLELISM, PlanError, PlanOptions};
use serde::Serialize;

use self::job::{Exchange, Pattern};
use crate::{
    config::Config,
    flink::Feature,
    memory::{TaskManagerMemory, segment_size},
    report::Result,
};

const PER_CHANNEL: &str = "taskmanager.network.memory.buffers-per-channel";
const PER_GATE: &str = "taskmanager.network.memory.floating-buffers-per-gate";
const REQUIRED_PER_GATE: &str = "taskmanager.network.memory.read-buffer.required-per-gate.max";
const SORT_BUFFERS: &str = "taskmanager.network.sort-shuffle.min-buffers";
const SORT_FROM: &str = "taskmanager.network.sort-shuffle.min-parallelism";
const LOAD_BALANCE: &str = "taskmanager.load-balance.mode";

// Far above any useful setting, and low enough that no sum of segments overflows.
const MAX_PER_CHANNEL: u64 = 1 << 10;
const MAX_PER_TASK: u64 = 1 << 20;
const MAX_INT: u64 = i32::MAX as u64;

/// The usual estimate gives each stage two inputs and two outputs.
pub const SHUFFLES_PER_STAGE: u32 = 2;

/// The segments that one TaskManager needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Demand {
    /// With fewer, tasks can fail to start.
    pub floor: u64,
    pub estimate: u64,
    /// The ends of the range in which tasks do not wait for buffers.
    pub comfortable: [u64; 2],
}

impl Demand {
    /// For a job of which only the parallelism and the number of stages are known.
    pub fn of_stages(
        parallelism: u32,
        stages: u32,
        batch: bool,
        slots: u32,
        settings: &Settings,
    ) -> Demand {
        let job = Job::pipeline(parallelism, SHUFFLES_PER_STAGE * stages, batch);
        Demand::new(floor(&job, slots, settings), estimate(parallelism, slots, stages))
    }

    pub fn of_job(job: &Job, slots: u32, settings: &Settings) -> Demand {
        let tasks = |vertex: usize| u64::from(job.vertices[vertex].min(slots));
        let wanted = |exchange: &Exchange| {
            let (subpartitions, channels) = job.widths(exchange);
            tasks(exchange.producer) * (subpartitions + 1)
                + tasks(exchange.consumer) * (channels * settings.per_channel + settings.per_gate)
        };
        Demand::new(floor(job, slots, settings), job.exchanges.iter().map(wanted).sum())
    }

    fn new(floor: u64, estimate: u64) -> Demand {
        // A batch job's sort buffers can put the floor above any multiple of the estimate.
        let least = floor.max(estimate.saturating_mul(4));
        Demand { floor, estimate, comfortable: [least, least.saturating_mul(2)] }
    }
}

/// The usual estimate: slots × (6P + 18) × stages. A job fills no more slots than its parallelism.
pub fn estimate(parallelism: u32, slots: u32, stages: u32) -> u64 {
    u64::from(slots.min(parallelism)) * (6 * u64::from(parallelism) + 18) * u64::from(stages)
}

/// The segments that a TaskManager has.
pub fn segments(config: &Config, memory: &TaskManagerMemory) -> Result<u64> {
    Ok(memory.network.bytes / segment_size(config)?)
}

/// What the configuration and the release say about the buffers of inputs and outputs.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    per_channel: u64,
    per_gate: u64,
    /// The most that a pipelined and a blocking input may insist on.
    required_per_gate: [u64; 2],
    sort_buffers: u64,
    /// A blocking output with this many subpartitions is sorted into one file.
    sort_from: u64,
    /// Tasks are spread over the slots evenly, and not by their index.
    balanced_tasks: bool,
}

/// What one input insists on.
struct Gate {
    shared: u64,
    per_remote_channel: u64,
}

impl Settings {
    pub fn read(config: &Config) -> Result<Settings> {
        let has = |feature| config.release.has(feature);
        let count = |name, honoured: bool, range: RangeInclusive<u64>| {
            let expected = format!("a whole number from {} to {}", range.start(), range.end());
            let read = |text: &str| text.parse().ok().filter(|count| range.contains(count));
            let entry = if honoured { config.by_name(name) } else { None };
            entry.map(|entry| entry.read(&expected, read)).transpose()
        };
        let (tunable, capped) = (has(Feature::NetworkTuningKeys), has(Feature::CappedInputBuffers));
        let sorts = has(Feature::SortShuffle);
        let (sort_buffers, sort_from) =
            if has(Feature::SortShuffleByDefault) { (512, 1) } else { (64, u64::MAX) };
        let required = [u64::MAX, if capped { 1000 } else { u64::MAX }];
        let cap = count(REQUIRED_PER_GATE, capped, 1..=MAX_INT)?;
        let balance = config.by_name(LOAD_BALANCE);
        Ok(Settings {
            per_channel: count(PER_CHANNEL, tunable, 0..=MAX_PER_CHANNEL)?.unwrap_or(2),
            per_gate: count(PER_GATE, tunable, 0..=MAX_PER_TASK)?.unwrap_or(8),
            required_per_gate: cap.map_or(required, |cap| [cap, cap]),
            sort_buffers: count(SORT_BUFFERS, sorts, 1..=MAX_PER_TASK)?.unwrap_or(sort_buffers),
            sort_from: count(SORT_FROM, sorts && tunable, 0..=MAX_INT)?.unwrap_or(sort_from),
            balanced_tasks: balance.is_some_and(|mode| mode.text().eq_ignore_ascii_case("tasks")),
        })
    }

    fn output(&self, subpartitions: u64, blocking: bool) -> u64 {
        let sorted = blocking && subpartitions >= self.sort_from;
        if sorted { self.sort_buffers } else { subpartitions + 1 }
    }

    /// Above its cap, an input trades the channels' own buffers for shared ones.
    fn gate(&self, channels: u64, blocking: bool) -> Gate {
        let cap = self.required_per_gate[usize::from(blocking)];
        let required = cap.min(channels * self.per_channel + 1);
        let per_remote_channel = (required - 1) / channels;
        Gate { shared: required - per_remote_channel * channels, per_remote_channel }
    }
}

impl Job {
    /// The most subpartitions that a producer has, and the most channels that a consumer has.
    fn widths(&self, exchange: &Exchange) -> (u64, u64) {
        let from = u64::from(self.vertices[exchange.producer]);
        let to = u64::from(self.vertices[exchange.consumer]);
        match exchange.pattern {
            Pattern::AllToAll => (to, from),
            Pattern::Pointwise => (to.div_ceil(from), from.div_ceil(to)),
        }
    }
}
