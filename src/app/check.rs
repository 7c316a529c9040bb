//! `check`: everything that is wrong or doubtful in a configuration, for people and for CI.

use super::{Context, cli::CheckArgs, setup::Setup};
use crate::{
    advice::{
        self,
        rules::{self, Subject},
    },
    base::spelling,
    config::Format,
    flink::Manager,
    render,
    report::{self, Code, Diagnostic, Exit, Result, Severity},
};

pub fn run(context: &Context, args: &CheckArgs) -> Result<Exit> {
    let allowed = args.allow.iter().filter(|name| !name.is_empty()).map(|name| rule_named(name));
    let allowed = allowed.collect::<Result<Vec<_>>>()?;
    let mut setup = context.setup();
    let found = match &mut setup {
        Ok(setup) => findings(context, setup, &Manager::chosen(args.role)),
        Err(error) => Err(error.clone()),
    };
    let mut findings = match found {
        Ok(findings) => report::distinct(findings),
        Err(error) if error.exit == Exit::BadConfig => vec![error],
        Err(error) => return Err(error),
    };
    findings.retain(|finding| finding.is_error() || !allowed.contains(&finding.code));
    findings.sort_by_key(|finding| finding.severity);
    let mildest_failure = if args.strict { Severity::Warning } else { Severity::Error };
    let passed = findings.iter().all(|finding| finding.severity > mildest_failure);
    let setup = setup.ok();
    let report = render::check::CheckReport {
        passed,
        release: setup.as_ref().map(|setup| setup.config.release),
        mode: context.mode(),
        config_file: setup.and_then(|setup| Some(setup.file?.to_string_lossy().into_owned())),
        findings,
    };
    context.report(&report, || render::check::text(&report))?;
    Ok(if passed { Exit::Done } else { Exit::BadConfig })
}

fn rule_named(name: &str) -> Result<Code> {
    let names = Vec::from_iter(Code::RULES.iter().map(Code::to_string));
    if let Some(at) = names.iter().position(|known| known == name) {
        return Ok(Code::RULES[at]);
    }
    let help = match spelling::closest(name, names.iter().map(String::as_str), |_| 3) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "give the code in a finding's brackets, such as dead-key".into(),
    };
    Err(Diagnostic::usage(format!("`--allow {name}` names no rule")).help(help))
}

/// A rule that needs no look at this machine belongs in `advice::rules`.
fn findings(context: &Context, setup: &mut Setup, managers: &[Manager]) -> Result<Vec<Diagnostic>> {
    let site = context.site_to_judge(setup, managers)?;
    let (mut processes, mut refusals) = (Vec::new(), Vec::new());
    for manager in managers {
        match advice::assess(&setup.config, *manager, &site) {
            Ok(process) => processes.push(process),
            Err(error) => refusals.push(error),
        }
    }
    let mut findings = setup.notes.clone();
    findings.extend(refusals.into_iter().map(|error| match processes.first() {
        Some(other) if error.code == Code::NoSize => {
            let command = other.manager().role().command();
            error.note(format!("if no such process reads this file, run `check {command}`"))
        }
        _ => error,
    }));
    findings.extend(rules::run(&Subject::new(
        &setup.config,
        &site,
        &processes,
        context.runs_here(setup),
    )));
    findings.extend(ignored_file(context, setup));
    Ok(findings)
}

fn ignored_file(context: &Context, setup: &Setup) -> Option<Diagnostic> {
    let (config, read) = (&setup.config, setup.file.as_ref()?);
    let other = [Format::Legacy, Format::Standard].into_iter().find(|f| *f != config.format)?;
    let ignored = read.with_file_name(other.file_name());
    if context.options.config.is_none() && ignored.exists() {
        return Some(rules::ignored_file(config, &ignored));
    }
    rules::unread_name(config, read)
}
