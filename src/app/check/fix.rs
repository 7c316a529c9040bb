//! `check --fix` and `--diff`: makes the changes that have one right answer, until none is left.

use std::collections::HashSet;

use super::Checker;
use crate::{
    app::setup::Source,
    config::{
        Config, ConfigFile,
        editor::{self, Removed},
    },
    flink::keys,
    render::{
        self,
        check::{CheckReport, Fixing},
    },
    report::{Diagnostic, Edit, Result},
    sys::process,
};

/// More than there are keys that have to be changed one at a time.
const MAX_ROUNDS: usize = 100;

pub fn run(checker: &Checker, source: Source) -> Result<CheckReport> {
    let (original, release) = (source.file()?, source.release);
    if source.install.is_none() && checker.context.options.flink_version.is_none() {
        return Err(Diagnostic::usage(
            "the right fixes depend on Flink's release, which is not known",
        )
        .help("name it with --flink-version"));
    }
    let (mut file, mut fixed) = (original.clone(), Vec::new());
    let as_it_is = checker.report(Ok(source.clone()))?;
    let mut report = as_it_is.clone();
    for _ in 0..MAX_ROUNDS {
        let Some((edited, mended)) = round(checker, &source.with_file(file.clone()), &report)
        else {
            break;
        };
        report = checker.report(Ok(source.with_file(edited.clone())))?;
        fixed.extend(mended);
        file = edited;
    }
    let mut fixing = Fixing { changed: false, fixed, previous_file: None, diff: None };
    if checker.args.diff {
        let diff = if fixing.fixed.is_empty() {
            String::new()
        } else {
            render::diff::of(original, &file, release)?
        };
        return Ok(CheckReport { fixing: Some(Fixing { diff: Some(diff), ..fixing }), ..as_it_is });
    }
    if file != *original {
        fixing.previous_file = process::config_file::store(&file, original)?;
        fixing.changed = true;
    }
    // What is still there could not be edited.
    report.findings.iter_mut().for_each(|finding| finding.mend.clear());
    Ok(CheckReport { fixing: Some(fixing), ..report })
}

/// The file with as many findings mended as can be at once, and those findings.
fn round(
    checker: &Checker,
    source: &Source,
    report: &CheckReport,
) -> Option<(ConfigFile, Vec<Diagnostic>)> {
    let (file, release) = (source.file.as_ref()?, source.release);
    let written = file.parse(release).ok()?;
    let in_effect = checker.context.setup_from(source.clone(), &[]).ok()?.config;
    let is_due = |finding: &&Diagnostic| {
        render::check::is_fixable(finding)
            && finding.mend.iter().all(|edit| is_as_written(edit, &written, &in_effect))
    };
    let due = Vec::from_iter(report.findings.iter().filter(is_due));
    let with = |findings: Vec<&Diagnostic>| {
        let edits = Vec::from_iter(findings.iter().flat_map(|finding| finding.mend.clone()));
        let edited = editor::apply(file, release, &edits, Removed::Deleted).ok()?;
        (edited != *file).then(|| (edited, findings.into_iter().cloned().collect()))
    };
    with(independent(&due)).or_else(|| due.iter().find_map(|finding| with(vec![finding])))
}

/// Each fix that bears on a launch has been tried alone.
fn independent<'a>(findings: &[&'a Diagnostic]) -> Vec<&'a Diagnostic> {
    let group =
        |edit: &'a Edit| if keys::bears_on_evaluation(edit.key()) { "" } else { edit.key() };
    let mut taken = HashSet::new();
    let is_free = |finding: &&'a Diagnostic| {
        let groups = HashSet::<_>::from_iter(finding.mend.iter().map(group));
        let is_free = taken.is_disjoint(&groups);
        taken.extend(groups);
        is_free
    };
    findings.iter().copied().filter(is_free).collect()
}

/// The entry point may have put a variable's value into a setting, which must not reach the file.
fn is_as_written(edit: &Edit, written: &Config, in_effect: &Config) -> bool {
    let own = in_effect.by_name(edit.key()).filter(|entry| entry.origin.is_in_file());
    own.is_none_or(|entry| written.by_name(&entry.key).is_some_and(|raw| raw.value == entry.value))
}
