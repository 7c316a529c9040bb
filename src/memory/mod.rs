//! Flink's memory models, to the byte.

mod envelope;
mod jobmanager;
mod layout;
mod parameters;
mod refusal;
mod region;
pub mod resize;
mod resources;
mod taskmanager;

pub use envelope::Envelope;
pub use jobmanager::JobManagerMemory;
pub use layout::{Layout, Part};
pub use refusal::ModelRefusal;
pub use region::{Region, Share, Why};
use serde::Serialize;
pub use taskmanager::{TaskManagerMemory, segment_size};

use crate::{
    base::units::human_size,
    config::{Config, Entry},
    flink::{Feature, Manager, Mode, keys},
};

type Result<T> = std::result::Result<T, ModelRefusal>;

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Memory {
    TaskManager(Box<TaskManagerMemory>),
    JobManager(Box<JobManagerMemory>),
}

/// Sizes a process as Flink would. The other layers get at it through `deploy::evaluate`.
pub fn derive(config: &Config, manager: Manager, mode: Mode) -> Result<Memory> {
    let model = envelope::Model { config, manager };
    Ok(match manager {
        Manager::TaskManager => Memory::TaskManager(Box::new(taskmanager::derive(&model, mode)?)),
        Manager::JobManager => Memory::JobManager(Box::new(jobmanager::derive(&model, mode)?)),
    })
}

/// The settings each of which fixes the size of the whole process, the strongest first.
pub fn totals(config: &Config, manager: Manager) -> Vec<&Entry> {
    let own = keys::of(manager);
    let counts = |key: &&keys::Key| {
        if *key == keys::TM_TASK_HEAP {
            return config.get(keys::TM_MANAGED).is_some();
        }
        config.release.has(Feature::OldMemoryKeys) || ![own.old_heap, own.old_heap_mb].contains(key)
    };
    own.totals().into_iter().filter(counts).filter_map(|key| config.get(key)).collect()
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

    pub fn of_taskmanager(&self) -> Option<&TaskManagerMemory> {
        match self {
            Memory::TaskManager(memory) => Some(memory),
            Memory::JobManager(_) => None,
        }
    }

    pub fn process_bytes(&self) -> u64 {
        self.envelope().process.bytes
    }

    /// What most fixes promise: "leaves a 384 MiB task heap".
    pub fn heap_left(&self) -> String {
        let heap = self.user_heap();
        format!("leaves a {} {}", human_size(heap.bytes), heap.name)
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
            Memory::TaskManager(memory) => {
                Some(memory.direct_beside_network() + memory.network.bytes)
            }
            Memory::JobManager(memory) => {
                memory.limits_direct_memory.then_some(memory.off_heap.bytes)
            }
        }
    }
}
