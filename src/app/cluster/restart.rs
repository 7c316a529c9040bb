//! `cluster restart`: replaces one process at a time, and goes on only once all is well again.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use super::{
    Cluster, local,
    outcome::{self, Outcome, Report, State},
};
use crate::{
    app::{
        cli::Waiting,
        observe::Processes,
        restart::{self, Restart},
        tracked::UnitProcess,
    },
    flink::{Manager, Role},
    launch::{
        Verb,
        cluster::{self, Member},
        running::{DAEMON, FOREGROUND, Job, Observed, Registered, View},
    },
    report::{Code, Diagnostic, Exit, Result, Severity},
    sys::{host::rest::Rest, output},
};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// A process that is to be replaced: its line among the outcomes, and its place on that line.
type Target = (usize, usize);

impl Cluster<'_> {
    pub(super) fn restart(&self) -> Result<Report> {
        let mut outcomes = self.survey()?;
        let mut changed = false;
        let error = self.roll(&mut outcomes, &mut changed).err();
        Ok(Report { changed, error, is_down_as_meant: true, ..Report::new(outcomes) })
    }

    /// Has every host check its configuration, and list its processes.
    fn survey(&self) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for members in [&self.masters, &self.workers] {
            outcomes.extend(self.over_ssh(members, Verb::Restart, &["--dry-run".into()]));
            if let Some(first) = local(members).first() {
                let restart = Restart::plan(self.context, first.role, None, false, &[])?;
                outcomes.extend(outcome::share_out(
                    members.iter(),
                    State::Running,
                    restart.running,
                ));
            }
        }
        Ok(outcomes)
    }

    fn roll(&self, outcomes: &mut [Outcome], changed: &mut bool) -> Result<()> {
        let operating = &self.args.operating;
        if let Some(failed) = outcomes.iter().find(|one| one.result == State::Failed) {
            let message =
                format!("{} has not passed its check, so nothing was restarted", failed.host);
            return Err(
                Diagnostic::failed(Code::RestartFailed, message).help("mend what it says above")
            );
        }
        let [mut jobmanagers, taskmanagers] =
            [Role::JobManager, Role::TaskManager].map(|role| self.targets(outcomes, role));
        let connected = self.connect(outcomes);
        if !operating.force
            && !jobmanagers.is_empty()
            && let Err(reason) =
                restart::check_jobs_survive(Manager::JobManager, &self.config, &connected)
        {
            output::diagnostics([&reason.severity(Severity::Warning).note("so it is left alone")]);
            jobmanagers.drain(..).for_each(|(line, _)| outcomes[line].result = State::LeftAlone);
        }
        if !taskmanagers.is_empty()
            && jobmanagers.is_empty()
            && let Err(error) = &connected
        {
            let error = error
                .clone()
                .severity(Severity::Error)
                .note("without it, nobody could tell when to go on");
            return Err(Diagnostic { exit: Exit::Failed, ..error });
        }
        if !operating.force && !taskmanagers.is_empty() {
            restart::check_jobs_survive(Manager::TaskManager, &self.config, &connected)?;
        }
        let all = [jobmanagers, taskmanagers].concat();
        all.iter().try_for_each(|(line, at)| check_is_daemon(&outcomes[*line], *at))?;
        if all.is_empty() {
            output::progress("Nothing is to be restarted.");
        }
        for (line, at) in all {
            let (role, pid) =
                (outcomes[line].member.role.command(), outcomes[line].processes.pids[at]);
            let verb = if operating.dry_run { "Would restart" } else { "Restarting" };
            output::progress(format!("{verb} {role} {pid} on {}.", outcomes[line].host));
            if !operating.dry_run {
                *changed = true;
                self.replace(outcomes, line, at)
                    .inspect_err(|_| outcomes[line].result = State::Failed)?;
            }
        }
        Ok(())
    }

    /// A host may be listed under two names.
    fn targets(&self, outcomes: &[Outcome], role: Role) -> Vec<Target> {
        let (mut targets, mut seen) = (Vec::new(), HashSet::new());
        for (line, outcome) in
            outcomes.iter().enumerate().filter(|(_, one)| one.member.role == role)
        {
            for (at, process) in outcome.processes.processes.iter().enumerate() {
                let is_due = !self.args.operating.stale || !process.stale.is_empty();
                if is_due && seen.insert((process.pid, &process.log_file, &process.addresses)) {
                    targets.push((line, at));
                }
            }
        }
        targets
    }

    fn connect(&self, outcomes: &[Outcome]) -> Result<(Rest, View)> {
        let masters = outcomes.iter().filter(|one| one.member.role == Role::JobManager);
        let seen = masters.flat_map(|one| {
            one.processes.processes.iter().map(|process| (one.member.web_host(), process))
        });
        self.api()?.connect(&Vec::from_iter(seen))
    }

    fn replace(&self, outcomes: &mut [Outcome], line: usize, at: usize) -> Result<()> {
        let (member, old) =
            (outcomes[line].member.clone(), outcomes[line].processes.processes[at].clone());
        let before = self.connect(outcomes).map(|(_, view)| view).unwrap_or_default();
        let new = self.restart_on_host(&member, old.pid)?;
        let Processes { pids, processes, .. } = &mut outcomes[line].processes;
        (pids[at], processes[at]) = (new.pid, new.clone());

        let keeps_jobs = new.is_taskmanager() || self.config.has_high_availability();
        let jobs = if keeps_jobs { &before.jobs[..] } else { &[] };
        let gone = before.entry_of(&old).filter(|_| old.is_taskmanager());
        let (started, patience) = (Instant::now(), self.args.waiting.for_start());
        loop {
            let awaited = match self.connect(outcomes) {
                Ok((_, now)) => awaited(&new, gone, jobs, &now)?,
                Err(error) => Some(error.notes.join("; ")),
            };
            let Some(awaited) = awaited else { break };
            if started.elapsed() > patience {
                let message = format!("after {} s, {awaited}", patience.as_secs());
                return Err(stopped_at(&member, message)
                    .help("allow more time with --timeout, and go on with --stale"));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        outcomes[line].result = State::Restarted;
        Ok(())
    }

    fn restart_on_host(&self, member: &Member, pid: i32) -> Result<Observed> {
        let members = if member.role == Role::JobManager { &self.masters } else { &self.workers };
        let new = if cluster::all_local(members) {
            let waiting = Waiting { no_wait: false, ..self.args.waiting };
            let done =
                Restart::plan(self.context, member.role, Some(pid), false, &[])?.carry_out(waiting);
            done.error.map_or(Ok(done.new.processes), Err)?
        } else {
            let flags = [format!("--pid={pid}"), "--force".into()];
            self.visit(std::slice::from_ref(member), Verb::Restart, &flags).remove(0).processes
        };
        new.processes
            .into_iter()
            .next()
            .ok_or_else(|| stopped_at(member, "its restart has failed".into()))
    }
}

fn check_is_daemon(outcome: &Outcome, at: usize) -> Result<()> {
    let (Observed { pid, run_by, .. }, role) =
        (&outcome.processes.processes[at], outcome.member.role);
    let refusal = match run_by.as_str() {
        DAEMON => return Ok(()),
        FOREGROUND => restart::in_foreground(role, *pid),
        unit => UnitProcess { pid: *pid, unit: unit.into() }.refusal(role, "restart"),
    };
    Err(refusal.note(format!("that is on {}; nothing was restarted", outcome.host)))
}

/// What has yet to happen before the next process may go. A job that is lost is an error.
fn awaited(
    new: &Observed,
    gone: Option<&Registered>,
    jobs: &[Job],
    now: &View,
) -> Result<Option<String>> {
    // One that was killed stays listed until its heartbeat is missed, and its tasks seem to run.
    let is_left_over = |entry: &Registered| {
        gone.is_some_and(|gone| {
            gone.id == entry.id
                && now.entry_of(new).is_none_or(|own| {
                    own.id != entry.id || own.last_heartbeat == gone.last_heartbeat
                })
        })
    };
    if new.is_taskmanager()
        && (now.entry_of(new).is_none() || now.taskmanagers.iter().any(is_left_over))
    {
        return Ok(Some("the new TaskManager has not taken the place of the old one".into()));
    }
    for job in jobs {
        match now.jobs.iter().chain(&now.ended_jobs).find(|other| other.id == job.id) {
            Some(now) if now.runs_whole() || now.state == "FINISHED" => {}
            Some(now) if now.has_ended() => {
                let message = format!("the job {} is {}", job.name, now.state);
                return Err(Diagnostic::failed(Code::RestartFailed, message)
                    .note("the remaining processes were not touched"));
            }
            // One that was in trouble before is no reason to wait.
            _ if !job.runs_whole() => {}
            _ => return Ok(Some(format!("the job {} does not run again", job.name))),
        }
    }
    Ok(None)
}

fn stopped_at(member: &Member, what: String) -> Diagnostic {
    let message = format!("stopped at the {} on {}: {what}", member.role.command(), member.host);
    Diagnostic::failed(Code::RestartFailed, message)
        .note("the remaining processes were not touched")
}
