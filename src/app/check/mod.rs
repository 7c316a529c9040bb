//! `check`: everything that is wrong or doubtful in a configuration, for people and for CI.

mod fix;
mod installation;

use super::{
    Context,
    cli::CheckArgs,
    setup::{Setup, Source},
};
use crate::{
    advice::{
        self, migrate,
        rules::{self, Subject},
    },
    base::spelling,
    config::{Format, Setting},
    flink::{Feature, Manager},
    jvm::Java,
    render::{self, check::CheckReport},
    report::{self, Code, Diagnostic, Exit, Result, Severity},
    sys::host,
};

pub fn run(context: &Context, args: &CheckArgs) -> Result<Exit> {
    let allowed = args.allow.iter().filter(|name| !name.is_empty()).map(|name| rule_named(name));
    let allowed = allowed.collect::<Result<Vec<_>>>()?;
    let checker = Checker { context, args, allowed, settings: &[] };
    let report = match context.source() {
        Ok(source) if args.fix || args.diff => fix::run(&checker, source)?,
        source => checker.report(source)?,
    };
    context.report(&report, || render::check::text(&report))?;
    Ok(if report.passed { Exit::Done } else { Exit::BadConfig })
}

/// What `check` says of a file that is for another release than the one at hand.
pub fn findings_elsewhere(context: &Context, source: Source) -> Result<Vec<Diagnostic>> {
    let checker =
        Checker { context, args: &CheckArgs::default(), allowed: Vec::new(), settings: &[] };
    Ok(checker.report(Ok(source))?.findings)
}

pub fn findings_for(
    context: &Context,
    manager: Manager,
    settings: &[Setting],
) -> Result<Vec<Diagnostic>> {
    let args = &CheckArgs { role: Some(manager), ..CheckArgs::default() };
    Ok(Checker { context, args, allowed: Vec::new(), settings }.report(context.source())?.findings)
}

struct Checker<'a> {
    context: &'a Context,
    args: &'a CheckArgs,
    allowed: Vec<Code>,
    /// Those of a role's own arguments.
    settings: &'a [Setting],
}

impl Checker<'_> {
    fn report(&self, source: Result<Source>) -> Result<CheckReport> {
        let mut setup = source.and_then(|source| self.context.setup_from(source, self.settings));
        let found = match &mut setup {
            Ok(setup) => self.findings(setup),
            Err(error) => Err(error.clone()),
        };
        let mut findings = match found {
            Ok(findings) => report::distinct(findings),
            Err(error) if error.exit == Exit::BadConfig => vec![error],
            Err(error) => return Err(error),
        };
        findings.retain(|finding| finding.is_error() || !self.allowed.contains(&finding.code));
        findings.sort_by_key(|finding| finding.severity);
        for finding in &mut findings {
            if !finding.mend.iter().all(|edit| edit.is_in_file()) {
                finding.mend.clear();
            }
        }
        let mildest_failure = if self.args.strict { Severity::Warning } else { Severity::Error };
        let setup = setup.ok();
        Ok(CheckReport {
            passed: findings.iter().all(|finding| finding.severity > mildest_failure),
            release: setup.as_ref().map(|setup| setup.config.release),
            mode: self.context.mode(),
            config_file: setup.and_then(|setup| Some(setup.file?.to_string_lossy().into_owned())),
            findings,
            fixing: None,
        })
    }

    /// A rule that needs no look at this machine belongs in `advice::rules`.
    fn findings(&self, setup: &mut Setup) -> Result<Vec<Diagnostic>> {
        let (context, managers) = (self.context, &Manager::chosen(self.args.role));
        let mut site = context.site_to_judge(setup, managers)?;
        let runs_here = context.runs_here(setup);
        // The Java beside a mere file says nothing of the cluster's.
        let named =
            self.args.java_version.filter(|major| !runs_here || site.java_major() != Some(*major));
        site.java = named.map(Java::elsewhere).or(site.java.filter(|_| runs_here));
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
        let mut subject = Subject::new(&setup.config, &site, &processes, runs_here);
        subject.managers = managers;
        if runs_here {
            subject.loopback_names = host::machine::loopback_names();
        }
        let by_rules = rules::run(&subject);
        // A rule may come upon the value that has stopped a process.
        let is_new = |found: &Diagnostic| {
            found.code != Code::BadValue
                || findings
                    .iter()
                    .all(|said| said.code != found.code || said.places != found.places)
        };
        findings.extend(Vec::from_iter(by_rules.into_iter().filter(is_new)));
        findings.extend(installation::findings(context, setup, &subject));
        findings.extend(ignored_file(context, setup));
        Ok(findings)
    }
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

fn ignored_file(context: &Context, setup: &Setup) -> Option<Diagnostic> {
    let (config, read) = (&setup.config, setup.file.as_ref()?);
    let other = [Format::Legacy, Format::Standard].into_iter().find(|f| *f != config.format)?;
    let ignored = read.with_file_name(other.file_name());
    if context.options.config.is_some() || !ignored.exists() {
        return rules::unread_name(config, read);
    }
    let parse = |format: Format, release| {
        let file = host::config_file::read(read.with_file_name(format.file_name()), format);
        file.and_then(|file| file.parse(release)).ok()
    };
    let old = parse(Format::Legacy, Feature::LegacyConfigFile.last_release());
    let both = old.zip(parse(Format::Standard, config.release));
    let lacked = both.as_ref().map(|(old, new)| migrate::lacked_keys(old, new, context.mode()));
    Some(rules::ignored_file(config, &ignored, lacked.as_deref()))
}
