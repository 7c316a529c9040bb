//! Whether a TaskManager's direct memory holds Netty, and what to raise where it does not.

use serde::Serialize;

use super::{Allocator, Jvm};
use crate::{
    config::{Config, keys},
    diagnostic::{Diagnostic, Place},
    memory::{
        TaskManagerMemory,
        direct::{self, DirectNeed},
        resize::{self, Layout},
    },
    role::Mode,
    units::{self, MIB, config_size, human_size},
};

/// What Flink leaves beside the network pool by default.
const USUAL: u64 = 128 * MIB;
const ANY_CLUSTER: u32 = u32::MAX;

#[derive(Clone, Debug, Serialize)]
pub struct Budget {
    /// The direct memory that Netty can take, in bytes.
    pub available: u64,
    /// What `parallelism.default` takes, and at least two.
    pub taskmanagers: u32,
    /// The need in a cluster of that size.
    pub need: DirectNeed,
    /// The need that `auto` goes by.
    pub planned_for: DirectNeed,
    #[serde(skip)]
    in_any_cluster: DirectNeed,
    /// The user's own `-XX:MaxDirectMemorySize`.
    #[serde(skip)]
    limit: Option<Place>,
}

impl Budget {
    pub(super) fn new(
        config: &Config,
        memory: &TaskManagerMemory,
        jvm: Jvm,
        uncounted: bool,
    ) -> Budget {
        let derived = direct::left(memory) + memory.network.bytes;
        let own = jvm.direct_limit().and_then(|own| Some((units::parse_size(&own.value)?, own)));
        // To the JVM, 0 means a limit as large as the heap.
        let heap = memory.framework_heap.bytes + memory.task_heap.bytes;
        let own = own.map(|(bytes, own)| (if bytes == 0 { heap } else { bytes }, own.place));
        let (limit, place) = own.filter(|(bytes, _)| *bytes != derived).unzip();
        let limit = limit.unwrap_or(derived);
        // Where the JVM does not count Netty's memory, the network pool takes none of it away.
        let available = limit.saturating_sub(if uncounted { 0 } else { memory.network.bytes });

        let slots = direct::slots(memory);
        let taskmanagers = direct::default_parallelism(config).unwrap_or(1).div_ceil(slots).max(2);
        let need_of = |count| DirectNeed::new(config, slots, count, direct::runs_batch(config));
        let (need, in_any_cluster) = (need_of(taskmanagers), need_of(ANY_CLUSTER));
        // A job may be wider than the default. Where memory was cut, none is staked on that.
        let planned_for = if available < USUAL { in_any_cluster } else { need };
        Budget { available, taskmanagers, need, planned_for, in_any_cluster, limit: place }
    }
}

pub(super) struct Review<'a> {
    pub config: &'a Config,
    pub mode: Mode,
    pub memory: &'a TaskManagerMemory,
    pub budget: &'a Budget,
    pub allocator: Allocator,
}

impl Review<'_> {
    fn taken(&self, need: &DirectNeed) -> u64 {
        if self.allocator == Allocator::Unpooled { need.unpooled() } else { need.pooled() }
    }

    /// A warning and not an error, since a job that stays on one TaskManager still runs.
    pub fn shortage(&self) -> Option<Diagnostic> {
        let Budget { available, taskmanagers, need, .. } = self.budget;
        if self.taken(need) <= *available {
            return None;
        }
        let with = match need.unpooled() > *available {
            true => "any allocator".into(),
            false => format!("the {} allocator", self.allocator.name()),
        };
        let message = format!(
            "a job that shuffles between {taskmanagers} TaskManagers can run out of direct memory with {with}"
        );
        Some(self.with_remedy(Diagnostic::warning("direct-memory", message), need))
    }

    pub fn limit_to_growth(&self) -> Option<Diagnostic> {
        let Budget { available, in_any_cluster: most, .. } = self.budget;
        let short = self.taken(most).checked_sub(*available).filter(|short| *short > 0)?;
        let peers = most.shuffle.saturating_sub(short) / direct::SHUFFLE_PER_PEER;
        let message = format!(
            "a job that shuffles between more than {} TaskManagers can run out of direct memory",
            peers + 1
        );
        Some(self.with_remedy(Diagnostic::info("direct-memory-growth", message), most))
    }

    fn with_remedy(&self, mut finding: Diagnostic, need: &DirectNeed) -> Diagnostic {
        let rpc_pool = self.taken(need) - need.unpooled();
        let terms = [
            ("shuffle", need.shuffle),
            ("RPC", rpc_pool),
            ("batch reads", need.batch_reads),
            ("other buffers", need.other.max(MIB)),
        ];
        let terms = terms.iter().filter(|(_, bytes)| *bytes > 0);
        let terms: Vec<_> = terms.map(|(name, n)| format!("{name} {}", human_size(*n))).collect();
        let left = human_size(self.budget.available);
        finding = finding.note(format!("{} is more than the {left} left", terms.join(" + ")));

        let memory = self.memory;
        let advised = self.budget.in_any_cluster.advised();
        if let Some(place) = &self.budget.limit {
            let limit = (memory.network.bytes + advised).next_multiple_of(MIB);
            let help = format!("delete this option, or raise it to {}", config_size(limit));
            return finding.at(place.clone()).help(help);
        }
        let settings =
            [keys::TM_FRAMEWORK_OFF_HEAP, keys::TM_SLOTS].map(|key| self.config.get(key));
        finding = settings.into_iter().flatten().fold(finding, |f, entry| f.at(entry.place()));
        let edit = resize::setting(self.config, keys::TM_FRAMEWORK_OFF_HEAP, config_size(advised));
        let edits = vec![edit];
        let heap = |memory: &TaskManagerMemory| {
            format!("leaves a {} task heap", human_size(memory.task_heap.bytes))
        };
        // The one key will do if it costs the heap and the network pool little.
        let costs_little = |after: &TaskManagerMemory| {
            after.task_heap.bytes >= memory.task_heap.bytes / 4 * 3
                && after.network.bytes >= memory.network.bytes
        };
        match resize::derive(&self.config.edited(&edits), self.mode) {
            Ok(after) if costs_little(&after) => finding.fix(edits, heap(&after)),
            _ => {
                let wanted = Layout { framework_off_heap: advised, ..Layout::of(memory) };
                match resize::grow(self.config, self.mode, wanted) {
                    Ok(grown) => finding.fix(grown.edits, heap(&grown.memory)),
                    Err(_) => finding.help("use fewer slots"),
                }
            }
        }
    }
}
