//! Taking whole streams out of a lock. It asks no server.

use super::format::{self, Stream};
use super::stream::{describe, is_part};
use super::{lock_folder_of, read};
use crate::files::Files;
use crate::read::Vars;
use scratchkit_common::{Context, Result, WholeFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwanted {
    /// Each stream that has the given values, or without any the stream that has none.
    These,
    /// All but the stream that a build with the given values uses.
    Others,
}

/// Returns the flags of each stream that was dropped from the definition's own lock.
pub fn drop_streams(files: &Files, vars: &Vars, unwanted: Unwanted) -> Result<Vec<String>> {
    let path = files.anchors().next().context("there is no definition")?.with_extension("lock");
    let _turn = lock_folder_of(&path).with_context(|| format!("cannot write {}", path.display()))?;
    let (mut streams, given) = (read(&path, false)?.unwrap_or_default(), files.stream(vars)?.given);

    let mut named = Stream::from_iter(vars.clone().into_iter().chain(given.clone()));
    named.retain(|name, _| given.contains_key(name) || streams.keys().any(|stream| stream.contains_key(name)));
    let goes = |stream: &Stream, _: &mut _| match unwanted {
        Unwanted::These if named.is_empty() => vars.is_empty() && stream.is_empty(),
        Unwanted::These => is_part(&named, stream),
        Unwanted::Others => *stream != given,
    };
    let dropped = Vec::from_iter(streams.extract_if(.., goes).map(|(stream, _)| describe(&stream)));
    if !dropped.is_empty() {
        WholeFile::write(&path, format::print(&streams).as_bytes())?;
    }
    Ok(dropped)
}
