//! `start`, `stop`, `stop-all` and `status`.

use std::{ffi::OsString, time::Duration};

use nix::unistd::Pid;
use serde_json::json;

use super::{
    Context,
    cli::Waiting,
    prepare::Prepared,
    tracked::{Running, Tracked},
};
use crate::{
    flink::{Role, Style},
    report::{Exit, Result, Severity},
    sys::{
        host::numa,
        output,
        process::{
            daemon::Daemon,
            pid_file::{FolderLock, PidFile},
            ready::Progress,
            runtime_folder, stop,
        },
    },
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
    let spawn_on = |node: &Option<numa::NumaNode>| {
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
    let is_up = if waiting.no_wait { None } else { Some(wait_until_up(&mut daemons, waiting)?) };
    if context.options.json {
        let pids: Vec<_> = daemons.iter().map(|daemon| daemon.pid().as_raw()).collect();
        output::json(&json!({ "role": role.command(), "pids": pids, "up": is_up }))?;
    }
    Ok(Exit::Done)
}

/// Whether all are known to be up. Where that cannot be told it says so, and holds up no start.
pub fn wait_until_up(daemons: &mut [Daemon], waiting: Waiting) -> Result<bool> {
    let mut all_are_up = true;
    for daemon in daemons {
        if daemon.wait(waiting.for_start())? == Progress::Unknown {
            output::diagnostics([&daemon.unconfirmed()]);
            all_are_up = false;
        }
    }
    Ok(all_are_up)
}

/// The role's daemons, oldest first. If there is none, yet one may be running, that is an error.
fn running(tracked: &Tracked, pid_file: &Result<PidFile>) -> Result<Vec<Running>> {
    let mut found = tracked.find(pid_file.as_ref().ok());
    found.doubts.extend(pid_file.as_ref().err().cloned());
    let error = if found.daemons.is_empty() { found.doubts.pop() } else { None };
    for doubt in found.doubts {
        output::diagnostics([&doubt.severity(Severity::Warning)]);
    }
    error.map_or(Ok(found.daemons), Err)
}

/// The pids of the role's daemons, oldest first.
pub fn running_pids(tracked: &Tracked) -> Vec<Pid> {
    let pid_file = PidFile::read(&tracked.files);
    let found = tracked.find(pid_file.as_ref().ok());
    for doubt in found.doubts.into_iter().chain(pid_file.err()) {
        output::diagnostics([&doubt.severity(Severity::Warning)]);
    }
    found.daemons.iter().map(|daemon| daemon.pid).collect()
}

/// Undoes the last so many starts of each role, all at once. The roles share a pid folder.
pub fn stop_together(roles: &[(&Tracked, usize)], patience: Duration) -> Result<Vec<(Role, Pid)>> {
    let Some((first, _)) = roles.first() else { return Ok(Vec::new()) };
    let lock = FolderLock::acquire(&first.files);
    let (mut pid_files, mut chosen, mut processes) = (Vec::new(), Vec::new(), Vec::new());
    for (tracked, starts) in roles {
        let pid_file = match &lock {
            Ok(_) => PidFile::read(&tracked.files),
            Err(error) => Err(error.clone()),
        };
        let running = running(tracked, &pid_file)?;
        let (service, host) = (tracked.files.role.service(), tracked.files.hostname.display());
        if running.is_empty() {
            output::progress(format!("No {service} daemon to stop on host {host}."));
        }
        let last = running.into_iter().rev().take(starts.saturating_mul(tracked.batch));
        for Running { pid, heirs } in last {
            output::progress(format!("Stopping {service} daemon (pid: {pid}) on host {host}."));
            chosen.push((tracked.files.role, pid));
            processes.extend(heirs.into_iter().chain([pid]));
        }
        pid_files.extend(pid_file);
    }
    for pid in stop::terminate(&processes, patience)? {
        let seconds = patience.as_secs();
        output::progress(format!("Killed pid {pid}, which did not stop within {seconds} s."));
    }
    pid_files.iter_mut().try_for_each(PidFile::prune)?;
    Ok(chosen)
}

pub fn stop(context: &Context, tracked: &Tracked, starts: usize, waiting: Waiting) -> Result<Exit> {
    let stopped = stop_together(&[(tracked, starts)], waiting.for_stop())?;
    if context.options.json {
        report(tracked.files.role, &Vec::from_iter(stopped.iter().map(|(_, pid)| *pid)))?;
    }
    Ok(Exit::Done)
}

pub fn status(context: &Context, tracked: &Tracked) -> Result<Exit> {
    let (role, running) = (tracked.files.role, running_pids(tracked));
    if context.options.json {
        report(role, &running)?;
    } else {
        output::text(&format!("{} {}\n", role.command(), describe(&running)))?;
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
