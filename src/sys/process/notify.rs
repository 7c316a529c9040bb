//! Tells systemd that the JVM is up. The launcher becomes the JVM, so a short-lived watcher tells.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, IoSlice},
    os::{
        fd::{AsFd, AsRawFd},
        linux::net::SocketAddrExt,
        unix::{
            ffi::OsStrExt,
            net::{SocketAddr, UnixDatagram},
        },
    },
    time::Duration,
};

use nix::{
    poll::{PollFd, PollFlags, poll},
    sys::{
        socket::{ControlMessage, MsgFlags, sendmsg},
        wait::waitpid,
    },
    unistd::{ForkResult, Pid, fork},
};

use super::ready::{Progress, Watch};
use crate::launch::{Plan, service::Service};

pub const SOCKET_VARIABLE: &str = "NOTIFY_SOCKET";
const BARRIER_PATIENCE_MS: u16 = 1000;

/// Call it while this process has one thread and holds no lock.
pub fn watch_this_process(socket: &OsStr, plan: &Plan, slot: usize) -> io::Result<()> {
    let systemd = connect(socket)?;
    let mut watch = Watch::new(Pid::this(), plan.files.log_file(slot, "log"), &plan.listening);
    let attempt = plan.service.as_ref().map(Service::attempt_file);
    // Without the file a start is only looked into less closely.
    let _ = attempt.as_ref().map(File::create);
    // SAFETY: with one thread, a forked child may do anything.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        return Ok(waitpid(child, None).map(drop)?);
    }
    // The second fork hands the watcher to systemd. The JVM would never reap it.
    // SAFETY: as above.
    if let Ok(ForkResult::Child) = unsafe { fork() } {
        // The unit's TimeoutStartSec= is the only time limit.
        let message = match watch.wait(Progress::Up, Duration::MAX) {
            Progress::Up => Some("READY=1"),
            // Without READY, systemd would kill a JVM that may well be working.
            Progress::Unknown => Some("READY=1\nSTATUS=Started; cannot tell whether it is up"),
            _ => None,
        };
        if let Some(message) = message {
            let _ = attempt.map(std::fs::remove_file);
            let _ = send(&systemd, message);
        }
    }
    std::process::exit(0)
}

fn connect(socket: &OsStr) -> io::Result<UnixDatagram> {
    let address = match socket.as_bytes() {
        [b'@', name @ ..] => SocketAddr::from_abstract_name(name),
        _ => SocketAddr::from_pathname(socket),
    };
    let systemd = UnixDatagram::unbound()?;
    systemd.connect_addr(&address?)?;
    Ok(systemd)
}

/// systemd finds the unit by the sender's pid, so the sender stays until the message is read.
/// That is when systemd closes the descriptor that comes with a barrier.
fn send(systemd: &UnixDatagram, message: &str) -> io::Result<()> {
    systemd.send(message.as_bytes())?;
    let (reader, writer) = io::pipe()?;
    let descriptors = [writer.as_raw_fd()];
    let (barrier, rights) =
        ([IoSlice::new(b"BARRIER=1")], [ControlMessage::ScmRights(&descriptors)]);
    sendmsg::<()>(systemd.as_raw_fd(), &barrier, &rights, MsgFlags::empty(), None)?;
    drop(writer);
    poll(&mut [PollFd::new(reader.as_fd(), PollFlags::empty())], BARRIER_PATIENCE_MS)?;
    Ok(())
}
