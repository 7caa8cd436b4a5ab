//! What a data folder holds.

use super::first_start::{FINISHED, UNFINISHED};
use super::paths;
use crate::files;
use alloc::vec::Vec;
use rustix::io::Result;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::settings::Data;

const MAX_VERSION_FILE: usize = 1 << 20;
const MAX_SHOWN_VERSION: usize = 40;

pub(super) enum Contents {
    /// Hidden files and `lost+found` do not count, and nor does a first start that did not finish.
    Nothing,
    /// The results of a first start, which are not all in their place yet.
    FinishedStart,
    /// With the name of its version file, if the server has such files.
    Data(Option<Vec<u8>>),
    /// Files without a version file, and the name of the first.
    Unknown(Vec<u8>),
}

impl Contents {
    pub(super) fn of(folder: &[u8], data: &Data<'_>) -> Result<Self> {
        let exists = |name: &[u8]| files::lstat(&path::join(folder, name)).is_ok();
        let first = files::visible_names(folder)?
            .into_iter()
            .find(|name| name != b"lost+found" && !paths::is_link(folder, name));
        Ok(match (data.version_files.iter().find(|name| exists(name)), first) {
            _ if exists(FINISHED) => Self::FinishedStart,
            (Some(name), _) => Self::Data(Some(name.to_vec())),
            (None, None) => Self::Nothing,
            (None, Some(_)) if data.version_files.is_empty() && !exists(UNFINISHED) => Self::Data(None),
            (None, Some(name)) => Self::Unknown(name),
        })
    }

    /// Refuses what the server can neither use nor start afresh in.
    pub(super) fn check(&self, folder: &[u8], data: &Data<'_>) -> Outcome {
        let cause = match (self, data.version) {
            (Self::Unknown(name), _) if files::lstat(&path::join(folder, UNFINISHED)).is_ok() => text!(
                "holds ",
                Quoted(name),
                " beside a first start that did not finish. If that start wrote it there, empty the folder, and it is done again"
            ),
            (Self::Unknown(name), _) => text!(
                "holds ",
                Quoted(name),
                " but no ",
                data.version_files[0],
                ", so it is neither empty nor this server's data: mount another folder, or empty this one"
            ),
            (Self::Data(Some(name)), Some(wanted)) => {
                let file = path::join(folder, name);
                let found = files::read(&file, MAX_VERSION_FILE)
                    .map_err(|errno| text!(Quoted(&file), " ", files::unreadable(errno, MAX_VERSION_FILE)))?;
                let found = found.trim_ascii();
                if found.strip_prefix(wanted).is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_digit)) {
                    return Ok(());
                }
                text!(
                    "is of version ",
                    Quoted(&found[..found.len().min(MAX_SHOWN_VERSION)]),
                    ", as ",
                    name,
                    " says, and this image has version ",
                    wanted,
                    ": start it with its own version, and upgrade it or restore a dump of it"
                )
            }
            _ => return Ok(()),
        };
        Err(text!("the data folder ", Quoted(folder), " ", cause, ". Nothing in it was changed"))
    }
}
