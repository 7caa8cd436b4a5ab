//! The versions of Python, Node and Java themselves. Their package URLs are the ones that syft gives them.

use super::findings::Found;
use crate::inventory::program;
use crate::package::{Package, purl};
use crate::supplier::Supplier;
use memchr::memmem;
use scratchkit_tree::Content;
use std::io;

/// `3.13` for `python3.13` and `libpython3.13.so.1.0`.
pub(super) fn python_series(name: &str) -> Option<&str> {
    let library = || Some(name.strip_prefix("libpython")?.split_once(".so")?.0);
    // A letter names a variant, such as the one without the global lock.
    let series = name.strip_prefix("python").or_else(library)?.trim_end_matches(['d', 'm', 't']);
    let (major, minor) = series.split_once('.')?;
    (major.parse::<u8>().is_ok() && minor.parse::<u8>().is_ok()).then_some(series)
}

pub(super) fn python(program: &Content, series: &str) -> io::Result<Option<Found>> {
    let version = version_after(program, &format!("\0{series}."))?;
    Ok(version.map(|patch| generic(&["python"], &format!("{series}.{patch}"), None)))
}

pub(super) fn node(program: &Content) -> io::Result<Option<Found>> {
    Ok(version_after(program, "node.js/v")?.map(|version| generic(&["node"], &version, None)))
}

/// From the file `release` at the top of a JDK or a JRE.
pub(super) fn java(release: &str) -> Option<Found> {
    let value = |key: &str| release.lines().find_map(|line| Some(line.strip_prefix(key)?.trim().trim_matches('"')));
    let version = value("JAVA_RUNTIME_VERSION=").or_else(|| value("JAVA_VERSION="))?;
    Some(generic(&["oracle", "openjdk"], version, value("IMPLEMENTOR=").and_then(Supplier::organization)))
}

fn generic(names: &[&str], version: &str, supplier: Option<Supplier>) -> Found {
    let url = purl("generic", names, Some(version), &[]);
    Found::new(Package::new(names[names.len() - 1], version, url), None, supplier)
}

/// The rest of the first string in an ELF file that goes on from `start` with a number.
fn version_after(program: &Content, start: &str) -> io::Result<Option<String>> {
    if !program::is_elf(&program.head(program::HEAD)?) {
        return Ok(None);
    }
    let bytes = program.head(program.size())?;
    Ok(memmem::find_iter(&bytes, start).find_map(|at| {
        let rest =
            bytes[at + start.len()..].iter().take(32).take_while(|it| it.is_ascii_alphanumeric() || **it == b'.');
        let version = String::from_iter(rest.map(|byte| char::from(*byte)));
        version.starts_with(|c: char| c.is_ascii_digit()).then_some(version)
    }))
}
