//! The members of a cluster that are reached over ssh.

use std::{collections::HashMap, ffi::OsString};

use super::{
    Cluster,
    outcome::{self, Outcome, State},
};
use crate::{
    app::{
        Context,
        observe::{Processes, RoleReport},
    },
    base::{
        secret,
        shell::words::{self, Scope, Syntax},
    },
    config::Config,
    flink::keys,
    launch::{
        Verb,
        cluster::{self, Member},
    },
    render::style::printable,
    report::{Code, Diagnostic, Result},
    sys::{
        output,
        process::ssh::{self, Event, Reply, Transcript},
    },
};

const MAX_NAMED_HOSTS: usize = 10;

impl Cluster<'_> {
    /// One outcome for each member. Nothing for members that are all local.
    pub(super) fn over_ssh(
        &self,
        members: &[Member],
        verb: Verb,
        flags: &[String],
    ) -> Vec<Outcome> {
        if cluster::all_local(members) {
            return Vec::new();
        }
        let (role, count) = (members[0].role.command(), members.len());
        output::progress(format!("Running `{role} {}` over ssh, {count} in all ...", verb.name()));
        self.visit(members, verb, flags)
    }

    pub(super) fn visit(&self, members: &[Member], verb: Verb, flags: &[String]) -> Vec<Outcome> {
        let waiting = self.args.waiting;
        let timeout = waiting.timeout.map(|seconds| format!("--timeout={seconds}"));
        let flags = Vec::from_iter(timeout.iter().chain(flags).map(OsString::from));
        let patience = match verb {
            Verb::Start => waiting.for_start(),
            Verb::Restart if !flags.contains(&"--dry-run".into()) => {
                waiting.for_stop() + waiting.for_start()
            }
            _ => waiting.for_stop(),
        };
        let lines_by_host = lines_by_host(members);
        let of_host =
            |host: usize| Vec::from_iter(lines_by_host[host].iter().map(|line| &members[*line]));
        let visits = Vec::from_iter(
            (0..lines_by_host.len()).map(|host| self.ssh.visit(&of_host(host), verb, &flags)),
        );
        let mut outcomes = Vec::from_iter(members.iter().map(failed));
        ssh::visit_all(&self.ssh.ssh_options, &visits, patience, |event| match event {
            Event::Waiting(hosts) => show_waiting(&hosts),
            Event::Ended(host, transcript) => {
                show_lines(visits[host].host, &transcript);
                for (line, outcome) in
                    lines_by_host[host].iter().zip(read(&of_host(host), verb, &transcript))
                {
                    outcomes[*line] = outcome;
                }
            }
        });
        outcomes
    }
}

fn failed(member: &Member) -> Outcome {
    Outcome::new(member, State::Failed, Processes::default())
}

/// For each host, in the file's order, the indices of the members that run on it.
fn lines_by_host(members: &[Member]) -> Vec<Vec<usize>> {
    let mut lines: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, member) in members.iter().enumerate() {
        lines.entry(&member.host).or_default().push(index);
    }
    let mut lines: Vec<_> = lines.into_values().collect();
    lines.sort();
    lines
}

/// A host that ran Flink's own script gives no report.
fn read(lines: &[&Member], verb: Verb, transcript: &Transcript) -> Vec<Outcome> {
    let report = |reply: &Reply| serde_json::from_str::<RoleReport>(&reply.report).ok();
    let lines = lines.iter().copied();
    if verb == Verb::Start {
        let started = |(member, place): (&Member, u16)| match transcript.replies.get(&place) {
            Some(reply) if reply.code == 0 => match report(reply) {
                Some(report) => Outcome::new(member, state_after_start(&report), report.processes),
                None => Outcome::new(member, State::Unconfirmed, Processes::default()),
            },
            _ => failed(member),
        };
        return lines.zip(0..=u16::MAX).map(started).collect();
    }
    let reply = transcript.replies.get(&0);
    match (verb, reply.map(|reply| reply.code), reply.and_then(report)) {
        (Verb::StopAll, _, Some(report)) => outcome::of_stop(lines, report.processes),
        (Verb::StopAll, Some(0), None) => {
            lines.map(|member| Outcome::new(member, State::Stopped, Processes::default())).collect()
        }
        (_, Some(0 | 3), Some(report)) => {
            outcome::share_out(lines, State::Running, report.processes)
        }
        _ => lines.map(failed).collect(),
    }
}

fn state_after_start(report: &RoleReport) -> State {
    match report.up {
        Some(Some(false)) => State::Unconfirmed,
        _ if report.changed => State::Started,
        _ => State::Running,
    }
}

fn show_lines(host: &str, transcript: &Transcript) {
    for line in transcript.lines() {
        output::progress(format!("{host}: {}", printable(&secret::mask_text(line))));
    }
}

fn show_waiting(hosts: &[&str]) {
    let (named, others) = hosts.split_at(hosts.len().min(MAX_NAMED_HOSTS));
    let more =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    output::progress(format!("Waiting for {}{more} ...", named.join(", ")));
}

pub fn ssh_options(context: &Context, config: &Config) -> Result<Vec<OsString>> {
    let text =
        config.script_value(&context.env, "FLINK_SSH_OPTS", keys::SSH_OPTS).unwrap_or_default();
    words::split(&text, Syntax::Quotes, Scope { variables: &context.env, shell: None })
        .map_err(|_| Diagnostic::config(Code::BadValue, "a quote in env.ssh.opts is never closed"))
}
