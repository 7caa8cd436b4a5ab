//! `cd`, for which `..` undoes the last name, even if that is a link.

use crate::shell::Shell;
use alloc::vec::Vec;
use scratchkit_bare::report::{Context, Outcome};
use scratchkit_bare::{path, text};

impl Shell<'_> {
    pub(super) fn change_folder(&mut self, operand: Option<&[u8]>) -> Outcome {
        let wanted = operand.or(self.variables.get(b"HOME")).unwrap_or_default();
        let has_search_path = self.variables.get(b"CDPATH").is_some_and(|folders| !folders.is_empty());
        if has_search_path && !matches!(wanted, [] | [b'/' | b'.', ..]) {
            self.give_up(b"CDPATH is not supported: unset it, or start the folder with ./");
        }
        let mut folder = Vec::new();
        for name in path::join(&self.folder, wanted).split(|byte| *byte == b'/') {
            match name {
                b"" | b"." => {}
                b".." => folder.truncate(folder.iter().rposition(|byte| *byte == b'/').unwrap_or(0)),
                _ => folder = text!(folder, "/", name),
            }
        }
        if folder.is_empty() {
            folder.push(b'/');
        }
        rustix::process::chdir(&folder[..]).context("cannot enter", wanted)?;
        self.variables.export(b"OLDPWD", Some(&self.folder));
        self.variables.export(b"PWD", Some(&folder));
        self.folder = folder;
        Ok(())
    }
}
