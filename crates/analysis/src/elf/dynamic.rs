//! The dynamic segment of an ELF file. Like a loader, this ignores sections, which may have been stripped.

use super::layout::Layout;
use object::read::elf::{Dyn, ProgramHeader};
use object::{Endianness, Pod, ReadRef, elf};
use scratchkit_common::{Context, Result, ensure, error};
use std::collections::BTreeMap;

/// Real files need a few dozen KiB at most.
const MAX_READ: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Dynamic {
    pub(crate) needed: Vec<String>,
    /// The libraries that this one is a filter for, and whether each must be there, as with `-F` and not with `-f`.
    pub(crate) filtered: Vec<(String, bool)>,
    pub(crate) soname: Option<String>,
    pub(crate) rpath: Option<String>,
    pub(crate) runpath: Option<String>,
    /// Linked with `-z nodefaultlib`.
    pub(crate) shuns_default_folders: bool,
    /// For each library, the symbol versions that it must define.
    pub(crate) needed_versions: Vec<(String, Vec<String>)>,
    pub(crate) defined_versions: Vec<String>,
    /// The needed and the defined ones, by the numbers that symbols have for them.
    pub(crate) version_names: BTreeMap<u16, String>,
    /// Linked with `-z now`.
    pub(crate) binds_now: bool,
    pub(super) layout: Layout,
}

impl Dynamic {
    pub(crate) fn read<'data, Segment: ProgramHeader<Endian = Endianness>>(
        segments: &[Segment],
        endian: Endianness,
        data: impl ReadRef<'data>,
    ) -> Result<Self> {
        let mut dynamic = Self::default();
        let Some(segment) = segments.iter().find(|segment| segment.p_type(endian) == elf::PT_DYNAMIC) else {
            return Ok(dynamic);
        };
        let mut tables = Tables { data, endian, strings: None, bytes_read: 0, version_names: BTreeMap::new() };
        tables.count(segment.file_range(endian).1)?;
        let entries = segment.dynamic(endian, data)?.unwrap_or_default();
        let entries = entries.iter().map(|entry| (entry.tag(endian), entry.val(endian)));
        let entries = entries.take_while(|(tag, _)| *tag != elf::DT_NULL).collect();
        let loaded = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
        let place = |it: &Segment| (it.p_vaddr(endian).into(), it.file_range(endian).0, it.file_range(endian).1);
        let layout = Layout { endian, entries, segments: loaded.map(place).collect() };
        tables.strings = layout.offset(elf::DT_STRTAB)?;
        for &(tag, value) in &layout.entries {
            match tag {
                elf::DT_NEEDED => dynamic.needed.push(tables.string(value)?),
                elf::DT_FILTER | elf::DT_AUXILIARY => {
                    dynamic.filtered.push((tables.string(value)?, tag == elf::DT_FILTER))
                }
                elf::DT_SONAME => dynamic.soname = Some(tables.string(value)?),
                elf::DT_RPATH => dynamic.rpath = Some(tables.string(value)?),
                elf::DT_RUNPATH => dynamic.runpath = Some(tables.string(value)?),
                elf::DT_BIND_NOW => dynamic.binds_now = true,
                elf::DT_FLAGS => dynamic.binds_now |= value & elf::DF_BIND_NOW.0 != 0,
                elf::DT_FLAGS_1 => {
                    dynamic.binds_now |= value & elf::DF_1_NOW.0 != 0;
                    dynamic.shuns_default_folders = value & elf::DF_1_NODEFLIB.0 != 0;
                }
                _ => {}
            }
        }
        dynamic.needed_versions = tables.needed_versions(layout.offset(elf::DT_VERNEED)?)?;
        dynamic.defined_versions = tables.defined_versions(layout.offset(elf::DT_VERDEF)?)?;
        Ok(Self { version_names: tables.version_names, layout, ..dynamic })
    }
}

struct Tables<Data> {
    data: Data,
    endian: Endianness,
    strings: Option<u64>,
    bytes_read: u64,
    version_names: BTreeMap<u16, String>,
}

impl<'data, Data: ReadRef<'data>> Tables<Data> {
    fn count(&mut self, bytes: u64) -> Result<()> {
        self.bytes_read = self.bytes_read.saturating_add(bytes);
        ensure!(self.bytes_read <= MAX_READ, "its lists of libraries and versions pass {} MiB", MAX_READ >> 20);
        Ok(())
    }

    fn string(&mut self, index: impl Into<u64>) -> Result<String> {
        let start = self.strings.context("it has no string table")?.saturating_add(index.into());
        let left = self.data.len().unwrap_or(0).saturating_sub(start);
        for size in [64, 1 << 10, 128 << 10].map(|size| left.min(size)) {
            self.count(size)?;
            let bytes = self.data.read_bytes_at(start, size).map_err(|()| error!("it cannot be read"))?;
            if let Ok(text) = std::ffi::CStr::from_bytes_until_nul(bytes) {
                return Ok(text.to_string_lossy().into_owned());
            }
        }
        Err(error!("a name has no end"))
    }

    /// Records with their offsets. Each gives the distance to the next, and the last gives 0.
    fn chain<T: Pod>(&mut self, mut at: Option<u64>, next: impl Fn(&T) -> u32) -> Result<Vec<(u64, &'data T)>> {
        let mut records = Vec::new();
        while let Some(offset) = at {
            self.count(size_of::<T>() as u64)?;
            let record: &T = self.data.read_at(offset).map_err(|()| error!("its versions are cut short"))?;
            records.push((offset, record));
            at = Some(offset + u64::from(next(record))).filter(|next| *next != offset);
        }
        Ok(records)
    }

    fn needed_versions(&mut self, start: Option<u64>) -> Result<Vec<(String, Vec<String>)>> {
        let (endian, mut needs) = (self.endian, Vec::new());
        for (offset, need) in self.chain(start, |need: &elf::Verneed<_>| need.vn_next.get(endian))? {
            let first = Some(offset + u64::from(need.vn_aux.get(endian)));
            let mut names = Vec::new();
            for (_, version) in self.chain(first, |version: &elf::Vernaux<_>| version.vna_next.get(endian))? {
                let name = self.string(version.vna_name.get(endian))?;
                self.version_names.insert(version.vna_other.get(endian).0, name.clone());
                names.extend((version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 == 0).then_some(name));
            }
            needs.push((self.string(need.vn_file.get(endian))?, names));
        }
        Ok(needs)
    }

    fn defined_versions(&mut self, start: Option<u64>) -> Result<Vec<String>> {
        let (endian, mut names) = (self.endian, Vec::new());
        for (offset, version) in self.chain(start, |version: &elf::Verdef<_>| version.vd_next.get(endian))? {
            // Further names are those of the version's parents.
            let first = Some(offset + u64::from(version.vd_aux.get(endian)));
            let (_, name) = self.chain(first, |_: &elf::Verdaux<_>| 0)?[0];
            let name = self.string(name.vda_name.get(endian))?;
            // The first is the file's own name, which stands for no version.
            if version.vd_flags.get(endian).0 & elf::VER_FLG_BASE.0 == 0 {
                self.version_names.insert(version.vd_ndx.get(endian).0, name.clone());
            }
            names.push(name);
        }
        Ok(names)
    }
}
