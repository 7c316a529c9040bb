//! Whether managed memory suits the workload that the configuration describes.

use super::Subject;
use crate::{
    advice::Goal,
    base::units::{MIB, config_size, human_size},
    config::{Config, Entry},
    deploy::Process,
    flink::{Mode, keys},
    memory::{Part, TaskManagerMemory},
    report::{Code, Diagnostic, Severity},
    workload::Backend,
};

/// What a fix grants where the default fraction does not fit.
const USEFUL_PER_SLOT: u64 = 128 * MIB;

/// Heap state cannot be checkpointed incrementally.
const INCREMENTAL: [&str; 2] = ["execution.checkpointing.incremental", "state.backend.incremental"];

/// How the keys start that hint at RocksDB, SQL, Python or batch.
const SIGNS_OF_USE: [&str; 5] =
    ["state.backend.rocksdb.", "state.backend.forst.", "table.", "python.", "execution.batch"];

/// A state backend that keeps its state in native memory.
struct Native<'a> {
    title: &'static str,
    chosen_at: &'a Entry,
    /// Its `memory.managed: false`.
    control_off: Option<&'a Entry>,
    /// Its `memory.fixed-per-slot` or `memory.fixed-per-tm`, where that applies.
    fixed: Option<&'a Entry>,
}

impl<'a> Native<'a> {
    fn of(config: &'a Config, process: &Process) -> Option<Native<'a>> {
        let title =
            process.workload.backend.filter(|backend| *backend != Backend::HashMap)?.title();
        let option =
            |name| config.by_name(&format!("state.backend.{}.memory.{name}", title.to_lowercase()));
        let control_off = option("managed").filter(is_false);
        let fixed = option("fixed-per-slot").or(control_off.and(option("fixed-per-tm")));
        Some(Native { title, chosen_at: Backend::setting(config)?, control_off, fixed })
    }
}

fn is_false(entry: &&Entry) -> bool {
    entry.boolean() == Ok(false)
}

fn first_under<'a>(config: &'a Config, prefixes: &[&str]) -> Option<&'a Entry> {
    config.effective().find(|entry| prefixes.iter().any(|prefix| entry.key.starts_with(prefix)))
}

/// What the configuration says will ask for managed memory, and the setting that says so.
fn consumer<'a>(config: &'a Config, process: &Process) -> Option<(&'static str, &'a Entry)> {
    if let Some(Native { title, chosen_at, control_off: None, fixed: None }) =
        Native::of(config, process)
    {
        return Some((title, chosen_at));
    }
    if process.workload.batch {
        return Some(("batch execution", config.get(keys::RUNTIME_MODE)?));
    }
    if config.by_name("python.fn-execution.memory.managed").filter(is_false).is_some() {
        return None;
    }
    Some(("Python", first_under(config, &["python."])?))
}

fn of_taskmanager(
    subject: &Subject,
    rule: impl Fn(&Process, &TaskManagerMemory) -> Option<Diagnostic>,
) -> Vec<Diagnostic> {
    Vec::from_iter(subject.taskmanager().and_then(|(process, memory)| rule(process, memory)))
}

pub fn missing(subject: &Subject) -> Vec<Diagnostic> {
    of_taskmanager(subject, |process, memory| {
        if memory.managed.bytes > 0 {
            return None;
        }
        let (consumer, entry) = consumer(subject.config, process)?;
        let message = format!("{consumer} needs managed memory, and there is none");
        let settings = memory.managed.settings();
        let finding = Diagnostic::warning(Code::NoManagedMemory, message).at(entry);
        let finding = finding.at_all(settings.iter().copied());
        let removals = settings.iter().map(|entry| subject.config.removal(&entry.key)).collect();
        let by_default = subject.remedy(process, Goal::Apply(removals));
        let useful = Goal::AtLeast(Part::Managed, USEFUL_PER_SLOT * u64::from(memory.slots()));
        let found = by_default
            .filter(|found| found.after.memory.layout()[Part::Managed] > 0)
            .or_else(|| subject.remedy(process, useful));
        let Some(found) = found else {
            return Some(finding.help(format!("raise {}", keys::TM_MANAGED.name)));
        };
        let after = found.after.memory.layout();
        let [managed, heap] = [Part::Managed, Part::Heap].map(|part| human_size(after[part]));
        Some(found.offered_in(finding, format!("{managed} managed and a {heap} task heap")))
    })
}

pub fn unbounded_state(subject: &Subject) -> Vec<Diagnostic> {
    of_taskmanager(subject, |process, memory| {
        let Native { title, control_off, fixed, .. } = Native::of(subject.config, process)?;
        let note = match fixed {
            Some(entry) => excess_of_fixed(entry, memory)?,
            None if control_off.is_none() => return None,
            None => {
                "each state then takes its own caches and write buffers, without a limit".into()
            }
        };
        let (severity, bound) = match subject.site.mode() {
            Mode::Standalone => (Severity::Note, "the process's size"),
            _ => (Severity::Warning, "the container, which is then killed"),
        };
        let message = format!("outside managed memory, {title} can outgrow {bound}");
        let causes = control_off.into_iter().chain(fixed);
        let finding = Diagnostic::warning(Code::UnboundedStateMemory, message).severity(severity);
        let finding = finding.at_all(causes.clone()).note(note);
        if memory.managed.bytes == 0 {
            return Some(
                finding.help(format!("delete this, and give {title} managed memory instead")),
            );
        }
        let edits = causes.map(|entry| subject.config.removal(&entry.key)).collect();
        Some(finding.fix(edits, format!("holds it to {}", human_size(memory.managed.bytes))))
    })
}

fn excess_of_fixed(fixed: &Entry, memory: &TaskManagerMemory) -> Option<String> {
    let times = if fixed.key.ends_with("slot") { memory.slots() } else { 1 };
    let taken = fixed.size().ok()?.saturating_mul(times.into());
    let room = memory.managed.bytes + memory.envelope.overhead.bytes;
    (taken > room).then(|| {
        let [taken, room] = [taken, room].map(human_size);
        format!("it may take {taken}; managed memory and JVM overhead leave it {room}")
    })
}

pub fn idle(subject: &Subject) -> Vec<Diagnostic> {
    of_taskmanager(subject, |process, memory| {
        let config = subject.config;
        if memory.managed.bytes < MIB || may_use_managed_memory(config, process) {
            return None;
        }
        let size = human_size(memory.managed.bytes);
        let message = format!(
            "a streaming job with heap state or none leaves the {size} of managed memory idle"
        );
        let finding = Diagnostic::info(Code::IdleManagedMemory, message)
            .at_all(Backend::setting(config))
            .at_all(memory.managed.settings())
            .note(
                "keep it if jobs choose RocksDB or ForSt themselves, or run batch, SQL or Python",
            );
        let by_fraction = config.get(keys::TM_MANAGED).is_none();
        let key = if by_fraction { keys::TM_MANAGED_FRACTION } else { keys::TM_MANAGED };
        let mut edits = vec![config.setting_of(key, "0")];
        let heap = config_size(memory.task_heap.bytes + memory.managed.bytes);
        edits.extend(memory.task_heap.settings().first().map(|entry| entry.set_to(heap)));
        let found = subject.remedy(process, Goal::Apply(edits))?;
        Some(found.offered_in(finding, found.after.memory.heap_left()))
    })
}

/// Any sign is enough to keep quiet.
fn may_use_managed_memory(config: &Config, process: &Process) -> bool {
    let mode = config.get(keys::RUNTIME_MODE);
    let mut incremental = INCREMENTAL.iter().filter_map(|key| config.by_name(key));
    process.workload.backend != Some(Backend::HashMap)
        || Backend::check_exists(config).is_some()
        || mode.is_some_and(|mode| !mode.text().eq_ignore_ascii_case("streaming"))
        || first_under(config, &SIGNS_OF_USE).is_some()
        || incremental.any(|entry| entry.boolean() == Ok(true))
}
