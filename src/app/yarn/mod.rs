//! `yarn args` prints the arguments for Flink's client, and `yarn submit` runs it with them.

mod reported;

use std::path::Path;

use clap::ValueEnum;

use super::{
    cli::{Options, YarnCommand, option_of},
    context::Context,
    foreground,
    setup::Setup,
};
use crate::{
    base::Environment,
    config::Setting,
    flink::{Role, Style, keys},
    launch::{
        Facts,
        yarn::{Lookups, Submission, Submitter, TypedLine},
    },
    render::{self, yarn::ArgumentFormat},
    report::{Code, Diagnostic, Exit, Result},
    sys::{host, output},
};

pub fn run(mut options: Options, env: Environment, command: YarnCommand) -> Result<Exit> {
    let (YarnCommand::Args { line, .. } | YarnCommand::Submit(line)) = &command;
    let lookups = Lookups { launcher_option: option_of::<Options>, is_file: Path::is_file };
    let line = TypedLine::parse(&line.words(&options), lookups)?;
    options.update_with(&line.launcher_options)?;
    let context = Context::new(Options { settings: local_settings(&line), ..options }, env);
    match command {
        YarnCommand::Args { format, .. } => args(&context, format, &line),
        YarnCommand::Submit(_) => submit(&context, &line),
    }
}

fn args(context: &Context, format: Option<ArgumentFormat>, line: &TypedLine) -> Result<Exit> {
    let named = |name| {
        ArgumentFormat::from_str(name, false)
            .map_err(|_| Diagnostic::usage("--format must be shell, lines, null or json"))
    };
    let format = line.format.as_deref().map(named).transpose()?.or(format);
    let by_default =
        if context.options.json { ArgumentFormat::Json } else { ArgumentFormat::Shell };
    let setup = context.setup()?;
    let mut submission = plan(context, &setup, line)?;
    submission.warnings.splice(..0, setup.notes);
    let printed = render::yarn::arguments(&submission, format.unwrap_or(by_default))?;
    report(&submission);
    output::bytes(&printed)?;
    Ok(Exit::Done)
}

fn submit(context: &Context, line: &TypedLine) -> Result<Exit> {
    context.refuse_config_file()?;
    if line.format.is_some() {
        return Err(Diagnostic::usage("--format is for `yarn args`"));
    }
    // The notes on the configuration come with the plan.
    let setup = context.setup_of(Some(context.install()?), &[])?;
    let mut submission = plan(context, &setup, line)?;
    if submission.client == Role::Client && !line.has_program() {
        return Err(Diagnostic::usage("the job's jar is missing")
            .help("put it after the options; `yarn args` shows them without one"));
    }
    report(&submission);
    let request = context.request(submission.client, Style::Foreground, &submission.arguments);
    let prepared = context.prepare_quietly(&request)?;
    let is_new = |warning: &Diagnostic| !submission.warnings.contains(warning);
    let mut late = Vec::from_iter(prepared.warnings.into_iter().filter(is_new));
    late.extend(missing_hadoop(&prepared.facts));
    output::diagnostics(&late);
    if context.options.json {
        submission.warnings.extend(late);
        return reported::submit(submission, prepared.plan);
    }
    Err(foreground::become_jvm(&prepared.plan))
}

/// The settings that are for this machine. The line keeps them all.
fn local_settings(line: &TypedLine) -> Vec<Setting> {
    let local = [keys::OPTS_CLIENT, keys::HADOOP_CONF_DIR, keys::YARN_CONF_DIR, keys::LOG_DIR];
    let is_local = |pair: &Setting| {
        pair.key.starts_with("launcher.") || local.iter().any(|key| key.name == pair.key)
    };
    line.pairs().filter(is_local).collect()
}

fn plan(context: &Context, setup: &Setup, line: &TypedLine) -> Result<Submission> {
    let (file, has_flink) = (&setup.config, setup.install.is_some());
    let pairs = Vec::from_iter(line.pairs().map(|pair| pair.entry()));
    let site = &context.yarn_site(&file.with(&pairs))?;
    let last_session = &|| host::yarn::last_session(file);
    Submission::new(line, &Submitter { file, site, last_session, has_flink })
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
        Diagnostic::warning(
            Code::NoHadoop,
            "Hadoop is neither in HADOOP_CLASSPATH nor in Flink's lib",
        )
        .help("export HADOOP_CLASSPATH=$(hadoop classpath)")
    })
}
