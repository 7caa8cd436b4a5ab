//! `--trace`: the files that the tests' programs looked for in vain, and how each could be added.

mod cures;
mod noise;
mod packages;
pub(super) mod searches;

use crate::stages::resolve::Resolved;
use scratchkit_common::{Observer, Result};
use scratchkit_oci::Platform;
use scratchkit_tree::{ImagePath, Tree};

/// One name that was looked for, and found nowhere.
pub struct Missing {
    /// Where it was looked for. There is at least one path, and the first is the one that `cures` would fill.
    pub paths: Vec<ImagePath>,
    /// Lines for people: what has the file, and what to write. There are none if nothing is known to have it.
    pub cures: Vec<String>,
}

impl Missing {
    /// Adds what `cure` says of the first path that it knows.
    fn try_cure(&mut self, cure: impl Fn(&ImagePath) -> Option<String>) -> bool {
        let found = self.paths.iter().enumerate().find_map(|(place, path)| Some((place, cure(path)?)));
        let Some((place, line)) = found else { return false };
        self.paths[..=place].rotate_right(1);
        self.cures.push(line);
        true
    }
}

/// Fills in the cures, the cheapest first. Debian is asked once, and only about what is left.
pub(super) fn explain(
    mut open: Vec<&mut Missing>,
    resolved: &mut Resolved<'_>,
    platform: Platform,
    image: &Tree,
    observer: &dyn Observer,
) -> Result<()> {
    if open.is_empty() {
        return Ok(());
    }
    let entries = cures::Entries::of(resolved, platform, image)?;
    open.retain_mut(|missing| !missing.try_cure(|path| entries.left_out(path)) && !missing.try_cure(cures::system_key));
    // A tool of ours does less than Debian's program of that name, so both are named.
    open.iter_mut().for_each(|missing| _ = missing.try_cure(cures::tool));
    packages::explain(open, resolved, platform, observer);
    Ok(())
}
