//! The symbols that an ELF file defines, looked up through its own hash table as a loader does.

use super::Elf;
use super::imports::HIDDEN;
use object::Endian;
use object::elf::{self, DT_GNU_HASH, DT_HASH};
use scratchkit_common::{Result, ensure};
use scratchkit_oci::Platform;
use scratchkit_tree::Content;

/// A name with both of its hashes, since it is looked up in many files.
pub(crate) struct Name<'a> {
    text: &'a [u8],
    gnu_hash: u32,
    old_hash: u32,
}

impl<'a> Name<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let text = text.as_bytes();
        Self { text, gnu_hash: elf::gnu_hash(text), old_hash: elf::hash(text) }
    }
}

/// The version that a symbol is defined with.
pub(crate) struct Version {
    /// Below 2 it has none.
    pub(crate) number: u16,
    pub(crate) is_hidden: bool,
}

#[derive(Default)]
pub(crate) struct Exports {
    /// The first symbol of GNU's table. Without it, this is the older table of System V.
    first: Option<u32>,
    buckets: Vec<u32>,
    chains: Vec<u32>,
    symbols: Vec<u8>,
    versions: Vec<u8>,
    strings: Vec<u8>,
}

impl Exports {
    pub(crate) fn read(elf: &Elf, content: &Content) -> Result<Self> {
        let layout = &elf.dynamic.layout;
        let table = match (layout.value(DT_GNU_HASH), layout.value(DT_HASH)) {
            (Some(_), _) => Self::gnu_table(elf, content)?,
            (None, Some(_)) => Self::old_table(elf, content)?,
            (None, None) => return Ok(Self::default()),
        };
        let count = u64::from(table.first.unwrap_or(0)) + table.chains.len() as u64;
        Ok(Self {
            symbols: layout.read(content, elf::DT_SYMTAB, 0, count * symbol_layout(elf).0 as u64)?,
            versions: layout.read(content, elf::DT_VERSYM, 0, count * 2)?,
            strings: layout.read(content, elf::DT_STRTAB, 0, layout.value(elf::DT_STRSZ).unwrap_or(0))?,
            ..table
        })
    }

    fn gnu_table(elf: &Elf, content: &Content) -> Result<Self> {
        let words = |start: u64, count: u64| elf.dynamic.layout.words(content, DT_GNU_HASH, start * 4, count);
        let header = words(0, 4)?;
        let (bucket_count, first) = (u64::from(header[0]), header[1]);
        let buckets_at = 4 + u64::from(header[2]) * if elf.is_64 { 2 } else { 1 };
        let buckets = words(buckets_at, bucket_count)?;
        let mut chains = Vec::new();
        // Nothing gives the table's length. It ends with the last bucket's chain, at an odd word.
        if let Some(last) = buckets.iter().max().filter(|last| **last > 0).and_then(|last| last.checked_sub(first)) {
            chains = words(buckets_at + bucket_count, u64::from(last) + 1)?;
            while chains.last().is_some_and(|hash| hash & 1 == 0) {
                ensure!(chains.len() - (last as usize) < 1 << 16, "its hash table has no end");
                chains.extend(words(buckets_at + bucket_count + chains.len() as u64, 1)?);
            }
        }
        Ok(Self { first: Some(first), buckets, chains, ..Self::default() })
    }

    fn old_table(elf: &Elf, content: &Content) -> Result<Self> {
        // On s390x the numbers have 64 bits, of which the second half is the lower.
        let width = if elf.platform == Ok(Platform::S390x) { 2 } else { 1 };
        let numbers = |start: u64, count: u64| -> Result<Vec<u32>> {
            let words = elf.dynamic.layout.words(content, DT_HASH, start * width * 4, count * width)?;
            Ok(words.into_iter().skip(width as usize - 1).step_by(width as usize).collect())
        };
        let header = numbers(0, 2)?;
        let (bucket_count, chain_count) = (u64::from(header[0]), u64::from(header[1]));
        let (buckets, chains) = (numbers(2, bucket_count)?, numbers(2 + bucket_count, chain_count)?);
        Ok(Self { buckets, chains, ..Self::default() })
    }

    /// Whether `elf`, which these are the exports of, defines `name` with a version that `fits`.
    pub(crate) fn defines(&self, elf: &Elf, name: &Name<'_>, fits: impl Fn(Version) -> bool) -> bool {
        let hash = if self.first.is_some() { name.gnu_hash } else { name.old_hash };
        let Some(bucket) = (hash as usize).checked_rem(self.buckets.len()) else { return false };
        let mut index = self.buckets[bucket] as usize;
        // The bound ends a chain that leads in a circle.
        for _ in 0..self.chains.len() {
            let place = index.checked_sub(self.first.unwrap_or(0) as usize).filter(|_| index > 0);
            let Some(&link) = place.and_then(|place| self.chains.get(place)) else { break };
            if (self.first.is_none() || link | 1 == hash | 1) && self.version(elf, index, name).is_some_and(&fits) {
                return true;
            }
            index = match self.first {
                Some(_) if link & 1 == 1 => break,
                Some(_) => index + 1,
                None => link as usize,
            };
        }
        false
    }

    /// `None` unless the symbol at `index` is a definition of `name`.
    fn version(&self, elf: &Elf, index: usize, name: &Name<'_>) -> Option<Version> {
        let ((size, info_at), endian) = (symbol_layout(elf), elf.dynamic.layout.endian);
        let symbol = self.symbols.get(index * size..)?.get(..size)?;
        let rest = self.strings.get(endian.read_u32(*symbol.first_chunk()?) as usize..)?.strip_prefix(name.text)?;
        let (is_local, is_undefined) = (symbol[info_at] >> 4 == 0, symbol[info_at + 2..][..2] == [0, 0]);
        let version = self.versions.as_chunks().0.get(index).map_or(1, |bytes| endian.read_u16(*bytes));
        let version = Version { number: version & !HIDDEN, is_hidden: version & HIDDEN != 0 };
        (rest.first() == Some(&0) && !is_local && !is_undefined).then_some(version)
    }
}

/// The size of a symbol, and where its `st_info` is, which `st_other` and `st_shndx` follow.
fn symbol_layout(elf: &Elf) -> (usize, usize) {
    if elf.is_64 { (24, 4) } else { (16, 12) }
}
