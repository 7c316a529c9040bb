//! The findings of `diagnose`.

use super::{
    diagnostic,
    style::{GREEN, counted, paint},
};
use crate::{
    advice::diagnose::{Evidence, Finding},
    report::Diagnostic,
};

pub fn text(findings: &[Finding], logs: usize) -> String {
    let logs = counted(logs as u64, "log");
    if findings.is_empty() {
        return format!("{} in {logs}\n", paint(GREEN, "no failure found"));
    }
    let blocks = findings.iter().map(|finding| diagnostic::coded(&with_history(finding)));
    let summary =
        format!("{} in {logs}, the root cause first\n", counted(findings.len() as u64, "finding"));
    Vec::from_iter(blocks.chain([summary])).join("\n")
}

/// With the finding's own fields as notes.
fn with_history(finding: &Finding) -> Diagnostic {
    let mut told = finding.diagnostic.clone();
    if finding.earlier_run {
        told.message = format!("in an earlier run, {}", told.message);
    }
    let Evidence { time, process, .. } = &finding.evidence[0];
    let mut history = format!(
        "logged {}",
        if finding.count == 1 { "once".into() } else { format!("{} times", finding.count) }
    );
    history.extend(process.map(|process| format!(" by a {process}")));
    history.extend(time.map(|time| format!(", first at {time}")));
    let symptoms = finding.explains.iter().map(|one| {
        let Evidence { file, line, .. } = &one.evidence;
        format!("it explains {} at {file}:{line}", one.code)
    });
    let dump = finding.heap_dump.iter().map(|path| format!("the heap was dumped to {path}"));
    told.note(history).notes(symptoms).notes(dump)
}
