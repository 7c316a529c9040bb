//! A NodeManager kills a container whose address space is too large, however little of it is used.

use crate::{base::units::MIB, config::Entry, deploy::Process};

/// What a JVM with four malloc arenas reserves beside Flink's regions: code cache, class space,
/// stacks and libraries. `docs/testing.md` has the measurements.
const RESERVED_MIB: u64 = 1050;
/// Java 8 reserves 1 GiB for classes, whatever the limit on metaspace.
const MORE_ON_JAVA_8_MIB: u64 = 700;

#[derive(Clone, Debug)]
pub struct VirtualCheck {
    /// The address space that is allowed for each byte of the container.
    pub ratio: f64,
    /// None where the check is on only by Hadoop's default.
    pub turned_on_by: Option<Entry>,
    pub ratio_set_by: Option<Entry>,
    /// From Hadoop 3.3 on, a NodeManager leaves the check to cgroups unless it is told otherwise.
    pub is_left_to_cgroups: bool,
    /// A container's Java cannot be known. It is most likely that of the submitting machine.
    pub is_java_8: bool,
}

impl VirtualCheck {
    /// The MiB that the JVM will reserve and those that it may, if it reserves too many.
    pub fn excess(&self, process: &Process) -> Option<(u64, u64)> {
        let allowed = (process.grant()?.granted_mib as f64 * self.ratio) as u64;
        let pools =
            process.memory.of_taskmanager().map(|own| own.network.bytes + own.managed.bytes);
        let mut reserved = (process.memory.heap_bytes() + pools.unwrap_or(0)) / MIB + RESERVED_MIB;
        let limits_classes = |option: &str| option.starts_with("-XX:CompressedClassSpaceSize=");
        if self.is_java_8 && !process.options.texts().any(limits_classes) {
            reserved += MORE_ON_JAVA_8_MIB;
        }
        (reserved > allowed).then_some((reserved, allowed))
    }
}
