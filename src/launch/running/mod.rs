//! A process that is running: what it was started with, how that has drifted, and what Flink says of it.

mod arguments;
pub mod drift;
mod record;
mod view;

pub use arguments::Arguments;
pub use record::Record;
use serde::{Deserialize, Serialize};
pub use view::{Job, Registered, View};

use crate::flink::Role;

pub const DAEMON: &str = "daemon";
pub const FOREGROUND: &str = "foreground";

/// One row of `status`. A host sends it as JSON to the one that asks for the cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    pub role: String,
    pub pid: i32,
    /// `DAEMON`, `FOREGROUND`, or the name of a unit.
    pub run_by: String,
    pub uptime_seconds: u64,
    pub resident_bytes: u64,
    /// None for a role that has no memory model.
    pub size_bytes: Option<u64>,
    pub log_file: String,
    /// The keys that a start would set otherwise now, and words for what is no key.
    pub stale: Vec<String>,
    /// None where it could not be asked.
    pub responding: Option<bool>,
    /// Only for a TaskManager.
    pub registered: Option<bool>,
    pub slots: Option<u32>,
    pub free_slots: Option<u32>,
    /// The TCP ports that it listens on. Empty if this user may not see them.
    pub ports: Vec<u16>,
    /// That of a JobManager's REST API, or of a history server or a gateway.
    pub web_port: Option<u16>,
    /// The name and the addresses of its host.
    pub addresses: Vec<String>,
}

impl Observed {
    pub fn is_taskmanager(&self) -> bool {
        self.role == Role::TaskManager.command()
    }

    /// What is not known to be well is not.
    pub fn is_healthy_and_current(&self) -> bool {
        self.responding == Some(true)
            && (self.registered == Some(true) || !self.is_taskmanager())
            && self.stale.is_empty()
    }
}
