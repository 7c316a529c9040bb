//! A loopback port that is kept free for a JVM that has yet to start.

use std::{
    io,
    os::fd::{AsRawFd, OwnedFd},
};

use nix::sys::socket::{
    AddressFamily, SockFlag, SockType, SockaddrIn, bind, getsockname, setsockopt, socket, sockopt,
};

/// While its socket is bound, the kernel gives the port to nobody who asks for any free one. It
/// does not listen and allows reuse, so a JVM that names the port gets it.
pub struct ReservedPort {
    pub number: u16,
    _socket: OwnedFd,
}

impl ReservedPort {
    pub fn new() -> io::Result<Self> {
        let socket = socket(AddressFamily::Inet, SockType::Stream, SockFlag::SOCK_CLOEXEC, None)?;
        setsockopt(&socket, sockopt::ReuseAddr, &true)?;
        bind(socket.as_raw_fd(), &SockaddrIn::new(127, 0, 0, 1, 0))?;
        let number = getsockname::<SockaddrIn>(socket.as_raw_fd())?.port();
        Ok(ReservedPort { number, _socket: socket })
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn it_goes_only_to_one_who_names_it() {
        let reserved = Vec::from_iter((0..100).map(|_| ReservedPort::new().unwrap()));
        for _ in 0..2000 {
            let any = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            assert!(reserved.iter().all(|port| port.number != any));
        }
        TcpListener::bind(("127.0.0.1", reserved[0].number)).unwrap();
    }
}
