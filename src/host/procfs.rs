//! What `/proc` tells of another process.

use std::{ffi::OsString, os::unix::ffi::OsStringExt};

use nix::unistd::Pid;

/// Empty for a process that is gone, or has ended and awaits its parent.
pub fn arguments(pid: Pid) -> Vec<OsString> {
    let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let words = bytes.strip_suffix(&[0]).into_iter().flat_map(|all| all.split(|byte| *byte == 0));
    words.map(|word| OsString::from_vec(word.into())).collect()
}

/// Whether it has yet to end. A JVM's first thread ends before the rest let go of their ports.
pub fn is_alive(pid: Pid) -> bool {
    let Ok(stat) = std::fs::read(format!("/proc/{pid}/stat")) else { return false };
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let (state, threads) = (fields.next(), fields.nth(16));
    !matches!(state, Some("Z" | "X")) || threads.is_some_and(|count| count != "1" && count != "0")
}
