//! Sockets. They block without a limit, because the supervisor keeps the time.

use crate::result::Result;
use crate::system::{describe, timespec};
use alloc::vec::Vec;
use core::net::SocketAddr;
use core::time::Duration;
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fd::{AsFd, OwnedFd};
use rustix::io::{self, Errno};
use rustix::net::{AddressFamily, SocketFlags, SocketType, sockopt};

/// How long one address is tried alone (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);

pub struct Socket(OwnedFd);

impl Socket {
    /// Connects to whichever address accepts first.
    pub fn connect(addresses: &[SocketAddr], kind: SocketType) -> Result<Self> {
        let (mut untried, mut pending, mut failures) = (addresses.iter(), Vec::new(), Vec::new());
        loop {
            match untried.next().map(|address| begin(address, kind)) {
                Some(Ok(socket)) => pending.push(socket),
                Some(Err(errno)) => {
                    failures.push(errno);
                    continue;
                }
                None if pending.is_empty() => break,
                None => {}
            }
            let mut polled: Vec<_> = pending.iter().map(|socket| PollFd::new(socket, PollFlags::OUT)).collect();
            poll(&mut polled, Some(&timespec(HEAD_START))).map_err(describe)?;
            if let Some(settled) = polled.iter().position(|socket| !socket.revents().is_empty()) {
                let socket = pending.remove(settled);
                match sockopt::socket_error(&socket).flatten().and_then(|()| io::ioctl_fionbio(&socket, false)) {
                    Ok(()) => return Ok(Self(socket)),
                    Err(errno) => failures.push(errno),
                }
            }
        }
        // A refusal says more than the lack of IPv6 does.
        let telling = failures.into_iter().min_by_key(|errno| *errno != Errno::CONNREFUSED);
        Err(describe(telling.unwrap_or(Errno::ADDRNOTAVAIL)))
    }

    pub fn limit_receiving(&self, patience: Duration) -> Result<()> {
        sockopt::set_socket_timeout(&self.0, sockopt::Timeout::Recv, Some(patience)).map_err(describe)
    }

    pub fn send(&self, bytes: &[u8]) -> Result<()> {
        scratchkit_bare::output::write_all(self.0.as_fd(), bytes).map_err(describe)
    }

    /// Empty at the end of the stream.
    pub fn receive(&self) -> Result<Vec<u8>> {
        let mut piece = Vec::with_capacity(16 << 10);
        match io::retry_on_intr(|| io::read(&self.0, spare_capacity(&mut piece))) {
            Ok(_) => Ok(piece),
            Err(Errno::AGAIN) => Err("no answer".into()),
            Err(errno) => Err(describe(errno)),
        }
    }
}

fn begin(address: &SocketAddr, kind: SocketType) -> io::Result<OwnedFd> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = rustix::net::socket_with(family, kind, SocketFlags::NONBLOCK, None)?;
    match rustix::net::connect(&socket, address) {
        Ok(()) | Err(Errno::INPROGRESS) => Ok(socket),
        Err(errno) => Err(errno),
    }
}
