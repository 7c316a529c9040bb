//! Runs a client as a child, with all that it writes going to our stderr.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    process::Command,
};

use nix::sys::{prctl::set_pdeathsig, signal::Signal};

use super::exec;
use crate::report::Result;

const MAX_LINE_BYTES: u64 = 64 << 10;

/// Shows each line to `look`, and returns the exit code as a shell would.
pub fn to_stderr(mut command: Command, mut look: impl FnMut(&str)) -> Result<i32> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    // SAFETY: the call neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGTERM)?)) };
    let spawned = command.spawn();
    let mut child =
        spawned.map_err(|error| exec::cannot_run(command.get_program().as_ref(), &error))?;
    // It holds the pipe open.
    drop(command);
    let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
    while reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        // The submit goes on without a stderr.
        let _ = io::stderr().write_all(&line);
        look(&String::from_utf8_lossy(&line));
        line.clear();
    }
    let status = child.wait()?;
    Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}
