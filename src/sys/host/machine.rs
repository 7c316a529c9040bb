//! The size of this machine.

use crate::{base::units::KIB, jvm::Machine};

pub fn read() -> Option<Machine> {
    let meminfo = std::fs::read_to_string("/proc/meminfo").ok()?;
    let total = meminfo.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    let kibibytes: u64 = total.split_whitespace().next()?.parse().ok()?;
    let cpus = std::thread::available_parallelism().ok()?.get();
    Some(Machine { memory: kibibytes * KIB, cpus })
}
