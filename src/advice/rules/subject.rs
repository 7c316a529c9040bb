//! What the rules look at, and how they try a fix.

use std::net::IpAddr;

use crate::{
    advice::{Goal, Remedy, essentials, remedy},
    config::Config,
    deploy::{Process, Site},
    flink::{Manager, keys},
    memory::TaskManagerMemory,
    report::{Diagnostic, Edit},
};

pub struct Subject<'a> {
    pub config: &'a Config,
    pub site: &'a Site,
    /// Those that were asked about.
    pub managers: &'a [Manager],
    /// Those of them that can start.
    pub processes: &'a [Process],
    /// Whether the site's Java and machine are known to be the ones that will run Flink.
    pub runs_here: bool,
    /// Further names of this machine's loopback address.
    pub loopback_names: Vec<String>,
    /// The part of `config` that a search needs. A large file may call for many searches.
    essentials: Config,
}

impl<'a> Subject<'a> {
    pub fn new(
        config: &'a Config,
        site: &'a Site,
        processes: &'a [Process],
        runs_here: bool,
    ) -> Self {
        let (managers, essentials) = (&Manager::BOTH, essentials(config));
        Subject {
            config,
            site,
            managers,
            processes,
            runs_here,
            loopback_names: Vec::new(),
            essentials,
        }
    }

    pub fn is_loopback(&self, host: &str) -> bool {
        host == "localhost"
            || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
            || self.loopback_names.iter().any(|name| name == host)
    }

    pub(super) fn taskmanager(&self) -> Option<(&'a Process, &'a TaskManagerMemory)> {
        self.processes.iter().find_map(|process| Some((process, process.memory.of_taskmanager()?)))
    }

    pub(super) fn remedy(&self, process: &Process, goal: Goal) -> Option<Remedy> {
        remedy(&self.essentials, process.manager(), self.site, goal).ok()
    }

    /// Whether `key` belongs to a process that cannot start, or that was not asked about.
    pub(super) fn is_blind_to(&self, key: &str) -> bool {
        let is_seen = |manager| self.processes.iter().any(|process| process.manager() == manager);
        keys::bears_on_launch(key)
            && Manager::BOTH.into_iter().any(|manager| manager.owns(key) && !is_seen(manager))
    }

    /// `finding` with these edits as its fix. None if they keep a process from starting. Without
    /// an `effect`, the fix tells of any heap that it resizes.
    pub(super) fn with_fix(
        &self,
        finding: &Diagnostic,
        edits: Vec<Edit>,
        effect: Option<&str>,
    ) -> Option<Diagnostic> {
        let (mut remedies, mut resized) = (Vec::new(), None);
        if edits.iter().any(|edit| keys::bears_on_evaluation(edit.key())) {
            for process in self.processes {
                let found = self.remedy(process, Goal::Apply(edits.clone()))?;
                if found.after.memory.user_heap().bytes != process.memory.user_heap().bytes {
                    resized.get_or_insert(found.after.memory.heap_left());
                }
                remedies.push(found);
            }
        }
        let effect = effect.map(String::from).or(resized).unwrap_or_default();
        Some(match Remedy::most_demanding(remedies) {
            Some(found) => found.offered_in(finding.clone(), effect),
            None => finding.clone().fix(edits, effect),
        })
    }
}
