//! Writes GVDB, GLib's file of nested hash tables. It is little-endian, which readers on any architecture take.

use super::gvariant::Value;
use std::collections::BTreeMap;

const HEADER: usize = 24;
const NO_PARENT: u32 = u32::MAX;

pub(super) type Table = BTreeMap<String, Item>;

pub(super) enum Item {
    Value(Value),
    Table(Table),
}

pub(super) fn write(root: &Table) -> Vec<u8> {
    let mut file = vec![0; HEADER];
    let place = add_table(&mut file, root);
    // Between them are a version and options, both zero.
    file[..8].copy_from_slice(b"GVariant");
    file[16..HEADER].copy_from_slice(&words(place));
    file
}

/// The names that do not start with a dot are listed under the empty name, where GSettings looks for them.
fn add_table(file: &mut Vec<u8>, table: &Table) -> [u32; 2] {
    let buckets = table.len() as u32 + 1;
    let mut items = Vec::from_iter(table.iter().map(|(name, item)| (&**name, Some(item))).chain([("", None)]));
    items.sort_by_key(|(name, _)| hash(name) % buckets);
    let is_listed = |name: &str| !name.is_empty() && !name.starts_with('.');
    let list = items.iter().take_while(|(_, item)| item.is_some()).count() as u32;

    // The first word says that there is no Bloom filter.
    let mut bytes = words([0, buckets]);
    let start_of = |bucket| items.partition_point(|(name, _)| hash(name) % buckets < bucket) as u32;
    bytes.extend(words((0..buckets).map(start_of)));
    for (name, item) in &items {
        let (kind, place) = match item {
            Some(Item::Value(value)) => (b'v', add(file, 8, &value.boxed().bytes)),
            Some(Item::Table(table)) => (b'H', add_table(file, table)),
            None => {
                let listed = (0..).zip(&items).filter(|(_, (name, _))| is_listed(name));
                (b'L', add(file, 4, &words(listed.map(|(place, _)| place))))
            }
        };
        let [name_start, _] = add(file, 1, name.as_bytes());
        bytes.extend(words([hash(name), if is_listed(name) { list } else { NO_PARENT }, name_start]));
        bytes.extend((name.len() as u16).to_le_bytes());
        bytes.extend([kind, 0]);
        bytes.extend(words(place));
    }
    add(file, 4, &bytes)
}

/// Where they start and end.
fn add(file: &mut Vec<u8>, alignment: usize, bytes: &[u8]) -> [u32; 2] {
    let start = file.len().next_multiple_of(alignment);
    file.resize(start, 0);
    file.extend(bytes);
    [start as u32, file.len() as u32]
}

fn words(numbers: impl IntoIterator<Item = u32>) -> Vec<u8> {
    numbers.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn hash(name: &str) -> u32 {
    name.bytes().fold(5381, |hash: u32, byte| hash.wrapping_mul(33).wrapping_add_signed((byte as i8).into()))
}
