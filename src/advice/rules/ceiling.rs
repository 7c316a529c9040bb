//! How a process sits in its container, be that a cgroup or YARN's.

use super::Subject;
use crate::{
    advice::{Goal, remedy},
    base::units::{MIB, human_size},
    config::Config,
    deploy::{
        Process, Site,
        container::{Allowance, Policy},
    },
    flink::{Mode, keys},
    report::{Code, Diagnostic, Origin, Severity},
};

pub fn container_limit(subject: &Subject) -> Vec<Diagnostic> {
    if subject.site.mode() != Mode::Container {
        return Vec::new();
    }
    subject.processes.iter().map(use_of_limit).collect()
}

fn use_of_limit(process: &Process) -> Diagnostic {
    let Some(fit) = process.fit() else {
        return Diagnostic::info(Code::ContainerLimit, "there is no memory limit to compare with")
            .help("name the container's limit with --memory-limit");
    };
    let message = format!("the {} {fit}", process.manager().title());
    let finding = Diagnostic::info(Code::ContainerLimit, message)
        .note(format!("the limit comes from {}", fit.allowance.limit.source));
    let follow = format!("`{}: fit` follows the limit", keys::CONTAINER_MEMORY.name);
    if fit.may_be_killed() {
        return finding.severity(Severity::Warning).help(follow);
    }
    if fit.unused < MIB { finding } else { finding.help(follow) }
}

/// For a process that was to follow the limit.
pub fn limit_above_machine(config: &Config, site: &Site, process: &Process) -> Option<Diagnostic> {
    let limits = site.limits().filter(|limits| limits.memory.is_none())?;
    let limit = limits.above_machine.as_ref()?;
    let is_default = process.totals.iter().all(|total| matches!(total.origin, Origin::Launcher(_)));
    if !is_default && Policy::of(config) != Ok(Policy::Fit) {
        return None;
    }
    let (bytes, title) = (human_size(limit.bytes), process.manager().title());
    let message = format!(
        "the limit of {bytes} is above this machine's memory, so the {title} cannot follow it"
    );
    let warning = Diagnostic::warning(Code::LimitAboveMachine, message)
        .note(format!("it takes {} instead", human_size(process.memory.process_bytes())));
    Some(warning.help(format!("lower the limit, which comes from {}", limit.source)))
}

/// In container mode the launch itself refuses these.
pub fn bad_container_setting(subject: &Subject) -> Vec<Diagnostic> {
    match Allowance::read(subject.config, None) {
        Err(error) if subject.site.mode() != Mode::Container => {
            vec![error.severity(Severity::Warning)]
        }
        _ => Vec::new(),
    }
}

/// A limit of YARN's that may not be the cluster's refuses nothing.
pub fn above_assumed_ceiling(
    config: &Config,
    site: &Site,
    process: &Process,
) -> Option<Diagnostic> {
    let warning = process.above_ceiling().filter(|finding| !finding.is_error())?;
    let (limit, _) = process.grant()?.exceeded.as_ref()?;
    Some(match remedy(config, process.manager(), site, Goal::Total(limit.value * MIB, None)) {
        Ok(found) => found.offered_in(warning, "fits"),
        Err(_) => warning
            .help(format!("lower the sizes that are set until they fit in {} MiB", limit.value)),
    })
}
