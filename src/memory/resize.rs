//! The settings that give a TaskManager regions of wanted sizes, however it is sized now.

use super::{
    Region, TaskManagerMemory, Why,
    envelope::{FLINK, Model, PROCESS},
    taskmanager,
};
use crate::{
    config::{
        Config,
        keys::{self, Key},
    },
    diagnostic::{Diagnostic, Edit, Result},
    role::{Manager, Mode},
    units::{MAX_BYTES, MIB, config_size},
};

/// Totals are rounded up to a multiple of this, and the heap gets the difference.
const ROUND: u64 = 32 * MIB;

/// The regions that a change can be about, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub task_heap: u64,
    pub managed: u64,
    pub network: u64,
    pub framework_off_heap: u64,
}

impl Layout {
    pub fn of(memory: &TaskManagerMemory) -> Layout {
        Layout {
            task_heap: memory.task_heap.bytes,
            managed: memory.managed.bytes,
            network: memory.network.bytes,
            framework_off_heap: memory.framework_off_heap.bytes,
        }
    }
}

/// Edits that the model accepts, and what they lead to. No edit removes a key, so they also work
/// as lines added to the end of a file.
pub struct Resized {
    pub edits: Vec<Edit>,
    pub memory: TaskManagerMemory,
}

/// Raises the totals until every region has at least its wanted size.
pub fn grow(config: &Config, mode: Mode, wanted: Layout) -> Result<Resized> {
    let resizer = Resizer::new(config, mode)?;
    let before = derive(config, mode)?;
    let pins = pins(config, &before, wanted);
    let others = before.framework_heap.bytes + before.task_off_heap.bytes;
    let parts = [wanted.task_heap, wanted.managed, wanted.network, wanted.framework_off_heap];
    let flink = parts.into_iter().map(whole_mebibytes).fold(others, u64::saturating_add);
    let flink = round_up(flink, if resizer.sets_flink { ROUND } else { MIB });
    let grown = resizer.loose(&pins, keys::TM_FLINK, flink)?;
    let jvm = before.envelope.metaspace.bytes + before.envelope.overhead.bytes;
    let process = grown.envelope.process.bytes.max(flink.saturating_add(jvm));
    // Rounding can push the JVM's overhead past its maximum.
    let processes = [round_up(process, ROUND), round_up(process, MIB), process, process + 1];
    let attempts = processes.map(|process| resizer.write(&pins, &grown, flink, process));
    first_working(attempts.into_iter(), |memory| memory.task_heap.bytes >= wanted.task_heap)
}

/// Gives the process exactly `process` bytes. Without a layout, its regions follow their own keys;
/// with one, the task heap takes what the other regions leave.
pub fn fit(config: &Config, mode: Mode, process: u64, wanted: Option<Layout>) -> Result<Resized> {
    let resizer = Resizer { sets_process: true, ..Resizer::new(config, mode)? };
    let wanted = match wanted {
        None if resizer.sets_flink || resizer.sets_heap => {
            Some(Layout::of(&resizer.loose(&[], keys::TM_PROCESS, process)?))
        }
        wanted => wanted,
    };
    let before = derive(config, mode)?;
    let pins = wanted.map_or(Vec::new(), |wanted| pins(config, &before, wanted));
    let fitted = resizer.loose(&pins, keys::TM_PROCESS, process)?;
    let flink = fitted.envelope.flink.bytes;
    let attempts = [flink / MIB * MIB, flink].map(|f| resizer.write(&pins, &fitted, f, process));
    first_working(attempts.into_iter(), |_| true)
}

/// What the JVM's own regions leave of a process.
pub fn flink_within(config: &Config, process: u64) -> Result<u64> {
    let process = Region { name: PROCESS, bytes: process, why: Why::Sum };
    Ok(Model { config, manager: Manager::TaskManager }.inside_process(Some(process))?.flink.bytes)
}

pub fn derive(config: &Config, mode: Mode) -> Result<TaskManagerMemory> {
    taskmanager::derive(&Model { config, manager: Manager::TaskManager }, mode)
}

/// Sets a key under the spelling that is in effect.
pub fn setting(config: &Config, key: &Key, value: impl Into<String>) -> Edit {
    config.setting(config.get(key).map_or(key.name, |entry| &entry.key), value)
}

/// Fixes the regions that would otherwise follow the total.
fn pins(config: &Config, before: &TaskManagerMemory, wanted: Layout) -> Vec<Edit> {
    let off_heap_changes = wanted.framework_off_heap != before.framework_off_heap.bytes;
    let sizes = [
        (keys::TM_NETWORK_MIN, wanted.network),
        (keys::TM_NETWORK_MAX, wanted.network),
        (keys::TM_MANAGED, wanted.managed),
    ];
    let off_heap = (keys::TM_FRAMEWORK_OFF_HEAP, wanted.framework_off_heap);
    let sizes = sizes.into_iter().chain(off_heap_changes.then_some(off_heap));
    sizes.map(|(key, bytes)| setting(config, key, config_size(whole_mebibytes(bytes)))).collect()
}

/// Flink's fractions leave sizes a few bytes above a whole MiB; no region may lose those.
fn whole_mebibytes(bytes: u64) -> u64 {
    round_up(bytes, MIB)
}

fn round_up(bytes: u64, step: u64) -> u64 {
    bytes.min(MAX_BYTES).next_multiple_of(step)
}

fn first_working(
    attempts: impl Iterator<Item = Result<Resized>>,
    suffices: impl Fn(&TaskManagerMemory) -> bool,
) -> Result<Resized> {
    let mut refusal = Diagnostic::config("no-room", "no total leaves the task heap its size");
    for attempt in attempts {
        match attempt {
            Ok(resized) if suffices(&resized.memory) => return Ok(resized),
            Ok(_) => {}
            Err(error) => refusal = error,
        }
    }
    Err(refusal)
}

/// Which of the sizes that determine each other the configuration sets. Each must be set anew.
struct Resizer<'a> {
    config: &'a Config,
    mode: Mode,
    sets_process: bool,
    sets_flink: bool,
    sets_heap: bool,
}

impl<'a> Resizer<'a> {
    fn new(config: &'a Config, mode: Mode) -> Result<Resizer<'a>> {
        let model = Model { config, manager: Manager::TaskManager };
        Ok(Resizer {
            config,
            mode,
            sets_process: model.total(PROCESS, keys::TM_PROCESS, mode == Mode::Yarn)?.is_some(),
            sets_flink: model.total(FLINK, keys::TM_FLINK, mode != Mode::Yarn)?.is_some(),
            sets_heap: config.get(keys::TM_TASK_HEAP).is_some(),
        })
    }

    /// The memory with `total` as the only one of those sizes.
    fn loose(&self, pins: &[Edit], total: &Key, bytes: u64) -> Result<TaskManagerMemory> {
        use keys::*;
        let sizes = [TM_PROCESS, TM_FLINK, TM_TASK_HEAP, TM_OLD_HEAP, TM_OLD_HEAP_MB];
        let config = self.config.only(|name| sizes.iter().all(|key| key.name != name));
        let total = [config.setting(total.name, config_size(bytes))];
        derive(&config.edited(&[pins, &total].concat()), self.mode)
    }

    fn write(
        &self,
        pins: &[Edit],
        loose: &TaskManagerMemory,
        flink: u64,
        process: u64,
    ) -> Result<Resized> {
        let heap = (loose.task_heap.bytes + flink).saturating_sub(loose.envelope.flink.bytes);
        let sizes = [
            (self.sets_process, keys::TM_PROCESS, process),
            (self.sets_flink, keys::TM_FLINK, flink),
            (self.sets_heap, keys::TM_TASK_HEAP, heap),
        ];
        let set = sizes.into_iter().filter(|(is_set, ..)| *is_set);
        let set = set.map(|(_, key, bytes)| setting(self.config, key, config_size(bytes)));
        let edits: Vec<Edit> = set.chain(pins.iter().cloned()).collect();
        Ok(Resized { memory: derive(&self.config.edited(&edits), self.mode)?, edits })
    }
}
