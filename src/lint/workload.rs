//! Whether managed memory suits the workload that the configuration describes.

use super::Subject;
use crate::{
    config::{Config, Entry, keys, unquote},
    diagnostic::{Diagnostic, Edit, Severity},
    memory::{
        TaskManagerMemory, direct,
        resize::{self, Layout},
        sizing,
    },
    plan::outline::Outline,
    role::Mode,
    units::{MIB, config_size, human_size},
};

/// What a fix grants where the default fraction does not fit.
const USEFUL_PER_SLOT: u64 = 128 * MIB;

/// Heap state cannot be checkpointed incrementally.
const INCREMENTAL: [&str; 2] = ["execution.checkpointing.incremental", "state.backend.incremental"];

/// A state backend that keeps its state in native memory.
struct Native<'a> {
    title: &'static str,
    chosen_at: &'a Entry,
    /// Its `memory.managed: false`.
    control_off: Option<&'a Entry>,
    /// Its `memory.fixed-per-slot` or `memory.fixed-per-tm`, where that applies.
    fixed: Option<&'a Entry>,
}

fn backend(config: &Config) -> Option<(&Entry, String)> {
    let entry = config.get(sizing::backend_key(config))?;
    Some((entry, unquote(&entry.text()).to_ascii_lowercase()))
}

fn is_false(entry: &&Entry) -> bool {
    entry.boolean() == Ok(false)
}

fn native(config: &Config) -> Option<Native<'_>> {
    let (chosen_at, name) = backend(config)?;
    // A factory's class name counts too.
    let title = ["RocksDB", "ForSt"].into_iter().find(|t| name.contains(&t.to_lowercase()))?;
    let option =
        |name| config.by_name(&format!("state.backend.{}.memory.{name}", title.to_lowercase()));
    let control_off = option("managed").filter(is_false);
    let fixed = option("fixed-per-slot").or(control_off.and(option("fixed-per-tm")));
    Some(Native { title, chosen_at, control_off, fixed })
}

fn first_under<'a>(config: &'a Config, prefixes: &[&str]) -> Option<&'a Entry> {
    config.effective().find(|entry| prefixes.iter().any(|prefix| entry.key.starts_with(prefix)))
}

/// What the configuration says will ask for managed memory, and the setting that says so.
fn consumer(config: &Config) -> Option<(&'static str, &Entry)> {
    let state = native(config).filter(|n| n.control_off.is_none() && n.fixed.is_none());
    let batch = config.by_name("execution.runtime-mode").filter(|_| direct::runs_batch(config));
    let python_opts_out = config.by_name("python.fn-execution.memory.managed").filter(is_false);
    let python = first_under(config, &["python."]).filter(|_| python_opts_out.is_none());
    (state.map(|native| (native.title, native.chosen_at)))
        .or(batch.map(|entry| ("batch execution", entry)))
        .or(python.map(|entry| ("Python", entry)))
}

pub fn missing_backend(subject: &Subject) -> Vec<Diagnostic> {
    Vec::from_iter(sizing::missing_backend(subject.config))
}

pub fn missing_managed_memory(subject: &Subject) -> Vec<Diagnostic> {
    let finding = || {
        let (outline, memory) = subject.taskmanager()?;
        let (consumer, entry) = consumer(&outline.config).filter(|_| memory.managed.bytes == 0)?;
        let message = format!("{consumer} needs managed memory, and there is none");
        let finding = Diagnostic::warning("no-managed-memory", message).at(entry.place());
        let settings = memory.managed.settings();
        let finding = settings.iter().fold(finding, |finding, entry| finding.at(entry.place()));
        let managed = USEFUL_PER_SLOT * u64::from(direct::slots(memory));
        let removals: Vec<_> =
            settings.iter().map(|entry| outline.config.removal(&entry.key)).collect();
        let by_default = subject.trial().taskmanager(&removals).filter(|m| m.managed.bytes > 0);
        let grown = || {
            resize::grow(&outline.config, outline.mode, Layout { managed, ..Layout::of(memory) })
        };
        Some(
            match by_default
                .map(|after| (removals, *after))
                .or_else(|| grown().ok().map(|g| (g.edits, g.memory)))
            {
                Some((edits, after)) => finding.fix(edits, split(&after)),
                None => finding.help(format!("raise {}", keys::TM_MANAGED.name)),
            },
        )
    };
    Vec::from_iter(finding())
}

fn split(memory: &TaskManagerMemory) -> String {
    let [managed, heap] = [&memory.managed, &memory.task_heap].map(|r| human_size(r.bytes));
    format!("{managed} managed and a {heap} task heap")
}

pub fn unbounded_state_memory(subject: &Subject) -> Vec<Diagnostic> {
    let finding = || {
        let (outline, memory) = subject.taskmanager()?;
        let Native { title, control_off, fixed, .. } = native(&outline.config)?;
        let note = match fixed {
            None => {
                "each state then takes its own caches and write buffers, without a limit".into()
            }
            Some(entry) => {
                let times = if entry.key.ends_with("slot") { direct::slots(memory) } else { 1 };
                let taken = entry.size().ok()?.saturating_mul(times.into());
                let room = memory.managed.bytes + memory.envelope.overhead.bytes;
                let [taken, room] = (taken > room).then_some([taken, room])?.map(human_size);
                format!("it may take {taken}; managed memory and JVM overhead leave it {room}")
            }
        };
        let causes: Vec<_> = control_off.into_iter().chain(fixed).collect();
        let (severity, bound) = match subject.mode {
            Mode::Standalone => (Severity::Note, "the process's size"),
            _ => (Severity::Warning, "the container, which is then killed"),
        };
        let message = format!("outside managed memory, {title} can outgrow {bound}");
        let finding = Diagnostic::warning("unbounded-state-memory", message).severity(severity);
        let finding =
            causes.iter().fold(finding.note(note), |finding, entry| finding.at(entry.place()));
        let edits: Vec<_> = causes.iter().map(|entry| outline.config.removal(&entry.key)).collect();
        (!edits.is_empty()).then(|| match memory.managed.bytes {
            0 => finding.help(format!("delete this, and give {title} managed memory instead")),
            bytes => finding.fix(edits, format!("holds it to {}", human_size(bytes))),
        })
    };
    Vec::from_iter(finding())
}

pub fn idle_managed_memory(subject: &Subject) -> Vec<Diagnostic> {
    let finding = || {
        let (outline, memory) = subject.taskmanager().filter(|(_, m)| m.managed.bytes >= MIB)?;
        let config = &outline.config;
        let backend = backend(config);
        let on_heap = |name: &str| ["hashmap", "filesystem", "jobmanager"].contains(&name);
        let mode = config.by_name("execution.runtime-mode");
        // Any sign of RocksDB, SQL, Python or batch is enough to keep quiet.
        let signs = [
            "state.backend.rocksdb.",
            "state.backend.forst.",
            "table.",
            "python.",
            "execution.batch",
        ];
        if backend.as_ref().is_some_and(|(_, name)| !on_heap(name))
            || sizing::missing_backend(config).is_some()
            || mode.is_some_and(|mode| !mode.text().eq_ignore_ascii_case("streaming"))
            || first_under(config, &signs).is_some()
            || INCREMENTAL
                .iter()
                .filter_map(|key| config.by_name(key))
                .any(|e| e.boolean() == Ok(true))
        {
            return None;
        }
        let size = human_size(memory.managed.bytes);
        let message = format!(
            "a streaming job with heap state or none leaves the {size} of managed memory idle"
        );
        let finding = Diagnostic::info("idle-managed-memory", message).note(
            "keep it if jobs choose RocksDB or ForSt themselves, or run batch, SQL or Python",
        );
        let settings = backend.map(|(entry, _)| entry).into_iter().chain(memory.managed.settings());
        let finding = settings.fold(finding, |finding, entry| finding.at(entry.place()));
        let (edits, after) = without_managed_memory(subject, outline, memory)?;
        Some(
            finding.fix(edits, format!("leaves a {} task heap", human_size(after.task_heap.bytes))),
        )
    };
    Vec::from_iter(finding())
}

/// Gives it to the task heap.
fn without_managed_memory(
    subject: &Subject,
    outline: &Outline,
    memory: &TaskManagerMemory,
) -> Option<(Vec<Edit>, Box<TaskManagerMemory>)> {
    let config = &outline.config;
    let by_fraction = config.get(keys::TM_MANAGED).is_none();
    let key = if by_fraction { keys::TM_MANAGED_FRACTION } else { keys::TM_MANAGED };
    let mut edits = vec![resize::setting(config, key, "0")];
    let heap = config_size(memory.task_heap.bytes + memory.managed.bytes);
    edits.extend(config.get(keys::TM_TASK_HEAP).map(|entry| entry.set_to(heap)));
    let after = subject.trial().taskmanager(&edits)?;
    Some((edits, after))
}
