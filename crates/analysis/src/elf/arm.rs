//! Which version of 32-bit ARM a file needs. Its header is the same for all of them.

use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, ReadRef};

const MAX_SECTIONS: usize = 1000;
const MAX_SECTION: u64 = 1 << 20;
const GO_SETTING: &[u8] = b"\tGOARM=";
/// The tags of ARM's build attributes, up to the one that names the architecture.
const CPU_RAW_NAME: u64 = 4;
const CPU_NAME: u64 = 5;
const CPU_ARCH: u64 = 6;

#[derive(Clone, Copy)]
pub(crate) struct ArmVersion {
    pub(crate) number: u8,
    /// A linker notes the highest version of all parts, though some may run only where the processor has it.
    pub(crate) is_certain: bool,
}

/// No loader reads sections, so damaged ones only leave the answer open.
pub(super) fn version<'data, Header: FileHeader<Endian = Endianness>>(
    header: &Header,
    endian: Endianness,
    data: impl ReadRef<'data>,
) -> Option<ArmVersion> {
    header.shnum(endian, data).ok().filter(|count| *count as usize <= MAX_SECTIONS)?;
    let sections = header.sections(endian, data).ok()?;
    let section = |name: &[u8]| {
        let (_, section) = sections.section_by_name(endian, name)?;
        (section.sh_size(endian).into() <= MAX_SECTION).then_some(section)
    };
    let of_go = || {
        let settings = section(b".go.buildinfo")?.data(endian, data).ok()?;
        let setting = settings.windows(GO_SETTING.len() + 1).find_map(|it| it.strip_prefix(GO_SETTING))?;
        Some(ArmVersion { number: setting[0].checked_sub(b'0')?, is_certain: true })
    };
    let of_linker = || {
        let mut vendors = section(b".ARM.attributes")?.attributes(endian, data).ok()?.subsections().ok()?;
        let standard = vendors.next().ok()?.filter(|it| it.vendor() == b"aeabi")?;
        let mut attributes = standard.subsubsections().next().ok()??.attributes();
        loop {
            match attributes.read_tag().ok()?? {
                CPU_RAW_NAME | CPU_NAME => drop(attributes.read_string().ok()?),
                CPU_ARCH => break,
                _ => return None,
            }
        }
        let number = match attributes.read_integer().ok()? {
            0..=5 => 5,
            6..=9 => 6,
            _ => 7,
        };
        Some(ArmVersion { number, is_certain: false })
    };
    of_go().or_else(of_linker)
}
