//! Whether the packages of a virtual environment can run on the image's Python.

use super::folder::Venv;
use scratchkit_common::{Result, error, text};
use scratchkit_oci::Platform;
use scratchkit_sources::python::{Interpreter, Libc, Target, headers, is_among};
use scratchkit_tree::{Entry, ImagePath};

/// Newer than any. Whether the image's C library is new enough is for the audit to say, which reads the binaries.
const NEWEST: u64 = 9999;
/// The headers of a METADATA end before this, unless they hold a whole licence.
const HEADERS: u64 = 64 << 10;
const SHOWN: usize = 8;

pub(super) fn check(venv: &Venv<'_>, python: &Interpreter, platform: Platform) -> Result<()> {
    let lib = venv.tree.resolve("/lib").map(|found| found.path).unwrap_or_default();
    let has_musl = venv.tree.children(&lib).any(|(name, _)| name.starts_with(b"ld-musl-"));
    let libcs = [Libc::Glibc(NEWEST)].into_iter().chain(has_musl.then_some(Libc::Musl(NEWEST)));
    let targets = Vec::from_iter(libcs.map(|libc| Target { minor: python.minor, patch: NEWEST, libc, platform }));

    let mut misfits = Vec::new();
    for info in venv.installed()? {
        let name = String::from_utf8_lossy(info.name().unwrap_or_default()).replace(".dist-info", "");
        let wheel = venv.read(&info.join("WHEEL")?)?.unwrap_or_default();
        let tags = Vec::from_iter(headers(&wheel, "Tag"));
        if !tags.is_empty() && !tags.iter().any(|tags| targets.iter().any(|target| target.rank(tags).is_some())) {
            misfits.push(format!("  {name} is for {}", tags[0]));
        } else if venv.minor != Some(python.minor)
            && let Some(metadata) = venv.tree.get(&info.join("METADATA")?).and_then(Entry::content)
            && let Some(range) = headers(&text::decode(&metadata.head(HEADERS)?), "Requires-Python").next()
            && matches!(is_among(targets[0].release(), range), Ok(false))
        {
            misfits.push(format!("  {name} requires Python {range}"));
        }
    }
    if misfits.is_empty() {
        return Ok(());
    }
    let more = (misfits.len() > SHOWN).then(|| format!("  and {} more", misfits.len() - SHOWN));
    let error = error!(
        "it has packages that do not fit the image's Python 3.{} on {platform}",
        python.minor,
        hint = "{}",
        cure(&venv.place)
    );
    Err(error.with_details(misfits.into_iter().take(SHOWN).chain(more)))
}

pub(super) fn cure(place: &ImagePath) -> String {
    format!(
        "make it with the image's version of Python, on Linux and for that architecture; or leave it out, as with \
         exclude = [{:?}], and install the packages with an entry pylock = \"pylock.toml\", which works on any machine",
        String::from_utf8_lossy(place.name().unwrap_or_default())
    )
}
