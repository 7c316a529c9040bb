//! The direct memory that Flink itself takes beside the network pool. `docs/testing.md` has the
//! measurements behind these figures.

use serde::Serialize;

use crate::{
    base::units::{KIB, MIB},
    config::Config,
    flink::{Feature, keys},
};

/// A pooled allocator takes memory in chunks, one for each arena that a thread has used.
const CHUNK: u64 = 4 * MIB;
/// RPC's client, its server and the metrics service have two threads each. Two of the six are used
/// at first, and more each time the JobManager is replaced.
const RPC_POOL: u64 = 6 * CHUNK;
pub const SHUFFLE_PER_PEER: u64 = 2 * CHUNK;
/// The buffers of the shuffle's threads, and of the others.
const SMALL_BUFFERS_PER_SLOT: u64 = 96 * KIB;
const SMALL_BUFFERS: u64 = 192 * KIB;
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
        let arenas =
            if has(Feature::NetworkTuningKeys) { config.get(keys::NETTY_ARENAS) } else { None };
        let arenas = arenas.and_then(|entry| entry.text().parse().ok()).unwrap_or(slots);
        // Each peer has a connection in either direction, each on a thread with its own arena.
        let threads = 2 * u64::from(slots.min(taskmanagers.saturating_sub(1)));
        let (rpc_pool, rpc_other) =
            if has(Feature::RpcOnNetty4) { (RPC_POOL, 0) } else { (0, NETTY_3) };
        let read_pool = config.get(keys::BATCH_READ_POOL).and_then(|entry| entry.size().ok());
        let sorts = batch && has(Feature::SortShuffleByDefault);
        DirectNeed {
            shuffle: CHUNK * threads.min(arenas.into()),
            rpc_pool,
            batch_reads: if sorts { read_pool.unwrap_or(64 * MIB) } else { 0 },
            other: SMALL_BUFFERS + SMALL_BUFFERS_PER_SLOT * u64::from(slots) + rpc_other,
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
