//! `probe`'s resolver, with its files and its sockets replaced by the input: resolv.conf, hosts, and then each packet.
//! Every address comes from the hosts file or from a reply to our own query.
#![no_main]

extern crate alloc;

#[path = "../../crates/guest/probe/src/lookup/mod.rs"]
mod lookup;
#[path = "../../crates/guest/probe/src/result.rs"]
mod result;

use libfuzzer_sys::fuzz_target;
use result::Result;
use scratchkit_fuzz::{contains, parts};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::net::IpAddr;

const QUERY_ID: [u8; 2] = *b"id";

#[derive(Default)]
struct World {
    resolv_conf: Vec<u8>,
    hosts: Vec<u8>,
    packets: VecDeque<Vec<u8>>,
    /// The packets that were received, without datagrams that have another id.
    believable: Vec<u8>,
}

thread_local! {
    static WORLD: RefCell<World> = RefCell::default();
}

mod system {
    use crate::{QUERY_ID, Result, WORLD};

    pub struct Random;

    impl Random {
        pub fn fill(bytes: &mut [u8]) {
            bytes.copy_from_slice(&QUERY_ID);
        }
    }

    pub fn lossy(bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes).into()
    }

    pub fn read_file(path: &[u8]) -> Result<Vec<u8>> {
        Ok(WORLD.with_borrow(|world| if path == b"/etc/hosts" { &world.hosts } else { &world.resolv_conf }.clone()))
    }
}

mod socket {
    use crate::{QUERY_ID, Result, WORLD};
    use rustix::net::SocketType;
    use std::net::SocketAddr;
    use std::time::Duration;

    pub struct Socket(SocketType);

    impl Socket {
        pub fn connect(_: &[SocketAddr], kind: SocketType) -> Result<Self> {
            Ok(Self(kind))
        }

        pub fn limit_receiving(&self, patience: Duration) -> Result<()> {
            assert!(!patience.is_zero(), "to the kernel, zero means no limit");
            Ok(())
        }

        pub fn send(&self, query: &[u8]) -> Result<()> {
            assert!(query.len() <= 512, "a query must fit the smallest datagram");
            Ok(())
        }

        pub fn receive(&self) -> Result<Vec<u8>> {
            WORLD.with_borrow_mut(|world| {
                let packet = world.packets.pop_front().ok_or("no answer")?;
                if self.0 == SocketType::STREAM || packet.starts_with(&QUERY_ID) {
                    world.believable.extend(&packet);
                }
                Ok(packet)
            })
        }
    }
}

fuzz_target!(|input: &[u8]| {
    let mut parts = parts(input).map(<[u8]>::to_vec);
    let (resolv_conf, hosts) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_listed = contains(&hosts.to_ascii_lowercase(), b"db");
    WORLD.set(World { resolv_conf, hosts, packets: parts.collect(), believable: Vec::new() });

    let Ok(addresses) = lookup::addresses("db") else { return };
    assert!(!addresses.is_empty());
    let believable = WORLD.take().believable;
    for address in addresses {
        let was_received = match address {
            IpAddr::V4(address) => contains(&believable, &address.octets()),
            IpAddr::V6(address) => contains(&believable, &address.octets()),
        };
        assert!(was_received || is_listed && believable.is_empty(), "{address} came from nowhere");
    }
});
