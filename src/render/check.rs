//! The findings of `check`, and a line that sums them up.

use serde::Serialize;

use super::{
    diagnostic,
    style::{GREEN, RED, counted, paint, printable},
};
use crate::{
    flink::{Mode, Release},
    report::{Diagnostic, Severity},
};

#[derive(Serialize)]
pub struct CheckReport {
    pub passed: bool,
    /// None where the configuration could not be read.
    pub release: Option<Release>,
    pub mode: Mode,
    pub config_file: Option<String>,
    pub findings: Vec<Diagnostic>,
}

pub fn text(report: &CheckReport) -> String {
    let count = |(severity, name)| {
        let count = report.findings.iter().filter(|finding| finding.severity == severity).count();
        counted(count as u64, name)
    };
    let severities =
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "note")];
    let counts = severities.map(count).join(", ");
    let verdict = if report.passed { paint(GREEN, "passed") } else { paint(RED, "failed") };
    let file = report.config_file.as_ref().map(|file| format!(" in {}", printable(file)));
    let setting =
        report.release.map(|release| format!(" (Flink {release}, {})", report.mode.title()));
    let mut blocks: Vec<_> = report.findings.iter().map(diagnostic::coded).collect();
    blocks.push(format!(
        "{verdict}: {counts}{}{}\n",
        file.unwrap_or_default(),
        setting.unwrap_or_default()
    ));
    blocks.join("\n")
}
