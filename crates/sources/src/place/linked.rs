//! Gives a program that was linked on this machine the libraries that the image lacks for it.
//!
//! That waits for the last entry, so that a library which the definition adds is never in conflict with the machine's.

use super::{KeptSource, Populator, licences};
use crate::filter::{Filter, Verdict};
use crate::machine::{Linked, Machine, is_part_of_glibc};
use crate::source::{Add, SourceTree};
use scratchkit_common::{Context, Error, Result, error};
use scratchkit_definition::At;
use scratchkit_oci::Platform;
use scratchkit_tree::{ImagePath, Origin};
use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) struct LinkedProgram {
    pub(super) number: usize,
    pub(super) origin: Arc<Origin>,
    pub(super) path: ImagePath,
    pub(super) linked: Linked,
}

impl Populator<'_> {
    /// Call it after the last entry.
    pub fn add_linked_libraries(&mut self) -> Result<()> {
        for program in std::mem::take(&mut self.linked) {
            let add = &self.entries[program.number];
            self.add_libraries_of(add, program).at(add.key.span)?;
        }
        Ok(())
    }

    fn add_libraries_of(&mut self, add: &Add, program: LinkedProgram) -> Result<()> {
        let (LinkedProgram { number, origin, path, linked }, platform) = (program, self.workplace.platform);
        // A later entry may have replaced it.
        let found = self.tree.resolve(path.relative()).ok().filter(|found| found.entry.origin == origin);
        let Some((content, path)) = found.and_then(|it| Some((it.entry.content()?, it.path))) else { return Ok(()) };
        let (name, mut source) = (linked.name.clone(), SourceTree::default());
        let mut machine = Machine::new(&mut source.tree, linked, (&path, content), platform)?;

        let dlopen = At::or_default(&add.selection.dlopen);
        let closure = machine.closure(&mut source.tree, &self.tree, &[path], &dlopen)?;
        let lacking = machine.lacking(&self.tree, closure.missing.iter().map(|it| it.name.as_str()))?;
        if !lacking.is_empty() {
            return Err(refusal(&name, &lacking, machine.other_glibc(&self.tree)?, platform));
        }

        let mut filter = Filter::new(&add.selection, &source.tree, &[])?;
        let is_wanted = |path: &ImagePath| !self.has(path) && filter.judge(path.relative(), false) != Verdict::Drop;
        let mut paths = BTreeSet::from_iter(closure.paths.into_iter().filter(is_wanted));
        source.machine = Some(machine);
        let mut kept = KeptSource::new(number, origin, Box::new(source));
        let packages = kept.packages_of(&paths)?;
        for (_, package) in &packages {
            let copyright = licences::copyright(&kept.source.tree, &package.name, self.entries)?;
            paths.extend(copyright.into_iter().filter(|path| !self.has(path)));
        }
        self.add_more(add, &kept, &packages, paths)?;
        self.sources.push(kept);
        Ok(())
    }
}

fn refusal(program: &str, lacking: &BTreeSet<String>, other_glibc: Option<ImagePath>, platform: Platform) -> Error {
    let parts = Vec::from_iter(lacking.iter().map(String::as_str).filter(|name| is_part_of_glibc(name)));
    if let Some(glibc) = other_glibc.filter(|_| !parts.is_empty()) {
        return error!(
            "{program} needs {}, and this machine's is of another glibc than the image's {glibc}",
            parts.join(", "),
            hint = "add dlopen = {parts:?} to the entry that brings the image's glibc"
        );
    }
    let names = Vec::from_iter(lacking.iter().map(String::as_str)).join(", ");
    let hint = match Platform::of_this_machine().ok() == Some(platform) {
        true => "install it where this machine's loader finds it, or add it with another entry",
        false => {
            "add their packages with another entry, as in deb = [\"libc6\", \"libgcc-s1\"], \
             or build on a machine of that platform"
        }
    };
    error!("{program} needs {names}, which neither the image nor this machine has for {platform}", hint = "{hint}")
}
