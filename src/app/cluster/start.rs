//! `cluster start`: starts what is missing.

use super::{
    Cluster, local,
    outcome::{Outcome, Report, State},
};
use crate::{
    app::{
        cli::Waiting,
        daemon,
        observe::{self, Processes},
        prepare::Prepared,
    },
    jvm::cache,
    launch::{
        Verb,
        cluster::{self, Member},
    },
    report::{Code, Diagnostic, Result},
    sys::{host, output, process::daemon::Daemon},
};

/// A local line that has no process yet.
struct Missing<'a> {
    member: &'a Member,
    prepared: Prepared,
}

impl Cluster<'_> {
    /// A TaskManager that finds no JobManager waits 10 s to try again, so it must not be first.
    pub(super) fn start(&self) -> Result<Report> {
        // Every local configuration is checked before anything is started.
        let (mut outcomes, masters) = self.running_and_missing(local(&self.masters))?;
        let (running_workers, workers) = self.running_and_missing(local(&self.workers))?;
        let plans = Vec::from_iter(masters.iter().chain(&workers).map(|one| &one.prepared.plan));
        self.context.check_room_for(&plans, &self.config)?;
        let overlaps = cluster::all_local(&self.workers)
            && masters.iter().all(|one| finishes_quickly(&one.prepared));
        outcomes.extend(self.over_ssh(&self.masters, Verb::Start, &[]));
        let (mut jobmanagers, mut taskmanagers) = (spawn_all(&masters)?, Vec::new());
        let waiting = self.args.waiting;
        if overlaps
            && jobmanagers.iter_mut().flatten().any(|one| one.has_first_port(waiting.for_start()))
        {
            taskmanagers = spawn_all(&workers)?;
        }
        let until_up = Waiting { no_wait: false, ..waiting };
        outcomes.extend(
            masters.iter().zip(jobmanagers).map(|(one, daemons)| one.outcome(daemons, until_up)),
        );
        if outcomes.iter().all(|outcome| outcome.result == State::Failed) {
            taskmanagers.into_iter().flatten().try_for_each(Daemon::abandon)?;
            return Ok(Report {
                error: Some(no_jobmanager(&self.masters)),
                ..Report::new(outcomes)
            });
        }
        if taskmanagers.is_empty() {
            taskmanagers = spawn_all(&workers)?;
        }
        let flags = Vec::from_iter(waiting.no_wait.then(|| "--no-wait".into()));
        outcomes.extend(self.over_ssh(&self.workers, Verb::Start, &flags));
        outcomes.extend(running_workers);
        outcomes.extend(
            workers.iter().zip(taskmanagers).map(|(one, daemons)| one.outcome(daemons, waiting)),
        );
        Ok(Report::new(outcomes))
    }

    fn running_and_missing<'m>(
        &self,
        members: &'m [Member],
    ) -> Result<(Vec<Outcome>, Vec<Missing<'m>>)> {
        let (mut running, mut missing) = (Vec::new(), Vec::new());
        let Some(first) = members.first() else { return Ok((running, missing)) };
        let tracked = self.tracked(first.role)?;
        let jvms = observe::jvms(&tracked, &tracked.running());
        for (index, member) in members.iter().enumerate() {
            match daemon::running_for_line(&tracked, &jvms, index, &member.arguments) {
                Some(processes) => running.push(Outcome::new(member, State::Running, processes)),
                None => missing.push(Missing {
                    member,
                    prepared: daemon::prepare(self.context, member.role, &member.arguments)?,
                }),
            }
        }
        Ok((running, missing))
    }
}

fn spawn_all<'a>(missing: &'a [Missing]) -> Result<Vec<Vec<Daemon<'a>>>> {
    missing.iter().map(|one| daemon::spawn(&one.prepared)).collect()
}

impl Missing<'_> {
    fn outcome(&self, mut daemons: Vec<Daemon>, waiting: Waiting) -> Outcome {
        let is_up = if waiting.no_wait {
            Ok(true)
        } else {
            daemon::wait_until_up(&self.prepared, &mut daemons, waiting)
        };
        let state = match is_up {
            Ok(true) => State::Started,
            Ok(false) => State::Unconfirmed,
            Err(error) => {
                output::diagnostics([&error]);
                State::Failed
            }
        };
        Outcome::new(self.member, state, Processes::of_daemons(daemons.iter().map(Daemon::pid)))
    }
}

fn no_jobmanager(masters: &[Member]) -> Diagnostic {
    let error =
        Diagnostic::failed(Code::NoJobmanager, "no JobManager is up, so no TaskManager runs");
    if masters.is_empty() {
        return error.help("with ZooKeeper high availability, conf/masters must list a host");
    }
    error
}

/// Whether a JobManager that has opened its first port will be up before a TaskManager beside it
/// is. Loading classes from jars, fetching tokens and reaching ZooKeeper can each take longer.
fn finishes_quickly(jobmanager: &Prepared) -> bool {
    let may_be_slow =
        |key: &str| key.starts_with("security.") || key.starts_with("high-availability");
    let listeners = host::procfs::listeners(nix::unistd::Pid::this());
    matches!(jobmanager.cache, cache::Status::InUse { .. })
        && jobmanager.plan.class_path.rest.is_empty()
        && !jobmanager.config.effective().any(|entry| may_be_slow(&entry.key))
        && !listeners.iter().any(|taken| jobmanager.plan.listening.may_use(taken.port))
}
