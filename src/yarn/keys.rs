//! The keys that a submit reads: those of every launch, and a few that only Flink's client acts on.

pub use crate::{config::keys::*, memory::direct::PARALLELISM};

pub const EXECUTION_TARGET: &Key = &Key { name: "execution.target", old_names: &[] };
pub const YARN_APPLICATION_ID: &Key = &Key { name: "yarn.application.id", old_names: &[] };
pub const YARN_VCORES: &Key = &Key { name: "yarn.containers.vcores", old_names: &[] };
pub const YARN_MASTER_VCORES: &Key = &Key { name: "yarn.appmaster.vcores", old_names: &[] };
