//! `explain`: where a process's memory goes, and why.

use super::{
    context::Context,
    output,
    survey::{self, Survey, Surveyed},
};
use crate::{
    cli::ExplainArgs,
    diagnostic::{Diagnostic, Exit, Result, Severity},
    host,
    render::explain::{self, Explanation, Report, Topic, topics},
};

pub fn run(context: &Context, args: &ExplainArgs) -> Result<Exit> {
    let mut survey = Survey::new(context)?;
    if args.fill {
        let unfit = || Diagnostic::usage("--fill needs --mode yarn, and a size for both processes");
        survey.setup.config =
            survey.yarn_containers()?.ok_or_else(unfit)?.filled(&survey.setup.config);
    }
    let mut findings = survey.setup.notes.clone();
    let yarn = survey.yarn_containers().map_err(|error| findings.push(error)).unwrap_or(None);
    findings.extend(yarn.iter().flat_map(|containers| containers.refusals(&survey.setup.config)));
    let (mut processes, mut without_size) = (Vec::new(), Vec::new());
    for manager in survey::managers(args.role) {
        let explained = survey.process(manager).and_then(|process| {
            findings.extend(process.outline.warnings.iter().cloned());
            findings.extend(process.outline.netty.advice.clone());
            Ok(Explanation { topics: topics_of(&survey, &process)?, outline: process.outline })
        });
        match explained {
            Ok(explanation) => processes.push(explanation),
            Err(error) if error.code == "no-size" => without_size.push(error),
            Err(error) => findings.push(error),
        }
    }
    // A file may well be for one of the two only.
    findings.extend(without_size.into_iter().map(|error| match processes.is_empty() {
        true => error,
        false => Diagnostic::info(error.code, error.message),
    }));
    if !processes.is_empty() {
        let (release, file) = (survey.setup.config.release, survey.setup.file.as_deref());
        let report = Report { release, mode: context.mode(), file, processes, yarn };
        match context.options.json {
            true => output::json(&explain::json(&report))?,
            false => output::text(&explain::text(&report))?,
        }
    }
    let findings = crate::lint::distinct(findings);
    output::diagnostics(&findings);
    let error = findings.iter().find(|finding| finding.severity == Severity::Error);
    Ok(error.map_or(Exit::Done, |error| error.exit))
}

/// What follows the tree, in order. A mode adds its own topic here.
fn topics_of(survey: &Survey, process: &Surveyed) -> Result<Vec<Topic>> {
    let outline = &process.outline;
    let mut all = topics::of_memory(outline)?;
    all.push(topics::netty(outline));
    all.push(topics::java(survey.java.as_ref(), outline.mode));
    all.push(topics::collector(outline.collector(process.machine(survey.machine).as_ref())));
    if let (Some(install), Some(java)) =
        (survey.setup.install.as_ref().filter(|_| survey.runs_here), &survey.java)
    {
        let role = outline.memory.manager().role();
        let cache = host::cache::status(role, install, java, &outline.options, &survey.context.env);
        all.push(Topic::new("Cache", &cache, vec![cache.describe()]));
    }
    all.extend(process.container.iter().flat_map(explain::container::topics));
    Ok(all)
}
