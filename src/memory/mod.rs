//! Flink's memory models, to the byte.

pub mod buffers;
pub mod direct;
mod envelope;
mod jobmanager;
mod parameters;
mod region;
mod repair;
pub mod resize;
mod resources;
pub mod sizing;
mod taskmanager;

pub use envelope::Envelope;
pub use jobmanager::JobManagerMemory;
pub use region::{Region, Share, Why};
pub use repair::lacks_unit;
use serde::Serialize;
pub use taskmanager::{TaskManagerMemory, segment_size};

use crate::{
    config::Config,
    diagnostic::Result,
    role::{Manager, Mode},
};

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Memory {
    TaskManager(Box<TaskManagerMemory>),
    JobManager(Box<JobManagerMemory>),
}

/// Sizes a process as Flink would. An error comes with a fix that the model accepts.
pub fn derive(config: &Config, manager: Manager, mode: Mode) -> Result<Memory> {
    derive_without_fix(config, manager, mode)
        .map_err(|error| repair::with_working_fix(error, config, manager, mode))
}

/// For trying out changes. An error's fix, if it has one, is only a guess.
pub fn derive_without_fix(config: &Config, manager: Manager, mode: Mode) -> Result<Memory> {
    let model = envelope::Model { config, manager };
    Ok(match manager {
        Manager::TaskManager => Memory::TaskManager(Box::new(taskmanager::derive(&model, mode)?)),
        Manager::JobManager => Memory::JobManager(Box::new(jobmanager::derive(&model, mode)?)),
    })
}

impl Memory {
    pub fn manager(&self) -> Manager {
        match self {
            Memory::TaskManager(_) => Manager::TaskManager,
            Memory::JobManager(_) => Manager::JobManager,
        }
    }

    pub fn envelope(&self) -> &Envelope {
        match self {
            Memory::TaskManager(memory) => &memory.envelope,
            Memory::JobManager(memory) => &memory.envelope,
        }
    }

    /// The heap that jobs get: the task heap, or the JobManager's whole heap.
    pub fn user_heap(&self) -> &Region {
        match self {
            Memory::TaskManager(memory) => &memory.task_heap,
            Memory::JobManager(memory) => &memory.heap,
        }
    }

    /// `-Xmx` and `-Xms`.
    pub fn heap_bytes(&self) -> u64 {
        match self {
            Memory::TaskManager(memory) => memory.framework_heap.bytes + memory.task_heap.bytes,
            Memory::JobManager(memory) => memory.heap.bytes,
        }
    }

    /// `-XX:MaxDirectMemorySize`, where it is set.
    pub fn direct_bytes(&self) -> Option<u64> {
        match self {
            Memory::TaskManager(memory) => Some(
                memory.framework_off_heap.bytes + memory.task_off_heap.bytes + memory.network.bytes,
            ),
            Memory::JobManager(memory) => {
                memory.limits_direct_memory.then_some(memory.off_heap.bytes)
            }
        }
    }
}
