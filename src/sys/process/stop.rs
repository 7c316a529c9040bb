//! Ends processes.

use std::time::{Duration, Instant};

use nix::{
    errno::Errno,
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::{
    report::{Code, Diagnostic, Result},
    sys::host::procfs,
};

/// Only a process stuck in the kernel outlasts this.
const KILL_PATIENCE: Duration = Duration::from_secs(30);

/// Sends TERM to all, then KILL to those that outlast `patience`, which it returns.
pub fn terminate(pids: &[Pid], patience: Duration) -> Result<Vec<Pid>> {
    let stubborn = signal_and_wait(pids, Signal::SIGTERM, patience)?;
    match signal_and_wait(&stubborn, Signal::SIGKILL, KILL_PATIENCE)?.first() {
        None => Ok(stubborn),
        Some(pid) => Err(Diagnostic::failed(Code::StopFailed, format!("pid {pid} survived KILL"))
            .help("look for a hung disk or network file system")),
    }
}

/// Returns the survivors.
fn signal_and_wait(pids: &[Pid], signal: Signal, patience: Duration) -> Result<Vec<Pid>> {
    for pid in pids {
        if let Some(error) = kill(*pid, signal).err().filter(|error| *error != Errno::ESRCH) {
            let message = format!("cannot stop pid {pid}: {}", error.desc());
            return Err(Diagnostic::failed(Code::StopFailed, message)
                .help("stop it as the user who started it"));
        }
    }
    let (started, mut alive) = (Instant::now(), pids.to_vec());
    loop {
        alive.retain(|pid| procfs::is_alive(*pid));
        if alive.is_empty() || started.elapsed() >= patience {
            return Ok(alive);
        }
        std::thread::sleep(Duration::from_millis(3));
    }
}
