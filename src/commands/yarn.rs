//! `yarn args` prints the arguments for Flink's client, and `yarn submit` runs it with them.

use clap::ValueEnum;

use super::{
    context::{Context, Setup},
    foreground, output,
    survey::Survey,
};
use crate::{
    cli::{ArgumentFormat, Setting, YarnCommand, YarnLine},
    config::{Config, Entry},
    diagnostic::{Diagnostic, Exit, Origin, Result},
    facts::{Environment, Facts},
    host,
    lint::{self, Subject},
    render,
    role::{Manager, Role, Style},
    yarn::{self, ContainerJvm, Submission, SubmitLine, Target, keys},
};

pub fn run(context: Context, command: YarnCommand) -> Result<Exit> {
    match command {
        YarnCommand::Args { format, line } => args(context, format, &line),
        YarnCommand::Submit(line) => submit(context, &line),
    }
}

fn args(mut context: Context, format: Option<ArgumentFormat>, typed: &YarnLine) -> Result<Exit> {
    let line = read_line(&mut context, typed)?;
    let named = |name| {
        ArgumentFormat::from_str(name, false)
            .map_err(|_| Diagnostic::usage("--format must be shell, lines, null or json"))
    };
    let format = line.format.as_deref().map(named).transpose()?.or(format);
    let by_default =
        if context.options.json { ArgumentFormat::Json } else { ArgumentFormat::Shell };
    let setup = context.setup()?;
    output::diagnostics(&setup.notes);
    output::diagnostics(&setup.config.check_dropped_lines()?);
    let submission = plan(&context, setup, line)?;
    let printed = render::yarn::arguments(&submission, format.unwrap_or(by_default))?;
    report(&submission);
    output::bytes(&printed)?;
    Ok(Exit::Done)
}

fn submit(mut context: Context, typed: &YarnLine) -> Result<Exit> {
    let line = read_line(&mut context, typed)?;
    context.refuse_config_file()?;
    if line.format.is_some() {
        return Err(Diagnostic::usage("--format is for `yarn args`"));
    }
    let has_program = line.has_program();
    // The notes on the configuration come with the plan.
    let setup = context.setup_of(Some(context.install()?), &[])?;
    setup.config.check_dropped_lines()?;
    let submission = plan(&context, setup, line)?;
    if submission.client == Role::Client && !has_program {
        return Err(Diagnostic::usage("the job's jar is missing")
            .help("put it after the options; `yarn args` shows them without one"));
    }
    report(&submission);
    let request = context.request(submission.client, Style::Foreground, &submission.arguments);
    let prepared = context.prepare_quietly(&request)?;
    let is_new = |warning: &&Diagnostic| !submission.warnings.contains(warning);
    output::diagnostics(prepared.plan.warnings.iter().filter(is_new));
    output::diagnostics(&missing_hadoop(&prepared.facts));
    Err(foreground::become_jvm(&prepared.plan))
}

/// Leaves `context` with only the settings that are for this machine; the line has them all.
fn read_line(context: &mut Context, typed: &YarnLine) -> Result<SubmitLine> {
    let line = yarn::parse_line(&typed.words(&context.options))?;
    context.options.update_with(&line.launcher_options)?;
    let local = [keys::OPTS_CLIENT, keys::HADOOP_CONF_DIR, keys::YARN_CONF_DIR, keys::LOG_DIR];
    let is_local = |entry: &&Entry| {
        entry.key.starts_with("launcher.") || local.iter().any(|key| key.name == entry.key)
    };
    let settings = line.settings.iter().filter(is_local);
    context.options.settings = settings.map(|e| Setting::new(&e.key, e.text())).collect();
    Ok(line)
}

fn plan(context: &Context, setup: Setup, line: SubmitLine) -> Result<Submission> {
    let mut config = setup.config;
    let mut merged = config.clone();
    line.settings.iter().for_each(|entry| merged.push(entry.clone()));
    if Target::choose(line.target, &merged)? == Target::Session
        && line.has_program()
        && merged.get(keys::YARN_APPLICATION_ID).is_none()
        && let Some((id, file)) = host::yarn::last_session(&merged)
    {
        let message = format!("using the session {id}, which {} names", file.display());
        output::diagnostics([&Diagnostic::info("yarn-last-session", message)]);
        let origin = Origin::Launcher("the last session");
        config.push(Entry::new(keys::YARN_APPLICATION_ID.name, id, origin));
    }
    output::diagnostics(&keys_without_effect(&line, &config));
    let scheduler = host::yarn::scheduler(&merged, &context.env)?;
    let reworded = |diagnostic| line.reworded(diagnostic);
    let mut submission = Submission::new(&line, &config, scheduler).map_err(reworded)?;
    submission.warnings = submission.warnings.into_iter().map(reworded).collect();
    Ok(submission)
}

/// Flink passes over a misspelt or dead key in silence. Those of the file are left to `check`.
fn keys_without_effect(line: &SubmitLine, file: &Config) -> Vec<Diagnostic> {
    let mut config = Config::empty(file.release, file.format);
    line.settings.iter().for_each(|entry| config.push(entry.clone()));
    let mut findings = lint::run(&Subject::of_line(&config, &Environment::default()));
    findings.retain(|finding| ["unknown-key", "dead-key"].contains(&finding.code));
    findings.into_iter().map(|finding| line.reworded(finding)).collect()
}

/// The rules that `check --mode yarn` adds.
pub fn findings(survey: &Survey) -> Vec<Diagnostic> {
    let config = &survey.setup.config;
    let mut findings = match survey.yarn_containers() {
        Ok(Some(containers)) => containers.findings(config),
        Ok(None) => return Vec::new(),
        Err(error) => vec![error],
    };
    findings.extend(Target::choose(None, config).err());
    let jvms = Manager::BOTH.map(|manager| ContainerJvm::new(config, manager));
    findings.extend(jvms.iter().flatten().flat_map(ContainerJvm::findings));
    findings
}

fn report(submission: &Submission) {
    output::diagnostics(&submission.warnings);
    if let Some(containers) = &submission.containers {
        output::progress(render::yarn::containers(containers).trim_end());
    }
}

/// Without Hadoop's classes, Flink's client only says that it knows no such target.
fn missing_hadoop(facts: &Facts) -> Option<Diagnostic> {
    let mut names = facts.install.jars.iter().filter_map(|jar| jar.file_name()?.to_str());
    let is_missing =
        facts.env.get("HADOOP_CLASSPATH").is_none() && !names.any(|name| name.contains("hadoop"));
    is_missing.then(|| {
        Diagnostic::warning("no-hadoop", "Hadoop is neither in HADOOP_CLASSPATH nor in Flink's lib")
            .help("export HADOOP_CLASSPATH=$(hadoop classpath)")
    })
}
