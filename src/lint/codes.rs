//! The codes of the rules, as `docs/check.md` lists them.

use crate::diagnostic::{Diagnostic, Result};

#[rustfmt::skip]
pub const ALL: &[&str] = &[
    "no-config", "unreadable-config", "bad-encoding", "too-large", "bad-yaml", "duplicate-key",
    "no-value", "dropped-line", "cut-value", "ignored-file", "old-release", "new-release",
    "assumed-release", "unknown-key", "dead-key", "deprecated-key", "overridden-key",
    "repeated-key", "bad-value", "no-size", "no-room", "sizes-contradict", "min-above-max",
    "size-overflow", "size-without-unit", "larger-than-machine", "above-limit", "container-limit",
    "size-by", "too-few-buffers", "few-buffers", "direct-memory", "direct-memory-growth",
    "no-managed-memory", "unbounded-state-memory", "idle-managed-memory", "no-java", "old-java",
    "new-java", "missing-opens", "bad-jvm-options", "stray-jvm-word", "flag-overridden",
    "heap-flags-refused", "two-collectors", "netty-unsupported", "netty-overridden",
    "netty-no-reflection", "bad-properties", "unset-variable", "unused-limit", "unwritable-value",
    "yarn-rounding", "yarn-memory-limit", "yarn-vcores-limit", "yarn-site", "yarn-target",
    "yarn-quoting",
];

pub fn check_known(code: &str) -> Result<()> {
    if code.is_empty() || ALL.contains(&code) {
        return Ok(());
    }
    let distances = ALL.iter().map(|known| (strsim::osa_distance(known, code), known));
    let help = match distances.min() {
        Some((..=3, meant)) => format!("did you mean `{meant}`?"),
        _ => "give the code in a finding's brackets, such as dead-key".into(),
    };
    Err(Diagnostic::usage(format!("`--allow {code}` names no rule")).help(help))
}
