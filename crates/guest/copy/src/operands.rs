//! Where each source goes: the rules that `cp` and `ln` share.

use crate::files::{kind, status};
use crate::report::{Context, Outcome, Report};
use alloc::vec::Vec;
use rustix::io::Errno;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::text;

#[derive(Default)]
pub struct Placement<'a> {
    /// `-t`
    pub folder: Option<&'a [u8]>,
    /// `-T`
    pub never_folder: bool,
    /// `ln -n`
    pub symlink_is_file: bool,
}

impl<'a> Placement<'a> {
    pub fn set_folder(&mut self, folder: &'a [u8]) -> Outcome {
        self.folder.replace(folder).map_or(Ok(()), |_| Err(text!("multiple target directories specified")))
    }

    /// Each source with its destination.
    pub fn pairs(&self, report: &Report, operands: &[&'a [u8]]) -> Outcome<Vec<(&'a [u8], Vec<u8>)>> {
        let misuse = |message| Err(report.misuse(message));
        let (sources, folder) = match (self.folder, operands) {
            (_, []) => return misuse(text!("missing file operand")),
            (Some(_), _) if self.never_folder => return misuse(text!("cannot combine -t and -T")),
            (Some(folder), sources) => {
                require_folder(folder, true).context("target directory", folder)?;
                (sources, folder)
            }
            (None, [only]) => return misuse(text!("missing destination file operand after ", Quoted(only))),
            (None, [_, _, extra, ..]) if self.never_folder => return misuse(text!("extra operand ", Quoted(extra))),
            (None, [source, last]) if self.never_folder || require_folder(last, !self.symlink_is_file).is_err() => {
                return Ok(alloc::vec![(*source, last.to_vec())]);
            }
            (None, [sources @ .., last]) => {
                require_folder(last, !self.symlink_is_file).context("target", last)?;
                (sources, *last)
            }
        };
        let inside = |source| match path::name(source) {
            b".." => path::join(folder, b"."),
            name => path::join(folder, name),
        };
        Ok(sources.iter().map(|source| (*source, inside(source))).collect())
    }
}

fn require_folder(path: &[u8], follow: bool) -> Result<(), Errno> {
    if kind(&status(path, follow)?).is_dir() { Ok(()) } else { Err(Errno::NOTDIR) }
}
