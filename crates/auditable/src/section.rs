//! Adds a section to a linked ELF file. Nothing that is loaded moves: the data, and new copies of the section names and
//! of the table of sections, follow the old end.

use std::ops::Range;

const PROGBITS: usize = 1;

/// Where the fields are, in the file's header and in a section's.
struct Fields {
    table: Range<usize>,
    count: Range<usize>,
    names_index: Range<usize>,
    header_size: usize,
    offset: Range<usize>,
    size: Range<usize>,
}

const NAME: Range<usize> = 0..4;
const KIND: Range<usize> = 4..8;
const ELF32: Fields =
    Fields { table: 32..36, count: 48..50, names_index: 50..52, header_size: 40, offset: 16..20, size: 20..24 };
const ELF64: Fields =
    Fields { table: 40..48, count: 60..62, names_index: 62..64, header_size: 64, offset: 24..32, size: 32..40 };

#[derive(Clone, Copy)]
struct ByteOrder {
    is_big: bool,
}

impl ByteOrder {
    fn get(self, bytes: &[u8], field: Range<usize>) -> Option<usize> {
        let (digits, push) = (bytes.get(field)?.iter(), |value: usize, byte: &u8| value << 8 | usize::from(*byte));
        Some(if self.is_big { digits.fold(0, push) } else { digits.rev().fold(0, push) })
    }

    fn set(self, bytes: &mut [u8], field: Range<usize>, value: usize) {
        let digits = &mut bytes[field];
        digits.copy_from_slice(&(value as u64).to_le_bytes()[..digits.len()]);
        if self.is_big {
            digits.reverse();
        }
    }
}

/// Does nothing if there is a section of that name. `None` means that the file has no readable table of sections.
pub(crate) fn add(file: &mut Vec<u8>, name: &str, data: &[u8]) -> Option<()> {
    let [0x7f, b'E', b'L', b'F', class, order, ..] = file[..] else { return None };
    let (at, order) = (if class == 1 { ELF32 } else { ELF64 }, ByteOrder { is_big: order == 2 });
    let part = |start: usize, size: usize| Some(file.get(start..)?.get(..size)?.to_vec());
    let count = order.get(file, at.count.clone())?;
    let mut table = part(order.get(file, at.table.clone())?, count * at.header_size)?;
    let names_index = order.get(file, at.names_index)?;
    let names_header = table.chunks(at.header_size).nth(names_index)?;
    let names = part(order.get(names_header, at.offset.clone())?, order.get(names_header, at.size.clone())?)?;

    let name = [name.as_bytes(), b"\0"].concat();
    let mut present = table.chunks(at.header_size).filter_map(|header| names.get(order.get(header, NAME)?..));
    if present.any(|text| text.starts_with(&name)) {
        return Some(());
    }

    let mut append = |header: &mut [u8], contents: &[u8]| {
        order.set(header, at.offset.clone(), file.len());
        order.set(header, at.size.clone(), contents.len());
        file.extend(contents);
    };
    let mut header = vec![0; at.header_size];
    order.set(&mut header, NAME, names.len());
    order.set(&mut header, KIND, PROGBITS);
    append(&mut header, data);
    append(&mut table[names_index * at.header_size..], &[names, name].concat());

    let table_start = file.len().next_multiple_of(8);
    file.resize(table_start, 0);
    file.extend([table, header].concat());
    order.set(file, at.table, table_start);
    order.set(file, at.count, count + 1);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::add;
    use object::{Architecture, BinaryFormat, Endianness, Object, ObjectSection, SectionKind};

    fn elf(architecture: Architecture, order: Endianness) -> Vec<u8> {
        let mut file = object::write::Object::new(BinaryFormat::Elf, architecture, order);
        let code = file.add_section(Vec::new(), ".text".into(), SectionKind::Text);
        file.append_section_data(code, b"code", 4);
        file.write().unwrap()
    }

    #[test]
    fn another_reader_finds_it_in_every_class_and_byte_order() {
        use {Architecture::*, Endianness::*};
        for (architecture, order) in [(X86_64, Little), (Arm, Little), (S390x, Big), (PowerPc, Big)] {
            let mut file = elf(architecture, order);
            add(&mut file, ".new", b"first").unwrap();
            add(&mut file, ".new", b"second").unwrap();
            let parsed = object::File::parse(&*file).unwrap();
            let named = |name| parsed.sections().filter(move |section| section.name() == Ok(name));
            let contents = |name| named(name).map(|section| section.data().unwrap()).collect::<Vec<_>>();
            assert_eq!((contents(".text"), contents(".new")), (vec![&b"code"[..]], vec![&b"first"[..]]));
        }
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let whole = elf(Architecture::X86_64, Endianness::Little);
        assert!((0..whole.len()).all(|length| add(&mut whole[..length].to_vec(), ".new", b"").is_none()));
    }
}
