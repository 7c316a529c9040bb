//! The TaskManager's model: total Flink memory = two heaps + two off-heaps + network + managed.

use serde::Serialize;

use super::{
    Result,
    envelope::{Budget, Envelope, FLINK, Model, PROCESS},
    region::{Range, Region, Why},
    resources::Resources,
};
use crate::{
    base::units::{GIB, KIB, MAX_BYTES, MIB},
    config::Config,
    flink::{Feature, Mode, keys},
};

const TASK_HEAP: &str = "task heap";
const MANAGED: &str = "managed memory";
const NETWORK: &str = "network memory";

#[derive(Clone, Debug, Serialize)]
pub struct TaskManagerMemory {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub framework_heap: Region,
    pub task_heap: Region,
    pub framework_off_heap: Region,
    pub task_off_heap: Region,
    pub network: Region,
    pub managed: Region,
    #[serde(flatten)]
    pub resources: Resources,
}

impl TaskManagerMemory {
    pub fn slots(&self) -> u32 {
        self.resources.slots.max(1).unsigned_abs()
    }

    /// The direct memory that Netty shares with connectors.
    pub fn direct_beside_network(&self) -> u64 {
        self.framework_off_heap.bytes + self.task_off_heap.bytes
    }
}

pub fn derive(model: &Model, mode: Mode) -> Result<TaskManagerMemory> {
    let config = model.config;
    let process = model.total(PROCESS, keys::TM_PROCESS, mode == Mode::Yarn)?;
    let flink = model.total(FLINK, keys::TM_FLINK, mode != Mode::Yarn)?;
    let framework_heap =
        Region::set_or("framework heap", config, keys::TM_FRAMEWORK_HEAP, 128 * MIB)?;
    let framework_off_heap =
        Region::set_or("framework off-heap", config, keys::TM_FRAMEWORK_OFF_HEAP, 128 * MIB)?;
    let task_off_heap = Region::set_or("task off-heap", config, keys::TM_TASK_OFF_HEAP, 0)?;
    let fixed = [&framework_heap, &framework_off_heap, &task_off_heap];
    let task_heap = Region::set(TASK_HEAP, config, keys::TM_TASK_HEAP)?;
    let managed = Region::set(MANAGED, config, keys::TM_MANAGED)?;
    let network = Network::read(config)?;

    let (envelope, task_heap, managed, network) = match (task_heap, managed, flink) {
        (Some(task_heap), Some(managed), None) => {
            let others = [&fixed[..], &[&task_heap, &managed]].concat();
            let network = network.beside(&Region::sum(FLINK, &others)?)?;
            let parts = [&others[..], &[&network]].concat();
            let envelope = model.around_flink(Region::sum(FLINK, &parts)?, &parts, process)?;
            (envelope, task_heap, managed, network)
        }
        (task_heap, managed, flink) => {
            let envelope = match flink {
                Some(flink) => model.around_flink(flink, &[], process)?,
                None => model.inside_process(process)?,
            };
            let managed = match managed {
                Some(managed) => managed,
                None => Range::open(MANAGED, config, keys::TM_MANAGED_FRACTION, 0.4)?
                    .share_of(&envelope.flink)?,
            };
            let budget = envelope.budget();
            let (task_heap, network) = match task_heap {
                Some(task_heap) => {
                    let others = [&fixed[..], &[&task_heap, &managed]].concat();
                    let network = network.left_by(model, &budget, &others)?;
                    (task_heap, network)
                }
                None => {
                    let network = network.within(&envelope.flink)?;
                    let others = [&fixed[..], &[&managed, &network]].concat();
                    (model.remainder(TASK_HEAP, &budget, &others, 0)?, network)
                }
            };
            (envelope, task_heap, managed, network)
        }
    };
    let resources = Resources::read(config)?;
    Ok(TaskManagerMemory {
        envelope,
        framework_heap,
        task_heap,
        framework_off_heap,
        task_off_heap,
        network,
        managed,
        resources,
    })
}

/// The size of one network buffer.
pub fn segment_size(config: &Config) -> crate::report::Result<u64> {
    let Some(entry) = config.get(keys::TM_SEGMENT_SIZE) else { return Ok(32 * KIB) };
    match entry.size()? {
        bytes if bytes.is_power_of_two() && (4 * KIB..=GIB).contains(&bytes) => Ok(bytes),
        _ => Err(entry.invalid("a power of two from 4k to 1g", None)),
    }
}

/// How network memory is configured.
enum Network {
    Buffers(Region),
    Share(Box<Range>),
}

impl Network {
    fn read(config: &Config) -> Result<Network> {
        let newer_keys = [keys::TM_NETWORK_MIN, keys::TM_NETWORK_MAX, keys::TM_NETWORK_FRACTION];
        if let Some(entry) = config.get(keys::TM_NETWORK_BUFFERS)
            && config.release.has(Feature::OldMemoryKeys)
            && newer_keys.iter().all(|key| config.get(key).is_none())
        {
            let count = entry
                .read("a count of buffers", |text| u64::try_from(text.parse::<i32>().ok()?).ok())?;
            let bytes = count * segment_size(config)?;
            return Ok(Network::Buffers(Region {
                name: NETWORK,
                bytes,
                why: Why::Set(entry.clone()),
            }));
        }
        let max = if config.release.has(Feature::UnlimitedNetworkMax) { MAX_BYTES } else { GIB };
        let fraction = Range::open(NETWORK, config, keys::TM_NETWORK_FRACTION, 0.1)?;
        let range = fraction.between(
            config,
            (keys::TM_NETWORK_MIN, 64 * MIB),
            (keys::TM_NETWORK_MAX, max),
        )?;
        Ok(Network::Share(Box::new(range)))
    }

    fn within(self, flink: &Region) -> Result<Region> {
        match self {
            Network::Buffers(region) => Ok(region),
            Network::Share(range) => range.share_of(flink),
        }
    }

    fn beside(self, rest: &Region) -> Result<Region> {
        match self {
            Network::Buffers(region) => Ok(region),
            Network::Share(range) => range.share_beside(rest, FLINK),
        }
    }

    /// With the task heap set too, the network takes what is left and its own keys only bound it.
    fn left_by(self, model: &Model, budget: &Budget, others: &[&Region]) -> Result<Region> {
        match self {
            Network::Share(range) => model.remainder_within(NETWORK, budget, others, &range),
            Network::Buffers(region) => match model.remainder(NETWORK, budget, others, 0)? {
                left if left.bytes == region.bytes => Ok(region),
                left => Err(model.contradiction(
                    budget,
                    others,
                    &left,
                    &Region { name: "buffers of", ..region },
                )),
            },
        }
    }
}
