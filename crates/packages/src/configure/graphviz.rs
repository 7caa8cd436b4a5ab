//! The list of plug-ins without which Graphviz draws nothing. `dot -c` loads each one; this reads their tables instead.

use crate::knowledge::find_all;
use object::{Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget};
use scratchkit_shell::{Call, Machine, Status, status};
use std::collections::HashMap;
use std::ffi::CStr;

/// In the order of Graphviz's `api_t`.
const INTERFACES: [&str; 5] = ["render", "layout", "textlayout", "device", "loadimage"];
const MAX_PLUGIN: u64 = 64 << 20;
/// The largest plug-in has a few dozen.
const MAX_ENTRIES: u64 = 1000;

pub(super) fn list_plugins(call: &mut Call<'_>) -> Status {
    let version = call.name.strip_prefix("libgvc")?.strip_suffix("-config-update")?;
    let folder = Machine::spell(find_all(&call.machine.tree, "/usr/lib/*/graphviz").first()?);
    let mut text = String::new();
    for name in call.machine.list(&folder) {
        let Some(plugin) = name.strip_prefix("libgvplugin_").and_then(|it| it.strip_suffix(&format!(".so.{version}")))
        else {
            continue;
        };
        let bytes = call.machine.find(&format!("{folder}/{name}"))?.1.content()?.read_at_most(MAX_PLUGIN).ok()?;
        text += &format!("{name} {}", Library::read(&bytes)?.describe(plugin)?);
    }
    // Debian has changed the library's interface once without changing its number.
    let ending = if version == "6" { "a" } else { "" };
    status(call.machine.write(&format!("{folder}/config{version}{ending}"), &text, 0o644))
}

struct Library<'a> {
    file: object::File<'a>,
    /// By address, what the loader would put there, and whether it adds that to what the file has.
    relocations: HashMap<u64, (u64, bool)>,
    /// The size of a pointer.
    word: u64,
}

impl<'a> Library<'a> {
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (file, mut relocations) = (object::File::parse(bytes).ok()?, HashMap::new());
        for (address, relocation) in file.dynamic_relocations()? {
            let base = match relocation.target() {
                RelocationTarget::Symbol(index) => file.dynamic_symbol_table()?.symbol_by_index(index).ok()?.address(),
                _ => 0,
            };
            relocations
                .insert(address, (base.wrapping_add_signed(relocation.addend()), relocation.has_implicit_addend()));
        }
        Some(Self { word: if file.is_64() { 8 } else { 4 }, file, relocations })
    }

    /// A library is a name and a list of interfaces. Each of those is a number and a list of types, and each type is an
    /// id, a name, a quality and two more pointers.
    fn describe(&self, plugin: &str) -> Option<String> {
        let symbol = format!("gvplugin_{plugin}_LTX_library");
        let library = self.file.dynamic_symbols().find(|it| it.name() == Ok(&symbol))?.address();
        let mut text = format!("{} {{\n", self.text(self.pointer(library, 0)?)?);
        for interface in self.list(self.pointer(library, 1)?, 2) {
            text += &format!("\t{} {{\n", INTERFACES.get(self.number(interface, 4)? as usize)?);
            for kind in self.list(self.pointer(interface, 1)?, 5) {
                let quality = self.number(kind.checked_add(2 * self.word)?, 4)? as i32;
                text += &format!("\t\t{} {quality}\n", self.text(self.pointer(kind, 1)?)?);
            }
            text += "\t}\n";
        }
        Some(text + "}\n")
    }

    /// The addresses of records of this many words, up to the first whose second word is null.
    fn list(&self, start: u64, words: u64) -> impl Iterator<Item = u64> {
        let records = (0..MAX_ENTRIES).map(move |place| start.saturating_add(place * words * self.word));
        records.take_while(|record| self.pointer(*record, 1).is_some_and(|pointer| pointer != 0))
    }

    fn pointer(&self, record: u64, place: u64) -> Option<u64> {
        let address = record.checked_add(place * self.word)?;
        match self.relocations.get(&address).copied().unwrap_or((0, true)) {
            (value, true) => value.checked_add(self.number(address, self.word)?),
            (value, false) => Some(value),
        }
    }

    fn number(&self, address: u64, size: u64) -> Option<u64> {
        let (bytes, append) = (self.bytes(address)?.get(..size as usize)?.iter(), |number: u64, byte: &u8| {
            number << 8 | u64::from(*byte)
        });
        Some(if self.file.is_little_endian() { bytes.rev().fold(0, append) } else { bytes.fold(0, append) })
    }

    fn text(&self, address: u64) -> Option<&'a str> {
        CStr::from_bytes_until_nul(self.bytes(address)?).ok()?.to_str().ok()
    }

    fn bytes(&self, address: u64) -> Option<&'a [u8]> {
        let from = |segment: object::Segment<'a, '_>| {
            segment.data().ok()?.get(usize::try_from(address.checked_sub(segment.address())?).ok()?..)
        };
        self.file.segments().filter_map(from).find(|bytes| !bytes.is_empty())
    }
}
