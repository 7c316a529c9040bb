//! What `/proc` tells of another process.

use std::{
    ffi::OsString,
    fs::File,
    io::{BufRead, BufReader},
};

use nix::unistd::Pid;

/// Empty for a process that is gone, or has ended and awaits its parent.
pub fn arguments(pid: Pid) -> Vec<OsString> {
    super::nul_terminated(&std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default())
}

/// The fields of `stat` from the third on: the command's name before them may hold blanks.
fn stat(pid: Pid) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit(") ").next().map(String::from)
}

/// In ticks since boot. With the pid, it tells one process from all others.
pub fn start_time(pid: Pid) -> Option<u64> {
    stat(pid)?.split(' ').nth(19)?.parse().ok()
}

/// Whether it has yet to end. A JVM's first thread ends before the rest let go of their ports.
pub fn is_alive(pid: Pid) -> bool {
    let Some(stat) = stat(pid) else { return false };
    let mut fields = stat.split(' ');
    let (state, threads) = (fields.next(), fields.nth(16));
    !matches!(state, Some("Z" | "X")) || threads.is_some_and(|count| count != "1" && count != "0")
}

/// The CPU time that it has used.
pub fn cpu_ticks(pid: Pid) -> u64 {
    stat(pid)
        .unwrap_or_default()
        .split(' ')
        .skip(11)
        .take(2)
        .filter_map(|ticks| ticks.parse::<u64>().ok())
        .sum()
}

/// The TCP ports on which it listens.
pub fn listening_ports(pid: Pid) -> Vec<u16> {
    let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let socket_inode = |descriptor: std::fs::DirEntry| {
        let target = descriptor.path().read_link().ok()?;
        Some(target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned())
    };
    let inodes: Vec<_> = descriptors.filter_map(socket_inode).collect();
    if inodes.is_empty() {
        return Vec::new();
    }
    let sockets = ["tcp", "tcp6"].into_iter().flat_map(|table| listening_sockets(pid, table));
    sockets.filter(|(inode, _)| inodes.contains(inode)).map(|(_, port)| port).collect()
}

/// Inodes and ports. The kernel lists listeners first, and a busy host has many other sockets.
fn listening_sockets(pid: Pid, table: &str) -> impl Iterator<Item = (String, u16)> + use<> {
    const LISTEN: &str = "0A";
    let table = File::open(format!("/proc/{pid}/net/{table}")).into_iter();
    let rows = table.flat_map(|file| BufReader::new(file).lines().skip(1).map_while(Result::ok));
    rows.map_while(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTEN, _, _, _, _, _, inode, ..] => {
            Some((inode.into(), u16::from_str_radix(local.rsplit(':').next()?, 16).ok()?))
        }
        _ => None,
    })
}
