//! What the source `pylock` and added virtual environments both need to know about Python.

mod interpreter;
mod marker;
pub mod record;
mod tags;

pub use interpreter::Interpreter;
pub(crate) use marker::Environment;
pub use tags::{Libc, Target};

use pep440_rs::{Version, VersionSpecifiers};
use scratchkit_common::{Context, Result};

/// The name of a package, an extra or a group, in the spelling in which such names are compared.
pub(crate) fn normalized(name: &str) -> String {
    Vec::from_iter(name.split(['-', '_', '.']).filter(|part| !part.is_empty())).join("-").to_lowercase()
}

/// The values of one header in a file such as METADATA or WHEEL.
pub fn headers<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let fields = text.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(':'));
    fields.filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}

/// Whether a version such as `[3, 13, 5]` is among `specifiers`, such as `>=3.9, <4`.
pub fn is_among(release: [u64; 3], specifiers: &str) -> Result<bool> {
    let parsed = specifiers.parse::<VersionSpecifiers>().ok();
    Ok(parsed.with_context(|| format!("{specifiers:?} is not a range of versions"))?.contains(&Version::new(release)))
}
