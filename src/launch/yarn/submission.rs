//! A submit line and a configuration, turned into arguments that all take effect.

use std::{cell::LazyCell, ffi::OsString};

use super::{
    arguments::{self, Form},
    line::SubmitLine,
    session::{self, LastSession},
    settings::{self, Passed},
    typed::{Action, TypedLine},
};
use crate::{
    advice::{self, rules},
    base::units::config_size,
    config::{Config, Entry, Format},
    deploy::{
        Process, Site,
        yarn::{Containers, Target, nesting},
    },
    flink::{Manager, Mode, Role, keys},
    memory,
    report::{Code, Diagnostic, Origin, Result, Severity},
};

/// What the submitting machine has to say about a line.
pub struct Submitter<'a> {
    /// Without the line's settings.
    pub file: &'a Config,
    /// A YARN.
    pub site: &'a Site,
    /// Finding it takes a child process, which most lines can do without.
    pub last_session: &'a dyn Fn() -> Option<LastSession>,
    pub has_flink: bool,
}

#[derive(Clone, Debug)]
pub struct Submission {
    pub target: Target,
    /// Flink's client, or for a new session its YARN session client.
    pub client: Role,
    pub arguments: Vec<OsString>,
    /// None for a job that goes to a running session.
    pub containers: Option<Containers>,
    pub warnings: Vec<Diagnostic>,
    /// What the client will work with.
    pub config: Config,
}

impl Submission {
    pub fn new(typed: &TypedLine, submitter: &Submitter) -> Result<Submission> {
        let Submitter { file, site, .. } = *submitter;
        let last = LazyCell::new(submitter.last_session);
        let line = SubmitLine::new(typed, file, typed.is_plain_run() && last.is_some())?;
        let mut given = settings::translated(&line, file)?;
        let mut warnings = line.warnings.clone();
        let target = Target::choose(line.target, &file.with(&given))?;
        let has_id = file.with(&given).get(keys::YARN_APPLICATION_ID).is_some();
        let joins_session = target == Target::Session
            && typed.action != Some(Action::StartSession)
            && (has_id || typed.has_program());
        if !joins_session {
            warnings.extend(nesting::rename_clashing(&mut given, file));
        }
        let mut config = file.with(&given);
        let mut passed = Passed::default();
        passed.put_all(config.passed_behind_bom(Mode::Yarn).into_iter().chain(&given));

        let (mut form, mut containers) = (Form::Job(target), None);
        if joins_session {
            warnings.extend(advice::check_dropped_lines(&config, &[], site)?);
            warnings.extend(doubts(&config, site, &[]));
            warnings.extend(session::too_late(&given, typed.fill));
            form = session::join(typed, &config, last.as_ref(), &mut passed, &mut warnings)?;
        } else {
            if target == Target::Session {
                form = Form::NewSession;
            }
            containers = size_cluster(&config, submitter, typed.fill, &mut passed, &mut warnings)?;
        }
        config.extend(passed.entries().iter().cloned());
        if !joins_session && let Some(error) = nesting::refusals(&config).into_iter().next() {
            return Err(error);
        }
        let arguments = arguments::spell(form, passed.entries(), &line, &typed.job, &config)?;
        let client = if form == Form::NewSession { Role::YarnSession } else { Role::Client };
        Ok(Submission { target, client, arguments, containers, warnings, config })
    }
}

/// Adds the settings that size a new cluster to `passed`.
fn size_cluster(
    config: &Config,
    submitter: &Submitter,
    fill: bool,
    passed: &mut Passed,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Containers>> {
    let site = submitter.site;
    warnings.extend(advice::check_dropped_lines(config, &Manager::BOTH.map(Manager::role), site)?);
    let assumed = if submitter.has_flink { Vec::new() } else { shipped_sizes(config) };
    warnings.extend(assumed.iter().map(size_is_assumed));
    let mut config = config.with(&assumed);
    let mut processes = assess_both(&config, site)?;
    if fill {
        config = advice::filled(&config, site, &processes);
        processes = assess_both(&config, site)?;
        if site.scheduler().is_some_and(|scheduler| scheduler.site_file.is_none()) {
            let message = "--fill has no yarn-site.xml, and goes by Hadoop's defaults";
            let warning = Diagnostic::warning(Code::YarnSite, message);
            warnings.push(warning.help("set HADOOP_CONF_DIR to the folder that holds it"));
        }
    }
    warnings.extend(doubts(&config, site, &processes));

    // What was assumed for want of a file must not override the file that the client will read.
    let has_file = submitter.has_flink || config.entries().iter().any(|e| e.origin.is_in_file());
    let is_known = |key: &str| has_file || assumed.iter().all(|size| size.key != key);
    let sizes = keys::OF_LAUNCH.iter().filter(|key| key.name.contains(".memory."));
    passed.put_all(sizes.filter(|key| is_known(key.name)).filter_map(|key| config.get(key)));
    for process in &processes {
        let key = keys::of(process.manager()).process.name;
        if is_known(key) {
            passed.derived(key, config_size(process.memory.process_bytes()));
        }
    }
    if has_file && let Some(memory) = processes.iter().find_map(|p| p.memory.of_taskmanager()) {
        passed.derived(keys::TM_SLOTS.name, memory.slots());
    }
    passed.put_all(config.get(keys::PARALLELISM));
    let grants = processes.iter().filter_map(Process::grant);
    grants.flat_map(|grant| &grant.settings).for_each(|(key, value)| passed.derived(key, value));
    warnings.extend(passed.entries().iter().filter_map(|entry| cut_short(entry, &config)));
    Ok(site.scheduler().and_then(|scheduler| Containers::of(scheduler, &processes)))
}

fn assess_both(config: &Config, site: &Site) -> Result<Vec<Process>> {
    let as_submitted = [Manager::JobManager, Manager::TaskManager];
    as_submitted.into_iter().map(|manager| advice::assess(config, manager, site)).collect()
}

/// For each process that no setting has sized.
fn shipped_sizes(config: &Config) -> Vec<Entry> {
    let is_unsized = |manager: &Manager| memory::totals(config, *manager).is_empty();
    let origin = Origin::Launcher("Flink's shipped file");
    let all = Manager::BOTH.into_iter().filter(is_unsized).map(keys::of);
    all.map(|own| Entry::new(own.process.name, own.shipped_process_size, origin.clone())).collect()
}

fn size_is_assumed(size: &Entry) -> Diagnostic {
    let message = format!("assuming {}: {}, as Flink ships it", size.key, size.text());
    Diagnostic::info(Code::AssumedSize, message).help("name your Flink with --flink-home")
}

/// What `check` finds. A submit that Flink would take is not stopped by any of it, and the table
/// of containers already tells of their rounding.
fn doubts(config: &Config, site: &Site, processes: &[Process]) -> Vec<Diagnostic> {
    let is_told = [Code::YarnRounding, Code::YarnNestedKey, Code::YarnTarget];
    let findings = rules::run(&rules::Subject::new(config, site, processes, false)).into_iter();
    let findings =
        findings.filter(|found| found.severity != Severity::Note && !is_told.contains(&found.code));
    findings.map(|found| found.severity(Severity::Warning)).collect()
}

/// The client hands its settings to the cluster as a configuration file.
fn cut_short(entry: &Entry, config: &Config) -> Option<Diagnostic> {
    let is_for_client = ["yarn.", "python."].iter().any(|prefix| entry.key.starts_with(prefix));
    let is_cut = config.format == Format::Legacy && entry.text().contains(['#', '\n']);
    (is_cut && !is_for_client).then(|| {
        let message =
            format!("the containers will read {} only up to its first # or line end", entry.key);
        Diagnostic::warning(Code::YarnQuoting, message)
            .at(entry)
            .note("Flink ships it in a flink-conf.yaml, which has no quoting")
            .help("use a value without them, or config.yaml on Flink 1.19 and later")
    })
}
