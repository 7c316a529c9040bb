//! Tells systemd that the JVM is up. The launcher becomes the JVM, so a short-lived watcher tells.

use std::{
    ffi::OsStr,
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

use super::ready::{self, Outcome, Until};
use crate::plan::Listening;

pub const SOCKET_VARIABLE: &str = "NOTIFY_SOCKET";
const BARRIER_PATIENCE_MS: u16 = 1000;

/// Call it while this process has one thread and holds no lock.
pub fn watch_this_process(socket: &OsStr, listening: &Listening) -> io::Result<()> {
    let (jvm, systemd) = (Pid::this(), connect(socket)?);
    // SAFETY: with one thread, a forked child may do anything.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        return Ok(waitpid(child, None).map(drop)?);
    }
    // The second fork hands the watcher to systemd. The JVM would never reap it.
    // SAFETY: as above.
    let is_watcher = matches!(unsafe { fork() }, Ok(ForkResult::Child));
    // The unit's TimeoutStartSec= is the only time limit.
    if is_watcher && ready::wait(jvm, listening, Until::Up, Duration::MAX) == Outcome::Listening {
        let _ = send_ready(&systemd);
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
fn send_ready(systemd: &UnixDatagram) -> io::Result<()> {
    systemd.send(b"READY=1")?;
    let (reader, writer) = io::pipe()?;
    let descriptors = [writer.as_raw_fd()];
    let (barrier, rights) =
        ([IoSlice::new(b"BARRIER=1")], [ControlMessage::ScmRights(&descriptors)]);
    sendmsg::<()>(systemd.as_raw_fd(), &barrier, &rights, MsgFlags::empty(), None)?;
    drop(writer);
    poll(&mut [PollFd::new(reader.as_fd(), PollFlags::empty())], BARRIER_PATIENCE_MS)?;
    Ok(())
}
