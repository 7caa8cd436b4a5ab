//! /etc/ld.so.cache, in the format that glibc's `sysdeps/generic/dl-cache.h` describes.

use super::libc;
use crate::elf::rank;
use scratchkit_oci::Platform;
use scratchkit_tree::Tree;
use std::collections::BTreeMap;
use std::ffi::CStr;

pub const PATH: &str = "/etc/ld.so.cache";
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
/// Before glibc 2.32, a table in an older format comes first.
const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const HEADER: usize = 48;
const ENTRY: usize = 24;
/// A desktop's has about 0.1 MiB.
const MAX_SIZE: usize = 16 << 20;

/// The path for each library's name.
pub(crate) type Cache = BTreeMap<String, String>;

/// The entries that hold on every processor of the platform. Like the loader, this ignores a damaged file.
pub(crate) fn read(tree: &Tree, platform: Platform) -> Cache {
    let content = tree.resolve(PATH).ok().and_then(|found| found.entry.content());
    content.and_then(|content| decode(&content.read_at_most(MAX_SIZE as u64).ok()?, platform)).unwrap_or_default()
}

fn is_big_endian(platform: Platform) -> bool {
    platform == Platform::S390x
}

pub(crate) fn decode(mut file: &[u8], platform: Platform) -> Option<Cache> {
    let from_bytes = if is_big_endian(platform) { u32::from_be_bytes } else { u32::from_le_bytes };
    let word = |bytes: &[u8], at: usize| Some(from_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    if file.starts_with(OLD_MAGIC) {
        file = file.get(word(file, 12)?.checked_mul(12)?.checked_add(16)?.checked_next_multiple_of(8)?..)?;
    }
    let count = word(file.strip_prefix(MAGIC)?, 0)?;
    let text = |at: usize| Some(CStr::from_bytes_until_nul(file.get(at..)?).ok()?.to_string_lossy().into_owned());
    let (mut cache, mut room) = (Cache::new(), MAX_SIZE);
    for entry in file.get(HEADER..)?.get(..count.checked_mul(ENTRY)?)?.chunks(ENTRY) {
        let needs_features = entry[16..] != [0; 8];
        if word(entry, 0)? == libc::names(platform).cache_id as usize && !needs_features {
            let (name, path) = (text(word(entry, 4)?)?, text(word(entry, 8)?)?);
            room = room.checked_sub(name.len() + path.len())?;
            cache.entry(name).or_insert(path);
        }
    }
    Some(cache)
}

pub(crate) fn encode(cache: &Cache, platform: Platform) -> Vec<u8> {
    let (to_bytes, order): (fn(u32) -> [u8; 4], u8) =
        if is_big_endian(platform) { (u32::to_be_bytes, 3) } else { (u32::to_le_bytes, 2) };
    let mut sorted = Vec::from_iter(cache);
    // The loader bisects a table that descends.
    sorted.sort_by_cached_key(|(name, _)| std::cmp::Reverse(rank(name)));
    let (mut entries, mut strings) = (Vec::new(), Vec::new());
    for (name, path) in sorted {
        let [name, path] = [name, path].map(|text| {
            let offset = HEADER + ENTRY * cache.len() + strings.len();
            strings.extend(text.bytes().chain([0]));
            offset as u32
        });
        entries.extend([libc::names(platform).cache_id, name, path, 0, 0, 0].into_iter().flat_map(to_bytes));
    }
    let mut header = [MAGIC, &to_bytes(cache.len() as u32), &to_bytes(strings.len() as u32), &[order]].concat();
    header.resize(HEADER, 0);
    [header, entries, strings].concat()
}
