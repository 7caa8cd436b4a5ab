//! Keeps compiled Python files valid, although their sources get another time in the image.
//!
//! Python uses such a file only if the time and the size in its header are those of the source. Otherwise it compiles the
//! source again at every start, since it cannot write the result into the image.

use scratchkit_common::{Result, threads};
use scratchkit_oci::RunConfig;
use scratchkit_tree::{Content, Entry, ImagePath, Kind, OnConflict, Provider, Tree};
use std::collections::HashMap;

const FILES_WORTH_A_THREAD: usize = 64;

pub(super) fn keep_valid(tree: &mut Tree, run: &RunConfig) -> Result<()> {
    let prefix = run.var("PYTHONPYCACHEPREFIX").and_then(|folder| tree.resolve(folder).ok()).map(|found| found.path);
    let files = compiled_files(tree);
    let stamps = threads::map(&files, FILES_WORTH_A_THREAD, |(path, compiled)| {
        let source =
            source_of(tree, path, prefix.as_ref()).filter(|it| !(it.origin.is_base() && compiled.origin.is_base()));
        source.map_or(Ok(None), |source| Ok(new_time(compiled, source)?.zip(Some(source.origin.clone()))))
    });
    // Hard links stay hard links.
    let mut patched = HashMap::new();
    for ((path, mut entry), stamp) in files.into_iter().zip(stamps) {
        let stamp: Result<_> = stamp;
        let (Some(((offset, time), source)), Kind::File(content)) = (stamp?, &mut entry.kind) else { continue };
        // A file of the base is written again only with the entry that has replaced its source.
        if entry.origin.is_base() {
            entry.origin = source.generated();
        }
        let key = (content.identity(), time);
        *content = patched.entry(key).or_insert_with(|| content.patched(offset, time.to_le_bytes())).clone();
        tree.insert(&path, entry, OnConflict::Replace)?;
    }
    Ok(())
}

fn compiled_files(tree: &Tree) -> Vec<(ImagePath, Entry)> {
    let (mut files, mut folders) = (Vec::new(), vec![ImagePath::ROOT]);
    while let Some(folder) = folders.pop() {
        for (name, entry) in tree.children(&folder) {
            if entry.is_folder() {
                folders.extend(folder.join(name));
            } else if name.ends_with(b".pyc") || name.ends_with(b".pyo") {
                files.extend(folder.join(name).map(|path| (path, entry.clone())));
            }
        }
    }
    files
}

/// `m.pyc` lies beside `m.py`. `m.TAG.pyc` lies in `__pycache__`, or in a copy of the folders below `prefix`.
fn source_of<'tree>(tree: &'tree Tree, compiled: &ImagePath, prefix: Option<&ImagePath>) -> Option<&'tree Entry> {
    let (name, parent) = (compiled.name()?, compiled.parent());
    let mirrored = prefix.and_then(|prefix| parent.relative().strip_prefix(prefix.relative()));
    let tagged = parent.relative().strip_suffix(b"__pycache__").or(mirrored.filter(|rest| rest.starts_with(b"/")));
    // Both a module's name and a tag may have dots.
    let dots = (0..name.len()).rev().filter(|at| name[*at] == b'.').take(if tagged.is_some() { usize::MAX } else { 1 });
    let folder = tagged.unwrap_or(parent.relative());
    dots.filter_map(|end| tree.resolve([folder, b"/", &name[..end], b".py"].concat()).ok()).map(|it| it.entry).next()
}

/// Where the header has the source's time, and what must stand there.
fn new_time(compiled: &Entry, source: &Entry) -> Result<Option<(u64, u32)>> {
    let (Some(bytes), Some(text)) = (compiled.content(), source.content()) else { return Ok(None) };
    let Some(header) = Header::read(bytes)? else { return Ok(None) };
    // Python compares the low 32 bits.
    let was_valid = text.input_time().is_some_and(|time| time as u32 == header.time)
        && header.size.is_none_or(|size| size == text.size() as u32)
        && share_a_clock(compiled, source);
    let in_image = source.meta.mtime as u32;
    let time = if was_valid { in_image } else { u32::from(in_image == 0) };
    Ok((time != header.time).then_some((header.offset, time)))
}

/// In two images or archives with fixed times, equal times say nothing.
fn share_a_clock(a: &Entry, b: &Entry) -> bool {
    match (&a.origin.provider, &b.origin.provider) {
        (Provider::Add(a), Provider::Add(b)) => a.is_local && b.is_local || a.describe() == b.describe(),
        (a, b) => a == b,
    }
}

/// What a compiled file has recorded of its source.
struct Header {
    /// Of `time`.
    offset: u64,
    time: u32,
    size: Option<u32>,
}

impl Header {
    /// `None` for another kind of file, and for one that records a hash.
    fn read(file: &Content) -> Result<Option<Self>> {
        let head = file.head(16)?;
        let &[[low, high, b'\r', b'\n'], second, third, fourth] = head.as_chunks().0 else { return Ok(None) };
        let [second, third, fourth] = [second, third, fourth].map(u32::from_le_bytes);
        Ok(match u16::from_le_bytes([low, high]) {
            // Python 3.0 to 3.2, and Python 2.
            3000..3210 | 50000.. => Some(Self { offset: 4, time: second, size: None }),
            // Python 3.3 to 3.6, and PyPy's editions of them, which count from 0.
            3210..3392 | ..240 => Some(Self { offset: 4, time: second, size: Some(third) }),
            // Since 3.7, flags come first (PEP 552).
            _ => (second == 0).then_some(Self { offset: 8, time: third, size: Some(fourth) }),
        })
    }
}
