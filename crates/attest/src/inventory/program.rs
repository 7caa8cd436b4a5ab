//! Reads the ELF sections in which compilers name themselves and what they linked.

use super::crates::{self, MAX_LIST};
use super::go;
use super::linked::Program;
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, ReadCache, ReadRef};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::Content;
use std::io::{self, Read, Seek};

const MAX_COMPILERS: usize = 8;

/// So many bytes tell an ELF file, and its class.
pub(super) const HEAD: u64 = 5;

/// The notes of a program are within so many bytes of its start.
pub(super) const NOTES: u64 = 8 << 10;

/// By the note that has its build ID.
pub(super) fn is_go(head: &[u8]) -> bool {
    memchr::memmem::find(head, b"\x04\0\0\0Go\0\0").is_some()
}

pub(super) fn is_elf(head: &[u8]) -> bool {
    matches!(head, [0x7f, b'E', b'L', b'F', ..])
}

/// `None` for a file that is not ELF. A damaged one is still a file of the image, so that is no error.
pub(crate) fn read(content: &Content) -> io::Result<Option<Box<Program>>> {
    read_from(content.open()?)
}

pub(super) fn read_from(mut file: impl Read + Seek) -> io::Result<Option<Box<Program>>> {
    let (mut program, mut head) = (Program::default(), Vec::new());
    (&mut file).take(HEAD).read_to_end(&mut head)?;
    if !is_elf(&head) {
        return Ok(None);
    }
    let outcome = match head.get(4) {
        Some(1) => fill::<FileHeader32<Endianness>>(&mut program, &ReadCache::new(file)),
        _ => fill::<FileHeader64<Endianness>>(&mut program, &ReadCache::new(file)),
    };
    program.warning = outcome.err().map(|error| format!("Its dependencies are not listed: {}", error.message()));
    Ok(Some(Box::new(program)))
}

fn fill<'data, Header: FileHeader<Endian = Endianness>>(
    program: &mut Program,
    data: impl ReadRef<'data>,
) -> Result<()> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, data)?;
    let section = |name: &str| -> Result<Option<&[u8]>> {
        let Some((_, section)) = sections.section_by_name(endian, name.as_bytes()) else { return Ok(None) };
        ensure!(section.sh_size(endian).into() <= MAX_LIST, "{name} passes the limit of {} MiB", MAX_LIST >> 20);
        Ok(Some(section.data(endian, data)?))
    };
    if let Some(list) = section(".dep-v0")? {
        program.modules.extend(crates::read(list).context("cannot read .dep-v0")?);
    }
    if let Some(info) = section(".go.buildinfo")? {
        let (compiler, modules) = go::read(info).context("cannot read .go.buildinfo")?;
        program.compilers.push(compiler);
        program.modules.extend(modules);
    }
    let comments = section(".comment")?.unwrap_or_default().split(|byte| *byte == 0).filter(|it| !it.is_empty());
    let comments = comments.take(MAX_COMPILERS).map(|it| String::from_utf8_lossy(&it[..it.len().min(200)]));
    program.compilers.extend(comments.map(String::from));
    Ok(())
}
