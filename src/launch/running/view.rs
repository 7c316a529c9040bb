//! A cluster as its REST API shows it.

use serde::{Deserialize, Serialize};

use super::Observed;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub taskmanagers: Vec<Registered>,
    /// Those that have not ended.
    pub jobs: Vec<Job>,
    pub ended_jobs: Vec<Job>,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Registered {
    pub id: String,
    /// Such as `pekko.tcp://flink@host:4711/user/rpc/taskmanager_0`.
    path: String,
    data_port: i32,
    pub slots_number: u32,
    pub free_slots: u32,
    /// Despite its name in Flink, a time of day.
    #[serde(rename = "timeSinceLastHeartbeat")]
    pub last_heartbeat: i64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Job {
    #[serde(alias = "jid")]
    pub id: String,
    pub name: String,
    pub state: String,
    #[serde(skip_serializing)]
    tasks: Tasks,
}

#[derive(Clone, Debug, Deserialize)]
struct Tasks {
    total: u32,
    running: u32,
    finished: u32,
}

impl Job {
    pub fn has_ended(&self) -> bool {
        ["FINISHED", "FAILED", "CANCELED"].contains(&self.state.as_str())
    }

    pub fn runs_whole(&self) -> bool {
        let Tasks { total, running, finished } = self.tasks;
        self.state == "RUNNING" && running + finished == total
    }
}

impl Registered {
    fn rpc_address(&self) -> Option<(&str, u16)> {
        let (host, port) = self.path.split_once('@')?.1.split('/').next()?.rsplit_once(':')?;
        Some((host.trim_matches(['[', ']']), port.parse().ok()?))
    }

    fn ports(&self) -> impl Iterator<Item = u16> {
        self.data_port.try_into().ok().into_iter().chain(self.rpc_address().map(|(_, port)| port))
    }

    fn is_on_host_of(&self, process: &Observed) -> bool {
        let short = |name: &str| {
            name.split('.').next().filter(|first| first.parse::<u8>().is_err()).map(String::from)
        };
        let is_it = |(host, _): (&str, u16)| {
            process
                .addresses
                .iter()
                .any(|own| own == host || short(own).is_some_and(|own| Some(own) == short(host)))
        };
        self.rpc_address().is_some_and(is_it)
    }
}

impl View {
    /// Flink knows no pid. Ports that the system chose tell a process, and fixed ones need its host too.
    pub fn entry_of(&self, process: &Observed) -> Option<&Registered> {
        let by_port = self
            .taskmanagers
            .iter()
            .filter(|entry| entry.ports().any(|port| process.ports.contains(&port)));
        let has_both =
            |entry: &&Registered| entry.ports().all(|port| process.ports.contains(&port));
        let on_host = by_port.clone().filter(|entry| entry.is_on_host_of(process));
        let best = on_host.max_by_key(|entry| (has_both(entry), entry.last_heartbeat));
        // The ports from 32768 on are the system's to hand out.
        best.or_else(|| {
            by_port.filter(has_both).find(|entry| entry.ports().any(|port| port >= 32768))
        })
    }
}
