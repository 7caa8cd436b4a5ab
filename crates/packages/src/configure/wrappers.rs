//! Replaces the links to a wrapper script by links to the programs that it would start.

use crate::knowledge::{KNOWLEDGE, find_all};
use crate::root::Root;
use scratchkit_common::Result;
use scratchkit_tree::Entry;

pub(super) fn replace(root: &mut Root) -> Result<()> {
    for wrapper in &KNOWLEDGE.wrapper {
        let Ok(script) = root.tree.resolve(&wrapper.path).map(|found| found.path) else { continue };
        let folders = find_all(&root.tree, &wrapper.programs);
        for place in 0..root.packages.len() {
            let leads_there = |path: &&_| **path != script && root.resolved(path).as_ref() == Some(&script);
            for link in Vec::from_iter(root.packages[place].files.keys().filter(leads_there).cloned()) {
                let mut programs = folders.iter().rev().filter_map(|folder| folder.join(link.name()?).ok());
                match programs.find_map(|program| Some((root.tree.get(&program)?.origin.clone(), program))) {
                    Some((origin, program)) => {
                        root.generate(place, &link, Entry::symlink([b"/", program.relative()].concat(), &origin))?
                    }
                    None => root.remove(&link),
                }
            }
        }
    }
    Ok(())
}
