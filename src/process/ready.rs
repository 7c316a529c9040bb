//! Watches a starting JVM until it listens.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use crate::{host::procfs, plan::Listening};

const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// Plugins and settings can leave a role with other ports than the usual ones. A JVM that listens,
/// and has neither opened another port nor been busy for this long, is up all the same.
const SETTLED_AFTER: Duration = Duration::from_secs(5);
/// In the hundredths of a second that `/proc` counts. An idle JVM takes a few in that time.
const BUSY_TICKS: u64 = 25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    FirstPort,
    Up,
}

#[derive(PartialEq, Eq)]
pub enum Outcome {
    Listening,
    Ended,
    TimedOut,
}

pub fn wait(pid: Pid, listening: &Listening, until: Until, patience: Duration) -> Outcome {
    let started = Instant::now();
    let (mut count, mut ticks, mut changed) = (0, 0, started);
    while procfs::is_alive(pid) {
        let ports = procfs::listening_ports(pid);
        let now = (listening.count(&ports), procfs::cpu_ticks(pid));
        if now.0 != count || now.1 > ticks + BUSY_TICKS {
            ((count, ticks), changed) = (now, Instant::now());
        }
        let is_enough = until == Until::FirstPort || changed.elapsed() > SETTLED_AFTER;
        if listening.is_complete(&ports) || count > 0 && is_enough {
            return Outcome::Listening;
        }
        if started.elapsed() > patience {
            return Outcome::TimedOut;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    Outcome::Ended
}
