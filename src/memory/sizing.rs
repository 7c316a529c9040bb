//! From a workload to the TaskManagers that it needs, and the settings that give them.

use clap::ValueEnum;
use serde::Serialize;

use super::{
    TaskManagerMemory,
    buffers::{Demand, Job, Settings},
    direct::{self, DirectNeed},
    resize::{self, Layout, Resized},
    segment_size,
};
use crate::{
    config::{
        Config,
        keys::{self, Key},
    },
    diagnostic::{Diagnostic, Edit, Result},
    release::Feature,
    role::Mode,
    units::{MIB, TIB, config_size, grouped, human_size},
};

const BACKEND: &Key = &Key { name: "state.backend.type", old_names: &["state.backend"] };
const OLD_BACKEND: &Key = &Key { name: "state.backend", old_names: &[] };
/// A total that leaves less is of no use.
const LEAST_HEAP: u64 = 64 * MIB;
const DEFAULT_NETWORK_MIN: u64 = 64 * MIB;
const MAX_NETWORK: u64 = TIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum StateBackend {
    #[value(alias = "heap", alias = "filesystem", alias = "jobmanager")]
    HashMap,
    RocksDb,
    ForSt,
}

impl StateBackend {
    /// The key may also name a factory class.
    fn configured(config: &Config) -> StateBackend {
        let name = config.get(backend_key(config)).map(|entry| entry.text().to_ascii_lowercase());
        match name.unwrap_or_default() {
            name if name.contains("rocksdb") => StateBackend::RocksDb,
            name if name.contains("forst") => StateBackend::ForSt,
            _ => StateBackend::HashMap,
        }
    }

    fn setting(self, config: &Config) -> Result<Option<Edit>> {
        let release = config.release;
        let name = match self {
            StateBackend::ForSt if !release.has(Feature::ForStBackend) => {
                let since = Feature::ForStBackend.first_release();
                return Err(Diagnostic::usage(format!(
                    "Flink {release} has no ForSt state backend"
                ))
                .note(format!("it came with Flink {since}"))
                .help("use --state-backend rocksdb"));
            }
            _ if self == StateBackend::configured(config) && missing_backend(config).is_none() => {
                return Ok(None);
            }
            StateBackend::HashMap if release.has(Feature::HashMapBackend) => "hashmap",
            StateBackend::HashMap => old_heap_backend(config),
            StateBackend::RocksDb => "rocksdb",
            StateBackend::ForSt => "forst",
        };
        Ok(Some(resize::setting(config, backend_key(config), name)))
    }
}

pub fn backend_key(config: &Config) -> &'static Key {
    if config.release.has(Feature::StateBackendTypeKey) { BACKEND } else { OLD_BACKEND }
}

/// The error for a state backend that only other releases have.
pub fn missing_backend(config: &Config) -> Option<Diagnostic> {
    let entry = config.get(backend_key(config))?;
    let name = entry.text().to_ascii_lowercase();
    let (feature, meant) =
        match name.strip_prefix("org.apache.flink.runtime.state.").unwrap_or(&name) {
            "filesystem"
            | "jobmanager"
            | "filesystem.fsstatebackendfactory"
            | "memory.memorystatebackendfactory" => (Feature::OldStateBackends, "hashmap"),
            "hashmap" => (Feature::HashMapBackend, old_heap_backend(config)),
            "org.apache.flink.contrib.streaming.state.rocksdbstatebackendfactory" => {
                (Feature::OldStateBackends, "rocksdb")
            }
            "forst" => (Feature::ForStBackend, "rocksdb"),
            _ => return None,
        };
    let expected = format!("a state backend that Flink {} has", config.release);
    (!config.release.has(feature)).then(|| entry.invalid(&expected, Some(meant.into())))
}

fn old_heap_backend(config: &Config) -> &'static str {
    if config.by_name("state.checkpoints.dir").is_some() { "filesystem" } else { "jobmanager" }
}

/// What is known of the job's exchanges.
#[derive(Clone, Debug)]
pub enum Shape {
    Stages { parallelism: u32, stages: u32 },
    Plan(Job),
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub shape: Shape,
    pub slots: u32,
    pub state_backend: Option<StateBackend>,
    pub batch: bool,
    /// The process size to keep to.
    pub total: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Sizing {
    pub parallelism: u32,
    pub taskmanagers: u32,
    pub batch: bool,
    pub segment_bytes: u64,
    pub segments: Demand,
    pub before: TaskManagerMemory,
    pub after: TaskManagerMemory,
    /// Only settings, so that they can be added to the end of a file.
    pub edits: Vec<Edit>,
    pub warnings: Vec<Diagnostic>,
}

pub fn size(original: &Config, mode: Mode, workload: &Workload) -> Result<Sizing> {
    let (slots, settings) = (workload.slots, Settings::read(original)?);
    let (parallelism, batch, segments) = match &workload.shape {
        &Shape::Stages { parallelism, stages } => {
            let demand = Demand::of_stages(parallelism, stages, workload.batch, slots, &settings);
            (parallelism, workload.batch, demand)
        }
        Shape::Plan(job) => {
            let batch = workload.batch || job.is_batch();
            (job.parallelism(), batch, Demand::of_job(job, slots, &settings))
        }
    };
    let taskmanagers = parallelism.div_ceil(slots);
    let mut edits = vec![
        resize::setting(original, direct::PARALLELISM, parallelism.to_string()),
        resize::setting(original, keys::TM_SLOTS, slots.to_string()),
    ];
    edits.extend(workload.state_backend.map_or(Ok(None), |backend| backend.setting(original))?);
    edits.extend(starting_size(original, mode, workload.total.is_some()));
    let config = original.edited(&edits);
    let before = checked(&config, mode)?;

    let segment_bytes = segment_size(&config)?;
    let bytes = |count: u64| count.saturating_mul(segment_bytes).min(2 * MAX_NETWORK);
    let needs = Needs {
        config: &config,
        mode,
        floor: bytes(segments.floor).next_multiple_of(MIB),
        network: bytes(segments.comfortable[0]).next_multiple_of(MIB),
        direct: DirectNeed::new(&config, slots, taskmanagers.max(2), batch),
        uses_managed: match (workload.state_backend, StateBackend::configured(&config)) {
            (None, StateBackend::HashMap) if !batch => None,
            (_, backend) => Some(batch || backend != StateBackend::HashMap),
        },
    };
    if needs.network > MAX_NETWORK {
        let count = grouped(segments.comfortable[0]);
        let message = format!("{count} segments would take more than 1 TiB of each TaskManager");
        return Err(Diagnostic::usage(message).help("use fewer slots or a lower parallelism"));
    }
    let resized = match workload.total {
        Some(total) => needs.within(total, &before)?,
        None => needs.freely(&before)?,
    };
    let warnings = Vec::from_iter(needs.discomfort(&before, &resized.memory)?);
    edits.retain(|edit| resized.edits.iter().all(|later| later.key() != edit.key()));
    // Each edit is spelled against the user's own configuration.
    edits.extend(resized.edits.into_iter().map(|edit| match edit {
        Edit::Set { key, value, .. } => original.setting(&key, value),
        removal => removal,
    }));
    let after = resized.memory;
    Ok(Sizing {
        parallelism,
        taskmanagers,
        batch,
        segment_bytes,
        segments,
        before,
        after,
        edits,
        warnings,
    })
}

/// The size that Flink ships with, under the key that suits the mode, where none is set.
fn starting_size(config: &Config, mode: Mode, by_process: bool) -> Option<Edit> {
    resize::derive(config, mode).err().filter(|error| error.code == "no-size")?;
    Some(match mode {
        Mode::Standalone if !by_process => config.setting(keys::TM_FLINK.name, "1280m"),
        _ => config.setting(keys::TM_PROCESS.name, "1728m"),
    })
}

/// The model's answer, or its refusal with a working fix.
fn checked(config: &Config, mode: Mode) -> Result<TaskManagerMemory> {
    let manager = crate::role::Manager::TaskManager;
    resize::derive(config, mode)
        .map_err(|error| super::repair::with_working_fix(error, config, manager, mode))
}

/// What the workload asks of one TaskManager, in bytes.
struct Needs<'a> {
    config: &'a Config,
    mode: Mode,
    floor: u64,
    network: u64,
    direct: DirectNeed,
    /// None where the job may choose a state backend of its own.
    uses_managed: Option<bool>,
}

impl Needs<'_> {
    fn layout(&self, memory: &TaskManagerMemory) -> Layout {
        let mut layout = Layout::of(memory);
        layout.network = layout.network.max(self.network);
        if direct::left(memory) < self.direct.pooled() {
            layout.framework_off_heap = self.direct.advised();
        }
        match self.uses_managed {
            Some(false) => layout.task_heap += std::mem::take(&mut layout.managed),
            // Flink's default share is 0.4, or two thirds of all the rest.
            Some(true) if layout.managed == 0 => {
                layout.managed = memory.envelope.flink.bytes / 3 * 2
            }
            _ => {}
        }
        layout
    }

    fn freely(&self, before: &TaskManagerMemory) -> Result<Resized> {
        let (now, wanted) = (Layout::of(before), self.layout(before));
        if wanted == now {
            return Ok(Resized { edits: Vec::new(), memory: before.clone() });
        }
        // Giving managed memory up needs no other change, if the heap is free to take it.
        let edits = vec![resize::setting(self.config, keys::TM_MANAGED, "0")];
        match resize::derive(&self.config.edited(&edits), self.mode) {
            Ok(memory) if Layout::of(&memory) == wanted => Ok(Resized { edits, memory }),
            _ => resize::grow(self.config, self.mode, wanted),
        }
    }

    /// The network pool gets what the heap and managed memory can spare, or a third of Flink's
    /// memory if that is more, and never less than the floor. The other two share the rest in
    /// proportion, and neither shrinks unless it must.
    fn within(&self, total: u64, before: &TaskManagerMemory) -> Result<Resized> {
        let natural = resize::fit(self.config, self.mode, total, None).ok();
        let least_heap = LEAST_HEAP.min(before.task_heap.bytes);
        let natural = natural.filter(|natural| natural.memory.task_heap.bytes >= least_heap);
        let (mut wanted, kept_network) = match natural {
            Some(natural) if self.layout(&natural.memory) == Layout::of(&natural.memory) => {
                return Ok(natural);
            }
            Some(Resized { memory, .. }) => (self.layout(&memory), memory.network.bytes),
            None => (self.layout(before), DEFAULT_NETWORK_MIN),
        };
        let flink = resize::flink_within(self.config, total)?;
        let fixed = before.framework_heap.bytes + before.task_off_heap.bytes;
        let shared = flink.saturating_sub(fixed + wanted.framework_off_heap);
        let Layout { task_heap, managed, .. } = self.layout(before);
        let managed = managed.next_multiple_of(MIB);
        let spare = shared.saturating_sub(task_heap + managed).max(flink / 3);
        wanted.network = self.network.min(spare).max(self.floor).max(kept_network) / MIB * MIB;
        let room = shared.saturating_sub(wanted.network);
        let share = wanted.managed as f64 / (wanted.managed + wanted.task_heap).max(1) as f64;
        let by_share = (room as f64 * share) as u64 / MIB * MIB;
        wanted.managed = match room.checked_sub(task_heap).filter(|most| *most >= managed) {
            Some(most) => by_share.clamp(managed, most / MIB * MIB),
            None => by_share,
        };
        let suffices = |fitted: &Resized| {
            fitted.memory.task_heap.bytes >= least_heap
                && (wanted.managed > 0 || self.uses_managed != Some(true))
        };
        match resize::fit(self.config, self.mode, total, Some(wanted)).ok().filter(suffices) {
            Some(fitted) => Ok(fitted),
            None => {
                let message = format!("a total of {} cannot hold this job", human_size(total));
                let note = format!(
                    "beside the JVM, the framework and {} of network memory, it leaves {} for the task heap and managed memory",
                    human_size(wanted.network),
                    human_size(room),
                );
                Err(Diagnostic::config("total-too-small", message)
                    .note(note)
                    .help(self.better_total(before)?))
            }
        }
    }

    fn discomfort(
        &self,
        before: &TaskManagerMemory,
        after: &TaskManagerMemory,
    ) -> Result<Option<Diagnostic>> {
        if after.network.bytes >= self.network {
            return Ok(None);
        }
        let message = format!(
            "this total leaves {} of network memory: enough to start, but {} is comfortable",
            human_size(after.network.bytes),
            human_size(self.network)
        );
        Ok(Some(Diagnostic::warning("tight-total", message).help(self.better_total(before)?)))
    }

    fn better_total(&self, before: &TaskManagerMemory) -> Result<String> {
        let process = self.freely(before)?.memory.envelope.process.bytes.next_multiple_of(MIB);
        Ok(format!("use fewer slots, or --total {}", config_size(process)))
    }
}
