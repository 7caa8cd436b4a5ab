//! What the kernel and the loader read of an ELF file.

mod arm;
mod dynamic;
pub(crate) mod exports;
pub(crate) mod imports;
mod layout;
mod pages;

pub(crate) use arm::ArmVersion;

use dynamic::Dynamic;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, ReadRef};
use scratchkit_common::{Error, Result, ensure, error};
use scratchkit_oci::Platform;
use scratchkit_tree::Content;
use std::io::Read;
use std::sync::Arc;

/// Linux runs no program whose headers pass 64 KiB.
const MAX_HEADERS: usize = 64 << 10;

pub(crate) const MAX_PATH: usize = 4096;

pub(crate) struct Elf {
    /// Or a description of the machine, if it is none of ours.
    pub(crate) platform: Result<Platform, String>,
    /// The version of 32-bit ARM that it was compiled for, if it says so.
    pub(crate) arm_version: Option<ArmVersion>,
    is_64: bool,
    pub(crate) has_entry_point: bool,
    /// A program or a shared library, and not an object file or a core dump.
    pub(crate) is_linked: bool,
    pub(crate) loader: Option<Vec<u8>>,
    pub(crate) dynamic: Dynamic,
}

impl Elf {
    /// `None` for a file of another format. An error completes a sentence that starts with the file's name.
    pub(crate) fn read(content: &Content) -> Result<Option<Arc<Self>>> {
        content.derived(|| Ok(Self::read_afresh(content)?.map(Arc::new)))
    }

    fn read_afresh(content: &Content) -> Result<Option<Self>> {
        let (mut file, mut head) = (pages::open(content)?, Vec::new());
        file.by_ref().take(5).read_to_end(&mut head)?;
        let parsed = match head[..] {
            [0x7f, b'E', b'L', b'F', 1] => parse::<FileHeader32<Endianness>>(&ReadCache::new(file)),
            [0x7f, b'E', b'L', b'F', ..] => parse::<FileHeader64<Endianness>>(&ReadCache::new(file)),
            _ => return Ok(None),
        };
        parsed.map(Some).map_err(damaged)
    }

    pub(crate) fn is_for(&self, platform: Platform) -> bool {
        self.platform == Ok(platform.family())
    }

    pub(crate) fn is_static(&self) -> bool {
        self.loader.is_none() && self.dynamic.needed.is_empty()
    }

    /// The highest version that it defines among those that are named like `version`.
    pub(crate) fn newest_like(&self, version: &str) -> Option<&String> {
        let family = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned();
        let alike = self.dynamic.defined_versions.iter().filter(|name| family(name) == family(version));
        alike.max_by_key(|name| rank(name))
    }

    pub(crate) fn architecture(&self) -> String {
        self.platform.as_ref().map_or_else(String::clone, Platform::to_string)
    }
}

fn damaged(error: Error) -> Error {
    error!("is a damaged ELF file ({})", error.message())
}

fn parse<'data, Header: FileHeader<Endian = Endianness>>(data: impl ReadRef<'data>) -> Result<Elf> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    let size = data.len().map_err(|()| error!("it cannot be read"))?;
    let mut loader = None;
    let count = header.phnum(endian, data)? as usize;
    ensure!(count <= MAX_HEADERS / size_of::<Header::ProgramHeader>(), "it has {count} segments");
    let segments = header.program_headers(endian, data)?;
    for segment in segments {
        let (offset, length) = segment.file_range(endian);
        let loaded = segment.p_type(endian) == elf::PT_LOAD && length > 0;
        ensure!(!loaded || offset.saturating_add(length) <= size, "it is cut short");
        if loader.is_none() && segment.p_type(endian) == elf::PT_INTERP {
            ensure!(length <= MAX_PATH as u64, "the name of its loader is too long");
            loader = segment.interpreter(endian, data)?.map(<[u8]>::to_vec);
        }
    }
    let platform = match (header.e_machine(endian), header.is_type_64(), header.is_little_endian()) {
        (elf::EM_X86_64, true, true) => Ok(Platform::Amd64),
        (elf::EM_AARCH64, true, true) => Ok(Platform::Arm64),
        (elf::EM_ARM, false, true) => Ok(Platform::ArmV7),
        (elf::EM_PPC64, true, true) => Ok(Platform::Ppc64le),
        (elf::EM_RISCV, true, true) => Ok(Platform::Riscv64),
        (elf::EM_S390, true, false) => Ok(Platform::S390x),
        (elf::EM_386, false, true) => Ok(Platform::I386),
        (elf::EM_PPC64, true, false) => Ok(Platform::Ppc64),
        (elf::EM_LOONGARCH, true, true) => Ok(Platform::Loong64),
        (elf::EM_MIPS, false, false) => Ok(Platform::Mips),
        (elf::EM_MIPS, false, true) => Ok(Platform::Mipsle),
        (elf::EM_MIPS, true, false) => Ok(Platform::Mips64),
        (elf::EM_MIPS, true, true) => Ok(Platform::Mips64le),
        (other, ..) => Err(format!("the ELF machine {other:?}")),
    };
    let is_linked = matches!(header.e_type(endian), elf::ET_EXEC | elf::ET_DYN);
    let has_entry_point = is_linked && header.e_entry(endian).into() != 0;
    let dynamic = Dynamic::read(segments, endian, data)?;
    let arm_version = (platform == Ok(Platform::ArmV7)).then(|| arm::version(header, endian, data)).flatten();
    Ok(Elf { platform, arm_version, is_64: header.is_type_64(), has_entry_point, is_linked, loader, dynamic })
}

/// glibc's order of names: digits count as whole numbers, and come after every other character.
pub(crate) fn rank(name: &str) -> Vec<(bool, u64)> {
    let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let digit = |number: u64, digit: &u8| number.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
    let rank = |piece: &[u8]| match piece[0] {
        b'0'..=b'9' => (true, piece.iter().fold(0, digit)),
        other => (false, u64::from(other)),
    };
    pieces.map(rank).collect()
}
