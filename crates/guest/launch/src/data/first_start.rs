//! The first start, as a transaction.
//!
//! The steps work in a hidden subfolder, which is all that is ever deleted. Renaming it commits them. Its entries then
//! move up, the version file last, and a later start resumes that move if it was cut short.

use super::{Folder, paths};
use crate::environment::Environment;
use crate::steps::{self, Command};
use crate::{files, tree};
use rustix::fs::{self, Mode, OFlags};
use scratchkit_bare::files::list;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::{Context, Outcome};
use scratchkit_bare::{complain, text};

pub(super) const UNFINISHED: &[u8] = b".scratchkit-first-start";
pub(super) const FINISHED: &[u8] = b".scratchkit-first-start-done";

pub(super) fn run(folder: &Folder<'_>, command: Command<'_>, env: &Environment) -> Outcome {
    discard(folder)?;
    let work = path::join(&folder.path, UNFINISHED);
    let made = fs::mkdir(&work[..], Mode::RWXU).and_then(|()| paths::link(&folder.path, &folder.data.linked_files));
    made.map_err(|errno| files::unwritable(&folder.path, errno))?;
    complain!("scratchkit-launch: ", Quoted(&folder.path), " is empty, so this is the first start");

    // What the steps set is not for the real server.
    let mut env = env.clone();
    env.set(folder.data.variable, &work);
    let done = steps::run(&folder.data.first_start, command, &mut env).and_then(|()| conclude(folder, &work));
    if let Err(cause) = done {
        // If this fails too, the next start tries again.
        let _ = remove(folder, &work);
        if !matches!(super::Contents::of(&folder.path, folder.data), Ok(super::Contents::Nothing)) {
            // The next start can then tell where those files came from.
            let _ = fs::mkdir(&work[..], Mode::RWXU);
        }
        return Err(text!(cause, "\nscratchkit-launch: the first start failed, and its data was not kept"));
    }
    let finished = path::join(&folder.path, FINISHED);
    let synced = fs::syncfs(&folder.opened).and_then(|()| fs::rename(&work[..], &finished[..]));
    synced.context("cannot finish", &work)?;
    publish(folder)
}

/// Removes what a first start left that was killed.
pub(super) fn discard(folder: &Folder<'_>) -> Outcome {
    let work = path::join(&folder.path, UNFINISHED);
    if files::lstat(&work).is_ok() {
        complain!("scratchkit-launch: discarding ", Quoted(&work), ", from a first start that did not finish");
    }
    remove(folder, &work)
}

fn remove(folder: &Folder<'_>, work: &[u8]) -> Outcome {
    paths::unlink(&folder.path, &folder.data.linked_files)
        .and_then(|()| tree::remove(work))
        .context("cannot remove", work)
}

/// Makes the results fit for their final place, where the next start must recognise them as data.
fn conclude(folder: &Folder<'_>, work: &[u8]) -> Outcome {
    let linked = &folder.data.linked_files;
    let gathered =
        paths::adopt_replacements(&folder.path, work, linked).and_then(|()| paths::unlink(&folder.path, linked));
    gathered.and_then(|()| paths::relocate(work)).context("cannot finish", work)?;
    let contents = super::Contents::of(work, folder.data).context("cannot read", work)?;
    if !matches!(contents, super::Contents::Data(_)) {
        let wanted = folder.data.version_files.first().copied().unwrap_or(b"file");
        return Err(text!("the steps made no ", wanted, " in the folder that ", folder.data.variable, " names"));
    }
    contents.check(work, folder.data)?;
    check_room(folder, work)
}

fn check_room(folder: &Folder<'_>, results: &[u8]) -> Outcome {
    let names = files::visible_names(results).context("cannot read", results)?;
    let Some(taken) = names.iter().map(|name| path::join(&folder.path, name)).find(|it| files::lstat(it).is_ok())
    else {
        return Ok(());
    };
    let variable = folder.data.variable;
    Err(text!(Quoted(&taken), " is in the way: remove it. During a first start, write only below $", variable))
}

pub(super) fn publish(folder: &Folder<'_>) -> Outcome {
    let finished = path::join(&folder.path, FINISHED);
    check_room(folder, &finished)?;
    let names = list(&finished).context("cannot read", &finished)?;
    let sync = || {
        let opened = files::open(&finished, OFlags::RDONLY | OFlags::DIRECTORY);
        opened.and_then(fs::fsync).and_then(|()| fs::fsync(&folder.opened)).or_else(ignore_unsupported)
    };
    for is_version in [false, true] {
        sync().context("cannot sync", &folder.path)?;
        for name in names.iter().filter(|name| folder.data.version_files.contains(&&name[..]) == is_version) {
            let (from, to) = (path::join(&finished, name), path::join(&folder.path, name));
            fs::rename(&from[..], &to[..]).context("cannot move", &from)?;
        }
    }
    sync().and_then(|()| fs::rmdir(&finished[..])).context("cannot remove", &finished)?;
    complain!("scratchkit-launch: the first start is complete");
    Ok(())
}

/// Some network volumes cannot sync a folder.
fn ignore_unsupported(errno: rustix::io::Errno) -> rustix::io::Result<()> {
    if errno == rustix::io::Errno::INVAL { Ok(()) } else { Err(errno) }
}
