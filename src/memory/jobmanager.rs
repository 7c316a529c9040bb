//! The JobManager's model: total Flink memory = heap + off-heap.

use serde::Serialize;

use super::{
    Result,
    envelope::{Budget, Envelope, FLINK, Model, PROCESS},
    region::{Region, Why},
};
use crate::{
    base::units::MIB,
    config::Entry,
    flink::{Mode, keys},
};

#[derive(Clone, Debug, Serialize)]
pub struct JobManagerMemory {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub heap: Region,
    pub off_heap: Region,
    /// Whether `off_heap` becomes `-XX:MaxDirectMemorySize`.
    pub limits_direct_memory: bool,
}

pub fn derive(model: &Model, mode: Mode) -> Result<JobManagerMemory> {
    let config = model.config;
    let process = model.total(PROCESS, keys::JM_PROCESS, mode == Mode::Yarn)?;
    let flink = Region::set(FLINK, config, keys::JM_FLINK)?;
    let heap = model.total("heap", keys::JM_HEAP, mode != Mode::Yarn)?;
    let off_heap = Region::set_or("off-heap", config, keys::JM_OFF_HEAP, 128 * MIB)?;
    let (envelope, heap, off_heap) = match (heap, flink) {
        (Some(heap), Some(flink)) => {
            let left = model.remainder(off_heap.name, &Budget::of(&flink), &[&heap], 0)?;
            let off_heap = match off_heap.why {
                Why::Default { .. } => left,
                _ if left.bytes == off_heap.bytes => off_heap,
                _ => {
                    let wanted = Region { name: "set size", ..off_heap };
                    return Err(model.contradiction(&Budget::of(&flink), &[&heap], &left, &wanted));
                }
            };
            (model.around_flink(flink, &[], process)?, heap, off_heap)
        }
        (Some(heap), None) => {
            let parts = [&heap, &off_heap];
            (model.around_flink(Region::sum(FLINK, &parts)?, &parts, process)?, heap, off_heap)
        }
        (None, flink) => {
            let envelope = match flink {
                Some(flink) => model.around_flink(flink, &[], process)?,
                None => model.inside_process(process)?,
            };
            let heap = model.remainder("heap", &envelope.budget(), &[&off_heap], 1)?;
            (envelope, heap, off_heap)
        }
    };
    let limits_direct_memory =
        config.get(keys::JM_LIMIT_DIRECT).map_or(Ok(false), Entry::boolean)?;
    Ok(JobManagerMemory { envelope, heap, off_heap, limits_direct_memory })
}
