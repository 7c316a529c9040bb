//! The sizes of a process's regions, apart from why it has them.

use std::ops::{Index, IndexMut};

use super::{Memory, Region};
use crate::flink::{
    Manager,
    keys::{self, Key},
};

/// A region that is not the sum of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The task heap, or the JobManager's heap.
    Heap,
    Network,
    Managed,
    FrameworkOffHeap,
    FrameworkHeap,
    /// The task off-heap, or the JobManager's off-heap.
    OffHeap,
    Metaspace,
    Overhead,
}

impl Part {
    pub const ALL: [Part; 8] = [
        Part::Heap,
        Part::Network,
        Part::Managed,
        Part::FrameworkOffHeap,
        Part::FrameworkHeap,
        Part::OffHeap,
        Part::Metaspace,
        Part::Overhead,
    ];

    /// The keys that, set alike, give it one size.
    pub(super) fn keys(self, manager: Manager) -> Vec<&'static Key> {
        let own = keys::of(manager);
        match self {
            Part::Heap => vec![own.heap],
            Part::Network => vec![keys::TM_NETWORK_MIN, keys::TM_NETWORK_MAX],
            Part::Managed => vec![keys::TM_MANAGED],
            Part::FrameworkOffHeap => vec![keys::TM_FRAMEWORK_OFF_HEAP],
            Part::FrameworkHeap => vec![keys::TM_FRAMEWORK_HEAP],
            Part::OffHeap => vec![own.off_heap],
            Part::Metaspace => vec![own.metaspace],
            Part::Overhead => vec![own.overhead_min, own.overhead_max],
        }
    }

    pub(super) fn is_in_flink(self) -> bool {
        !matches!(self, Part::Metaspace | Part::Overhead)
    }
}

impl Memory {
    /// None for a part that only a TaskManager has.
    pub fn region(&self, part: Part) -> Option<&Region> {
        Some(match (part, self) {
            (Part::Heap, _) => self.user_heap(),
            (Part::Metaspace, _) => &self.envelope().metaspace,
            (Part::Overhead, _) => &self.envelope().overhead,
            (Part::OffHeap, Memory::JobManager(memory)) => &memory.off_heap,
            (_, Memory::JobManager(_)) => return None,
            (Part::OffHeap, Memory::TaskManager(memory)) => &memory.task_off_heap,
            (Part::Network, Memory::TaskManager(memory)) => &memory.network,
            (Part::Managed, Memory::TaskManager(memory)) => &memory.managed,
            (Part::FrameworkOffHeap, Memory::TaskManager(memory)) => &memory.framework_off_heap,
            (Part::FrameworkHeap, Memory::TaskManager(memory)) => &memory.framework_heap,
        })
    }

    pub fn layout(&self) -> Layout {
        Layout(Part::ALL.map(|part| self.region(part).map_or(0, |region| region.bytes)))
    }
}

/// The bytes of each part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout([u64; Part::ALL.len()]);

impl Layout {
    pub fn with(mut self, part: Part, bytes: u64) -> Layout {
        self[part] = bytes;
        self
    }

    /// Whether no part is smaller than in `other`.
    pub fn covers(&self, other: &Layout) -> bool {
        Part::ALL.into_iter().all(|part| self[part] >= other[part])
    }
}

impl Index<Part> for Layout {
    type Output = u64;

    fn index(&self, part: Part) -> &u64 {
        &self.0[part as usize]
    }
}

impl IndexMut<Part> for Layout {
    fn index_mut(&mut self, part: Part) -> &mut u64 {
        &mut self.0[part as usize]
    }
}
