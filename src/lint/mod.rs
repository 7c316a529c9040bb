//! The rules of `check`, one small function each. `docs/check.md` lists their codes.

pub(crate) mod catalogue;
pub mod codes;
pub mod container;
mod jvm;
mod names;
mod overrides;
mod sizes;
mod workload;

use std::{collections::HashSet, path::Path};

use crate::{
    config::{Config, Format, keys},
    diagnostic::{Diagnostic, Edit, Origin},
    facts::{Environment, Java, Machine},
    memory::{self, Memory, TaskManagerMemory},
    plan::outline::Outline,
    role::{Manager, Mode},
    units::MIB,
};

type Rule = fn(&Subject) -> Vec<Diagnostic>;

const RULES: &[Rule] = &[
    launch_warnings,
    missed_first_line,
    names::unknown_dead_or_deprecated_keys,
    names::dead_variables,
    names::values_cut_at_hash,
    overrides::repeated_keys,
    overrides::outranked_keys,
    jvm::unsuitable_java,
    jvm::missing_opens,
    jvm::missing_allocator,
    container::unwritable_value,
    container::bad_setting,
    sizes::sizes_without_unit,
    sizes::larger_than_machine,
    sizes::too_few_network_buffers,
    sizes::total_unsuited_to_mode,
    workload::missing_backend,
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
    /// What a container's limit leaves a process.
    pub room: Option<u64>,
}

pub fn run(subject: &Subject) -> Vec<Diagnostic> {
    let trial = subject.trial();
    let findings = RULES.iter().flat_map(|rule| rule(subject));
    findings.map(|finding| mind_the_limit(finding, &trial, subject.room)).collect()
}

/// A fix that grows a process past its container works only together with a higher limit.
fn mind_the_limit(finding: Diagnostic, trial: &Trial, room: Option<u64>) -> Diagnostic {
    let excess = || {
        let (room, edits) = (room?, &finding.fix.as_ref()?.edits);
        edits.iter().find(|edit| keys::bears_on_launch(edit.key()))?;
        let sizes = trial.outcome(&[])?.into_iter().zip(trial.outcome(edits)?);
        let sizes = sizes.map(|(old, new)| [old, new].map(|m| m.envelope().process.bytes));
        sizes.filter(|[old, new]| new > old && *new > room).map(|[_, new]| new - room).max()
    };
    match excess() {
        Some(bytes) => finding.help(format!(
            "raise the container's memory limit by {} MiB, and",
            bytes.div_ceil(MIB)
        )),
        None => finding,
    }
}

/// Both processes read the same file, and so may give the same finding.
pub fn distinct(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(format!("{finding:?}")));
    findings
}

/// The settings of a submit line that lose to another key.
pub fn outranked_on_line(config: &Config) -> Vec<Diagnostic> {
    let mut findings =
        overrides::outranked_keys(&Subject::of_line(config, &Environment::default()));
    findings.retain(|finding| finding.places[0].origin == Origin::CommandLine);
    findings
}

pub fn ignored_file(config: &Config, ignored: &Path) -> Diagnostic {
    let read = config.format.file_name();
    let message =
        format!("Flink {} reads {read} and ignores {}", config.release, ignored.display());
    Diagnostic::warning("ignored-file", message)
        .help("keep every setting in one of the two files, and delete the other")
}

/// For a file that has the name that only other releases look for.
pub fn unread_name(config: &Config, file: &Path) -> Option<Diagnostic> {
    let mut formats = [Format::Legacy, Format::Standard].into_iter();
    let named = formats.find(|format| file.ends_with(format.file_name()))?;
    let (release, read) = (config.release, Format::shipped_with(config.release).file_name());
    Format::read_by(release).all(|format| format != named).then(|| {
        let message = format!("Flink {release} never reads a file named {}", named.file_name());
        Diagnostic::warning("ignored-file", message)
            .help(format!("move the settings to {read}, and check that file"))
    })
}

fn missed_first_line(subject: &Subject) -> Vec<Diagnostic> {
    Vec::from_iter(subject.config.missed_behind_bom(subject.mode))
}

fn launch_warnings(subject: &Subject) -> Vec<Diagnostic> {
    let of = |outline: &Outline| [&outline.warnings, outline.netty.advice.as_slice()].concat();
    subject.outlines.iter().flat_map(of).collect()
}

impl<'a> Subject<'a> {
    /// For the rules that need only the settings of a submit to YARN.
    pub fn of_line(config: &'a Config, env: &'a Environment) -> Self {
        let (java, machine, room) = (None, None, None);
        Subject {
            config,
            mode: Mode::Yarn,
            env,
            outlines: &[],
            java,
            machine,
            runs_here: false,
            room,
        }
    }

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

    /// Whether `key` belongs to a process that cannot start, or that was not asked about.
    fn is_blind_to(&self, key: &str) -> bool {
        let is_sized = |manager| self.sized.iter().any(|(sized, _)| *sized == manager);
        let mut owners = Manager::BOTH.into_iter().filter(|m| key.starts_with(m.role().command()));
        keys::bears_on_launch(key) && owners.any(|manager| !is_sized(manager))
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
