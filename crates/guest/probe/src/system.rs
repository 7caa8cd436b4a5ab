//! Files, random numbers and error texts.

use crate::result::Result;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::time::Duration;
use rsa::rand_core::{TryCryptoRng, TryRng, utils};
use rustix::event::Timespec;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::rand::{GetRandomFlags, getrandom};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::text;

pub fn describe(errno: Errno) -> String {
    String::from(match errno {
        Errno::CONNREFUSED => "Connection refused",
        Errno::CONNRESET => "Connection reset by peer",
        Errno::TIMEDOUT => "Connection timed out",
        Errno::NETUNREACH => "Network is unreachable",
        Errno::HOSTUNREACH => "No route to host",
        Errno::ADDRNOTAVAIL => "Cannot assign requested address",
        Errno::AFNOSUPPORT => "Address family not supported by protocol",
        other => return lossy(&text!(other)),
    })
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

pub fn quoted(bytes: &[u8]) -> String {
    lossy(&text!(Quoted(bytes)))
}

pub fn timespec(time: Duration) -> Timespec {
    Timespec { tv_sec: time.as_secs() as i64, tv_nsec: time.subsec_nanos().into() }
}

pub fn read_file(path: &[u8]) -> Result<Vec<u8>> {
    let read = || {
        let file = rustix::fs::open(path, OFlags::RDONLY, Mode::empty())?;
        let (mut contents, mut chunk) = (Vec::new(), [0; 16 << 10]);
        while contents.len() as u64 <= scratchkit_certs::MAX_FILE_SIZE {
            match rustix::io::read(&file, &mut chunk)? {
                0 => return Ok(contents),
                length => contents.extend_from_slice(&chunk[..length]),
            }
        }
        Err(Errno::FBIG)
    };
    read().map_err(|errno| format!("cannot read {}: {}", quoted(path), describe(errno)))
}

/// The kernel's generator.
pub struct Random;

impl Random {
    pub fn fill(mut bytes: &mut [u8]) {
        while !bytes.is_empty() {
            let length = getrandom(&mut *bytes, GetRandomFlags::empty()).expect("Linux has getrandom since 3.17");
            bytes = &mut bytes[length..];
        }
    }
}

impl TryRng for Random {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> core::result::Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> core::result::Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> core::result::Result<(), Infallible> {
        Self::fill(bytes);
        Ok(())
    }
}

impl TryCryptoRng for Random {}
