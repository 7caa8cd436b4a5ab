//! /etc/ld.so.cache, in the format that glibc's `sysdeps/generic/dl-cache.h` describes.

use super::libc;
use crate::elf::rank;
use scratchkit_oci::Platform;
use scratchkit_tree::Tree;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

pub const PATH: &str = "/etc/ld.so.cache";
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
/// Before glibc 2.32, a table in an older format comes first.
const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const HEADER: usize = 48;
const ENTRY: usize = 24;
const EXTENSION_MAGIC: u32 = 0xeaa4_2174;
/// The tag of the extension that lists the folders below `glibc-hwcaps`.
const HWCAPS_TAG: u32 = 1;
/// In the upper half of an entry's features, it says that the lower half is a place in that list.
const HWCAPS_BIT: u32 = 1 << 30;
/// A desktop's has about 0.1 MiB.
const MAX_SIZE: usize = 16 << 20;

/// The paths for each library's name. The loader takes the first.
pub(crate) type Cache = BTreeMap<String, Vec<String>>;

/// The entries that hold on every processor of the platform. Like the loader, this ignores a damaged file.
pub(crate) fn read(tree: &Tree, platform: Platform) -> Cache {
    let content = tree.resolve(PATH).ok().and_then(|found| found.entry.content());
    content.and_then(|content| decode(&content.read_at_most(MAX_SIZE as u64).ok()?, platform)).unwrap_or_default()
}

fn is_for(platform: Platform, mark: usize) -> bool {
    // A distribution's ldconfig says whether an ARM library has hard or soft floating point.
    let is_older_arm = matches!(platform, Platform::ArmV5 | Platform::ArmV6);
    mark == libc::names(platform).cache_id as usize || is_older_arm && [0x903, 0xb03].contains(&mark)
}

pub(crate) fn decode(mut file: &[u8], platform: Platform) -> Option<Cache> {
    let from_bytes = if platform.is_big_endian() { u32::from_be_bytes } else { u32::from_le_bytes };
    let word = |bytes: &[u8], at: usize| Some(from_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    if file.starts_with(OLD_MAGIC) {
        file = file.get(word(file, 12)?.checked_mul(12)?.checked_add(16)?.checked_next_multiple_of(8)?..)?;
    }
    let count = word(file.strip_prefix(MAGIC)?, 0)?;
    let text = |at: usize| Some(CStr::from_bytes_until_nul(file.get(at..)?).ok()?.to_string_lossy().into_owned());
    let (mut cache, mut room) = (Cache::new(), MAX_SIZE);
    for entry in file.get(HEADER..)?.get(..count.checked_mul(ENTRY)?)?.chunks(ENTRY) {
        let needs_features = entry[16..] != [0; 8];
        if is_for(platform, word(entry, 0)?) && !needs_features {
            let (name, path) = (text(word(entry, 4)?)?, text(word(entry, 8)?)?);
            room = room.checked_sub(name.len() + path.len())?;
            cache.entry(name).or_default().push(path);
        }
    }
    Some(cache)
}

/// `variants` are the libraries in folders such as `glibc-hwcaps/x86-64-v3`.
pub(crate) fn encode<'a>(cache: &'a Cache, variants: &'a Cache, platform: Platform) -> Vec<u8> {
    let (to_bytes, order): (fn(u32) -> [u8; 4], u8) =
        if platform.is_big_endian() { (u32::to_be_bytes, 3) } else { (u32::to_le_bytes, 2) };
    let rows = |cache: &'a Cache, are_variants: bool| {
        let level = move |path: &'a String| path.rsplit('/').nth(1).filter(|_| are_variants);
        cache.iter().flat_map(move |(name, paths)| paths.iter().map(move |path| (name, level(path), path)))
    };
    let mut sorted = Vec::from_iter(rows(variants, true).chain(rows(cache, false)));
    // The loader bisects a table that descends, and looks at no variant after an ordinary entry.
    sorted.sort_by_cached_key(|(name, level, _)| (std::cmp::Reverse(rank(name)), level.is_none(), *level));
    let levels = BTreeSet::from_iter(sorted.iter().filter_map(|(_, level, _)| *level));

    let (mut entries, mut strings) = (Vec::new(), Vec::new());
    let mut store = |text: &str| {
        let offset = HEADER + ENTRY * sorted.len() + strings.len();
        strings.extend(text.bytes().chain([0]));
        offset as u32
    };
    for (name, level, path) in &sorted {
        let place = levels.iter().position(|known| Some(*known) == *level);
        let (upper, lower) = place.map_or((0, 0), |place| (HWCAPS_BIT, place as u32));
        let [first, second] = if platform.is_big_endian() { [upper, lower] } else { [lower, upper] };
        let entry = [libc::names(platform).cache_id, store(name), store(path), 0, first, second];
        entries.extend(entry.into_iter().flat_map(to_bytes));
    }
    let levels = Vec::from_iter(levels.into_iter().map(store));

    let mut file = [MAGIC, &to_bytes(sorted.len() as u32), &to_bytes(strings.len() as u32), &[order]].concat();
    file.resize(HEADER, 0);
    file.extend(entries.into_iter().chain(strings));
    if !levels.is_empty() {
        let start = file.len().next_multiple_of(4);
        file[32..36].copy_from_slice(&to_bytes(start as u32));
        file.resize(start, 0);
        let directory = [EXTENSION_MAGIC, 1, HWCAPS_TAG, 0, start as u32 + 24, 4 * levels.len() as u32];
        file.extend(directory.into_iter().chain(levels).flat_map(to_bytes));
    }
    file
}
