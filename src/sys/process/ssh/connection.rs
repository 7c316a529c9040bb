//! One ssh process, which is read without waiting and without a thread.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Child, Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use nix::{
    fcntl::{FcntlArg, OFlag, fcntl},
    sys::{
        memfd::{MFdFlags, memfd_create},
        prctl::set_pdeathsig,
        signal::{Signal, kill, killpg},
    },
    unistd::{Pid, setsid},
};

use super::Transcript;

const MAX_LINE_BYTES: usize = 2048;
/// A reply tells of every process on its host.
const MAX_REPLY_BYTES: usize = 1 << 20;
/// All that a pipe holds.
const READ_BYTES: u64 = 64 << 10;

/// An askpass program that ends an ssh at its first question, before any answer is sent.
/// `BatchMode` would not reach the ssh of a jump host, which would then try empty passwords.
pub struct QuestionTrap(File);

impl QuestionTrap {
    pub fn new() -> io::Result<Self> {
        let mut file = File::from(memfd_create("askpass", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(b"#!/bin/sh\nkill -USR1 0\n")?;
        Ok(QuestionTrap(file))
    }

    pub fn has_caught(status: ExitStatus) -> bool {
        status.signal() == Some(Signal::SIGUSR1 as i32)
    }

    fn set_for(&self, ssh: &mut Command) {
        let path = format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd());
        ssh.env("SSH_ASKPASS", path).env("SSH_ASKPASS_REQUIRE", "force");
        // Before OpenSSH 8.4, an askpass is used only with a display and without a terminal.
        ssh.env("DISPLAY", std::env::var_os("DISPLAY").unwrap_or("none".into()));
        // SAFETY: the call neither allocates nor takes a lock.
        unsafe { ssh.pre_exec(|| Ok(setsid().map(drop)?)) };
    }
}

pub struct Connection {
    child: Child,
    stdout: Lines,
    stderr: Lines,
    /// Whether it shares our terminal and process group.
    pub may_ask: bool,
    pub transcript: Transcript,
}

impl Connection {
    /// Without a trap, ssh may put its questions to the user.
    pub fn open(
        options: &[OsString],
        host: &str,
        command: &OsStr,
        trap: Option<&QuestionTrap>,
    ) -> io::Result<Self> {
        let mut ssh = Command::new("ssh");
        ssh.arg("-n").args(options).args([host, "--"]).arg(command);
        ssh.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(trap) = trap {
            trap.set_for(&mut ssh);
        }
        // Ctrl-C does not reach another session.
        // SAFETY: the call neither allocates nor takes a lock.
        unsafe { ssh.pre_exec(|| Ok(set_pdeathsig(Signal::SIGTERM)?)) };
        let mut child = ssh.spawn()?;
        Ok(Connection {
            stdout: Lines::new(child.stdout.take().expect("it is piped").into())?,
            stderr: Lines::new(child.stderr.take().expect("it is piped").into())?,
            child,
            may_ask: trap.is_none(),
            transcript: Transcript::default(),
        })
    }

    /// Takes in what has arrived, and gives ssh's status once nothing more will. With `-f` the
    /// replies come after ssh has ended, and a shared connection can keep stderr open for good.
    pub fn read(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().ok().flatten();
        self.stdout.read(|line| self.transcript.add_output(line));
        self.stderr.read(|line| self.transcript.add_error(line));
        if self.stdout.has_ended { status } else { None }
    }

    pub fn abandon(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let pid = Pid::from_raw(self.child.id() as i32);
            // TERM lets an ssh that asks for a password turn the terminal's echo back on.
            let _ = if self.may_ask {
                kill(pid, Signal::SIGTERM)
            } else {
                killpg(pid, Signal::SIGKILL)
            };
            let _ = self.child.wait();
        }
    }
}

/// How long the user's options and ssh's own files allow for connecting, if they say.
pub fn configured_connect_time(options: &[OsString], host: &str) -> Option<Duration> {
    let mut ssh = Command::new("ssh");
    ssh.arg("-G").args(options).arg(host).stdin(Stdio::null()).stderr(Stdio::null());
    let mut child = ssh.stdout(Stdio::piped()).spawn().ok()?;
    let mut stdout = Lines::new(child.stdout.take()?.into()).ok()?;
    let (mut timeout, mut attempts) = (None, 1);
    // Reading its files can make ssh run commands and resolve names, which can hang too.
    let deadline = Instant::now() + Duration::from_secs(5);
    while !stdout.has_ended && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
        stdout.read(|line| match line.split_once(' ') {
            Some(("connecttimeout", seconds)) => timeout = seconds.parse::<u32>().ok(),
            Some(("connectionattempts", count)) => attempts = count.parse().unwrap_or(1),
            _ => {}
        });
    }
    let _ = child.kill();
    let _ = child.wait();
    Some(Duration::from_secs(timeout?.saturating_mul(attempts).into()))
}

struct Lines {
    pipe: File,
    unfinished: Vec<u8>,
    has_ended: bool,
}

impl Lines {
    fn line_limit(&self) -> usize {
        if self.unfinished.starts_with(super::transcript::REPLY.as_bytes()) {
            MAX_REPLY_BYTES
        } else {
            MAX_LINE_BYTES
        }
    }

    fn new(pipe: OwnedFd) -> io::Result<Self> {
        fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Lines { pipe: pipe.into(), unfinished: Vec::new(), has_ended: false })
    }

    fn read(&mut self, mut take: impl FnMut(&str)) {
        if self.has_ended {
            return;
        }
        let mut bytes = Vec::new();
        let count = (&self.pipe).take(READ_BYTES).read_to_end(&mut bytes);
        self.has_ended = count.is_ok_and(|count| (count as u64) < READ_BYTES);
        if self.has_ended {
            bytes.push(b'\n');
        }
        for byte in bytes {
            if byte == b'\n' {
                take(&String::from_utf8_lossy(&self.unfinished));
                self.unfinished.clear();
            } else if self.unfinished.len() < self.line_limit() {
                self.unfinished.push(byte);
            }
        }
    }
}
