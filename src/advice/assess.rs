//! What a launch says of a process: its refusal or its warnings, each with a fix that was tried.

use super::{
    Goal, Remedy, remedy,
    repair::{lacks_unit, with_unit},
    rules,
};
use crate::{
    base::units::MIB,
    config::{Config, Entry},
    deploy::{Process, Refusal, Site, container::FROM_LIMIT, evaluate},
    flink::{Manager, Role, keys},
    jvm::opens,
    report::{Diagnostic, Edit, Origin, Result},
};

/// `evaluate`, with the refusal in words.
pub fn assess(config: &Config, manager: Manager, site: &Site) -> Result<Process> {
    evaluate(config, manager, site)
        .map_err(|refusal| explain_refusal(config, manager, site, &refusal))
}

pub fn explain_refusal(
    config: &Config,
    manager: Manager,
    site: &Site,
    refusal: &Refusal,
) -> Diagnostic {
    let mut error = refusal.diagnostic();
    if let Refusal::AboveCeiling(process) = refusal {
        return with_way_under_ceiling(error, config, site, process);
    }
    let (proposed, own_mend) = (error.fix.take(), std::mem::take(&mut error.mend));
    let found = match remedy(config, manager, site, Goal::Start(Vec::new())) {
        Ok(found) => found,
        Err(obstacle) => return with_obstacle(error, &obstacle),
    };
    let blames_limit = matches!(refusal, Refusal::Memory(memory)
        if memory.blamed().iter().any(|entry| entry.origin == FROM_LIMIT));
    if let Ok(Some(allowance)) = site.allowance(config)
        && (blames_limit || found.raise.is_some())
    {
        error = allowance.cited_in(error);
    }
    let edited = found.edits.iter().filter_map(|edit| config.by_name(edit.key()));
    let unitless = Vec::from_iter(edited.filter(|entry| lacks_unit(entry, config.release)));
    for entry in &unitless {
        error = error.note(format!("without a unit, {} means bytes", entry.text()));
    }
    let with_units = Vec::from_iter(unitless.into_iter().map(with_unit));
    // The search may go on to make choices, once a value has been spelled as it was meant.
    let mend = if own_mend.is_empty() && found.edits == with_units { with_units } else { own_mend };
    let effect = match (refusal, proposed) {
        (Refusal::Other(_), Some(fix)) if fix.edits.len() == found.edits.len() => fix.effect,
        _ => found.after.memory.heap_left(),
    };
    found.offered_in(error, effect).mended_by(mend)
}

/// No edit makes the process start while `obstacle` stands, so its advice comes first.
fn with_obstacle(error: Diagnostic, obstacle: &Refusal) -> Diagnostic {
    let obstacle = obstacle.diagnostic();
    if obstacle.code == error.code && error.help.is_some() {
        return error;
    }
    let help = obstacle.help.unwrap_or("correct the settings above by hand".into());
    error.at_all(obstacle.places).note(format!("besides, {}", obstacle.message)).help(help)
}

fn with_way_under_ceiling(
    error: Diagnostic,
    config: &Config,
    site: &Site,
    process: &Process,
) -> Diagnostic {
    let Ok(found) = remedy(config, process.manager(), site, Goal::FitCeiling) else {
        return error.help("make the process smaller");
    };
    let raised = site.raised_for(config, process.memory.process_bytes());
    match (found.raise, process.fit(), raised) {
        (None, Some(_), Some((_, raise))) => {
            let effect = format!("follows the limit and {}", found.after.memory.heap_left());
            found.offered_in(error.help(format!("{raise}, or set:")), effect)
        }
        _ => found.offered_in(error, "fits"),
    }
}

/// What is doubtful about a process that starts, as far as a launch should say it.
pub fn warnings(config: &Config, site: &Site, process: &Process) -> Vec<Diagnostic> {
    let mut warnings = Vec::from_iter(rules::above_assumed_ceiling(config, site, process));
    warnings.extend(rules::limit_above_machine(config, site, process));
    warnings.extend(process.warnings.iter().cloned());
    warnings.extend(rules::direct_memory_shortage(config, site, process));
    warnings.extend(opens::replaced(config, &site.env, &process.options));
    warnings
}

/// As `Config::check_dropped_lines`. Once a line is mended, its value may need mending too.
pub fn check_dropped_lines(
    config: &Config,
    roles: &[Role],
    site: &Site,
) -> Result<Option<Diagnostic>> {
    let tried = |finding| {
        with_mended_values(finding, config, roles, site).mended_by(config.mends_of_dropped())
    };
    config.check_dropped_lines(roles).map(|warning| warning.map(tried)).map_err(tried)
}

fn with_mended_values(
    mut finding: Diagnostic,
    config: &Config,
    roles: &[Role],
    site: &Site,
) -> Diagnostic {
    let Some(mut edits) = finding.fix.take().map(|fix| fix.edits) else { return finding };
    if !edits.iter().any(|edit| keys::bears_on_evaluation(edit.key())) {
        return finding.fix(edits, "");
    }
    let mut remedies = Vec::new();
    for manager in roles.iter().filter_map(|role| role.sized_as()) {
        match remedy(config, manager, site, Goal::Start(edits.clone())) {
            Ok(found) => {
                edits = found.edits.clone();
                remedies.push(found);
            }
            Err(obstacle) => {
                let error = with_obstacle(finding, &obstacle);
                let help =
                    format!("write it as `key: value`; {}", error.help.clone().unwrap_or_default());
                return error.help(help);
            }
        }
    }
    match Remedy::most_demanding(remedies) {
        Some(found) => Remedy { edits, ..found }.offered_in(finding, ""),
        None => finding.fix(edits, ""),
    }
}

/// `config` with each process grown into the memory that YARN grants it anyway.
pub fn filled(config: &Config, site: &Site, processes: &[Process]) -> Config {
    let mut filled = config.clone();
    for process in processes {
        let Some(grant) = process.grant().filter(|grant| grant.unused_mib > 0) else { continue };
        let found = remedy(config, process.manager(), site, Goal::Fill(grant.granted_mib * MIB));
        for edit in found.map(|found| found.edits).unwrap_or_default() {
            if let Edit::Set { key, value, .. } = edit {
                filled.push(Entry::new(key, value, Origin::Launcher("--fill")));
            }
        }
    }
    filled
}
