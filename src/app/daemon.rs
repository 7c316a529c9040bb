//! `start`, `stop`, `stop-all` and `status`.

use std::{ffi::OsString, time::Duration};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Context,
    cli::Waiting,
    prepare::Prepared,
    tracked::{Found, Running, Tracked, UnitProcess},
};
use crate::{
    flink::{Role, Style},
    launch::cluster::MEMBER_VARIABLE,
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
    let units = Tracked::with_config(context, role, &prepared.config)?.units();
    let member = context.env.get(MEMBER_VARIABLE).and_then(|text| text.to_str()?.parse().ok());
    if let Some(unit) = member.and_then(|index: usize| units.get(index)) {
        output::diagnostics([&unit.already_running(role)]);
        let processes = Processes::of_units(vec![unit.clone()]);
        return context.report(&processes.report(role), String::new).map(|()| Exit::Done);
    }
    output::diagnostics(&Vec::from_iter(units.iter().map(|unit| unit.already_running(role))));
    context.check_room_for(&[&prepared.plan], &prepared.config)?;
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

/// What a verb has found or stopped.
#[derive(Default, Serialize, Deserialize)]
pub struct Processes {
    /// The daemons, oldest first, and then the units' JVMs.
    pub pids: Vec<i32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub units: Vec<UnitProcess>,
}

#[derive(Serialize)]
struct Report<'a> {
    role: &'static str,
    #[serde(flatten)]
    processes: &'a Processes,
}

impl Processes {
    pub fn of_daemons(pids: impl IntoIterator<Item = Pid>) -> Processes {
        Processes { pids: pids.into_iter().map(Pid::as_raw).collect(), units: Vec::new() }
    }

    pub fn of_units(units: Vec<UnitProcess>) -> Processes {
        Processes { pids: units.iter().map(|unit| unit.pid).collect(), units }
    }

    /// Each as `123`, or `123 in flink-taskmanager.service`.
    pub fn described(&self) -> impl Iterator<Item = String> {
        self.pids.iter().map(|pid| match self.units.iter().find(|unit| unit.pid == *pid) {
            Some(UnitProcess { unit, .. }) => format!("{pid} in {unit}"),
            None => pid.to_string(),
        })
    }

    fn report(&self, role: Role) -> Report<'_> {
        Report { role: role.command(), processes: self }
    }
}

/// What there is to stop. If no daemon is, yet one may be running, that is an error.
fn stoppable(tracked: &Tracked, pid_file: &Result<PidFile>) -> Result<Found> {
    let mut found = tracked.find(pid_file.as_ref().ok());
    found.doubts.extend(pid_file.as_ref().err().cloned());
    let is_in_doubt = found.daemons.is_empty() && found.units.is_empty();
    let error = if is_in_doubt { found.doubts.pop() } else { None };
    for doubt in found.doubts.drain(..) {
        output::diagnostics([&doubt.severity(Severity::Warning)]);
    }
    error.map_or(Ok(found), Err)
}

pub fn running(tracked: &Tracked) -> Processes {
    let pid_file = PidFile::read(&tracked.files);
    let found = tracked.find(pid_file.as_ref().ok());
    for doubt in found.doubts.into_iter().chain(pid_file.err()) {
        output::diagnostics([&doubt.severity(Severity::Warning)]);
    }
    let mut processes = Processes::of_units(found.units);
    processes.pids.splice(..0, found.daemons.iter().map(|daemon| daemon.pid.as_raw()));
    processes
}

pub struct Stopped {
    pub role: Role,
    pub pids: Vec<Pid>,
    /// The units' JVMs that the stop was meant for too, and that run on.
    pub left: Vec<UnitProcess>,
}

/// Undoes the last so many starts of each role, all at once. The roles share a pid folder.
pub fn stop_together(roles: &[(&Tracked, usize)], patience: Duration) -> Result<Vec<Stopped>> {
    let Some((first, _)) = roles.first() else { return Ok(Vec::new()) };
    let lock = FolderLock::acquire(&first.files);
    let (mut pid_files, mut stopped, mut processes) = (Vec::new(), Vec::new(), Vec::new());
    for (tracked, starts) in roles {
        let pid_file = match &lock {
            Ok(_) => PidFile::read(&tracked.files),
            Err(error) => Err(error.clone()),
        };
        let Found { daemons, mut units, .. } = stoppable(tracked, &pid_file)?;
        let (role, host) = (tracked.files.role, tracked.files.hostname.display());
        let service = role.service();
        if daemons.is_empty() && units.is_empty() {
            output::progress(format!("No {service} daemon to stop on host {host}."));
        }
        let (wanted, mut pids) = (starts.saturating_mul(tracked.batch), Vec::new());
        for Running { pid, heirs } in daemons.into_iter().rev().take(wanted) {
            output::progress(format!("Stopping {service} daemon (pid: {pid}) on host {host}."));
            pids.push(pid);
            processes.extend(heirs.into_iter().chain([pid]));
        }
        if pids.len() == wanted {
            units.clear();
        }
        output::diagnostics(&Vec::from_iter(units.iter().map(|unit| unit.not_stopped(role))));
        stopped.push(Stopped { role, pids, left: units });
        pid_files.extend(pid_file);
    }
    for pid in stop::terminate(&processes, patience)? {
        let seconds = patience.as_secs();
        output::progress(format!("Killed pid {pid}, which did not stop within {seconds} s."));
    }
    pid_files.iter_mut().try_for_each(PidFile::prune)?;
    Ok(stopped)
}

pub fn stop(context: &Context, tracked: &Tracked, starts: usize, waiting: Waiting) -> Result<Exit> {
    let Stopped { role, pids, left } =
        stop_together(&[(tracked, starts)], waiting.for_stop())?.remove(0);
    let exit = if left.is_empty() { Exit::Done } else { Exit::Failed };
    let processes = Processes { units: left, ..Processes::of_daemons(pids) };
    context.report(&processes.report(role), String::new)?;
    Ok(exit)
}

pub fn status(context: &Context, tracked: &Tracked) -> Result<Exit> {
    let (role, running) = (tracked.files.role, running(tracked));
    let pids = Vec::from_iter(running.described()).join(", ");
    let (state, exit) = if pids.is_empty() {
        ("is not running".into(), Exit::NotRunning)
    } else {
        (format!("is running (pid {pids})"), Exit::Done)
    };
    context.report(&running.report(role), || format!("{} {state}\n", role.command()))?;
    Ok(exit)
}
