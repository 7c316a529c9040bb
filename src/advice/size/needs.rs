//! Divides a TaskManager's memory so that it holds a job.

use crate::{
    advice::{Goal, Remedy, remedy},
    base::units::{MIB, config_size, human_size},
    config::Config,
    deploy::{Process, Refusal, Site},
    flink::{Manager::TaskManager, keys},
    memory::{Layout, Memory, Part, resize::Resizer},
    report::{Code, Diagnostic, Result},
    workload::direct::DirectNeed,
};

/// A total that leaves less is of no use.
const LEAST_HEAP: u64 = 64 * MIB;
const DEFAULT_NETWORK_MIN: u64 = 64 * MIB;

/// What the job asks of one TaskManager, in bytes.
pub struct Needs<'a> {
    pub config: &'a Config,
    pub site: &'a Site,
    pub before: &'a Process,
    pub floor: u64,
    pub network: u64,
    pub direct: DirectNeed,
    /// None where the job may choose a state backend of its own.
    pub uses_managed: Option<bool>,
}

impl Needs<'_> {
    fn search(&self, goal: Goal) -> std::result::Result<Remedy, Refusal> {
        remedy(self.config, TaskManager, self.site, goal)
    }

    /// The layout of `memory`, changed as far as the job needs.
    fn layout(&self, memory: &Memory) -> Layout {
        let mut layout = memory.layout();
        layout[Part::Network] = layout[Part::Network].max(self.network);
        if layout[Part::FrameworkOffHeap] + layout[Part::OffHeap] < self.direct.pooled() {
            layout[Part::FrameworkOffHeap] = self.direct.advised();
        }
        match self.uses_managed {
            Some(false) => layout[Part::Heap] += std::mem::take(&mut layout[Part::Managed]),
            // Flink's default share is 0.4, or two thirds of all the rest.
            Some(true) if layout[Part::Managed] == 0 => {
                layout[Part::Managed] = memory.envelope().flink.bytes / 3 * 2;
            }
            _ => {}
        }
        layout
    }

    /// With the fewest edits: none, or only giving up managed memory, or else a larger total.
    pub fn freely(&self) -> Result<Remedy> {
        let wanted = self.layout(&self.before.memory);
        for edits in [Vec::new(), vec![self.config.setting_of(keys::TM_MANAGED, "0")]] {
            if let Ok(found) = self.search(Goal::Apply(edits))
                && found.after.memory.layout() == wanted
            {
                return Ok(found);
            }
        }
        self.search(Goal::Cover(wanted)).map_err(|refusal| refusal.diagnostic())
    }

    /// The network pool gets what the heap and managed memory can spare, or a third of Flink's
    /// memory if that is more, and never less than the floor. The other two share the rest in
    /// proportion, and neither shrinks unless it must.
    pub fn within(&self, total: u64) -> Result<Remedy> {
        let now = self.layout(&self.before.memory);
        let least_heap = LEAST_HEAP.min(self.before.memory.user_heap().bytes);
        let has_heap = |found: &Remedy| found.after.memory.user_heap().bytes >= least_heap;
        let natural = self.search(Goal::Total(total, None)).ok().filter(has_heap);
        let (mut wanted, kept_network) = match natural {
            Some(found) if self.layout(&found.after.memory) == found.after.memory.layout() => {
                return Ok(found);
            }
            Some(Remedy { after, .. }) => {
                (self.layout(&after.memory), after.memory.layout()[Part::Network])
            }
            None => (now, DEFAULT_NETWORK_MIN),
        };
        let resizer =
            Resizer { config: self.config, mode: self.site.mode(), memory: &self.before.memory };
        let flink = resizer.flink_within(total).map_err(|refusal| refusal.diagnostic())?;
        let fixed =
            [Part::FrameworkHeap, Part::OffHeap, Part::FrameworkOffHeap].map(|part| wanted[part]);
        let shared = flink.saturating_sub(fixed.iter().sum());
        let (heap, managed) = (now[Part::Heap], now[Part::Managed].next_multiple_of(MIB));
        let spare = shared.saturating_sub(heap + managed).max(flink / 3);
        wanted[Part::Network] =
            self.network.min(spare).max(self.floor).max(kept_network) / MIB * MIB;
        let room = shared.saturating_sub(wanted[Part::Network]);
        let share = wanted[Part::Managed] as f64
            / (wanted[Part::Managed] + wanted[Part::Heap]).max(1) as f64;
        let by_share = (room as f64 * share) as u64 / MIB * MIB;
        wanted[Part::Managed] = match room.checked_sub(heap).filter(|most| *most >= managed) {
            Some(most) => by_share.clamp(managed, most / MIB * MIB),
            None => by_share,
        };
        let has_managed = wanted[Part::Managed] > 0 || self.uses_managed != Some(true);
        match self.search(Goal::Total(total, Some(wanted))) {
            Ok(found) if has_managed && has_heap(&found) => Ok(found),
            Err(Refusal::Other(error)) => Err(error),
            _ => {
                let message = format!("a total of {} cannot hold this job", human_size(total));
                let note = format!(
                    "beside the JVM, the framework and {} of network memory, it leaves {} for the task heap and managed memory",
                    human_size(wanted[Part::Network]),
                    human_size(room),
                );
                Err(Diagnostic::config(Code::TotalTooSmall, message)
                    .note(note)
                    .help(self.better_total()?))
            }
        }
    }

    pub fn tight_network(&self, after: &Memory) -> Result<Option<Diagnostic>> {
        let network = after.layout()[Part::Network];
        if network >= self.network {
            return Ok(None);
        }
        let message = format!(
            "this total leaves {} of network memory: enough to start, but {} is comfortable",
            human_size(network),
            human_size(self.network)
        );
        Ok(Some(Diagnostic::warning(Code::TightTotal, message).help(self.better_total()?)))
    }

    fn better_total(&self) -> Result<String> {
        let process = self.freely()?.after.memory.process_bytes().next_multiple_of(MIB);
        Ok(format!("use fewer slots, or --total {}", config_size(process)))
    }
}
