//! The model as the JVM receives it: memory flags, and `-D` pairs for Flink.

use super::{Memory, Region, TaskManagerMemory, resources::amount_key};
use crate::{
    base::units::java_double,
    flink::{
        Feature, Release,
        keys::{self, Key},
    },
};

pub type Pair = (String, String);

impl Memory {
    pub fn jvm_flags(&self) -> Vec<String> {
        let heap = self.heap_bytes();
        let mut flags = vec![format!("-Xmx{heap}"), format!("-Xms{heap}")];
        flags.extend(self.direct_bytes().map(|bytes| format!("-XX:MaxDirectMemorySize={bytes}")));
        flags.push(format!("-XX:MaxMetaspaceSize={}", self.envelope().metaspace.bytes));
        flags
    }

    /// The settings that pin each region for the JVM, in the order that Flink prints them.
    pub fn pairs(&self, release: Release) -> Vec<Pair> {
        let (keys, envelope) = (keys::of(self.manager()), self.envelope());
        let jvm = [
            size(keys.metaspace, &envelope.metaspace),
            size(keys.overhead_min, &envelope.overhead),
            size(keys.overhead_max, &envelope.overhead),
        ];
        let mut pairs = Vec::new();
        match self {
            Memory::JobManager(_) if !release.has(Feature::JobManagerPairs) => {}
            Memory::JobManager(memory) => {
                pairs.extend([
                    size(keys::JM_HEAP, &memory.heap),
                    size(keys::JM_OFF_HEAP, &memory.off_heap),
                ]);
                pairs.extend(jvm);
            }
            Memory::TaskManager(memory) => {
                pairs.extend(region_pairs(memory));
                if release.has(Feature::JvmOverheadPairs) {
                    pairs.extend(jvm);
                }
                if release.has(Feature::SlotAndResourcePairs) {
                    pairs.extend(resource_pairs(memory, release));
                }
            }
        }
        in_hash_map_order(pairs)
    }
}

fn size(key: &Key, region: &Region) -> Pair {
    (key.name.into(), format!("{}b", region.bytes))
}

fn region_pairs(memory: &TaskManagerMemory) -> [Pair; 8] {
    [
        (keys::TM_CORES.name.into(), java_double(memory.resources.cores)),
        size(keys::TM_FRAMEWORK_HEAP, &memory.framework_heap),
        size(keys::TM_FRAMEWORK_OFF_HEAP, &memory.framework_off_heap),
        size(keys::TM_TASK_HEAP, &memory.task_heap),
        size(keys::TM_TASK_OFF_HEAP, &memory.task_off_heap),
        size(keys::TM_NETWORK_MIN, &memory.network),
        size(keys::TM_NETWORK_MAX, &memory.network),
        size(keys::TM_MANAGED, &memory.managed),
    ]
}

fn resource_pairs(memory: &TaskManagerMemory, release: Release) -> Vec<Pair> {
    let external = in_hash_map_order(memory.resources.external.clone());
    let names = external.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(";");
    let list = if names.is_empty() {
        "none".into()
    } else if release.has(Feature::QuotedResourceList) {
        format!("\"{names}\"")
    } else {
        names
    };
    let mut pairs = vec![
        (keys::TM_SLOTS.name.into(), memory.resources.slots.to_string()),
        (keys::EXTERNAL_RESOURCES.name.into(), list),
    ];
    pairs.extend(external.iter().map(|(name, amount)| (amount_key(name), amount.to_string())));
    pairs
}

/// Flink prints its pairs straight from a `java.util.HashMap`: by bucket, then by insertion.
fn in_hash_map_order<T>(mut pairs: Vec<(String, T)>) -> Vec<(String, T)> {
    let buckets = (pairs.len() * 4).div_ceil(3).next_power_of_two().max(16);
    pairs.sort_by_cached_key(|(key, _)| {
        let hash = key
            .encode_utf16()
            .fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        (hash ^ (hash >> 16)) as usize % buckets
    });
    pairs
}
