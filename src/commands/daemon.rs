//! `start`, `stop`, `stop-all` and `status`.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use nix::unistd::Pid;
use serde_json::json;

use super::{Context, context::Prepared, output};
use crate::{
    cli::{RoleArguments, Setting, Waiting},
    config::{Config, Format, keys},
    diagnostic::{Diagnostic, Exit, Result, Severity},
    host::{self, numa, procfs},
    plan::Files,
    process::{
        daemon::Daemon,
        pid_file::{FolderLock, PidFile},
        ready::Until,
        runtime_folder, stop,
    },
    release::Release,
    role::{Role, Style},
    secret,
};

pub fn prepare(context: &Context, role: Role, arguments: &[OsString]) -> Result<Prepared> {
    context.refuse_config_file()?;
    context.prepare(&context.request(role, Style::Daemon, arguments))
}

/// One JVM, or one on each NUMA node.
pub fn spawn(prepared: &Prepared) -> Result<Vec<Daemon<'_>>> {
    let Prepared { config, facts, plan, .. } = prepared;
    plan.runtime_folder.iter().try_for_each(runtime_folder::create)?;
    let (service, host) = (plan.role.service(), plan.files.hostname.display());
    let spawn_on = |node: &Option<numa::Node>| {
        let daemon = Daemon::spawn(plan, node.as_ref())?;
        output::progress(format!(
            "Starting {service} daemon (pid: {}) on host {host}.",
            daemon.pid()
        ));
        Ok(daemon)
    };
    numa::placements(plan.role, config, &facts.env)?.iter().map(spawn_on).collect()
}

pub fn start(
    context: &Context,
    role: Role,
    arguments: &[OsString],
    waiting: Waiting,
) -> Result<Exit> {
    let prepared = prepare(context, role, arguments)?;
    let mut daemons = spawn(&prepared)?;
    if !waiting.no_wait {
        daemons.iter_mut().try_for_each(|daemon| daemon.wait(Until::Up, waiting.for_start()))?;
    }
    if context.options.json {
        report(role, &daemons.iter().map(Daemon::pid).collect::<Vec<_>>())?;
    }
    Ok(Exit::Done)
}

/// A role's daemons on this host. Finding them needs neither Java nor valid memory settings.
pub struct Tracked {
    files: Files,
    /// How many JVMs one `start` starts.
    batch: usize,
    /// Why the configuration, which may name another pid folder, could not be read.
    unreadable: Option<(Diagnostic, PathBuf)>,
}

impl Tracked {
    pub fn find(context: &Context, role: Role, arguments: &[OsString]) -> Result<Tracked> {
        let arguments = RoleArguments::parse(role, arguments);
        // `standalone-job.sh stop` takes the job's arguments, and ignores them.
        if let Some(word) = arguments.other_than_settings().filter(|_| role != Role::StandaloneJob)
        {
            let message =
                format!("unexpected argument {}", secret::mask_text(&word.to_string_lossy()));
            return Err(Diagnostic::usage(message)
                .help("`stop` stops the daemon started last, and `stop-all` all"));
        }
        let settings = arguments.settings;
        let home = context.home().unwrap_or_default();
        let conf_dir = context.conf_dir(&home);
        let mut context = context.clone();
        context.options.conf_dir = Some(conf_dir.clone());
        let (config, error) = match context.setup_of(context.install().ok(), &settings) {
            Ok(setup) => (setup.config, None),
            Err(error) => {
                let mut config = Config::empty(Release::NEWEST, Format::Standard);
                let given = context.options.settings.iter().chain(&settings);
                given.map(Setting::entry).for_each(|entry| config.push(entry));
                (config, Some(error))
            }
        };
        let files = Files::new(role, &config, &context.env, &home, &host::hostname(&context.env));
        let is_guess = config.script_value(&context.env, "FLINK_PID_DIR", keys::PID_DIR).is_none();
        let batch = numa::placements(role, &config, &context.env)?.len();
        Ok(Tracked {
            files,
            batch,
            unreadable: error.filter(|_| is_guess).map(|error| (error, conf_dir)),
        })
    }

    /// Oldest first. In a guessed pid folder, only those that use this configuration count.
    fn running_in(&self, pid_file: &PidFile) -> Result<Vec<Pid>> {
        let mut running = pid_file.running();
        if let Some((error, conf_dir)) = &self.unreadable {
            running.retain(|pid| procfs::arguments(*pid).iter().any(|word| word == conf_dir));
            if running.is_empty() {
                let note = "so the pid folder is unknown; name it with FLINK_PID_DIR";
                return Err(error.clone().note(note));
            }
            output::diagnostics([&error.clone().severity(Severity::Warning)]);
        }
        Ok(running)
    }

    pub fn running(&self) -> Result<Vec<Pid>> {
        self.running_in(&PidFile::read(&self.files)?)
    }
}

/// Undoes the last so many starts of each role, all at once. The roles share a pid folder.
pub fn stop_together(roles: &[(&Tracked, usize)], patience: Duration) -> Result<Vec<(Role, Pid)>> {
    let _lock =
        roles.first().map(|(tracked, _)| FolderLock::acquire(&tracked.files)).transpose()?;
    let (mut pid_files, mut chosen) = (Vec::new(), Vec::new());
    for (tracked, starts) in roles {
        let pid_file = PidFile::read(&tracked.files)?;
        let running = tracked.running_in(&pid_file)?;
        let (service, host) = (tracked.files.role.service(), tracked.files.hostname.display());
        if running.is_empty() {
            output::progress(format!("No {service} daemon to stop on host {host}."));
        }
        for pid in running.into_iter().rev().take(starts.saturating_mul(tracked.batch)) {
            output::progress(format!("Stopping {service} daemon (pid: {pid}) on host {host}."));
            chosen.push((tracked.files.role, pid));
        }
        pid_files.push(pid_file);
    }
    for pid in stop::terminate(&pids(&chosen), patience)? {
        output::progress(format!(
            "Killed pid {pid}, which did not stop within {} s.",
            patience.as_secs()
        ));
    }
    for mut pid_file in pid_files {
        pid_file.pids = pid_file.running();
        pid_file.save()?;
    }
    Ok(chosen)
}

fn pids(daemons: &[(Role, Pid)]) -> Vec<Pid> {
    daemons.iter().map(|(_, pid)| *pid).collect()
}

pub fn stop(context: &Context, tracked: &Tracked, starts: usize, waiting: Waiting) -> Result<Exit> {
    let stopped = stop_together(&[(tracked, starts)], waiting.for_stop())?;
    if context.options.json {
        report(tracked.files.role, &pids(&stopped))?;
    }
    Ok(Exit::Done)
}

pub fn status(context: &Context, tracked: &Tracked) -> Result<Exit> {
    let (role, running) = (tracked.files.role, tracked.running()?);
    match context.options.json {
        true => report(role, &running)?,
        false => output::text(&format!("{} {}\n", role.command(), describe(&running)))?,
    }
    Ok(if running.is_empty() { Exit::NotRunning } else { Exit::Done })
}

fn describe(running: &[Pid]) -> String {
    let pids: Vec<_> = running.iter().map(Pid::to_string).collect();
    if pids.is_empty() {
        "is not running".into()
    } else {
        format!("is running (pid {})", pids.join(", "))
    }
}

fn report(role: Role, pids: &[Pid]) -> Result<()> {
    let pids: Vec<_> = pids.iter().map(|pid| pid.as_raw()).collect();
    output::json(&json!({ "role": role.command(), "pids": pids }))
}
