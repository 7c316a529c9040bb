//! What a TaskManager will be asked to do, and the buffers and direct memory that takes.

mod backend;
pub mod buffers;
pub mod direct;

pub use backend::Backend;

use crate::{
    config::Config,
    flink::keys,
    memory::{Memory, TaskManagerMemory},
};

/// As far as the configuration tells. A job may choose otherwise in its code.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// One for a JobManager.
    pub slots: u32,
    /// None also for a value that is not a count: only clients read the key, so it stops no launch.
    pub parallelism: Option<u32>,
    pub batch: bool,
    /// None for a factory of the user's own.
    pub backend: Option<Backend>,
}

impl Workload {
    pub fn new(config: &Config, memory: &Memory) -> Workload {
        let parallelism = config.get(keys::PARALLELISM).and_then(|entry| entry.text().parse().ok());
        Workload {
            slots: memory.of_taskmanager().map_or(1, TaskManagerMemory::slots),
            parallelism: parallelism.filter(|parallelism| *parallelism > 0),
            batch: runs_batch(config),
            backend: Backend::configured(config),
        }
    }
}

pub fn runs_batch(config: &Config) -> bool {
    config.get(keys::RUNTIME_MODE).is_some_and(|mode| mode.text().eq_ignore_ascii_case("batch"))
}
