//! `stop` and `stop-all`.

use std::time::Duration;

use nix::unistd::Pid;

use super::{
    Context,
    cli::Waiting,
    observe::{Processes, RoleReport},
    tracked::{Found, Running, Tracked},
};
use crate::{
    report::{Code, Diagnostic, Exit, Result, Severity},
    sys::{
        output,
        process::{
            pid_file::{FolderLock, PidFile},
            stop,
        },
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    /// Those of the last start.
    Last,
    All,
    Pid(i32),
}

pub fn run(context: &Context, tracked: &Tracked, which: Which, waiting: Waiting) -> Result<Exit> {
    let stopped = together(&[tracked], which, waiting.for_stop())?.remove(0);
    let (exit, changed) = (stopped.exit_of_stop(), !stopped.pids.is_empty());
    context.report(&RoleReport::new(tracked.files.role, stopped, changed), String::new)?;
    Ok(exit)
}

/// Stops those of several roles at once; the roles share a pid folder. For each it returns what it
/// has stopped, and as `units` the JVMs that it was meant for too, and that run on.
pub fn together(roles: &[&Tracked], which: Which, patience: Duration) -> Result<Vec<Processes>> {
    let Some(first) = roles.first() else { return Ok(Vec::new()) };
    let lock = FolderLock::acquire(&first.files);
    let (mut pid_files, mut stopped, mut processes) = (Vec::new(), Vec::new(), Vec::new());
    for tracked in roles {
        let pid_file = match &lock {
            Ok(_) => PidFile::read(&tracked.files),
            Err(error) => Err(error.clone()),
        };
        let Found { daemons, units, .. } = chosen(stoppable(tracked, &pid_file)?, tracked, which)?;
        let (role, host) = (tracked.files.role, tracked.files.hostname.display());
        let name = role.command();
        if daemons.is_empty() && units.is_empty() {
            output::progress(format!("No {name} daemon to stop on host {host}."));
        }
        let mut pids = Vec::new();
        for Running { pid, heirs } in daemons.into_iter().rev() {
            output::progress(format!("Stopping {name} daemon (pid: {pid}) on host {host}."));
            pids.push(pid);
            processes.extend(heirs.into_iter().chain([pid]));
        }
        output::diagnostics(&Vec::from_iter(units.iter().map(|unit| unit.refusal(role, "stop"))));
        stopped.push(Processes { units, ..Processes::of_daemons(pids) });
        pid_files.extend(pid_file);
    }
    for pid in stop::terminate(&processes, patience)? {
        let seconds = patience.as_secs();
        output::progress(format!("Killed pid {pid}, which did not stop within {seconds} s."));
    }
    pid_files.iter_mut().try_for_each(PidFile::prune)?;
    Ok(stopped)
}

/// What there is to stop. If no daemon is, yet one may be running, that is an error.
fn stoppable(tracked: &Tracked, pid_file: &Result<PidFile>) -> Result<Found> {
    let mut found = tracked.find(pid_file.as_ref().ok());
    output::diagnostics(&found.strangers);
    found.doubts.extend(pid_file.as_ref().err().cloned());
    let is_in_doubt = found.daemons.is_empty() && found.units.is_empty();
    let error = if is_in_doubt { found.doubts.pop() } else { None };
    for doubt in found.doubts.drain(..) {
        output::diagnostics([&doubt.severity(Severity::Warning)]);
    }
    error.map_or(Ok(found), Err)
}

pub fn chosen(mut found: Found, tracked: &Tracked, which: Which) -> Result<Found> {
    match which {
        Which::All => {}
        Which::Last if found.daemons.len() >= tracked.batch => {
            found.daemons.drain(..found.daemons.len() - tracked.batch);
            found.units.clear();
        }
        Which::Last => {}
        Which::Pid(pid) => {
            found.daemons.retain(|daemon| [daemon.pid, daemon.jvm()].contains(&Pid::from_raw(pid)));
            found.units.retain(|unit| unit.pid == pid);
            if found.daemons.is_empty() && found.units.is_empty() {
                let role = tracked.files.role.command();
                return Err(Diagnostic::failed(
                    Code::NoSuchProcess,
                    format!("pid {pid} is no {role} of this Flink"),
                )
                .help(format!("`flink-launcher {role} status` lists them")));
            }
        }
    }
    Ok(found)
}
