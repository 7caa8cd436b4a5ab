//! What programs open at run time, and no ELF header names: the files of `table.toml`, locales and the time zone.
//!
//! They are added after the last entry, because the program that needs a file may come from another entry than the
//! library that opens it. They are taken from the source of that library, and they replace nothing.

mod binaries;
mod hashed_roots;
mod locale;
mod rows;
mod stock;
mod support;
mod table;
mod time_zone;
mod variables;
mod wildcards;

pub use locale::locales_entry;
pub use support::{SupportUse, pin_support, split_support};
pub(crate) use wildcards::Names;

use crate::place::{Placed, Populator};
use crate::source::{Add, Download};
use binaries::Binaries;
use scratchkit_common::Result;
use scratchkit_definition::Definition;
use stock::Stock;
use variables::Variables;

/// An entry that has been added.
pub struct Added<'a> {
    pub add: &'a Add,
    pub support: &'a [Download],
    /// The support packages that it should have, and that an older lock does not pin.
    pub unpinned: &'a [String],
}

/// `entries` and `placed` have one value for each entry. The packages that get used join the inputs in `placed`.
/// Returns the names of the added libraries that the loader will have to search for.
pub fn add(
    image: &mut Populator<'_>,
    keys: &Definition,
    entries: &[Added<'_>],
    placed: &mut [Placed],
) -> Result<Vec<String>> {
    let variables = Variables::of(keys, placed.iter().find_map(|entry| entry.inherited.as_ref()));
    let mut stocks = Stock::all(image, entries)?;
    let mut binaries = Binaries::default();
    rows::apply(image, &mut stocks, &mut binaries)?;
    locale::add(image, &mut stocks, &mut binaries, &keys.system.locales, &variables)?;
    time_zone::add(image, &mut stocks, &variables)?;
    let mut loaded_by_name = Vec::new();
    for stock in stocks {
        placed[stock.number].inputs.extend(stock.used_support);
        loaded_by_name.extend(stock.loaded_by_name);
    }
    Ok(loaded_by_name)
}
