//! The size of this machine.

use crate::{base::units::KIB, jvm::Machine};

pub fn read() -> Option<Machine> {
    let meminfo = std::fs::read_to_string("/proc/meminfo").ok()?;
    let total = meminfo.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    let kibibytes: u64 = total.split_whitespace().next()?.parse().ok()?;
    let cpus = std::thread::available_parallelism().ok()?.get();
    Some(Machine { memory: kibibytes * KIB, cpus })
}

/// The names that `/etc/hosts` gives to 127.0.0.1.
pub fn loopback_names() -> Vec<String> {
    let hosts = fs_err::read_to_string("/etc/hosts").unwrap_or_default();
    let lines =
        hosts.lines().map(|line| line.split('#').next().unwrap_or_default().split_whitespace());
    let names = lines.filter_map(|mut words| (words.next() == Some("127.0.0.1")).then_some(words));
    names.flatten().map(String::from).collect()
}
