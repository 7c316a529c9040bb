//! The container around a process.

use serde_json::json;

use super::Topic;
use crate::deploy::{cgroup::Limits, container::Fit, malloc::Malloc};

pub fn topics(limits: &Limits, fit: Option<&Fit>, allocator: &Malloc) -> [Topic; 2] {
    let mut lines = vec![match fit {
        Some(fit) => format!("the process {fit} ({})", fit.allowance.limit.source),
        None => "no memory limit".into(),
    }];
    lines.extend(limits.cpus.map(|cpus| format!("a CPU quota of {cpus:.2}")));
    let data = json!({ "memory": fit, "cpus": limits.cpus });
    let settings =
        allocator.variables.iter().map(|(name, value)| format!("→ {name}={}", value.display()));
    let choice = [format!("{} ({})", allocator.name, allocator.why)].into_iter().chain(settings);
    [Topic::new("Container", &data, lines), Topic::new("Allocator", allocator, choice.collect())]
}
