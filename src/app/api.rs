//! Finds a cluster's REST API, and adds what it says to the processes that were observed.

use std::time::Duration;

use serde::Serialize;

use super::{cli::StatusArgs, in_parallel};
use crate::{
    base::secret,
    config::Config,
    flink::{Role, keys},
    launch::running::{Job, Observed, View},
    report::{Code, Diagnostic, Result},
    sys::host::rest::Rest,
};

/// After this a process is "not responding".
const PATIENCE: Duration = Duration::from_secs(3);
const MAX_AT_ONCE: usize = 64;

pub struct Api<'a> {
    config: &'a Config,
    client: Rest,
    is_named: bool,
}

/// A process, and the host that it was sought on, unless that is this one.
pub type Located<'a> = (Option<&'a str>, &'a mut Observed);

/// What the API says beside the processes.
#[derive(Default, Serialize)]
pub struct Answer {
    pub rest_url: Option<String>,
    /// None where the API could not be asked, and `rest_error` tells why.
    pub jobs: Option<Vec<Job>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest_error: Option<Diagnostic>,
}

pub fn scheme(config: &Config) -> &'static str {
    let uses_tls = config.get(keys::REST_TLS).is_some_and(|entry| entry.boolean() == Ok(true));
    if uses_tls { "https" } else { "http" }
}

impl<'a> Api<'a> {
    pub fn new(config: &'a Config, args: &StatusArgs) -> Result<Api<'a>> {
        let port = config.get(keys::REST_PORT).and_then(|entry| entry.text().parse().ok());
        let configured = url(config, Role::JobManager.command(), None, port.unwrap_or(8081));
        let client = Rest::new(
            args.rest.as_ref().unwrap_or(&configured),
            PATIENCE,
            args.rest_ca.as_deref(),
        )?;
        Ok(Api { config, client, is_named: args.rest.is_some() })
    }

    /// The first JobManager that answers, of those that were seen running or else the configuration's.
    /// One that stands by passes each question on to the leader.
    pub fn connect(&self, jobmanagers: &[(Option<&str>, &Observed)]) -> Result<(Rest, View)> {
        let seen = jobmanagers
            .iter()
            .filter(|(_, process)| process.responding != Some(false) && !self.is_named);
        let mut candidates =
            Vec::from_iter(seen.filter_map(|(host, process)| self.server_of(*host, process)));
        if candidates.is_empty() {
            candidates.push(self.client.clone());
        }
        let mut reasons = Vec::new();
        for rest in candidates {
            match rest.view() {
                Ok(view) => return Ok((rest, view)),
                Err(error) => reasons.push(format!("{}: {}", rest.url, in_words(&error))),
            }
        }
        Err(Diagnostic::warning(Code::NoRest, "Flink's REST API cannot be asked")
            .notes(reasons)
            .help("if it is elsewhere, name it with --rest; for https, give --rest-ca"))
    }

    fn server_of(&self, host: Option<&str>, process: &Observed) -> Option<Rest> {
        let url = url(self.config, &process.role, host, process.web_port?);
        Some(self.client.at(&url))
    }

    /// Fills in who responds and who is registered.
    pub fn complete(&self, processes: &mut [Located]) -> Answer {
        let is_jobmanager = |process: &Observed| {
            [Role::JobManager, Role::StandaloneJob]
                .iter()
                .any(|role| role.command() == process.role)
        };
        let jobmanagers = processes.iter().filter(|(_, process)| is_jobmanager(process)).count();
        ask_each(processes, |(host, process)| {
            let is_the_named = self.is_named && jobmanagers == 1 && is_jobmanager(process);
            let server = if is_the_named {
                Some(self.client.clone())
            } else {
                self.server_of(*host, process)
            };
            server?.answers("/config")
        });
        if !processes.iter().any(|(_, process)| is_jobmanager(process) || process.is_taskmanager())
        {
            return Answer::default();
        }
        let seen = Vec::from_iter(
            processes
                .iter()
                .filter(|(_, one)| is_jobmanager(one))
                .map(|(host, one)| (*host, &**one)),
        );
        let connected =
            if !seen.is_empty() && seen.iter().all(|(_, one)| one.responding == Some(false)) {
                Err(Diagnostic::warning(Code::NoRest, "Flink's REST API cannot be asked")
                    .note("no JobManager responds"))
            } else {
                self.connect(&seen)
            };
        let (rest, view) = match connected {
            Ok(connected) => connected,
            Err(error) => return Answer { rest_error: Some(error), ..Answer::default() },
        };
        for (_, process) in
            processes.iter_mut().filter(|(_, one)| one.is_taskmanager() && !one.ports.is_empty())
        {
            let entry = view.entry_of(process);
            process.registered = Some(entry.is_some());
            (process.slots, process.free_slots) =
                entry.map(|entry| (entry.slots_number, entry.free_slots)).unzip();
        }
        // The JobManager has to ask the TaskManager itself for this.
        ask_each(processes, |(_, process)| {
            let entry = view.entry_of(process).filter(|_| process.is_taskmanager())?;
            rest.answers(&format!("/taskmanagers/{}/logs", entry.id))
        });
        Answer { rest_url: Some(rest.url), jobs: Some(masked(view.jobs)), rest_error: None }
    }
}

pub fn masked(mut jobs: Vec<Job>) -> Vec<Job> {
    jobs.iter_mut().for_each(|job| job.name = secret::mask_text(&job.name));
    jobs
}

/// For each process of which it is not yet known whether it responds.
fn ask_each(processes: &mut [Located], responds: impl Fn(&Located) -> Option<bool> + Sync) {
    for chunk in processes.chunks_mut(MAX_AT_ONCE) {
        let answers = in_parallel(chunk, |one| one.1.responding.or_else(|| responds(one)));
        chunk
            .iter_mut()
            .zip(answers)
            .for_each(|((_, process), answer)| process.responding = answer);
    }
}

fn url(config: &Config, role: &str, host: Option<&str>, port: u16) -> String {
    let (names, scheme): (&[&str], _) = match role {
        _ if role == Role::HistoryServer.command() => {
            let tls = config
                .by_name("historyserver.web.ssl.enabled")
                .is_some_and(|entry| entry.boolean() == Ok(true));
            (&["historyserver.web.address"], if tls { "https" } else { "http" })
        }
        _ if role == Role::SqlGateway.command() => (&[keys::GATEWAY_ADDRESS.name], "http"),
        _ => (&["rest.address", keys::RPC_ADDRESS.name], scheme(config)),
    };
    let configured = names.iter().find_map(|name| config.by_name(name)).map(|entry| entry.text());
    let host =
        host.or(configured.as_deref().filter(|host| *host != "0.0.0.0")).unwrap_or("localhost");
    if host.contains(':') {
        format!("{scheme}://[{host}]:{port}")
    } else {
        format!("{scheme}://{host}:{port}")
    }
}

fn in_words(error: &ureq::Error) -> String {
    match error {
        ureq::Error::Timeout(_) => format!("no answer within {} s", PATIENCE.as_secs()),
        ureq::Error::StatusCode(503) => "it has no leader".into(),
        ureq::Error::Io(error) => error.to_string(),
        other => other.to_string(),
    }
}
