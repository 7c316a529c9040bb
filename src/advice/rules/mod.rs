//! The rules of `check`, one small function each. `docs/rules.md` lists their codes.

mod ceiling;
mod direct_memory;
mod files;
pub mod installation;
mod jvm;
mod managed_memory;
mod names;
mod overrides;
pub mod ports;
mod services;
mod sizes;
mod subject;
mod values;
mod yarn;

use std::collections::HashSet;

pub(super) use ceiling::{above_assumed_ceiling, limit_above_machine};
pub use direct_memory::{limit_to_growth, shortage as direct_memory_shortage};
pub use files::{ignored_file, unread_name};
pub use jvm::ignores_unknown_flags;
pub(super) use overrides::winner_over;
pub use subject::Subject;

use crate::report::{self, Code, Diagnostic};

/// For one rule. Each may cost a search of the whole table of keys.
const MAX_FINDINGS: usize = 1000;

type Rule = fn(&Subject) -> Vec<Diagnostic>;

const RULES: &[Rule] = &[
    ceiling::container_limit,
    launch_warnings,
    files::missed_first_line,
    names::unknown_dead_or_deprecated_keys,
    names::dead_variables,
    values::of_wrong_type,
    values::unknown_names,
    files::values_cut_at_hash,
    overrides::repeated_keys,
    overrides::outranked_keys,
    jvm::unsuitable_java,
    jvm::refused_in_other_style,
    jvm::missing_opens,
    jvm::faulty_options,
    jvm::missing_allocator,
    files::unwritable_value,
    ceiling::bad_container_setting,
    sizes::sizes_without_unit,
    sizes::starved_heap,
    sizes::larger_than_machine,
    sizes::too_few_network_buffers,
    sizes::total_unsuited_to_mode,
    ports::clashes,
    services::incomplete_high_availability,
    services::checkpoints_without_folder,
    services::reporters_by_class,
    services::unreachable_processes,
    managed_memory::missing,
    managed_memory::unbounded_state,
    managed_memory::idle,
    yarn::rounding,
    yarn::target,
    yarn::nested_keys,
    yarn::virtual_memory,
    jvm::unquoted_for_yarn,
];

pub fn run(subject: &Subject) -> Vec<Diagnostic> {
    let mut findings = report::distinct(RULES.iter().flat_map(|rule| rule(subject)).collect());
    // A rule that reads a value may also find that it cannot.
    let mut seen = HashSet::new();
    findings
        .retain(|found| found.code != Code::BadValue || seen.insert(format!("{:?}", found.places)));
    findings
}

fn launch_warnings(subject: &Subject) -> Vec<Diagnostic> {
    let Subject { config, site, .. } = *subject;
    let mut findings = Vec::new();
    for process in subject.processes {
        let warnings = super::warnings(config, site, process).into_iter();
        findings.extend(warnings.filter(|warning| warning.code != Code::MissingOpens));
        findings.extend(limit_to_growth(config, site, process));
    }
    findings
}
