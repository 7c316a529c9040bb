//! Settings that would give a process regions of wanted sizes, however it is sized now.
//!
//! They are proposals, best first, for `advice::remedy` to try. None removes a key, so they also
//! work as lines added to the end of a file.

use super::{
    Layout, Memory, Part, Region, Result, Why, derive,
    envelope::{Model, PROCESS},
};
use crate::{
    base::units::{MAX_BYTES, MIB, config_size},
    config::Config,
    flink::{
        Mode,
        keys::{self, Key, ProcessKeys},
    },
    report::Edit,
};

/// Totals are rounded up to a multiple of this, and the heap gets the difference.
const ROUND: u64 = 32 * MIB;

/// A process as it is now.
pub struct Resizer<'a> {
    pub config: &'a Config,
    pub mode: Mode,
    pub memory: &'a Memory,
}

impl Resizer<'_> {
    /// Raises the totals until every region has at least its wanted size.
    pub fn grown(&self, wanted: Layout) -> Result<Vec<Vec<Edit>>> {
        let pins = self.pins(wanted);
        let in_flink = Part::ALL.into_iter().filter(|part| part.is_in_flink());
        let flink = in_flink.map(|part| self.planned(part, wanted)).fold(0, u64::saturating_add);
        let flink = round_up(flink, if self.sets_flink() { ROUND } else { MIB });
        let grown = self.with_sole_total(&pins, self.keys().flink, flink)?;
        let jvm = self.planned(Part::Metaspace, wanted) + self.planned(Part::Overhead, wanted);
        let process = grown.process_bytes().max(flink.saturating_add(jvm));
        // Rounding can push the JVM's overhead past its maximum.
        let processes = [round_up(process, ROUND), round_up(process, MIB), process, process + 1];
        let sets_process = is_set(&self.memory.envelope().process);
        let edits = |process| self.edits(&pins, &grown, flink, sets_process.then_some(process));
        Ok(processes.map(edits).into())
    }

    /// Gives the process exactly `process` bytes. Without a layout, its regions follow their own
    /// keys; with one, the heap takes what the other regions leave.
    pub fn fitted(&self, process: u64, mut wanted: Option<Layout>) -> Result<Vec<Vec<Edit>>> {
        let total = self.keys().process;
        if wanted.is_none() && self.sets_heap() {
            wanted =
                Some(self.with_free_overhead(self.with_sole_total(&[], total, process)?.layout()));
        }
        let pins = wanted.map_or(Vec::new(), |wanted| self.pins(wanted));
        let fitted = self.with_sole_total(&pins, total, process)?;
        let flink = fitted.envelope().flink.bytes;
        let edits = |flink| self.edits(&pins, &fitted, flink, Some(process));
        Ok([flink / MIB * MIB, flink].map(edits).into())
    }

    /// With the overhead that needs no pin, so that it follows the total.
    pub fn with_free_overhead(&self, layout: Layout) -> Layout {
        layout.with(Part::Overhead, self.memory.layout()[Part::Overhead])
    }

    /// Grows the process to `process` bytes. A larger total alone would go to the JVM overhead, or
    /// be refused, where the sizes inside it are set. Those grow too, and a set heap takes it all.
    pub fn filled(&self, process: u64) -> Vec<Edit> {
        let (keys, heap) = (self.keys(), self.memory.user_heap());
        let gain = process - self.memory.process_bytes();
        let mut sizes = vec![(keys.process, process)];
        if self.sets_flink() || self.sets_heap() {
            sizes.push((keys.flink, self.memory.envelope().flink.bytes + gain));
        }
        if self.sets_heap() {
            sizes.push((keys.heap, heap.bytes + gain));
            let managed = self.memory.region(Part::Managed).filter(|managed| !is_set(managed));
            sizes.extend(managed.map(|managed| (keys::TM_MANAGED, managed.bytes)));
        }
        sizes.into_iter().map(|(key, bytes)| self.setting(key, bytes)).collect()
    }

    /// What the JVM's own regions leave of a process of this size.
    pub fn flink_within(&self, process: u64) -> Result<u64> {
        let process = Region { name: PROCESS, bytes: process, why: Why::Sum };
        let model = Model { config: self.config, manager: self.memory.manager() };
        Ok(model.inside_process(Some(process))?.flink.bytes)
    }

    fn keys(&self) -> &'static ProcessKeys {
        keys::of(self.memory.manager())
    }

    fn sets_flink(&self) -> bool {
        is_set(&self.memory.envelope().flink)
    }

    fn sets_heap(&self) -> bool {
        is_set(self.memory.user_heap())
    }

    fn setting(&self, key: &Key, bytes: u64) -> Edit {
        self.config.setting_of(key, config_size(bytes))
    }

    /// Whether `part` needs its size written: it changes, or it would follow the total.
    fn needs_pin(&self, part: Part, wanted: Layout) -> bool {
        self.memory.region(part).is_some_and(|region| match part {
            Part::Heap => false,
            Part::Network | Part::Managed => true,
            Part::OffHeap if matches!(region.why, Why::Remainder) => true,
            _ => region.bytes != wanted[part],
        })
    }

    /// Flink's fractions leave sizes a few bytes above a whole MiB; no region may lose those.
    fn planned(&self, part: Part, wanted: Layout) -> u64 {
        let is_written = part == Part::Heap || self.needs_pin(part, wanted);
        round_up(wanted[part], if is_written { MIB } else { 1 })
    }

    fn pins(&self, wanted: Layout) -> Vec<Edit> {
        let mut pins = Vec::new();
        for part in Part::ALL.into_iter().filter(|part| self.needs_pin(*part, wanted)) {
            let keys = part.keys(self.memory.manager());
            pins.extend(keys.into_iter().map(|key| self.setting(key, self.planned(part, wanted))));
        }
        pins
    }

    fn with_sole_total(&self, pins: &[Edit], total: &Key, bytes: u64) -> Result<Memory> {
        let totals = self.keys().totals();
        let config = self.config.only(|entry| totals.iter().all(|key| key.name != entry.key));
        let total = [Edit::new_line(total.name, config_size(bytes))];
        derive(&config.edited(&[pins, &total].concat()), self.memory.manager(), self.mode)
    }

    /// Each of the totals that is set now must be set anew. `near` is within rounding of them.
    fn edits(&self, pins: &[Edit], near: &Memory, flink: u64, process: Option<u64>) -> Vec<Edit> {
        let heap = (near.user_heap().bytes + flink).saturating_sub(near.envelope().flink.bytes);
        let totals = [
            process.map(|process| self.setting(self.keys().process, process)),
            self.sets_flink().then(|| self.setting(self.keys().flink, flink)),
            self.sets_heap().then(|| self.setting(self.keys().heap, heap)),
        ];
        totals.into_iter().flatten().chain(pins.iter().cloned()).collect()
    }
}

fn is_set(region: &Region) -> bool {
    matches!(region.why, Why::Set(_))
}

fn round_up(bytes: u64, step: u64) -> u64 {
    bytes.min(MAX_BYTES).next_multiple_of(step)
}
