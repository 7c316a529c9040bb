//! The rules of `check`, one small function each. `docs/rules.md` lists their codes.

mod ceiling;
mod direct_memory;
mod files;
mod jvm;
mod managed_memory;
mod names;
mod overrides;
mod sizes;
mod subject;
mod yarn;

pub(super) use ceiling::{above_assumed_ceiling, limit_above_machine};
pub use direct_memory::{limit_to_growth, shortage as direct_memory_shortage};
pub use files::{ignored_file, unread_name};
pub use subject::Subject;

use crate::report::Diagnostic;

type Rule = fn(&Subject) -> Vec<Diagnostic>;

const RULES: &[Rule] = &[
    ceiling::container_limit,
    launch_warnings,
    files::missed_first_line,
    names::unknown_dead_or_deprecated_keys,
    names::dead_variables,
    files::values_cut_at_hash,
    overrides::repeated_keys,
    overrides::outranked_keys,
    jvm::unsuitable_java,
    jvm::refused_in_other_style,
    jvm::missing_opens,
    jvm::missing_allocator,
    files::unwritable_value,
    ceiling::bad_container_setting,
    sizes::sizes_without_unit,
    sizes::larger_than_machine,
    sizes::too_few_network_buffers,
    sizes::total_unsuited_to_mode,
    managed_memory::missing_backend,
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
    crate::report::distinct(RULES.iter().flat_map(|rule| rule(subject)).collect())
}

fn launch_warnings(subject: &Subject) -> Vec<Diagnostic> {
    let Subject { config, site, .. } = *subject;
    let mut findings = Vec::new();
    for process in subject.processes {
        findings.extend(super::warnings(config, site, process));
        findings.extend(limit_to_growth(config, site, process));
    }
    findings
}
