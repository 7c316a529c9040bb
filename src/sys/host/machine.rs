//! The size of this machine.

use nix::{ifaddrs::getifaddrs, sys::socket::SockaddrStorage};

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

/// Those of its network interfaces.
pub fn addresses() -> Vec<String> {
    let ip = |address: SockaddrStorage| {
        let v4 = address.as_sockaddr_in().map(|address| address.ip().to_string());
        v4.or(address.as_sockaddr_in6().map(|address| address.ip().to_string()))
    };
    getifaddrs().into_iter().flatten().filter_map(|interface| ip(interface.address?)).collect()
}
