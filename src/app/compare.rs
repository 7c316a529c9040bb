//! `compare`.

use std::{ffi::OsString, path::Path};

use serde::Serialize;

use super::{Context, cli::Options, prepare::Prepared};
use crate::{
    base::concat,
    config::Setting,
    flink::{Role, Style},
    launch::{
        JvmCommand, Plan, Request,
        stock::{
            self,
            cause::Cause,
            difference::{Comparison, Difference, Words},
            overlooked::{self, Overlooked},
            shim, word_causes,
        },
    },
    render::style::{BOLD, DIM, GREEN, RED, paint, printable},
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        host, output,
        process::{interrupts, stock_run::Recorder},
    },
};

#[derive(Serialize)]
pub struct ScriptReport {
    script: &'static str,
    /// Why neither the script nor the launcher would start.
    neither_starts: Option<String>,
    differences: Vec<Difference>,
}

impl ScriptReport {
    pub fn is_as_listed(&self) -> bool {
        self.differences.iter().all(|difference| difference.reason.is_some())
    }
}

/// `chosen` names scripts. Without any, all are compared.
pub fn run(context: &Context, chosen: &[String]) -> Result<Exit> {
    let is_chosen =
        |role: &Role| chosen.is_empty() || chosen.iter().any(|name| name == role.script());
    let reports = compare(context, &Vec::from_iter(stock::ROLES.into_iter().filter(is_chosen)))?;
    context.report(&reports, || render(&reports))?;
    Ok(if reports.iter().all(ScriptReport::is_as_listed) { Exit::Done } else { Exit::Failed })
}

/// Of the roles whose script is there.
pub fn compare(context: &Context, roles: &[Role]) -> Result<Vec<ScriptReport>> {
    context.refuse_config_file()?;
    let install = context.install()?;
    let bin = install.home.join("bin");
    let setup = context.setup_of(Some(install), &[])?;
    output::diagnostics(setup.notes.iter().chain(&setup.config.check_dropped_lines(&[])?));
    let file = setup.file.as_deref().map(host::config_file::read_bytes).transpose()?;
    let file = String::from_utf8_lossy(file.as_deref().unwrap_or_default());
    let roles: Vec<_> = roles.iter().filter(|role| bin.join(role.script()).exists()).collect();
    let Some((first, rest)) = roles.split_first() else { return Ok(Vec::new()) };
    // The recorder's folder holds the configuration, and must go even after a Ctrl-C.
    interrupts::catch()?;
    let recorder = Recorder::new()?;
    let report = |role: &&Role| compare_role(context, &recorder, &bin, **role, &file);
    // The first leaves the answers of the scripts' helper JVMs for the rest.
    [report(first)].into_iter().chain(super::in_parallel(rest, report)).collect()
}

fn compare_role(
    context: &Context,
    recorder: &Recorder,
    bin: &Path,
    role: Role,
    file: &str,
) -> Result<ScriptReport> {
    let pid_dir = recorder.pid_dir(role.service());
    // The launcher's side is what a shim would do, called as the script is.
    let mut env = context.env.clone();
    env.set("FLINK_PID_DIR", &pid_dir);
    env.set("FLINK_CONF_DIR", context.conf_dir(&context.home()?));
    let Options { flink_home, flink_version, .. } = context.options.clone();
    let settings = if role.manager().is_some() { &context.options.settings[..] } else { &[] };
    let arguments: Vec<_> = settings.iter().flat_map(Setting::arguments).collect();
    let context =
        Context::as_typed(Options { flink_home, flink_version, ..Options::default() }, env);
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
    let request = context.request(role, Style::Foreground, &arguments);
    let mut report =
        ScriptReport { script: role.script(), neither_starts: None, differences: Vec::new() };
    match (stock, context.prepare_quietly(&request)) {
        (Err(_), Err(error)) => report.neither_starts = Some(error.message),
        // The script does start a JVM without the role's jar, which then finds no main class.
        (Ok(_), Err(error)) if error.code == Code::NoJar => {
            report.neither_starts = Some(error.message)
        }
        (Ok(_), Err(error)) => return Err(refused(error, role)),
        (stock, Ok(ours)) => {
            let overlooked = overlooked::candidates(&ours.config, file);
            let launch = Launch { context: &context, request: &request, ours: &ours, file };
            report.differences = match stock {
                Ok(stock) => launch.differences(&stock, &overlooked)?,
                Err(last_words) => vec![launch.stock_failure(&last_words, &overlooked)],
            };
        }
    }
    Ok(report)
}

struct Launch<'a> {
    context: &'a Context,
    request: &'a Request,
    ours: &'a Prepared,
    /// The text of the configuration file.
    file: &'a str,
}

impl Launch<'_> {
    /// What the launcher would do if it overlooked a setting too.
    fn without(&self, prepared: &Prepared, overlooked: &Overlooked) -> Result<Prepared> {
        let install = prepared.facts.install.clone();
        let config = prepared.config.only(|entry| entry != overlooked.entry);
        self.context.prepare_with(self.request, install, config, Vec::new())
    }

    fn differences(
        &self,
        stock: &JvmCommand,
        overlooked: &[Overlooked],
    ) -> Result<Vec<Difference>> {
        let ours = whole_command(&self.ours.plan)?;
        let mut comparison = Comparison::new(Words::between(stock, &ours));
        let mut nearest: Option<Prepared> = None;
        for setting in overlooked {
            if setting.cause == Cause::JavaHome {
                // A script that has read no folder's name takes the `java` on PATH.
                let launcher = vec![ours.argv[0].to_string_lossy().into()];
                comparison.explain(setting.cause, Words { stock: vec!["java".into()], launcher });
            }
            let Ok(without) = self.without(nearest.as_ref().unwrap_or(self.ours), setting) else {
                continue;
            };
            let left = Words::between(stock, &whole_command(&without.plan)?);
            if setting.is_certain || left.len() < comparison.unexplained.len() {
                comparison.explain_all_but(setting.cause, left);
                nearest = Some(without);
            }
        }
        word_causes::explain(
            &mut comparison,
            &nearest.as_ref().unwrap_or(self.ours).plan,
            self.file,
        );
        Ok(comparison.into_differences(&ours))
    }

    /// For a script that gives up where the launcher would start.
    fn stock_failure(&self, last_words: &str, overlooked: &[Overlooked]) -> Difference {
        let Prepared { facts, plan, .. } = self.ours;
        let mut paths = plan.class_path.lib.iter().chain([&plan.conf_dir]);
        let cause = if paths.any(|path| path.to_string_lossy().contains(' '))
            || facts.install.lib.is_symlink()
        {
            Some(Cause::BlankInPath)
        } else {
            let is_needed = |setting: &&Overlooked| self.without(self.ours, setting).is_err();
            overlooked.iter().find(is_needed).map(|setting| setting.cause)
        };
        let (stock, launcher) = (vec![format!("(fails: {last_words})")], vec!["(starts)".into()]);
        Difference::new(cause, Words { stock, launcher })
    }
}

/// With all of its environment, as a script's is recorded.
fn whole_command(plan: &Plan) -> Result<JvmCommand> {
    let command = plan.preview(0)?;
    let mut env = plan.inherited.masked();
    env.extend(&command.env);
    Ok(JvmCommand { env, ..command })
}

fn refused(error: Diagnostic, role: Role) -> Diagnostic {
    error.note(format!("bin/{} starts in spite of this, but the launcher would not", role.script()))
}

pub fn render(reports: &[ScriptReport]) -> String {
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
                [("stock   ", &difference.words.stock), ("launcher", &difference.words.launcher)]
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
