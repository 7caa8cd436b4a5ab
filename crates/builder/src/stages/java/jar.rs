//! Reads where a jar's members lie, and writes a jar of members that are compressed already.
//!
//! Every byte of the result decides a digest, so no library chooses the headers.

use scratchkit_common::Result;
use scratchkit_tree::Content;
use std::io::{BufReader, Read, Seek, SeekFrom};
use zip::{CompressionMethod, ZipArchive};

/// The record that ends a zip file, if that has no comment.
const END_SIZE: u64 = 22;
const MAX_TEXT_SIZE: u64 = 4 << 20;

#[derive(Clone)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) is_deflated: bool,
    /// As they are in the jar.
    pub(super) bytes: Content,
    size: u32,
    crc: u32,
    /// The time of day and the date, in the form of MS-DOS.
    modified: [u16; 2],
}

impl Member {
    pub(super) fn read(&self) -> Option<Vec<u8>> {
        let stored = self.bytes.read_at_most(MAX_TEXT_SIZE).ok()?;
        if !self.is_deflated {
            return Some(stored);
        }
        let mut bytes = Vec::new();
        flate2::read::DeflateDecoder::new(&stored[..]).take(MAX_TEXT_SIZE).read_to_end(&mut bytes).ok()?;
        (bytes.len() == self.size as usize).then_some(bytes)
    }

    pub(super) fn with_bytes(self, bytes: Vec<u8>) -> Self {
        let mut crc = flate2::Crc::new();
        crc.update(&bytes);
        Self { is_deflated: false, size: bytes.len() as u32, crc: crc.sum(), bytes: Content::memory(bytes), ..self }
    }
}

/// `None` unless it is an ordinary jar with nothing in front, and with a member whose name starts with `needed`.
pub(super) fn members(jar: &Content, needed: &str) -> Option<Vec<Member>> {
    if jar.head(4).ok()? != b"PK\x03\x04" || !directory_mentions(jar, needed) {
        return None;
    }
    let mut zip = ZipArchive::new(BufReader::with_capacity(512, jar.open().ok()?)).ok()?;
    let count = zip.len();
    let member = |index| {
        let file = zip.by_index_raw(index).ok()?;
        let is_deflated = file.compression() == CompressionMethod::Deflated;
        (!file.encrypted() && (is_deflated || file.compression() == CompressionMethod::Stored)).then_some(())?;
        let modified = file.last_modified().unwrap_or_default();
        Some(Member {
            name: str::from_utf8(file.name_raw()).ok()?.to_owned(),
            is_deflated,
            bytes: jar.part(file.data_start()?, file.compressed_size()).ok()?,
            size: file.size().try_into().ok()?,
            crc: file.crc32(),
            modified: [modified.timepart(), modified.datepart()],
        })
    };
    (0..count).map(member).collect()
}

pub(in crate::stages) fn has_class(jar: &Content, class: &str) -> bool {
    directory_mentions(jar, &format!("{}.class", class.replace('.', "/")))
}

/// Much cheaper than listing the members.
fn directory_mentions(jar: &Content, name: &str) -> bool {
    let directory = || {
        let (mut file, mut end) = (jar.open().ok()?, [0; END_SIZE as usize]);
        file.seek(SeekFrom::Start(jar.size().checked_sub(END_SIZE)?)).and_then(|_| file.read_exact(&mut end)).ok()?;
        let size = u64::from(u32::from_le_bytes(*end.strip_prefix(b"PK\x05\x06")?[8..].first_chunk()?));
        jar.part(jar.size().checked_sub(END_SIZE + size)?, size).ok()?.head(size).ok()
    };
    directory().is_some_and(|bytes| memchr::memmem::find(&bytes, name.as_bytes()).is_some())
}

/// `None` if it would need Zip64.
pub(super) fn write(members: &[Member]) -> Result<Option<Vec<u8>>> {
    const VERSION: u16 = 20;
    const NAMES_ARE_UTF8: u16 = 1 << 11;
    const DEFLATED: u16 = 8;
    let shorts = |values: &[u16]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let longs = |values: &[u32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let size: u64 = members.iter().map(|member| member.bytes.size() + 2 * member.name.len() as u64 + 76).sum();
    if members.len() >= u16::MAX.into() || size >= u32::MAX.into() {
        return Ok(None);
    }
    let (mut jar, mut directory) = (Vec::with_capacity((size + END_SIZE) as usize), Vec::new());
    for Member { name, is_deflated, bytes, size, crc, modified: [time, date] } in members {
        let header = [
            shorts(&[VERSION, NAMES_ARE_UTF8, if *is_deflated { DEFLATED } else { 0 }, *time, *date]),
            longs(&[*crc, bytes.size() as u32, *size]),
            shorts(&[name.len() as u16, 0]),
        ]
        .concat();
        // No comment, the first disk, and no attributes.
        let place = [shorts(&[0; 3]), longs(&[0, jar.len() as u32])].concat();
        directory.extend([b"PK\x01\x02", &shorts(&[VERSION])[..], &header, &place, name.as_bytes()].concat());
        jar.extend([&b"PK\x03\x04"[..], &header[..], name.as_bytes(), &bytes.head(u64::MAX)?].concat());
    }
    let (count, place) = (members.len() as u16, longs(&[directory.len() as u32, jar.len() as u32]));
    jar.extend([&directory[..], b"PK\x05\x06", &shorts(&[0, 0, count, count]), &place, &shorts(&[0])].concat());
    Ok(Some(jar))
}
