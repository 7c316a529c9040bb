//! What a verb has come to for each line of `masters` and `workers`.

use serde::Serialize;

use crate::{
    app::{
        api::{Answer, Located},
        observe::Processes,
    },
    launch::{cluster::Member, running::Job},
    render::{
        self,
        style::{GREEN, RED, YELLOW, paint, printable},
    },
    report::{Diagnostic, Exit},
};

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Started,
    /// Started, and nobody could tell whether the JVM is up.
    Unconfirmed,
    Stopped,
    Restarted,
    LeftAlone,
    Running,
    NotResponding,
    NotRunning,
    Failed,
}

#[derive(Serialize)]
pub struct Outcome {
    pub host: String,
    role: &'static str,
    pub result: State,
    #[serde(flatten)]
    pub processes: Processes,
    #[serde(skip)]
    pub member: Member,
}

#[derive(Serialize)]
pub struct Report {
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub healthy: Option<bool>,
    pub members: Vec<Outcome>,
    #[serde(flatten)]
    pub answer: Option<Answer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_jobs: Option<Vec<Job>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Diagnostic>,
    #[serde(skip)]
    pub is_down_as_meant: bool,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            State::Started => "started",
            State::Unconfirmed => "unconfirmed",
            State::Stopped => "stopped",
            State::Restarted => "restarted",
            State::LeftAlone => "left alone",
            State::Running => "running",
            State::NotResponding => "not responding",
            State::NotRunning => "not running",
            State::Failed => "failed",
        }
    }

    fn painted(self) -> String {
        let style = match self {
            State::Unconfirmed | State::LeftAlone | State::NotRunning => YELLOW,
            State::NotResponding | State::Failed => RED,
            _ => GREEN,
        };
        paint(style, self.name())
    }
}

impl Serialize for State {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}

impl Outcome {
    pub fn new(member: &Member, result: State, processes: Processes) -> Outcome {
        Outcome {
            host: member.host.clone(),
            role: member.role.command(),
            result,
            processes,
            member: member.clone(),
        }
    }
}

impl Report {
    pub fn new(members: Vec<Outcome>) -> Report {
        let changes = [State::Started, State::Unconfirmed, State::Stopped, State::Restarted];
        let changed = members.iter().any(|one| changes.contains(&one.result));
        let (healthy, answer, ended_jobs, error) = Default::default();
        Report { changed, healthy, members, answer, ended_jobs, error, is_down_as_meant: false }
    }

    pub fn exit(&self) -> Exit {
        let any = |state| self.members.iter().any(|one| one.result == state);
        match &self.error {
            Some(error) => error.exit,
            None if any(State::Failed) => Exit::Failed,
            None if any(State::NotRunning) && !self.is_down_as_meant => Exit::NotRunning,
            None => Exit::Done,
        }
    }

    /// One row a process.
    pub fn text(&self) -> String {
        let width = self.members.iter().map(|outcome| outcome.host.len()).max().unwrap_or(0);
        let rows = |Outcome { host, role, result, processes, .. }: &Outcome| {
            let start = format!("{:width$}  {role:11}", printable(host));
            if processes.processes.is_empty() {
                let pids: String =
                    processes.described().map(|pid| format!("  pid {}", printable(&pid))).collect();
                return format!("{start}  {}{pids}\n", result.painted());
            }
            let row = |process| {
                let is_own = [State::Running, State::NotResponding].contains(result)
                    && self.answer.is_some();
                let state = if is_own { render::status::state(process) } else { result.painted() };
                let details = if self.answer.is_some() {
                    render::status::details(process)
                } else {
                    format!("pid {}\n", process.pid)
                };
                format!("{start}  {state}  {details}")
            };
            processes.processes.iter().map(row).collect()
        };
        let jobs = self.answer.as_ref().and_then(|answer| answer.jobs.as_deref());
        self.members.iter().map(rows).chain(jobs.map(render::status::jobs)).collect()
    }
}

/// Each of one host's lines gets one of its processes, and the last gets any further ones.
pub fn share_out<'a>(
    lines: impl ExactSizeIterator<Item = &'a Member>,
    state: State,
    all: Processes,
) -> Vec<Outcome> {
    let count = lines.len();
    let outcome = |(index, member): (usize, &Member)| {
        let share = if index + 1 == count { usize::MAX } else { 1 };
        let mut own = Processes {
            pids: all.pids.iter().copied().skip(index).take(share).collect(),
            ..all.clone()
        };
        own.units.retain(|unit| own.pids.contains(&unit.pid));
        own.processes.retain(|process| own.pids.contains(&process.pid));
        Outcome::new(member, if own.pids.is_empty() { State::NotRunning } else { state }, own)
    };
    lines.enumerate().map(outcome).collect()
}

/// The line of a unit's JVM has failed, since that runs on.
pub fn of_stop<'a>(
    lines: impl ExactSizeIterator<Item = &'a Member>,
    mut stopped: Processes,
) -> Vec<Outcome> {
    stopped.pids.extend(stopped.units.iter().map(|unit| unit.pid));
    let mut outcomes = share_out(lines, State::Stopped, stopped);
    for outcome in outcomes.iter_mut().filter(|one| !one.processes.units.is_empty()) {
        outcome.result = State::Failed;
    }
    outcomes
}

pub fn located(outcomes: &mut [Outcome]) -> Vec<Located<'_>> {
    let mut all = Vec::new();
    for Outcome { member, processes, .. } in outcomes {
        let host = Member::web_host(member);
        all.extend(processes.processes.iter_mut().map(|process| (host, process)));
    }
    all
}
