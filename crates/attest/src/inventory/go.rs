//! Go's build information: a header, and then the compiler's version and the modules, each after its length.

use crate::package::{Package, purl};
use crate::supplier::Supplier;
use scratchkit_common::{Context, Result, ensure};

pub(super) const MAGIC: &[u8] = b"\xff Go buildinf:";
const HEADER_SIZE: usize = 32;
/// In the header's byte 15. Without it, the header holds pointers.
const INLINE: u8 = 2;
/// The size of the markers before and after the modules.
const MARKER_SIZE: usize = 16;

/// The compiler, and the modules with the standard library.
pub(crate) fn read(section: &[u8]) -> Result<(String, Vec<Package>)> {
    let (header, mut rest) = section.split_at_checked(HEADER_SIZE).context("it is cut short")?;
    ensure!(header.starts_with(MAGIC), "it has an unknown header");
    ensure!(header[15] & INLINE != 0, "it is from a Go before 1.18");
    let compiler = String::from_utf8_lossy(counted(&mut rest).context("it is cut short")?).into_owned();
    let marked = counted(&mut rest).context("it is cut short")?;
    let lines = marked.get(MARKER_SIZE..marked.len().saturating_sub(MARKER_SIZE)).unwrap_or_default();

    // Experiments follow the number, as in `go1.25.1 X:jsonv2`.
    let release = compiler.strip_prefix("go").and_then(|it| it.split([' ', '-']).next()).unwrap_or_default();
    let mut modules = vec![module("stdlib", release)];
    for line in String::from_utf8_lossy(lines).lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["mod" | "dep", path, version, ..] if !path.is_empty() => modules.push(module(path, version)),
            // What was linked in place of the line before. A folder has no version, and no name of use.
            ["=>", path, version, ..] if version.starts_with('v') && modules.len() > 1 => {
                modules.pop();
                modules.push(module(path, version));
            }
            _ => {}
        }
    }
    Ok((compiler, modules))
}

fn module(path: &str, version: &str) -> Package {
    let version = if version == "(devel)" { "" } else { version };
    let package = Package::new(path, version, purl("golang", &Vec::from_iter(path.split('/')), Some(version), &[]));
    match path {
        "stdlib" => {
            let supplier = Supplier::organization("The Go Authors");
            Package { supplier, license: Some("BSD-3-Clause".to_owned()), ..package }
        }
        _ => Package { supplier: Supplier::owner_of(path), ..package },
    }
}

/// Takes a length, in groups of seven bits from the lowest, and that many bytes.
fn counted<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let last = rest.iter().take(4).position(|byte| byte & 0x80 == 0)?;
    let length = rest.split_off(..=last)?.iter().rev().fold(0, |length, byte| length << 7 | usize::from(byte & 0x7f));
    rest.split_off(..length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacements_count_and_no_part_of_a_section_panics() {
        let lines = "path\ta/cmd\nmod\ta\t(devel)\t\ndep\tb\tv1.0.0\n=>\tc/B\tv1.0.1+x\th1:\n\ndep\td\tv2.0.0\n=>\t../d\t(devel)\t\n";
        let marked = [&[0xff; 16], lines.as_bytes(), &[0xff; 16]].concat();
        let section = [MAGIC, &[8, 2], &[0; 16], b"\x0cgo1.25.1 X:y", &[marked.len() as u8], &marked].concat();
        let urls: Vec<String> = read(&section).unwrap().1.into_iter().filter_map(|module| module.purl).collect();
        assert_eq!(urls, ["stdlib@1.25.1", "a", "c/B@v1.0.1%2Bx", "d@v2.0.0"].map(|it| format!("pkg:golang/{it}")));
        assert!((0..section.len()).all(|end| read(&section[..end]).is_err()));
    }
}
