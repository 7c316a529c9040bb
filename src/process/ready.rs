//! Watches a starting JVM until it listens.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use crate::{host::procfs, plan::Listening};

const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// Plugins and settings can leave a role with other ports than the usual ones. A JVM that has
/// listened for this long without opening another is up all the same.
const SETTLED_AFTER: Duration = Duration::from_secs(5);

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
    let (mut count, mut changed) = (0, started);
    while procfs::is_alive(pid) {
        let ports = procfs::listening_ports(pid);
        if listening.count(&ports) != count {
            (count, changed) = (listening.count(&ports), Instant::now());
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
