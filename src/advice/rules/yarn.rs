//! What YARN, or Flink's client on the way there, makes of a configuration.

use super::Subject;
use crate::{
    advice::Goal,
    base::units::MIB,
    deploy::{
        Process,
        yarn::{Target, nesting},
    },
    flink::Mode,
    report::{Code, Diagnostic, Severity},
};

/// How a container is grown in search of one that allows its JVM's address space.
const STEP_MIB: u64 = 256;
const MAX_STEPS: u64 = 32;

pub fn rounding(subject: &Subject) -> Vec<Diagnostic> {
    let finding = |process: &Process| {
        let (scheduler, grant) = (subject.site.scheduler()?, process.grant()?);
        if grant.unused_mib == 0 || grant.granted_mib > scheduler.maximum_mib.value {
            return None;
        }
        let message = format!(
            "YARN rounds the {}'s {} MiB up to {} MiB, and {} MiB go unused",
            process.manager().title(),
            grant.requested_mib,
            grant.granted_mib,
            grant.unused_mib
        );
        let severity =
            if scheduler.site_file.is_some() { Severity::Warning } else { Severity::Note };
        let finding = Diagnostic::warning(Code::YarnRounding, message).severity(severity);
        let finding = finding.at_all(process.totals.first());
        let finding = scheduler.step_mib.cited_in(finding, "containers come in steps of", " MiB");
        Some(match subject.remedy(process, Goal::Fill(grant.granted_mib * MIB)) {
            Some(found) => {
                found.offered_in(finding, "uses the whole container, as `yarn submit --fill` does")
            }
            None => finding.help(format!("give the process {} MiB", grant.granted_mib)),
        })
    };
    subject.processes.iter().rev().filter_map(finding).collect()
}

pub fn target(subject: &Subject) -> Vec<Diagnostic> {
    match Target::choose(None, subject.config) {
        Err(error) if subject.site.mode() == Mode::Yarn => vec![error],
        _ => Vec::new(),
    }
}

pub fn nested_keys(subject: &Subject) -> Vec<Diagnostic> {
    if subject.site.mode() == Mode::Yarn { nesting::refusals(subject.config) } else { Vec::new() }
}

pub fn virtual_memory(subject: &Subject) -> Vec<Diagnostic> {
    let finding = |process: &Process| {
        let scheduler = subject.site.scheduler()?;
        let check = scheduler.virtual_check.as_ref()?;
        let (reserved, allowed) = check.excess(process)?;
        let message = format!(
            "the {} will reserve about {reserved} MiB of virtual memory, and YARN kills it above \
             {allowed} MiB",
            process.manager().title()
        );
        let mut finding = Diagnostic::warning(Code::YarnVirtualMemory, message)
            .at_all(process.totals.first().into_iter().chain(&check.turned_on_by))
            .at_all(&check.ratio_set_by)
            .note(format!(
                "that is {} times its container; the kill shows as exit 143",
                check.ratio
            ));
        if check.turned_on_by.is_none() {
            finding =
                finding.note("the check is Hadoop's default, which a NodeManager may not have");
        }
        if check.is_left_to_cgroups {
            finding = finding.note("NodeManagers of Hadoop 3.3 and later skip it by default");
        }
        if check.is_java_8 {
            finding = finding.note("this takes the containers to run Java 8, as this machine does");
        }
        let granted = process.grant()?.granted_mib;
        let sizes = (1..=MAX_STEPS).map(|step| scheduler.grant_mib(granted + step * STEP_MIB));
        let mut larger = sizes.filter_map(|mib| subject.remedy(process, Goal::Fill(mib * MIB)));
        Some(match larger.find(|found| check.excess(&found.after).is_none()) {
            Some(found) => found.offered_in(finding, "gets a container that allows enough"),
            None => finding.help("raise yarn.nodemanager.vmem-pmem-ratio on the NodeManagers"),
        })
    };
    subject.processes.iter().filter_map(finding).collect()
}
