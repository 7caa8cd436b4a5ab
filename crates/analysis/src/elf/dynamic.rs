//! The dynamic segment of an ELF file. Like a loader, this ignores sections, which may have been stripped.

use object::read::elf::{Dyn, ProgramHeader};
use object::{Endianness, Pod, ReadRef, elf};
use scratchkit_common::{Context, Result, ensure, error};

/// Real files need a few dozen KiB at most.
const MAX_READ: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Dynamic {
    pub(crate) needed: Vec<String>,
    pub(crate) soname: Option<String>,
    pub(crate) rpath: Option<String>,
    pub(crate) runpath: Option<String>,
    /// Linked with `-z nodefaultlib`.
    pub(crate) shuns_default_folders: bool,
    /// For each library, the symbol versions that it must define.
    pub(crate) needed_versions: Vec<(String, Vec<String>)>,
    pub(crate) defined_versions: Vec<String>,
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
        let mut tables = Tables { data, endian, strings: None, bytes_read: 0 };
        tables.count(segment.file_range(endian).1)?;
        let entries = segment.dynamic(endian, data)?.unwrap_or_default();
        let entries = entries.iter().map(|entry| (entry.tag(endian), entry.val(endian)));
        let entries = entries.take_while(|(tag, _)| *tag != elf::DT_NULL);
        let offset_of = |wanted| {
            let address = entries.clone().find(|(tag, _)| *tag == wanted).map(|(_, address)| address);
            address.map(|address| file_offset(segments, endian, address)).transpose()
        };
        tables.strings = offset_of(elf::DT_STRTAB)?;
        for (tag, value) in entries.clone() {
            match tag {
                elf::DT_NEEDED => dynamic.needed.push(tables.string(value)?),
                elf::DT_SONAME => dynamic.soname = Some(tables.string(value)?),
                elf::DT_RPATH => dynamic.rpath = Some(tables.string(value)?),
                elf::DT_RUNPATH => dynamic.runpath = Some(tables.string(value)?),
                elf::DT_FLAGS_1 => dynamic.shuns_default_folders = value & elf::DF_1_NODEFLIB.0 != 0,
                _ => {}
            }
        }
        dynamic.needed_versions = tables.needed_versions(offset_of(elf::DT_VERNEED)?)?;
        dynamic.defined_versions = tables.defined_versions(offset_of(elf::DT_VERDEF)?)?;
        Ok(dynamic)
    }
}

fn file_offset(segments: &[impl ProgramHeader<Endian = Endianness>], endian: Endianness, address: u64) -> Result<u64> {
    let found = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD).find_map(|segment| {
        let (offset, length) = segment.file_range(endian);
        address.checked_sub(segment.p_vaddr(endian).into()).filter(|within| *within < length).map(|at| offset + at)
    });
    found.context("a table lies outside its segments")
}

struct Tables<Data> {
    data: Data,
    endian: Endianness,
    strings: Option<u64>,
    bytes_read: u64,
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
            let mut versions = self.chain(first, |version: &elf::Vernaux<_>| version.vna_next.get(endian))?;
            versions.retain(|(_, version)| version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 == 0);
            let names = versions.iter().map(|(_, version)| self.string(version.vna_name.get(endian)));
            let names = names.collect::<Result<_>>()?;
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
            names.push(self.string(name.vda_name.get(endian))?);
        }
        Ok(names)
    }
}
