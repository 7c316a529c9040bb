//! The members of a cluster that are reached over ssh.

use std::{collections::HashMap, ffi::OsString};

use serde::Deserialize;

use super::{Cluster, Outcome};
use crate::{
    app::{Context, daemon::Processes},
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
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        output,
        process::ssh::{self, Event, Reply, Transcript},
    },
};

const MAX_NAMED_HOSTS: usize = 10;

/// What the launcher on another host prints with `--json`.
#[derive(Deserialize)]
struct Report {
    #[serde(flatten)]
    processes: Processes,
    up: Option<bool>,
}

impl Cluster<'_> {
    /// Nothing for members that are all local.
    pub(super) fn over_ssh(&self, members: &[Member], verb: Verb, no_wait: bool) -> Vec<Outcome> {
        if cluster::all_local(members) {
            return Vec::new();
        }
        let (role, count) = (members[0].role.command(), members.len());
        output::progress(format!("Running `{role} {}` over ssh, {count} in all ...", verb.name()));
        let mut flags = Vec::new();
        if let Some(seconds) = self.waiting.timeout {
            flags.push(format!("--timeout={seconds}").into());
        }
        if no_wait {
            flags.push("--no-wait".into());
        }
        let patience =
            if verb == Verb::Start { self.waiting.for_start() } else { self.waiting.for_stop() };

        let lines_by_host = lines_by_host(members);
        let visit = |lines: &Vec<usize>| {
            let members: Vec<_> = lines.iter().map(|line| &members[*line]).collect();
            self.ssh.visit(&members, verb, &flags)
        };
        let visits: Vec<_> = lines_by_host.iter().map(visit).collect();
        let unanswered = |member| Outcome::new(member, verb, Exit::Failed, None);
        let mut outcomes: Vec<_> = members.iter().map(unanswered).collect();
        ssh::visit_all(&self.ssh.ssh_options, &visits, patience, |event| match event {
            Event::Waiting(hosts) => show_waiting(&hosts),
            Event::Ended(index, transcript) => {
                show_lines(visits[index].host, &transcript);
                for (line, place) in lines_by_host[index].iter().zip(0..=u16::MAX) {
                    if let Some(reply) = transcript.replies.get(&place) {
                        outcomes[*line] = outcome(&members[*line], verb, reply);
                    }
                }
            }
        });
        outcomes
    }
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

fn outcome(member: &Member, verb: Verb, reply: &Reply) -> Outcome {
    let exit = match reply.code {
        0 => Exit::Done,
        3 if verb == Verb::Status => Exit::NotRunning,
        _ => Exit::Failed,
    };
    let report = serde_json::from_str::<Report>(&reply.report).ok();
    let is_confirmed = report.as_ref().is_some_and(|report| report.up != Some(false));
    let outcome = Outcome::new(member, verb, exit, report.map(|report| report.processes));
    if verb == Verb::Start && exit == Exit::Done && !is_confirmed {
        return Outcome { result: super::UNCONFIRMED, ..outcome };
    }
    outcome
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
