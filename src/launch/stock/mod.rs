//! Flink's own scripts: recognising them, standing in for them, and comparing with them.

pub mod cause;
pub mod difference;
pub mod overlooked;
pub mod shim;
pub mod word_causes;

use crate::{base::digest, flink::Role};

/// `scripts/stock-checksums` writes it: a script's name, and the start of its SHA-256.
const CHECKSUMS: &str = include_str!("checksums.txt");

/// One role for each script that starts a JVM.
pub const ROLES: [Role; 10] = [
    Role::TaskManager,
    Role::JobManager,
    Role::StandaloneJob,
    Role::HistoryServer,
    Role::SqlGateway,
    Role::KubernetesTaskManager,
    Role::KubernetesSession,
    Role::Client,
    Role::SqlClient,
    Role::YarnSession,
];

/// These call `jobmanager.sh` and `taskmanager.sh`.
pub const CLUSTER_SCRIPTS: [&str; 2] = ["start-cluster.sh", "stop-cluster.sh"];

/// The scripts that all others source, and the two that the servers run. They stay in place.
pub const HELPERS: [&str; 4] =
    ["config.sh", "bash-java-utils.sh", "flink-console.sh", "flink-daemon.sh"];

/// Every script that gets a shim.
pub fn replaceable() -> impl Iterator<Item = &'static str> {
    ROLES.into_iter().map(Role::script).chain(CLUSTER_SCRIPTS)
}

/// The scripts that would run if `name` were no shim, beside its own original.
pub fn bypassed_by(name: &str) -> Vec<&'static str> {
    let is_client = ROLES.iter().any(|role| role.script() == name && role.is_client());
    let mut bypassed = HELPERS[..if is_client { 2 } else { 4 }].to_vec();
    if CLUSTER_SCRIPTS.contains(&name) {
        bypassed.extend([Role::JobManager.script(), Role::TaskManager.script()]);
    }
    bypassed
}

/// Whether some Apache release shipped a script with this name and digest.
pub fn is_released(name: &str, digest: &str) -> bool {
    CHECKSUMS.lines().any(|line| line.split_once(' ') == Some((name, digest)))
}

pub fn is_unmodified(name: &str, content: &[u8]) -> bool {
    is_released(name, &digest::short(content))
}
