//! Whether a TaskManager's direct memory holds Netty, and what to raise where it does not.

use crate::{
    advice::{Goal, Remedy, remedy},
    base::units::{MIB, config_size, human_size},
    config::Config,
    deploy::{Process, Site},
    flink::{Manager, keys},
    jvm::netty::{Allocator, DirectBudget},
    memory::Part,
    report::{Code, Diagnostic},
    workload::direct::{DirectNeed, SHUFFLE_PER_PEER},
};

/// A warning and not an error, since a job that stays on one TaskManager still runs.
pub fn shortage(config: &Config, site: &Site, process: &Process) -> Option<Diagnostic> {
    let review = Review { config, site, process, budget: process.netty.budget.as_ref()? };
    let DirectBudget { available, taskmanagers, need, .. } = review.budget;
    if review.taken(need) <= *available {
        return None;
    }
    let with = if need.unpooled() > *available {
        "any allocator".into()
    } else {
        format!("the {} allocator", process.netty.allocator.name())
    };
    let message = format!(
        "a job that shuffles between {taskmanagers} TaskManagers can run out of direct memory with {with}"
    );
    Some(review.with_advice(Diagnostic::warning(Code::DirectMemory, message), need))
}

/// A shortage that would come only if the cluster grew.
pub fn limit_to_growth(config: &Config, site: &Site, process: &Process) -> Option<Diagnostic> {
    let review = Review { config, site, process, budget: process.netty.budget.as_ref()? };
    let DirectBudget { available, need, in_any_cluster: most, .. } = review.budget;
    if review.taken(need) > *available || review.taken(most) <= *available {
        return None;
    }
    let peers = most.shuffle.saturating_sub(review.taken(most) - available) / SHUFFLE_PER_PEER;
    let message = format!(
        "a job that shuffles between more than {} TaskManagers can run out of direct memory",
        peers + 1
    );
    Some(review.with_advice(Diagnostic::info(Code::DirectMemoryGrowth, message), most))
}

struct Review<'a> {
    config: &'a Config,
    site: &'a Site,
    process: &'a Process,
    budget: &'a DirectBudget,
}

impl Review<'_> {
    fn taken(&self, need: &DirectNeed) -> u64 {
        if self.process.netty.allocator == Allocator::Unpooled {
            need.unpooled()
        } else {
            need.pooled()
        }
    }

    fn with_advice(&self, finding: Diagnostic, need: &DirectNeed) -> Diagnostic {
        let terms = [
            ("shuffle", need.shuffle),
            ("RPC", self.taken(need) - need.unpooled()),
            ("batch reads", need.batch_reads),
            ("other buffers", need.other.max(MIB)),
        ];
        let terms = terms.iter().filter(|(_, bytes)| *bytes > 0);
        let terms: Vec<_> = terms.map(|(name, n)| format!("{name} {}", human_size(*n))).collect();
        let left = human_size(self.budget.available);
        let finding = finding.note(format!("{} is more than the {left} left", terms.join(" + ")));

        let advised = self.budget.in_any_cluster.advised();
        if let Some(place) = &self.budget.own_limit {
            let network = self.process.memory.layout()[Part::Network];
            let limit = config_size((network + advised).next_multiple_of(MIB));
            return finding
                .at(place.clone())
                .help(format!("delete this option, or raise it to {limit}"));
        }
        let settings =
            [keys::TM_FRAMEWORK_OFF_HEAP, keys::TM_SLOTS].map(|key| self.config.get(key));
        let finding = finding.at_all(settings.into_iter().flatten());
        match self.more_off_heap(advised) {
            Some(found) => found.offered_in(finding, found.after.memory.heap_left()),
            None => finding.help("use fewer slots"),
        }
    }

    /// The one key will do if it costs the heap and the network pool little.
    fn more_off_heap(&self, bytes: u64) -> Option<Remedy> {
        let search = |goal| remedy(self.config, Manager::TaskManager, self.site, goal).ok();
        let now = self.process.memory.layout();
        let costs_little = |found: &Remedy| {
            let after = found.after.memory.layout();
            after[Part::Heap] >= now[Part::Heap] / 4 * 3
                && after[Part::Network] >= now[Part::Network]
        };
        let edit = self.config.setting_of(keys::TM_FRAMEWORK_OFF_HEAP, config_size(bytes));
        search(Goal::Apply(vec![edit]))
            .filter(costs_little)
            .or_else(|| search(Goal::AtLeast(Part::FrameworkOffHeap, bytes)))
    }
}
