//! Releases of glibc. The format of locales changes between them, and a wrong one can crash a program.

use scratchkit_common::Result;
use scratchkit_tree::Content;

/// What the library prints when it is run has its release after these words.
const BANNER: &[u8] = b" release version ";
/// It has 2 MiB, and ten times as much before it is stripped.
const MAX_LIBRARY: u64 = 64 << 20;
/// For hints only: what is taken is judged by its version.
const DEBIAN: [(&str, &str); 3] = [("2.31", "bullseye"), ("2.36", "bookworm"), ("2.41", "trixie")];

/// As `2.41`.
pub(super) fn of_library(glibc: &Content) -> Result<Option<String>> {
    let bytes = glibc.head(MAX_LIBRARY)?;
    Ok(memchr::memmem::find(&bytes, BANNER).map(|at| of_version(&bytes[at + BANNER.len()..])))
}

/// The first two numbers of `text`.
pub(super) fn of_version(text: &[u8]) -> String {
    Vec::from_iter(text.split(|byte| !byte.is_ascii_digit()).take(2).map(String::from_utf8_lossy)).join(".")
}

/// How to get a locale for this release, if the source of the library lacks it. Any release will do for none.
pub(super) fn cure(release: Option<&str>, locale: &str) -> String {
    let install = "install the locale in the source of the C library, and set `libs = true` on its entry";
    match DEBIAN.iter().rfind(|(known, _)| release.is_none_or(|own| own == *known)) {
        Some((_, suite)) => format!(
            "write locales = [\"{locale}\"] under `[system]` and suite = \"{suite}\" under `[debian]`; or {install}"
        ),
        None => install.to_owned(),
    }
}
