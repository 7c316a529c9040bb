//! The direct memory that Flink itself takes beside the network pool. `docs/sizing.md` has the
//! measurements behind these figures.

use serde::Serialize;

use super::TaskManagerMemory;
use crate::{
    config::{Config, keys::Key},
    release::Feature,
    units::{KIB, MIB},
};

pub const PARALLELISM: &Key = &Key { name: "parallelism.default", old_names: &[] };
const RUNTIME_MODE: &str = "execution.runtime-mode";
const BATCH_READ_POOL: &str = "taskmanager.memory.framework.off-heap.batch-shuffle.size";
const ARENAS: &Key = &Key {
    name: "taskmanager.network.netty.num-arenas",
    old_names: &["taskmanager.net.num-arenas"],
};

/// A pooled allocator takes memory in chunks, one for each arena that a thread has used.
const CHUNK: u64 = 4 * MIB;
/// RPC's client, its server and the metrics service have two threads each. Two of the six are used
/// at first, and more each time the JobManager is replaced.
const RPC_POOL: u64 = 6 * CHUNK;
pub const SHUFFLE_PER_PEER: u64 = 2 * CHUNK;
/// The buffers of the shuffle's threads, and of the others.
const LOOSE_PER_SLOT: u64 = 96 * KIB;
const LOOSE: u64 = 192 * KIB;
const NETTY_3: u64 = 640 * KIB;

/// What one TaskManager takes, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct DirectNeed {
    /// The shuffle has a pool of its own, whichever allocator is chosen.
    pub shuffle: u64,
    /// Taken only by a pooled allocator.
    pub rpc_pool: u64,
    pub batch_reads: u64,
    pub other: u64,
}

impl DirectNeed {
    /// In a cluster of this many TaskManagers.
    pub fn new(config: &Config, slots: u32, taskmanagers: u32, batch: bool) -> DirectNeed {
        let has = |feature| config.release.has(feature);
        let arenas = config.get(ARENAS).filter(|_| has(Feature::NetworkTuningKeys));
        let arenas = arenas.and_then(|entry| entry.text().parse().ok()).unwrap_or(slots);
        // Each peer has a connection in either direction, each on a thread with its own arena.
        let threads = 2 * u64::from(slots.min(taskmanagers.saturating_sub(1)));
        let (rpc_pool, rpc_other) =
            if has(Feature::RpcOnNetty4) { (RPC_POOL, 0) } else { (0, NETTY_3) };
        let read_pool = config.by_name(BATCH_READ_POOL).and_then(|entry| entry.size().ok());
        let sorts = batch && has(Feature::SortShuffleByDefault);
        DirectNeed {
            shuffle: CHUNK * threads.min(arenas.into()),
            rpc_pool,
            batch_reads: if sorts { read_pool.unwrap_or(64 * MIB) } else { 0 },
            other: LOOSE + LOOSE_PER_SLOT * u64::from(slots) + rpc_other,
        }
    }

    pub fn unpooled(&self) -> u64 {
        self.shuffle + self.batch_reads + self.other
    }

    pub fn pooled(&self) -> u64 {
        self.unpooled() + self.rpc_pool
    }

    /// A round framework off-heap size that holds it all with any allocator.
    pub fn advised(&self) -> u64 {
        self.pooled().next_multiple_of(16 * MIB)
    }
}

/// The direct memory beside the network pool, which Netty shares with connectors.
pub fn left(memory: &TaskManagerMemory) -> u64 {
    memory.framework_off_heap.bytes + memory.task_off_heap.bytes
}

pub fn slots(memory: &TaskManagerMemory) -> u32 {
    memory.resources.slots.max(1).unsigned_abs()
}

/// None also for a value that is not a count: only clients read the key, so it stops no launch.
pub fn default_parallelism(config: &Config) -> Option<u32> {
    config.get(PARALLELISM)?.text().parse().ok().filter(|parallelism| *parallelism > 0)
}

pub fn runs_batch(config: &Config) -> bool {
    config.by_name(RUNTIME_MODE).is_some_and(|mode| mode.text().eq_ignore_ascii_case("batch"))
}
