//! The findings of `check`, and a line that sums them up.

use std::path::PathBuf;

use serde::Serialize;

use super::{
    diagnostic,
    style::{GREEN, RED, counted, paint, printable},
};
use crate::{
    flink::{Mode, Release},
    report::{Code, Diagnostic, Severity},
};

#[derive(Clone, Serialize)]
pub struct CheckReport {
    pub passed: bool,
    /// None where the configuration could not be read.
    pub release: Option<Release>,
    pub mode: Mode,
    pub config_file: Option<String>,
    pub findings: Vec<Diagnostic>,
    #[serde(flatten)]
    pub fixing: Option<Fixing>,
}

/// What `--fix` has done, or would.
#[derive(Clone, Serialize)]
pub struct Fixing {
    pub changed: bool,
    pub fixed: Vec<Diagnostic>,
    pub previous_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// Of the notes, `--fix` follows only renames.
pub fn is_fixable(finding: &Diagnostic) -> bool {
    !finding.mend.is_empty()
        && (finding.severity != Severity::Note || finding.code == Code::DeprecatedKey)
}

pub fn text(report: &CheckReport) -> String {
    if let Some(Fixing { diff: Some(diff), .. }) = &report.fixing {
        return diff.clone();
    }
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
    let mut blocks = Vec::from_iter(report.fixing.as_ref().map(fixed));
    blocks.extend(report.findings.iter().map(diagnostic::coded));
    let mut summary =
        format!("{verdict}: {counts}{}{}\n", file.unwrap_or_default(), setting.unwrap_or_default());
    let fixable = report.findings.iter().filter(|finding| is_fixable(finding)).count();
    if fixable > 0 {
        summary += &format!("`check --fix` mends {fixable}, and `--diff` shows how\n");
    }
    blocks.push(summary);
    blocks.join("\n")
}

fn fixed(fixing: &Fixing) -> String {
    let line = |finding: &Diagnostic| {
        format!(
            "{}: {}\n",
            paint(GREEN, format!("fixed[{}]", finding.code)),
            printable(&finding.message)
        )
    };
    let outcome = match &fixing.previous_file {
        Some(file) => format!("the previous file is {}", printable(&file.to_string_lossy())),
        None => "nothing was changed".into(),
    };
    format!(
        "{}{outcome}; what follows is for you to decide\n",
        String::from_iter(fixing.fixed.iter().map(line))
    )
}
