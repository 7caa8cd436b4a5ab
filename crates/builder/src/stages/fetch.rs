//! Gets the bytes of every pinned input: from a vendor folder, from the cache, or from its server.

use super::resolve::{Resolved, Variant};
use scratchkit_common::{Observer, Result, Task, threads};
use scratchkit_remote::{Location, Remote, Wanted};
use scratchkit_sources::{Download, Input, SharedWork};
use scratchkit_tree::{Content, Writer};
use std::collections::HashMap;
use std::fs::Metadata;
use std::path::Path;
use std::sync::Mutex;

pub(crate) struct Fetched<'a> {
    pub(crate) variant: &'a Variant<'a>,
    /// For each entry.
    pub(crate) downloads: Vec<Vec<Download>>,
    pub(crate) base: Vec<Download>,
    /// Of Python's bytecode.
    pub(crate) compiler: Vec<Download>,
    /// For each of the variant's.
    pub(crate) parents: Vec<Fetched<'a>>,
}

/// The inputs that other definitions of this call have verified.
#[derive(Default)]
struct Verified(Mutex<HashMap<String, Vec<VerifiedInput>>>);

/// Where it was asked for, and its bytes.
type VerifiedInput = (Vec<Location>, Content);

/// The inputs of all entries and platforms travel together. `memory` is a folder for remembering which were verified.
pub(crate) fn fetch<'a>(
    resolved: &'a Resolved<'a>,
    shared: &SharedWork,
    memory: Option<&Path>,
    observer: &dyn Observer,
) -> Result<Vec<Fetched<'a>>> {
    let verified = shared.once(1, String::new(), || Ok(Verified::default()))?;
    let inputs =
        resolved.variants.iter().flat_map(|it| it.inputs.iter().flatten().chain(&it.base).chain(&it.compiler.wanted));
    let new = Vec::from_iter(inputs.map(|input| &input.wanted).filter(|wanted| verified.get(wanted).is_none()));
    let at_hand = threads::map(&new, 1, |wanted| at_hand(wanted, &resolved.remote, memory?));
    let mut missing = Vec::new();
    for (wanted, content) in new.into_iter().zip(at_hand) {
        match content {
            Some(content) => verified.add(wanted, content),
            None => missing.push(wanted.clone()),
        }
    }
    for (wanted, path) in
        missing.iter().zip(resolved.remote.fetch(&missing, &|bytes| observer.advance(Task::Download, bytes))?)
    {
        let metadata = path.metadata()?;
        verified.add(wanted, Content::host(path, &metadata));
    }

    Ok(resolved.variants.iter().map(|variant| verified.fetched(variant).expect("they were just added")).collect())
}

/// A sound copy on this machine. It is not hashed again while it is unchanged.
fn at_hand(wanted: &Wanted, remote: &Remote, memory: &Path) -> Option<Content> {
    let (path, is_vendored) = remote.local_copy(wanted)?;
    let metadata = path.metadata().ok().filter(Metadata::is_file)?;
    let (content, writer) =
        (Content::host(path, &metadata), if is_vendored { Writer::Anyone } else { Writer::Builder });
    let memory = memory.join(format!("{}.verified", wanted.digest.digest()));
    let is_sound = content.passes(writer, &memory, || content.digest().is_ok_and(|actual| actual == wanted.digest));
    // `cache prune` goes by when a download was last read.
    (is_sound && content.head(1).is_ok()).then_some(content)
}

impl Verified {
    /// A parent has no input that its child lacks.
    fn fetched<'a>(&self, variant: &'a Variant<'a>) -> Option<Fetched<'a>> {
        let download = |input: &Input| Some(Download { content: self.get(&input.wanted)?, input: input.clone() });
        let downloads = |inputs: &Vec<Input>| inputs.iter().map(download).collect::<Option<Vec<_>>>();
        Some(Fetched {
            variant,
            downloads: variant.inputs.iter().map(downloads).collect::<Option<_>>()?,
            base: downloads(&variant.base)?,
            compiler: downloads(&variant.compiler.wanted)?,
            parents: variant.parents.iter().filter_map(|parent| self.fetched(parent)).collect(),
        })
    }

    /// Another URL with the same checksum may be a slip, so it is not verified yet.
    /// Each entry gets a `Content` of its own, since files that share one become hard links in the image.
    fn get(&self, wanted: &Wanted) -> Option<Content> {
        let urls = |from: &[Location]| Vec::from_iter(from.iter().filter(|it| matches!(it, Location::Url(_))).cloned());
        let all = self.0.lock().ok()?;
        let (_, content) =
            all.get(wanted.digest.as_ref())?.iter().find(|(from, _)| urls(from) == urls(&wanted.from))?;
        Some(content.detached())
    }

    fn add(&self, wanted: &Wanted, content: Content) {
        if let Ok(mut all) = self.0.lock() {
            all.entry(wanted.digest.to_string()).or_default().push((wanted.from.clone(), content));
        }
    }
}
