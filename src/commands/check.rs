//! `check`: everything that is wrong or doubtful in a configuration, for people and for CI.

use super::{
    context::Context,
    output,
    survey::{self, Survey},
};
use crate::{
    cli::CheckArgs,
    config::Format,
    diagnostic::{Diagnostic, Exit, Result, Severity},
    lint::{self, Subject},
    render,
    role::Manager,
};

pub fn run(context: &Context, args: &CheckArgs) -> Result<Exit> {
    args.allow.iter().try_for_each(|code| lint::codes::check_known(code))?;
    let survey = Survey::new(context);
    let mut findings = match &survey {
        Ok(survey) => findings(survey, args.role),
        Err(error) if error.exit == Exit::BadConfig => vec![error.clone()],
        Err(error) => return Err(error.clone()),
    };
    findings.retain(|f| f.severity == Severity::Error || !args.allow.iter().any(|c| c == f.code));
    let mut findings = lint::distinct(findings);
    findings.sort_by_key(|finding| finding.severity);
    let mildest_failure = if args.strict { Severity::Warning } else { Severity::Error };
    let passed = findings.iter().all(|finding| finding.severity > mildest_failure);
    let setup = survey.as_ref().ok().map(|survey| &survey.setup);
    let report = render::check::Report {
        passed,
        release: setup.map(|setup| setup.config.release),
        mode: context.mode(),
        config_file: setup.and_then(|s| Some(s.file.as_ref()?.to_string_lossy().into_owned())),
        findings,
    };
    match context.options.json {
        true => output::json(&report)?,
        false => output::text(&render::check::text(&report))?,
    }
    Ok(if passed { Exit::Done } else { Exit::BadConfig })
}

/// A rule that needs only the subject belongs in `lint::RULES`. A mode adds its own findings here.
fn findings(survey: &Survey, role: Option<Manager>) -> Vec<Diagnostic> {
    let mut findings = survey.setup.notes.clone();
    let (mut outlines, mut refusals, mut room) = (Vec::new(), Vec::new(), None);
    for manager in survey::managers(role) {
        match survey.process(manager) {
            Ok(process) => {
                let fit = process.container.as_ref().and_then(|container| container.fit.as_ref());
                room = fit.map(|fit| fit.limit.bytes.saturating_sub(fit.headroom));
                findings.extend(process.container.map(|c| lint::container::limit(manager, &c)));
                outlines.push(process.outline);
            }
            Err(error) => refusals.push(error),
        }
    }
    findings.extend(refusals.into_iter().map(|error| match outlines.first() {
        Some(other) if error.code == "no-size" => {
            let command = other.memory.manager().role().command();
            error.note(format!("if no such process reads this file, run `check {command}`"))
        }
        _ => error,
    }));
    let subject = Subject {
        config: &survey.setup.config,
        mode: survey.context.mode(),
        env: &survey.context.env,
        outlines: &outlines,
        java: survey.java.as_ref(),
        machine: survey.machine.as_ref(),
        runs_here: survey.runs_here,
        room,
    };
    findings.extend(lint::run(&subject));
    findings.extend(ignored_file(survey));
    findings.extend(super::yarn::findings(survey));
    findings
}

fn ignored_file(survey: &Survey) -> Option<Diagnostic> {
    let (config, read) = (&survey.setup.config, survey.setup.file.as_ref()?);
    let other = [Format::Legacy, Format::Standard].into_iter().find(|f| *f != config.format)?;
    let ignored = read.with_file_name(other.file_name());
    let is_in_folder = survey.context.options.config.is_none() && ignored.exists();
    is_in_folder.then(|| lint::ignored_file(config, &ignored)).or(lint::unread_name(config, read))
}
