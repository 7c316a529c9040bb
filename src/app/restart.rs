//! `restart` for the daemons of one role on this host.

use std::ffi::OsString;

use serde::Serialize;

use super::{
    Context,
    api::Api,
    check,
    cli::{ServerArgs, Waiting},
    daemon,
    observe::{self, Jvm, Processes, RoleReport},
    prepare::Prepared,
    stop::{self, Which},
    tracked::Tracked,
};
use crate::{
    config::Config,
    flink::{Manager, Role},
    launch::{
        RoleArguments,
        running::{Arguments, Job, View},
    },
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        host::{numa, procfs, rest::Rest},
        output,
    },
};

/// Restarts that have all been checked, and not begun.
pub struct Restart<'a> {
    context: &'a Context,
    tracked: Tracked,
    /// All that were asked about, stale or not.
    pub running: Processes,
    due: Vec<(Jvm, Prepared)>,
}

#[derive(Serialize)]
pub struct Done {
    #[serde(flatten)]
    pub new: RoleReport,
    stopped: Vec<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Diagnostic>,
}

pub fn run(context: &Context, role: Role, server: &ServerArgs) -> Result<Exit> {
    let ServerArgs { waiting, operating, args, .. } = server;
    let restart = Restart::plan(context, role, server.pid, operating.stale, args)?;
    if operating.dry_run {
        let line =
            |((_, pid, _), _): &(Jvm, _)| format!("Would restart {} {pid}.\n", role.command());
        let report = RoleReport::new(role, restart.running.clone(), false);
        return context
            .report(&report, || restart.due.iter().map(line).collect())
            .map(|()| Exit::Done);
    }
    if restart.running.pids.is_empty() && !operating.stale {
        return daemon::start(context, role, args, *waiting);
    }
    for ((jvm, pid, unit), _) in &restart.due {
        if jvm.is_in_foreground {
            return Err(unit
                .as_ref()
                .map_or(in_foreground(role, pid.as_raw()), |unit| unit.refusal(role, "restart")));
        }
    }
    if restart.due.is_empty() {
        output::progress(format!("No {} is stale.", role.command()));
    } else if let (Some(manager), false) = (role.manager(), operating.force) {
        let (config, own) = (&restart.tracked.config, &restart.running.processes);
        let seen = own.iter().filter(|_| manager == Manager::JobManager).map(|one| (None, one));
        check_jobs_survive(
            manager,
            config,
            &Api::new(config, &operating.status)?.connect(&Vec::from_iter(seen)),
        )?;
    }
    let done = restart.carry_out(*waiting);
    output::diagnostics(&done.error);
    context.report(&done, String::new)?;
    Ok(done.error.map_or(Exit::Done, |error| error.exit))
}

impl<'a> Restart<'a> {
    pub fn plan(
        context: &'a Context,
        role: Role,
        pid: Option<i32>,
        only_stale: bool,
        arguments: &[OsString],
    ) -> Result<Self> {
        let tracked =
            Tracked::of_settings(context, role, &RoleArguments::parse(role, arguments).settings)?;
        let found = stop::chosen(tracked.running(), &tracked, pid.map_or(Which::All, Which::Pid))?;
        let jvms = observe::jvms(&tracked, &found);
        let running = observe::described(context, &tracked, &jvms);
        if jvms.is_empty() {
            validated(context, role, arguments)?;
        }
        let is_stale =
            |pid: i32| running.processes.iter().any(|one| one.pid == pid && !one.stale.is_empty());
        let mut due = Vec::new();
        for jvm in jvms.into_iter().filter(|(_, pid, _)| !only_stale || is_stale(pid.as_raw())) {
            let prepared =
                validated(context, role, &arguments_for(context, &tracked, &jvm, arguments))?;
            due.push((jvm, prepared));
        }
        Ok(Restart { context, tracked, running, due })
    }

    /// One after the other, up to the first that fails.
    pub fn carry_out(&self, waiting: Waiting) -> Done {
        let (tracked, role) = (&self.tracked, self.tracked.files.role);
        let (mut stopped, mut started, mut up) = (Vec::new(), Vec::new(), Some(true));
        let replaced = self.due.iter().try_for_each(|((jvm, pid, _), prepared)| {
            let (nodes, bound) = (
                numa::placements(role, &prepared.config, &prepared.facts.env)?,
                procfs::numa_node(jvm.pid),
            );
            let node = nodes.iter().flatten().find(|node| Some(&node.id) == bound.as_ref());
            stop::together(&[tracked], Which::Pid(pid.as_raw()), waiting.for_stop())?;
            stopped.push(pid.as_raw());
            let mut daemon = [daemon::spawn_on(prepared, node.or(nodes[0].as_ref()))?];
            up = up.min(if waiting.no_wait {
                None
            } else {
                Some(daemon::wait_until_up(prepared, &mut daemon, waiting)?)
            });
            started.push(daemon[0].pid());
            Ok(())
        });
        let mut new = observe::jvms(tracked, &tracked.find_quietly());
        new.retain(|(_, pid, _)| started.contains(pid));
        let new = RoleReport::new(
            role,
            observe::described(self.context, tracked, &new),
            !stopped.is_empty(),
        );
        Done { new: RoleReport { up: Some(up), ..new }, stopped, error: replaced.err() }
    }
}

/// Those that it was started with, and then the new ones.
fn arguments_for(
    context: &Context,
    tracked: &Tracked,
    (jvm, ..): &Jvm,
    new: &[OsString],
) -> Vec<OsString> {
    let settings =
        [context.options.settings.clone(), RoleArguments::parse(jvm.role, new).settings].concat();
    let old =
        Arguments::split(jvm.role, tracked.config.release, jvm.arguments()).own_below(&settings);
    // What follows a job's own arguments would be the job's.
    if jvm.role == Role::StandaloneJob { [new, &old].concat() } else { [&old, new].concat() }
}

/// A launch lets through what only the JVM will refuse. Here that would cost a running process.
fn validated(context: &Context, role: Role, arguments: &[OsString]) -> Result<Prepared> {
    let prepared = daemon::prepare(context, role, arguments)?;
    let Some(manager) = role.manager() else { return Ok(prepared) };
    let findings =
        check::findings_for(context, manager, &RoleArguments::parse(role, arguments).settings)?;
    let mut errors =
        findings.into_iter().filter(|found| found.is_error() && found.code != Code::ReporterClass);
    errors.next().map_or(Ok(prepared), |error| {
        Err(error.note("nothing was stopped; `check` shows all that is wrong"))
    })
}

pub fn in_foreground(role: Role, pid: i32) -> Diagnostic {
    Diagnostic::failed(
        Code::RestartFailed,
        format!("the {} of pid {pid} runs in the foreground", role.title()),
    )
    .help("restart it where it was started")
}

/// An error if the restart of such a process would end a job, or lose its state.
pub fn check_jobs_survive(
    manager: Manager,
    config: &Config,
    connected: &Result<(Rest, View)>,
) -> Result<()> {
    let ends_all = manager == Manager::JobManager && !config.has_high_availability();
    let refusal = |what: String| {
        let message = format!("the restart of a {} {what}", manager.title());
        Diagnostic::failed(Code::WouldLoseJobs, message)
            .help("stop the jobs with a savepoint first, or add --force")
    };
    let (rest, view) = match connected {
        Ok(connected) => connected,
        Err(error) if ends_all => {
            return Err(
                refusal("may end jobs, which cannot be listed".into()).notes(error.notes.clone())
            );
        }
        Err(_) => return Ok(()),
    };
    let is_lost = |job: &&Job| ends_all || takes_no_checkpoints(rest, job);
    let lost = Vec::from_iter(
        view.jobs.iter().filter(is_lost).map(|job| format!("{} ({})", job.name, job.id)),
    );
    let what = if ends_all {
        "without high availability would end its jobs"
    } else {
        "would lose the state of jobs that take no checkpoints"
    };
    if lost.is_empty() { Ok(()) } else { Err(refusal(what.into()).notes(lost)) }
}

fn takes_no_checkpoints(rest: &Rest, job: &Job) -> bool {
    match rest.get(&format!("/jobs/{}/checkpoints/config", job.id)) {
        Ok(checkpoints) => checkpoints["interval"] == i64::MAX,
        Err(error) => matches!(error, ureq::Error::StatusCode(404)),
    }
}
