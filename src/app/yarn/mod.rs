//! `yarn args` prints the arguments for Flink's client, and `yarn submit` runs it with them.

use clap::ValueEnum;

use super::{
    cli::{Options, YarnCommand, option_of},
    context::Context,
    foreground,
};
use crate::{
    base::Environment,
    config::{Config, Entry, Setting},
    deploy::yarn::Target,
    flink::{Role, Style, keys},
    launch::{
        Facts,
        yarn::{self, Submission, SubmitLine},
    },
    render::{self, yarn::ArgumentFormat},
    report::{Code, Diagnostic, Exit, Origin, Result},
    sys::{host, output},
};

pub fn run(mut options: Options, env: Environment, command: YarnCommand) -> Result<Exit> {
    let (YarnCommand::Args { line, .. } | YarnCommand::Submit(line)) = &command;
    let line = yarn::parse_line(&line.words(&options), option_of::<Options>)?;
    options.update_with(&line.launcher_options)?;
    let context = Context::new(Options { settings: local_settings(&line), ..options }, env);
    match command {
        YarnCommand::Args { format, .. } => args(&context, format, &line),
        YarnCommand::Submit(_) => submit(&context, &line),
    }
}

fn args(context: &Context, format: Option<ArgumentFormat>, line: &SubmitLine) -> Result<Exit> {
    let named = |name| {
        ArgumentFormat::from_str(name, false)
            .map_err(|_| Diagnostic::usage("--format must be shell, lines, null or json"))
    };
    let format = line.format.as_deref().map(named).transpose()?.or(format);
    let by_default =
        if context.options.json { ArgumentFormat::Json } else { ArgumentFormat::Shell };
    let setup = context.setup()?;
    output::diagnostics(&setup.notes);
    let submission = plan(context, setup.config, line)?;
    let printed = render::yarn::arguments(&submission, format.unwrap_or(by_default))?;
    report(&submission);
    output::bytes(&printed)?;
    Ok(Exit::Done)
}

fn submit(context: &Context, line: &SubmitLine) -> Result<Exit> {
    context.refuse_config_file()?;
    if line.format.is_some() {
        return Err(Diagnostic::usage("--format is for `yarn args`"));
    }
    // The notes on the configuration come with the plan.
    let setup = context.setup_of(Some(context.install()?), &[])?;
    let submission = plan(context, setup.config, line)?;
    if submission.client == Role::Client && !line.has_program() {
        return Err(Diagnostic::usage("the job's jar is missing")
            .help("put it after the options; `yarn args` shows them without one"));
    }
    report(&submission);
    let request = context.request(submission.client, Style::Foreground, &submission.arguments);
    let prepared = context.prepare_quietly(&request)?;
    let is_new = |warning: &&Diagnostic| !submission.warnings.contains(warning);
    output::diagnostics(prepared.warnings.iter().filter(is_new));
    output::diagnostics(&missing_hadoop(&prepared.facts));
    Err(foreground::become_jvm(&prepared.plan))
}

/// The settings that are for this machine. The line keeps them all.
fn local_settings(line: &SubmitLine) -> Vec<Setting> {
    let local = [keys::OPTS_CLIENT, keys::HADOOP_CONF_DIR, keys::YARN_CONF_DIR, keys::LOG_DIR];
    let is_local = |entry: &&Entry| {
        entry.key.starts_with("launcher.") || local.iter().any(|key| key.name == entry.key)
    };
    let settings = line.settings.iter().filter(is_local);
    settings.map(|entry| Setting::new(&entry.key, entry.text())).collect()
}

fn plan(context: &Context, mut config: Config, line: &SubmitLine) -> Result<Submission> {
    let mut merged = config.clone();
    merged.extend(line.settings.clone());
    if Target::choose(line.target, &merged)? == Target::Session
        && line.has_program()
        && merged.get(keys::YARN_APPLICATION_ID).is_none()
        && let Some((id, file)) = host::yarn::last_session(&merged)
    {
        let message = format!("using the session {id}, which {} names", file.display());
        output::diagnostics([&Diagnostic::info(Code::YarnLastSession, message)]);
        let origin = Origin::Launcher("the last session");
        config.push(Entry::new(keys::YARN_APPLICATION_ID.name, id, origin));
    }
    Submission::new(line, &config, &context.yarn_site(&merged)?)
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
