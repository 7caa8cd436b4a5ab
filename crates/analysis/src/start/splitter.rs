//! Our `sh` only splits words, so it is no interpreter, and the build can tell what it would refuse.

use super::container::{Container, text};
use crate::finding::{Checked, unloadable};
use scratchkit_syntax::sh;
use scratchkit_tree::Entry;

/// Every release of our `sh` and `script-sh` is far smaller.
const MAX_SIZE: u64 = 256 << 10;
const NO_SCRIPTS: &str = "the tool `sh` only splits words, and runs no script; \
                          list `script-sh` under [runtime] for a simple one, let [launch] do what the script does, \
                          or add a real shell with an [[add]]";

/// Whether this is our `sh`, of any release.
pub(crate) fn is_splitter(entry: &Entry) -> bool {
    is_signed(entry, sh::SIGNATURE)
}

pub(super) fn is_signed(entry: &Entry, signature: &str) -> bool {
    let bytes = entry.content().and_then(|content| content.read_at_most(MAX_SIZE).ok()).unwrap_or_default();
    bytes.starts_with(b"\x7fELF") && memchr::memmem::find(&bytes, signature.as_bytes()).is_some()
}

impl Container<'_> {
    /// Also where `sh` is missing, because listing the tool would not help.
    pub(crate) fn refuse_splitter_as_interpreter(&self, name: &str) -> Checked {
        match self.find_program(name) {
            Ok(found) if is_splitter(found.entry) => Err(unloadable(format!("{name} is not a shell"), NO_SCRIPTS)),
            Err(_) if name.rsplit('/').next() == Some("sh") => {
                Err(unloadable(format!("the image has no shell at {name}"), NO_SCRIPTS))
            }
            _ => Ok(()),
        }
    }

    /// Of a chain only the first program is checked, because it may create the others.
    pub(crate) fn check_split(&self, program: &str, arguments: &[&[u8]]) -> Checked {
        // With flags alone, the container's arguments bring the string.
        if arguments.iter().all(|word| word.starts_with(b"-")) {
            return Ok(());
        }
        let first = sh::first_command(arguments, &|name| self.find_program(&text(name)).is_ok());
        let first = first.map_err(|refusal| match &refusal {
            sh::Refusal::Script(_) => unloadable(format!("{program} {}", text(&refusal.cause())), NO_SCRIPTS),
            _ => unloadable(
                format!("{program} would refuse this: {}", text(&refusal.cause())),
                "the tool `sh` knows quotes, && and exec; `script-sh` also knows variables, pipes, || and if",
            ),
        })?;
        self.check_first_program(&first)
    }

    /// The command that one of our shells would start first, if any.
    pub(super) fn check_first_program(&self, words: &[Vec<u8>]) -> Checked {
        let Some((name, arguments)) = words.split_first() else { return Ok(()) };
        let found = self.find_program(&text(name))?;
        self.check_found(&found)?;
        self.check_script_argument(&text(name), &found, &Vec::from_iter(arguments.iter().map(Vec::as_slice)))
    }
}
