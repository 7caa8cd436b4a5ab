//! The rows of /proc/net/tcp and tcp6.

use alloc::vec::Vec;
use scratchkit_bare::number::decimal;
use scratchkit_bare::text;
use scratchkit_syntax::text::split_at_first;

const LISTEN: &[u8] = b"0A";

pub(super) struct Socket {
    /// 4 or 16 bytes, in the network's order.
    address: Vec<u8>,
    pub(super) port: u32,
    pub(super) uid: u32,
}

impl Socket {
    /// Gives nothing for the heading, and for a socket in another state.
    pub(super) fn listening(row: &[u8]) -> Option<Self> {
        let field = |index| row.split(|byte| *byte == b' ').filter(|field| !field.is_empty()).nth(index);
        field(3).filter(|state| *state == LISTEN)?;
        let (digits, port) = split_at_first(field(1)?, b':');
        let mut address = Vec::new();
        for word in digits.chunks(8) {
            // The kernel prints each four bytes as a number in the machine's own order.
            address.extend_from_slice(&hexadecimal(word)?.to_ne_bytes());
        }
        if let [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, mapped @ ..] = &address[..] {
            address = mapped.to_vec();
        }
        Some(Self { address, port: hexadecimal(port?)?, uid: decimal(field(7)?)? })
    }

    /// It listens in every container on a network that a user made.
    pub(super) fn is_dockers_dns(&self) -> bool {
        self.address == [127, 0, 0, 11]
    }

    /// Where a client on this machine reaches it.
    pub(super) fn host(&self, has_loopback_v6: bool) -> Vec<u8> {
        let is_wildcard = self.address.iter().all(|byte| *byte == 0);
        match self.address[..] {
            [a, b, c, d] if !is_wildcard => {
                text!(u32::from(a), ".", u32::from(b), ".", u32::from(c), ".", u32::from(d))
            }
            [_, _, _, _] => text!("127.0.0.1"),
            _ if is_wildcard => text!(if has_loopback_v6 { "::1" } else { "127.0.0.1" }),
            _ => show_v6(&self.address),
        }
    }
}

fn hexadecimal(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, digit| Some(value << 4 | char::from(*digit).to_digit(16)?))
}

/// With `::` for the first run of zeros.
fn show_v6(address: &[u8]) -> Vec<u8> {
    let (mut shown, mut has_gap) = (Vec::new(), false);
    for pair in address.as_chunks().0 {
        let (group, is_in_gap) = (u16::from_be_bytes(*pair), shown.ends_with(b"::"));
        if group == 0 && !has_gap {
            shown.extend_from_slice(b"::");
            has_gap = true;
        } else if group != 0 || !is_in_gap {
            if !shown.is_empty() && !is_in_gap {
                shown.push(b':');
            }
            for shift in [12, 8, 4, 0].into_iter().filter(|shift| *shift == 0 || group >> shift != 0) {
                shown.push(b"0123456789abcdef"[usize::from(group >> shift & 15)]);
            }
        }
    }
    shown
}

#[test]
fn an_address_reads_back_from_the_kernels_form() {
    use alloc::{format, string::String};
    use core::net::IpAddr;
    let same = ["10.1.2.3", "::1", "fd00::", "2001:db8::a0:0:0:1", "1:2:3:4:5:6:7:8"].map(|it| (it, it));
    for (bound, host) in
        same.into_iter().chain([("0.0.0.0", "127.0.0.1"), ("::", "::1"), ("::ffff:1.2.3.4", "1.2.3.4")])
    {
        let bytes = match bound.parse().unwrap() {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        };
        let digits: String = bytes.as_chunks().0.iter().map(|it| format!("{:08X}", u32::from_ne_bytes(*it))).collect();
        let row = |state| format!("   0: {digits}:1538 00000000:0000 {state} 0:0 00:0 00000000   999        0 7 1");
        let socket = Socket::listening(row("0A").as_bytes()).unwrap();
        assert_eq!((socket.host(true), socket.port, socket.uid), (host.into(), 5432, 999));
        assert!(Socket::listening(row("01").as_bytes()).is_none());
    }
}
