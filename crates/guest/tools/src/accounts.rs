//! The names in `/etc/passwd` and `/etc/group`. An image may have neither file, and a uid may be in neither.

use alloc::vec::Vec;
use rustix::buffer::spare_capacity;
use rustix::fs::OFlags;
use scratchkit_bare::number::decimal;
use scratchkit_bare::{files, text};

pub(crate) struct Names(Vec<u8>);

impl Names {
    pub(crate) fn of_users() -> Self {
        Self::read(b"/etc/passwd")
    }

    pub(crate) fn of_groups() -> Self {
        Self::read(b"/etc/group")
    }

    pub(crate) fn none() -> Self {
        Self(Vec::new())
    }

    fn read(path: &[u8]) -> Self {
        let mut bytes = Vec::with_capacity(4096);
        if let Ok(file) = files::open(path, OFlags::RDONLY, 0) {
            while rustix::io::read(&file, spare_capacity(&mut bytes)).is_ok_and(|read| read > 0) {
                bytes.reserve(4096);
            }
        }
        Self(bytes)
    }

    pub(crate) fn find(&self, id: u32) -> Option<&[u8]> {
        self.0.split(|byte| *byte == b'\n').find_map(|line| {
            let mut fields = line.split(|byte| *byte == b':');
            let name = fields.next()?;
            (decimal(fields.nth(1)?)? == id).then_some(name)
        })
    }

    pub(crate) fn name_or_number(&self, id: u32) -> Vec<u8> {
        self.find(id).map_or_else(|| text!(id), <[u8]>::to_vec)
    }
}
