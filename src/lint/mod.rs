//! The rules of `check`, one small function each. `docs/check.md` lists their codes.

mod catalogue;
pub mod container;
mod jvm;
mod names;
mod overrides;
mod sizes;
mod workload;

use std::{collections::HashSet, path::Path};

use crate::{
    config::{Config, keys},
    diagnostic::{Diagnostic, Edit},
    facts::{Environment, Java, Machine},
    memory::{self, Memory, TaskManagerMemory},
    plan::outline::Outline,
    role::{Manager, Mode},
};

type Rule = fn(&Subject) -> Vec<Diagnostic>;

const RULES: &[Rule] = &[
    launch_warnings,
    names::keys_flink_does_not_favour,
    names::values_cut_at_hash,
    overrides::repeated_keys,
    overrides::outranked_keys,
    jvm::unsuitable_java,
    jvm::missing_opens,
    container::unwritable_value,
    sizes::sizes_without_unit,
    sizes::larger_than_machine,
    sizes::too_few_network_buffers,
    sizes::total_unsuited_to_mode,
    workload::missing_managed_memory,
    workload::unbounded_state_memory,
    workload::idle_managed_memory,
];

/// What the rules look at.
pub struct Subject<'a> {
    pub config: &'a Config,
    pub mode: Mode,
    pub env: &'a Environment,
    /// The processes that can start.
    pub outlines: &'a [Outline],
    pub java: Option<&'a Java>,
    pub machine: Option<&'a Machine>,
    /// Whether `java` and `machine` are known to be the ones that will run Flink.
    pub runs_here: bool,
}

pub fn run(subject: &Subject) -> Vec<Diagnostic> {
    RULES.iter().flat_map(|rule| rule(subject)).collect()
}

/// Both processes read the same file, and so may give the same finding.
pub fn distinct(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(format!("{finding:?}")));
    findings
}

pub fn ignored_file(config: &Config, ignored: &Path) -> Diagnostic {
    let read = config.format.file_name();
    let message =
        format!("Flink {} reads {read} and ignores {}", config.release, ignored.display());
    Diagnostic::warning("ignored-file", message)
        .help("keep every setting in one of the two files, and delete the other")
}

fn launch_warnings(subject: &Subject) -> Vec<Diagnostic> {
    let of = |outline: &Outline| [&outline.warnings, outline.netty.advice.as_slice()].concat();
    subject.outlines.iter().flat_map(of).collect()
}

impl Subject<'_> {
    fn taskmanager(&self) -> Option<(&Outline, &TaskManagerMemory)> {
        self.outlines.iter().find_map(|outline| match &outline.memory {
            Memory::TaskManager(memory) => Some((outline, &**memory)),
            Memory::JobManager(_) => None,
        })
    }

    fn trial(&self) -> Trial {
        let mut sized = Vec::new();
        for outline in self.outlines {
            // A small copy, since a large file may call for many trials.
            let mut config = Config::empty(self.config.release, self.config.format);
            let settings = outline.config.effective().filter(|e| keys::bears_on_launch(&e.key));
            settings.for_each(|entry| config.push(entry.clone()));
            sized.push((outline.memory.manager(), config));
        }
        Trial { sized, mode: self.mode }
    }
}

/// Tries edits on the memory model, so that no fix breaks a process that starts now.
struct Trial {
    sized: Vec<(Manager, Config)>,
    mode: Mode,
}

impl Trial {
    fn outcome(&self, edits: &[Edit]) -> Option<Vec<Memory>> {
        let derive = |(manager, config): &(Manager, Config)| {
            memory::derive_without_fix(&config.edited(edits), *manager, self.mode).ok()
        };
        self.sized.iter().map(derive).collect()
    }

    fn accepts(&self, edits: &[Edit]) -> bool {
        edits.iter().all(|edit| !keys::bears_on_launch(edit.key())) || self.outcome(edits).is_some()
    }

    fn taskmanager(&self, edits: &[Edit]) -> Option<Box<TaskManagerMemory>> {
        self.outcome(edits)?.into_iter().find_map(|memory| match memory {
            Memory::TaskManager(memory) => Some(memory),
            Memory::JobManager(_) => None,
        })
    }
}
