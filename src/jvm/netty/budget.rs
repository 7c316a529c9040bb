//! How much direct memory a TaskManager leaves for Netty, and how much Netty takes.

use serde::Serialize;

use crate::{
    base::units::MIB,
    config::Config,
    jvm::{EffectiveOptions, JvmOption},
    memory::TaskManagerMemory,
    report::Place,
    workload::{Workload, direct::DirectNeed},
};

/// What Flink leaves beside the network pool by default.
const USUAL: u64 = 128 * MIB;
const ANY_CLUSTER: u32 = u32::MAX;

#[derive(Clone, Debug, Serialize)]
pub struct DirectBudget {
    /// The direct memory that Netty can take, in bytes.
    pub available: u64,
    /// What `parallelism.default` takes, and at least two.
    pub taskmanagers: u32,
    /// The need in a cluster of that size.
    pub need: DirectNeed,
    /// The need that `auto` goes by.
    pub planned_for: DirectNeed,
    #[serde(skip)]
    pub in_any_cluster: DirectNeed,
    /// The user's own `-XX:MaxDirectMemorySize`.
    #[serde(skip)]
    pub own_limit: Option<Place>,
}

impl DirectBudget {
    /// Where the JVM does not count Netty's memory, the network pool takes none of it away.
    pub(super) fn new(
        config: &Config,
        (memory, workload): (&TaskManagerMemory, Workload),
        jvm: &EffectiveOptions,
        is_counted: bool,
    ) -> DirectBudget {
        let (limit, option) = jvm.direct_limit();
        let available = limit.saturating_sub(if is_counted { memory.network.bytes } else { 0 });
        let taskmanagers = workload.parallelism.unwrap_or(1).div_ceil(workload.slots).max(2);
        let need_of = |count| DirectNeed::new(config, workload.slots, count, workload.batch);
        let (need, in_any_cluster) = (need_of(taskmanagers), need_of(ANY_CLUSTER));
        // A job may be wider than the default. Where memory was cut, none is staked on that.
        let planned_for = if available < USUAL { in_any_cluster } else { need };
        let own_limit = option.and_then(JvmOption::place);
        DirectBudget { available, taskmanagers, need, planned_for, in_any_cluster, own_limit }
    }
}
