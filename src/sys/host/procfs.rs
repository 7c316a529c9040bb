//! What `/proc` tells of another process.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs::File,
    io::{BufRead, BufReader},
    time::Duration,
};

use ::procfs::{
    Current,
    process::{FDTarget, Process, Stat},
};
use nix::{sys::signal::kill, unistd::Pid};

/// Every process that this user may see. A thread's id is not among them.
pub fn all() -> impl Iterator<Item = Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Pid::from_raw)
}

pub fn open(pid: Pid) -> Option<Process> {
    Process::new(pid.as_raw()).ok()
}

/// Empty for a process that is gone, or has ended and awaits its parent. The library's own
/// `cmdline` refuses bytes that are not UTF-8.
pub fn arguments(pid: Pid) -> Vec<OsString> {
    crate::base::nul_terminated(&std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default())
}

pub fn cgroups(pid: Pid) -> String {
    std::fs::read_to_string(format!("/proc/{pid}/cgroup")).unwrap_or_default()
}

fn stat(pid: Pid) -> Option<Stat> {
    open(pid)?.stat().ok()
}

/// In ticks since boot. With the pid, it tells one process from all others.
pub fn start_time(pid: Pid) -> Option<u64> {
    Some(stat(pid)?.starttime)
}

/// With `hidepid`, `/proc` hides even a user's own process if its program has capabilities.
pub fn is_hidden(pid: Pid) -> bool {
    stat(pid).is_none() && kill(pid, None).is_ok()
}

/// Whether it has yet to end. A JVM's first thread ends before the rest let go of their ports.
pub fn is_alive(pid: Pid) -> bool {
    match stat(pid) {
        Some(stat) => !matches!(stat.state, 'Z' | 'X') || stat.num_threads > 1,
        None => kill(pid, None).is_ok(),
    }
}

pub struct Thread {
    /// The kernel keeps the first 15 bytes.
    pub name: String,
    pub is_asleep: bool,
    id: i32,
}

/// The first is the process itself.
pub fn threads(pid: Pid) -> Vec<Thread> {
    let tasks = open(pid).and_then(|process| process.tasks().ok());
    let stats = tasks.into_iter().flatten().flatten().filter_map(|task| task.stat().ok());
    stats
        .map(|stat| Thread { name: stat.comm, is_asleep: stat.state == 'S', id: stat.pid })
        .collect()
}

impl Thread {
    /// How often it has gone to sleep.
    pub fn naps(&self) -> u64 {
        let status = open(Pid::from_raw(self.id)).and_then(|thread| thread.status().ok());
        status.and_then(|status| status.voluntary_ctxt_switches).unwrap_or(0)
    }
}

/// The inodes of its sockets. None if this user may not see them.
pub fn sockets(pid: Pid) -> Option<HashSet<u64>> {
    let mut sockets = HashSet::new();
    let mut sees_any = false;
    for descriptor in open(pid)?.fd().ok()?.flatten() {
        sees_any = true;
        if let FDTarget::Socket(inode) = descriptor.target {
            sockets.insert(inode);
        }
    }
    sees_any.then_some(sockets)
}

pub struct Listener {
    pub socket: u64,
    pub port: u16,
}

/// Every listening TCP socket in the network that `pid` is in, whoever owns it.
pub fn listeners(pid: Pid) -> Vec<Listener> {
    ["tcp", "tcp6"].into_iter().flat_map(|table| listeners_in(pid, table)).collect()
}

/// The kernel lists listeners first. The library would go on through all of a busy host's sockets.
fn listeners_in(pid: Pid, table: &str) -> impl Iterator<Item = Listener> + use<> {
    const LISTEN: &str = "0A";
    let table = File::open(format!("/proc/{pid}/net/{table}")).into_iter();
    let rows = table.flat_map(|file| BufReader::new(file).lines().skip(1).map_while(Result::ok));
    rows.map_while(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTEN, _, _, _, _, _, inode, ..] => {
            let port = u16::from_str_radix(local.rsplit(':').next()?, 16).ok()?;
            Some(Listener { socket: inode.parse().ok()?, port })
        }
        _ => None,
    })
}

/// The TCP ports on which it listens. None if this user may not see them.
pub fn listening_ports(pid: Pid) -> Option<Vec<u16>> {
    let sockets = sockets(pid)?;
    let own = listeners(pid).into_iter().filter(|listener| sockets.contains(&listener.socket));
    Some(own.map(|listener| listener.port).collect())
}

pub struct Usage {
    pub age: Duration,
    pub resident_bytes: u64,
    /// By a signal or a debugger.
    pub is_stopped: bool,
}

pub fn usage(pid: Pid) -> Option<Usage> {
    let stat = stat(pid)?;
    let started = stat.starttime as f64 / ::procfs::ticks_per_second() as f64;
    let age = (::procfs::Uptime::current().ok()?.uptime - started).max(0.0);
    Some(Usage {
        age: Duration::from_secs_f64(age),
        resident_bytes: stat.rss * ::procfs::page_size(),
        is_stopped: matches!(stat.state, 'T' | 't'),
    })
}

/// None for a port that is free. Otherwise its process with its name, if this user may see that.
pub fn holder_of(port: u16) -> Option<Option<(Pid, String)>> {
    let on_port = listeners(Pid::this()).into_iter().filter(|listener| listener.port == port);
    let held = HashSet::from_iter(on_port.map(|listener| listener.socket));
    let holds = |pid: &Pid| sockets(*pid).is_some_and(|own| !own.is_disjoint(&held));
    (!held.is_empty()).then(|| all().find(holds).and_then(|pid| Some((pid, stat(pid)?.comm))))
}

/// The node that `numactl` has bound its memory to.
pub fn numa_node(pid: Pid) -> Option<String> {
    let maps = BufReader::new(File::open(format!("/proc/{pid}/numa_maps")).ok()?);
    Some(maps.lines().next()?.ok()?.split(' ').nth(1)?.strip_prefix("bind:")?.into())
}
