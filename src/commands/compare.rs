//! `compare`.

use std::{ffi::OsString, path::Path};

use serde::Serialize;

use super::{Context, context::Prepared, output};
use crate::{
    cli::Setting,
    diagnostic::{Diagnostic, Exit, Result},
    plan::concat,
    process::stock_run::Recorder,
    render::style::{BOLD, DIM, GREEN, RED, paint, printable},
    role::{Mode, Role, Style},
    stock::{
        self,
        difference::{Comparison, Difference},
        shim,
    },
};

#[derive(Serialize)]
pub struct Report {
    script: &'static str,
    /// Why neither the script nor the launcher would start.
    neither_starts: Option<String>,
    differences: Vec<Difference>,
}

impl Report {
    pub fn is_as_listed(&self) -> bool {
        self.differences.iter().all(|difference| difference.reason.is_some())
    }
}

pub fn run(context: &Context) -> Result<Exit> {
    let reports = compare(context, &stock::ROLES)?;
    match context.options.json {
        true => output::json(&reports)?,
        false => output::text(&render(&reports))?,
    }
    Ok(if reports.iter().all(Report::is_as_listed) { Exit::Done } else { Exit::Failed })
}

/// Of the roles whose script is there.
pub fn compare(context: &Context, roles: &[Role]) -> Result<Vec<Report>> {
    context.refuse_config_file()?;
    let install = context.install()?;
    let bin = install.home.join("bin");
    let setup = context.setup_of(Some(install), &[])?;
    output::diagnostics(setup.notes.iter().chain(&setup.config.check_dropped_lines()?));
    let roles: Vec<_> = roles.iter().filter(|role| bin.join(role.script()).exists()).collect();
    let Some((first, rest)) = roles.split_first() else { return Ok(Vec::new()) };
    let recorder = Recorder::new()?;
    let report = |role: &&Role| compare_role(context, &recorder, &bin, **role);
    // The first leaves the answers of the scripts' helper JVMs for the rest.
    [report(first)].into_iter().chain(super::in_parallel(rest, report)).collect()
}

fn compare_role(context: &Context, recorder: &Recorder, bin: &Path, role: Role) -> Result<Report> {
    let pid_dir = recorder.pid_dir(role.service());
    let mut context = context.clone();
    context.env.set("FLINK_PID_DIR", &pid_dir);
    context.env.set("FLINK_CONF_DIR", context.conf_dir(&context.home()?));
    context.options.mode = Some(Mode::Standalone);
    let settings = std::mem::take(&mut context.options.settings);
    let settings = settings.iter().filter(|_| role.manager().is_some());
    let arguments: Vec<_> = settings.flat_map(Setting::arguments).collect();
    let verb = match role {
        Role::KubernetesSession => Some(role.service()),
        _ => Role::DAEMONS.contains(&role).then_some("start-foreground"),
    };
    let script_arguments: Vec<_> =
        verb.into_iter().map(OsString::from).chain(arguments.clone()).collect();
    let mut script = bin.join(role.script());
    if shim::is_shim(&fs_err::read(&script)?) {
        script = concat(&[&script, &shim::ORIGINAL_SUFFIX]).into();
    }
    let stock = recorder.run(&script, &script_arguments, &context.env.masked(), &pid_dir)?;
    let ours = context.prepare_quietly(&context.request(role, Style::Foreground, &arguments));
    let mut report =
        Report { script: role.script(), neither_starts: None, differences: Vec::new() };
    match (stock, ours) {
        (Err(_), Err(error)) => report.neither_starts = Some(error.message),
        // The script does start a JVM without the role's jar, which then finds no main class.
        (Ok(_), Err(error)) if error.code == "no-jar" => {
            report.neither_starts = Some(error.message)
        }
        (Ok(_), Err(error)) => return Err(refused(error, role)),
        (stock, Ok(Prepared { config, facts, plan, .. })) => {
            let comparison = Comparison {
                plan: &plan,
                config: &config,
                lib_is_link: facts.install.lib.is_symlink(),
            };
            report.differences = match stock {
                Ok(stock) => comparison.differences(&stock, &plan.preview(0)?),
                Err(last_words) => vec![comparison.stock_failure(last_words)],
            };
        }
    }
    Ok(report)
}

fn refused(error: Diagnostic, role: Role) -> Diagnostic {
    error.note(format!("bin/{} starts in spite of this, but the launcher would not", role.script()))
}

pub fn render(reports: &[Report]) -> String {
    let mut text = String::new();
    // Most differences are the same for every script, and are spelled out once.
    let mut shown: Vec<&Difference> = Vec::new();
    for report in reports {
        let verdict = match (&report.neither_starts, &report.differences[..]) {
            (Some(why), _) => paint(DIM, format!("neither starts: {}", printable(why))),
            (_, []) => paint(GREEN, "the same"),
            _ if report.is_as_listed() => paint(GREEN, "the same, but for listed differences"),
            _ => paint(RED, "differs"),
        };
        text += &format!("{} {verdict}\n", paint(BOLD, format!("{:26}", report.script)));
        for difference in &report.differences {
            if difference.reason.is_some()
                && shown.iter().any(|other| other.reason == difference.reason)
            {
                continue;
            }
            shown.push(difference);
            text += &format!("  {}\n", difference.reason.unwrap_or("not a listed difference"));
            for (side, words) in
                [("stock   ", &difference.stock), ("launcher", &difference.launcher)]
            {
                text.extend(
                    words
                        .iter()
                        .map(|word| format!("    {} {}\n", paint(DIM, side), printable(word))),
                );
            }
        }
    }
    text
}
