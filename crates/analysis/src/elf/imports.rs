//! The symbols that an ELF file takes from others. Like a loader, this goes by the relocations that name them.

use super::Elf;
use super::layout::Layout;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, Sym};
use object::{Endian, Endianness, ReadRef};
use scratchkit_common::{Context, Result, error};
use scratchkit_oci::Platform;
use scratchkit_tree::Content;
use std::collections::BTreeSet;
use std::ffi::CStr;
use std::sync::Arc;

/// The bit of a symbol's version that keeps it from those who do not ask for that version.
pub(super) const HIDDEN: u16 = 0x8000;

#[derive(Clone)]
pub(crate) struct Import {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
    /// The file works without it.
    pub(crate) is_weak: bool,
    /// It is a function that glibc looks up only when it is first called.
    pub(crate) is_lazy: bool,
}

/// The names of the functions and variables that a file takes from other files, also those that it can do without.
/// There are none for a file that is not dynamically linked ELF.
pub fn imported_symbols(content: &Content, is_wanted: impl Fn(&str) -> bool) -> Result<BTreeSet<String>> {
    let Some(elf) = Elf::read(content)?.filter(|elf| elf.is_linked) else { return Ok(BTreeSet::new()) };
    Ok(read(&elf, content)?.iter().map(|import| &import.name).filter(|name| is_wanted(name)).cloned().collect())
}

/// An error completes a sentence that starts with the file's name.
pub(crate) fn read(elf: &Elf, content: &Content) -> Result<Arc<[Import]>> {
    let read = if elf.is_64 { read_as::<FileHeader64<Endianness>> } else { read_as::<FileHeader32<Endianness>> };
    content.derived(|| read(elf, content).map(Arc::from).map_err(super::damaged))
}

/// What the relocations do with one symbol.
#[derive(Clone, Copy, Default)]
struct Use {
    at_start: bool,
    at_first_call: bool,
    /// The file has room for the variable, and the loader fills that from a library.
    is_copied: bool,
}

fn read_as<Header: FileHeader<Endian = Endianness>>(elf: &Elf, content: &Content) -> Result<Vec<Import>> {
    let (layout, uses) = (&elf.dynamic.layout, uses(elf, content, size_of::<Header::Sym>())?);
    let (endian, count) = (layout.endian, uses.len() as u64);
    let table = layout.read(content, elf::DT_SYMTAB, 0, count * size_of::<Header::Sym>() as u64)?;
    let symbols: &[Header::Sym] = table.read_slice_at(0, uses.len()).map_err(|()| error!("it has no symbols"))?;
    let versions = layout.read(content, elf::DT_VERSYM, 0, count * 2)?;
    let mut imported = Vec::from_iter(symbols.iter().zip(uses).enumerate().skip(1).filter(|(_, (symbol, used))| {
        (used.at_start || used.at_first_call) && !symbol.is_local() && (symbol.is_undefined(endian) || used.is_copied)
    }));

    let mut names = Names { layout, content, start: 0, bytes: Vec::new() };
    imported.sort_by_key(|(_, (symbol, _))| symbol.st_name(endian));
    let mut imports = Vec::with_capacity(imported.len());
    for (index, (symbol, used)) in imported {
        let number = versions.as_chunks().0.get(index).map(|bytes| endian.read_u16(*bytes) & !HIDDEN);
        imports.push(Import {
            name: names.at(symbol.st_name(endian).into())?,
            version: number.and_then(|number| elf.dynamic.version_names.get(&number)).cloned(),
            is_weak: symbol.is_weak(),
            is_lazy: !used.at_start && !elf.dynamic.binds_now,
        });
    }
    Ok(imports)
}

/// For each symbol, up to the last one that a relocation names.
fn uses(elf: &Elf, content: &Content, symbol_size: usize) -> Result<Vec<Use>> {
    let (layout, word) = (&elf.dynamic.layout, if elf.is_64 { 8 } else { 4 });
    let (endian, value) = (layout.endian, |tag| layout.value(tag).unwrap_or(0));
    let words_for_calls = if value(elf::DT_PLTREL) == elf::DT_RELA.0 as u64 { 3 } else { 2 };
    // Most relocations name no symbol. They come first, and the file says how many there are.
    let tables = [
        (elf::DT_RELA, elf::DT_RELASZ, 3, value(elf::DT_RELACOUNT)),
        (elf::DT_REL, elf::DT_RELSZ, 2, value(elf::DT_RELCOUNT)),
        (elf::DT_JMPREL, elf::DT_PLTRELSZ, words_for_calls, 0),
    ];
    let (mut uses, copy) = (Vec::<Use>::new(), elf.platform.as_ref().ok().and_then(|it| copy_relocation(*it)));
    // MIPS binds symbols through a table of its own, and spells relocations in its own way.
    if elf.platform.as_ref().is_ok_and(|it| it.rust_arch().starts_with("mips")) {
        return Ok(uses);
    }
    for (tag, size_tag, words, nameless) in tables {
        let (for_calls, mut size) = (tag == elf::DT_JMPREL, value(size_tag));
        // Some linkers count the relocations for calls as the end of the others.
        if !for_calls && value(tag).wrapping_add(size) == value(elf::DT_JMPREL).wrapping_add(value(elf::DT_PLTRELSZ)) {
            size = size.saturating_sub(value(elf::DT_PLTRELSZ));
        }
        let start = nameless.saturating_mul((words * word) as u64).min(size);
        for relocation in layout.read(content, tag, start, size - start)?.chunks_exact(words * word) {
            let (index, kind) = match relocation[word..2 * word].try_into() {
                Ok(info) => (endian.read_u64(info) >> 32, endian.read_u64(info) & 0xffff_ffff),
                Err(_) => {
                    let info = u64::from(endian.read_u32(relocation.as_chunks().0[1]));
                    (info >> 8, info & 0xff)
                }
            };
            let index = Some(index as usize).filter(|_| index < content.size() / symbol_size as u64);
            let index = index.context("a relocation names a symbol that it does not have")?;
            if index >= uses.len() && index > 0 {
                uses.resize(index + 1, Use::default());
            }
            let Some(used) = uses.get_mut(index) else { continue };
            used.at_start |= !for_calls;
            used.at_first_call |= for_calls;
            used.is_copied |= Some(kind) == copy;
        }
    }
    Ok(uses)
}

fn copy_relocation(platform: Platform) -> Option<u64> {
    let kind = match platform {
        Platform::Amd64 => elf::R_X86_64_COPY,
        Platform::Arm64 => elf::R_AARCH64_COPY,
        Platform::ArmV7 => elf::R_ARM_COPY,
        Platform::Ppc64le | Platform::Ppc64 => elf::R_PPC64_COPY,
        Platform::Riscv64 => elf::R_RISCV_COPY,
        Platform::S390x => elf::R_390_COPY,
        Platform::I386 => elf::R_386_COPY,
        Platform::Loong64 => elf::R_LARCH_COPY,
        _ => return None,
    };
    Some(kind.0.into())
}

/// A window that moves over the string table, of which the imports' names are a small part.
struct Names<'a> {
    layout: &'a Layout,
    content: &'a Content,
    start: u64,
    bytes: Vec<u8>,
}

impl Names<'_> {
    fn at(&mut self, offset: u64) -> Result<String> {
        let left = self.layout.value(elf::DT_STRSZ).unwrap_or(0).saturating_sub(offset);
        let mut sizes = [16 << 10, 1 << 20].into_iter();
        loop {
            let known = offset.checked_sub(self.start).and_then(|within| self.bytes.get(within as usize..));
            if let Some(name) = known.and_then(|bytes| CStr::from_bytes_until_nul(bytes).ok()) {
                return Ok(name.to_string_lossy().into_owned());
            }
            let size = left.min(sizes.next().context("a name has no end")?);
            (self.start, self.bytes) = (offset, self.layout.read(self.content, elf::DT_STRTAB, offset, size)?);
        }
    }
}
