//! Sizes that Flink accepts, but that do not suit the machine, the mode or the parallelism.

use super::Subject;
use crate::{
    config::{Entry, keys},
    diagnostic::{Diagnostic, Edit, Result, Severity},
    memory::{
        self, Memory, Region, TaskManagerMemory, Why,
        buffers::{self, Demand, Job, MAX_PARALLELISM, Settings},
        direct,
        resize::{self, Layout},
    },
    plan::outline::Outline,
    role::Mode,
    units::{MIB, config_size, grouped, human_size},
};

pub fn sizes_without_unit(subject: &Subject) -> Vec<Diagnostic> {
    let trial = subject.trial();
    let finding = |entry: &Entry| {
        let message = format!("{} is {} bytes, since it has no unit", entry.key, entry.text());
        let finding = Diagnostic::warning("size-without-unit", message).at(entry.place());
        let edits = vec![entry.set_to(format!("{}m", entry.text()))];
        match trial.accepts(&edits) {
            true => finding.fix(edits, ""),
            false => finding.help("give it a unit, such as m, and a total that has room for it"),
        }
    };
    // For a process that cannot start, its own error says so.
    let sizes = subject.config.effective().filter(|entry| keys::bears_on_launch(&entry.key));
    sizes
        .filter(|entry| memory::lacks_unit(entry) && !trial.is_blind_to(&entry.key))
        .map(finding)
        .collect()
}

/// The settings from which the size of the whole process follows.
fn totals(memory: &Memory) -> Vec<&Entry> {
    let envelope = memory.envelope();
    let mut regions: Vec<&Region> = vec![&envelope.process, &envelope.flink];
    if matches!(envelope.flink.why, Why::Sum) {
        regions.push(memory.user_heap());
        regions.extend(if let Memory::TaskManager(tm) = memory { Some(&tm.managed) } else { None });
    }
    regions.into_iter().flat_map(Region::settings).collect()
}

fn at_all(finding: Diagnostic, entries: &[&Entry]) -> Diagnostic {
    entries.iter().fold(finding, |finding, entry| finding.at(entry.place()))
}

pub fn larger_than_machine(subject: &Subject) -> Vec<Diagnostic> {
    let finding = |outline: &Outline| {
        let (memory, installed) = (&outline.memory, subject.machine?.memory);
        let process = Some(memory.envelope().process.bytes).filter(|bytes| *bytes > installed)?;
        let message = format!(
            "the {} takes {}, and this machine has {}",
            memory.manager().title(),
            human_size(process),
            human_size(installed / MIB * MIB)
        );
        let severity = if subject.runs_here { Severity::Warning } else { Severity::Note };
        let finding = Diagnostic::warning("larger-than-machine", message).severity(severity);
        let finding = at_all(finding, &totals(memory));
        // A quarter stays for the system and for a second Flink process.
        let size = config_size(installed / 4 * 3 / (256 * MIB) * (256 * MIB));
        let edits = sized_by(outline, keys::of(memory.manager()).process, size, true);
        let after = memory::derive_without_fix(
            &outline.config.edited(&edits),
            memory.manager(),
            outline.mode,
        );
        Some(match after {
            Ok(_) => finding.fix(edits, "three quarters of this machine"),
            Err(_) => finding.help("make its regions smaller, or run it on a larger machine"),
        })
    };
    subject.outlines.iter().filter_map(finding).collect()
}

/// Makes `key` the one total. `resizes` also drops a heap that the old total was the sum of.
fn sized_by(outline: &Outline, key: &keys::Key, size: String, resizes: bool) -> Vec<Edit> {
    let envelope = outline.memory.envelope();
    let old = match resizes {
        true => totals(&outline.memory),
        false => [envelope.process.settings(), envelope.flink.settings()].concat(),
    };
    let others = old.into_iter().filter(|entry| entry.key != key.name);
    let removals = others.map(|entry| outline.config.removal(&entry.key));
    removals.chain([outline.config.setting(key.name, size)]).collect()
}

pub fn total_unsuited_to_mode(subject: &Subject) -> Vec<Diagnostic> {
    let (mut entries, mut edits) = (Vec::new(), Vec::new());
    for outline in subject.outlines {
        let (memory, envelope) = (&outline.memory, outline.memory.envelope());
        let own = keys::of(memory.manager());
        let (key, bytes) = match (subject.mode, &envelope.flink.why, &envelope.process.why) {
            (Mode::Standalone, Why::Remainder, _) => (own.flink, envelope.flink.bytes),
            (Mode::Container | Mode::Yarn, _, Why::Sum) => (own.process, envelope.process.bytes),
            _ => continue,
        };
        let works = |edits: &Vec<Edit>| {
            memory::derive_without_fix(
                &outline.config.edited(edits),
                memory.manager(),
                subject.mode,
            )
            .is_ok()
        };
        let sizes = [(bytes + MIB / 2) / MIB * MIB, bytes].map(config_size);
        if let Some(found) =
            sizes.map(|size| sized_by(outline, key, size, false)).into_iter().find(works)
        {
            entries.extend(totals(memory));
            edits.extend(found);
        }
    }
    let (message, reason) = match subject.mode {
        Mode::Standalone => (
            "a standalone process is best sized by flink.size",
            "no container limits the process, and flink.size is what jobs get, whatever the JVM adds",
        ),
        _ => (
            "a process in a container is best sized by process.size",
            "only process.size fixes the container's size; from any other size it is derived",
        ),
    };
    let finding = at_all(Diagnostic::info("size-by", message).note(reason), &entries);
    Vec::from_iter((!edits.is_empty()).then(|| finding.fix(edits, "the same size, to the MiB")))
}

pub fn too_few_network_buffers(subject: &Subject) -> Vec<Diagnostic> {
    let finding = subject.taskmanager().map(|(outline, memory)| network_buffers(outline, memory));
    Vec::from_iter(finding.and_then(|finding| finding.unwrap_or_else(Some)))
}

fn network_buffers(outline: &Outline, memory: &TaskManagerMemory) -> Result<Option<Diagnostic>> {
    let config = &outline.config;
    let parallelism = direct::default_parallelism(config).unwrap_or(1).min(MAX_PARALLELISM);
    let (slots, batch) = (direct::slots(memory).min(parallelism), direct::runs_batch(config));
    let (settings, segments) = (Settings::read(config)?, buffers::segments(config, memory)?);
    let floor = buffers::floor(&Job::pipeline(parallelism, 1, batch), slots, &settings);
    let demand = Demand::of_stages(parallelism, 1, batch, slots, &settings);
    let has = format!("a TaskManager has {} network segments", grouped(segments));
    let finding = if segments < floor {
        let message = format!(
            "{has}, and one shuffle at parallelism {parallelism} can need {}",
            grouped(floor)
        );
        Diagnostic::warning("too-few-buffers", message)
            .note("such a job fails with \"Insufficient number of network buffers\"")
    } else if segments < demand.estimate {
        let estimate = grouped(demand.estimate);
        let message =
            format!("{has}, and a job at parallelism {parallelism} takes about {estimate} a stage");
        Diagnostic::info("few-buffers", message)
            .note("a job with several shuffles may wait for buffers, or fail")
    } else {
        return Ok(None);
    };
    let settings = [direct::PARALLELISM, keys::TM_SLOTS].map(|key| config.get(key));
    let settings: Vec<_> =
        settings.into_iter().flatten().chain(memory.network.settings()).collect();
    let finding = at_all(finding, &settings);
    let [comfortable, _] = demand.comfortable;
    let network = comfortable.saturating_mul(memory::segment_size(config)?);
    Ok(Some(match resize::grow(config, outline.mode, Layout { network, ..Layout::of(memory) }) {
        Ok(grown) => {
            let segments = grouped(buffers::segments(config, &grown.memory)?);
            finding.fix(grown.edits, format!("{segments} segments, and no less heap"))
        }
        Err(_) => finding.help("lower the parallelism or the number of slots"),
    }))
}
