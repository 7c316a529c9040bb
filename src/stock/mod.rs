//! Flink's own scripts: recognising them, standing in for them, and comparing with them.

pub mod difference;
pub mod shim;

use crate::{digest, role::Role};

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

/// The scripts that the others run or source. They stay in place, and the shims bypass them.
pub const HELPERS: [&str; 4] =
    ["config.sh", "bash-java-utils.sh", "flink-console.sh", "flink-daemon.sh"];

/// Every script that gets a shim.
pub fn replaceable() -> impl Iterator<Item = &'static str> {
    ROLES.into_iter().map(Role::script).chain(CLUSTER_SCRIPTS)
}

/// Whether some Apache release shipped this script.
pub fn is_unmodified(name: &str, content: &[u8]) -> bool {
    let line = format!("{name} {}", digest::short(content));
    CHECKSUMS.lines().any(|known| known == line)
}
