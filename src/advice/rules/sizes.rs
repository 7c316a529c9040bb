//! Sizes that Flink accepts, but that do not suit the machine, the mode or the parallelism.

use super::Subject;
use crate::{
    advice::{
        Goal,
        repair::{lacks_unit, with_unit},
    },
    base::units::{MIB, config_size, grouped, human_size},
    config::Entry,
    deploy::Process,
    flink::{Mode, keys},
    memory::{self, Part, TaskManagerMemory, Why},
    report::{Code, Diagnostic, Edit, Result, Severity},
    workload::{
        Workload,
        buffers::{self, Demand, Job, MAX_PARALLELISM, Settings},
    },
};

pub fn sizes_without_unit(subject: &Subject) -> Vec<Diagnostic> {
    let finding = |entry: &Entry| {
        let message = format!("{} is {} bytes, since it has no unit", entry.key, entry.text());
        let finding = Diagnostic::warning(Code::SizeWithoutUnit, message).at(entry);
        let mend = vec![with_unit(entry)];
        match subject.with_fix(&finding, mend.clone(), Some("")) {
            Some(tried) => tried.sure_if_only(&mend),
            None => finding.help("give it a unit, such as m, and a total that has room for it"),
        }
    };
    // For a process that cannot start, its own error says so.
    let is_unitless = |entry: &&Entry| {
        lacks_unit(entry, subject.config.release) && !subject.is_blind_to(&entry.key)
    };
    subject.config.effective().filter(is_unitless).map(finding).collect()
}

pub fn starved_heap(subject: &Subject) -> Vec<Diagnostic> {
    let finding = |process: &Process| {
        let (heap, title) = (process.memory.user_heap(), process.manager().title());
        if heap.bytes >= process.least_heap() {
            return None;
        }
        let slots = process.memory.of_taskmanager().map_or(1, TaskManagerMemory::slots);
        let mut message =
            format!("the {title} has only {} of {}", human_size(heap.bytes), heap.name);
        if slots > 1 {
            message += &format!(", {} a slot", human_size(heap.bytes / u64::from(slots)));
        }
        let is_cause = |entry: &&Entry| {
            let is_size =
                entry.key.contains(".memory.") || entry.key == keys::TM_SLOTS.name && slots > 1;
            is_size && process.manager().owns(&entry.key) && keys::bears_on_launch(&entry.key)
        };
        let finding = Diagnostic::warning(Code::StarvedHeap, message)
            .at_all(subject.config.effective().filter(is_cause))
            .note("all but the smallest jobs then fail with \"Java heap space\"");
        Some(match subject.remedy(process, Goal::AtLeast(Part::Heap, process.ample_heap())) {
            Some(found) => found.offered_in(finding, found.after.memory.heap_left()),
            None => finding.help("use fewer slots, or make the other regions smaller"),
        })
    };
    subject.processes.iter().filter_map(finding).collect()
}

pub fn larger_than_machine(subject: &Subject) -> Vec<Diagnostic> {
    let finding = |process: &Process| {
        let (taken, installed) = (process.memory.process_bytes(), subject.site.machine?.memory);
        if taken <= installed {
            return None;
        }
        let message = format!(
            "the {} takes {}, and this machine has {}",
            process.manager().title(),
            human_size(taken),
            human_size(installed / MIB * MIB)
        );
        let severity = if subject.runs_here { Severity::Warning } else { Severity::Note };
        let finding = Diagnostic::warning(Code::LargerThanMachine, message).severity(severity);
        let finding = finding.at_all(&process.totals);
        // A quarter stays for the system and for a second Flink process.
        let size = installed / 4 * 3 / (256 * MIB) * (256 * MIB);
        Some(match subject.remedy(process, Goal::Total(size, None)) {
            Some(found) => found.offered_in(finding, "three quarters of this machine"),
            None => finding.help("make its regions smaller, or run it on a larger machine"),
        })
    };
    subject.processes.iter().filter_map(finding).collect()
}

pub fn total_unsuited_to_mode(subject: &Subject) -> Vec<Diagnostic> {
    if subject.site.mode() == Mode::Standalone {
        return Vec::new();
    }
    let message = "a process in a container is best sized by process.size";
    let reason = "only process.size fixes the container's size; from any other size it is derived";
    let (mut finding, mut edits) =
        (Diagnostic::info(Code::SizeBy, message).note(reason), Vec::new());
    for process in subject.processes {
        if let Some(found) = by_process_size(subject, process) {
            finding = finding.at_all(&process.totals);
            edits.extend(found);
        }
    }
    if edits.is_empty() {
        Vec::new()
    } else {
        vec![finding.fix(edits, "the same size, to the MiB")]
    }
}

/// None where the process is sized so already.
fn by_process_size(subject: &Subject, process: &Process) -> Option<Vec<Edit>> {
    let (config, envelope) = (subject.config, process.memory.envelope());
    if !matches!(envelope.process.why, Why::Sum) {
        return None;
    }
    let (key, bytes) = (keys::of(process.manager()).process, envelope.process.bytes);
    let old = [envelope.process.settings(), envelope.flink.settings()].concat();
    [(bytes + MIB / 2) / MIB * MIB, bytes].into_iter().find_map(|bytes| {
        let mut edits = Vec::from_iter(old.iter().map(|entry| config.removal(&entry.key)));
        edits.push(config.setting(key.name, config_size(bytes)));
        let found = subject.remedy(process, Goal::Apply(edits))?;
        found.raise.is_none().then_some(found.edits)
    })
}

pub fn too_few_network_buffers(subject: &Subject) -> Vec<Diagnostic> {
    let Some((process, memory)) = subject.taskmanager() else { return Vec::new() };
    match network_buffers(subject, process, memory) {
        Ok(finding) => Vec::from_iter(finding),
        Err(bad_value) => vec![bad_value],
    }
}

fn network_buffers(
    subject: &Subject,
    process: &Process,
    memory: &TaskManagerMemory,
) -> Result<Option<Diagnostic>> {
    let (config, Workload { slots, parallelism, batch, .. }) = (subject.config, process.workload);
    let parallelism = parallelism.unwrap_or(1).min(MAX_PARALLELISM);
    let (settings, segment) = (Settings::read(config)?, memory::segment_size(config)?);
    let segments = memory.network.bytes / segment;
    let floor = buffers::floor(&Job::pipeline(parallelism, 1, batch), slots, &settings);
    let demand = Demand::of_stages(parallelism, 1, batch, slots, &settings);
    let has = format!("a TaskManager has {} network segments", grouped(segments));
    let finding = if segments < floor {
        let floor = grouped(floor);
        let message =
            format!("{has}, and one shuffle at parallelism {parallelism} can need {floor}");
        Diagnostic::warning(Code::TooFewBuffers, message)
            .note("such a job fails with \"Insufficient number of network buffers\"")
    } else if segments < demand.estimate {
        let estimate = grouped(demand.estimate);
        let message =
            format!("{has}, and a job at parallelism {parallelism} takes about {estimate} a stage");
        Diagnostic::info(Code::FewBuffers, message)
            .note("a job with several shuffles may wait for buffers, or fail")
    } else {
        return Ok(None);
    };
    let causes = [keys::PARALLELISM, keys::TM_SLOTS].map(|key| config.get(key));
    let finding = finding.at_all(causes.into_iter().flatten()).at_all(memory.network.settings());
    let network = demand.comfortable[0].saturating_mul(segment);
    Ok(Some(match subject.remedy(process, Goal::AtLeast(Part::Network, network)) {
        Some(found) => {
            let segments = grouped(found.after.memory.layout()[Part::Network] / segment);
            found.offered_in(finding, format!("{segments} segments, and no less heap"))
        }
        None => finding.help("lower the parallelism or the number of slots"),
    }))
}
