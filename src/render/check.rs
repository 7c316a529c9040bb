//! The findings of `check`, and a line that sums them up.

use serde::Serialize;

use super::{
    diagnostic,
    style::{GREEN, RED, paint, printable},
};
use crate::{
    diagnostic::{Diagnostic, Severity},
    release::Release,
    role::Mode,
};

#[derive(Serialize)]
pub struct Report {
    pub passed: bool,
    /// None where the configuration could not be read.
    pub release: Option<Release>,
    pub mode: Mode,
    pub config_file: Option<String>,
    pub findings: Vec<Diagnostic>,
}

pub fn text(report: &Report) -> String {
    let count = |severity, name| match report
        .findings
        .iter()
        .filter(|finding| finding.severity == severity)
        .count()
    {
        1 => format!("1 {name}"),
        count => format!("{count} {name}s"),
    };
    let counts =
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "note")];
    let counts = counts.map(|(severity, name)| count(severity, name)).join(", ");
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
