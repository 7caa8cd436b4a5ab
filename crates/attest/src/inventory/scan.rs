//! Reads a finished image as its layers stream by, with no temporary file and in bounded memory.
//!
//! One pass is usually enough. Another is made for the sections of a large program, and for a package's record or
//! metadata that a link leads to.

use super::excerpt::Excerpt;
use super::file::{File, Hashing};
use super::languages::{self, Findings, Reader};
use super::{notices, program};
use scratchkit_common::Result;
use scratchkit_oci::Image;
use scratchkit_packages::Database;
use scratchkit_tree::{Content, ImagePath, Spool, Tree};
use std::collections::{HashMap, HashSet};
use std::io::{self, Cursor, Read};

/// A program up to this size is held in memory while its sections are read.
const MAX_HELD_PROGRAM: u64 = 64 << 20;
/// An excerpt finds the sections of a Go program in one pass, which is quicker than filling so much memory.
const MAX_HELD_GO_PROGRAM: u64 = 4 << 20;
/// For all package records together. A large system has a tenth of this.
const MAX_RECORDS: u64 = 512 << 20;
/// A pass may be needed for the table of sections, for their names, and for each of three sections.
const MAX_PASSES: usize = 6;
const OS_RELEASE: [&str; 2] = ["etc/os-release", "usr/lib/os-release"];

pub(super) struct Scan {
    /// Of its files, only the package records and licences can be read.
    pub(super) tree: Tree,
    /// By the identity of their contents, and with no path.
    pub(super) files: HashMap<usize, File>,
    /// By the identity of the contents, and what read them.
    pub(super) findings: HashMap<(usize, Reader), Findings>,
}

/// One regular file of one layer.
struct Seen {
    content: Content,
    file: File,
    is_kept: bool,
    findings: HashMap<Reader, Findings>,
    /// For a large program whose sections are not all known yet.
    excerpt: Option<Excerpt>,
}

impl Scan {
    pub(super) fn of(image: &Image) -> Result<Self> {
        let (mut seen, mut room) = (Vec::new(), MAX_RECORDS);
        let mut tree = image.flatten_own(&mut Spool::visiting(&mut |path, size, body| {
            let is_kept = is_among_records(path) && take_room(&mut room, size);
            seen.push(Seen::read(body, size, is_kept, Reader::of(path).into_iter().collect())?);
            Ok(seen[seen.len() - 1].content.clone())
        }))?;
        for _ in 1..MAX_PASSES {
            let records = linked_records(&tree);
            let is_lacking = |it: &Seen| {
                !it.is_kept && records.contains(&it.content.identity()) && take_room(&mut room, it.content.size())
            };
            let to_keep = Vec::from_iter(seen.iter().map(is_lacking));
            let mut readers: HashMap<usize, HashSet<Reader>> = HashMap::new();
            for (_, reader, content) in languages::metadata_files(&tree) {
                readers.entry(content.identity()).or_default().insert(reader);
            }
            let is_unread = |it: &Seen| {
                readers
                    .get(&it.content.identity())
                    .into_iter()
                    .flatten()
                    .any(|reader| !it.findings.contains_key(reader))
            };
            if !to_keep.contains(&true) && seen.iter().all(|it| it.excerpt.is_none() && !is_unread(it)) {
                break;
            }
            // The layers are checked against their digests, so each pass meets the same files in the same order.
            let mut in_order = seen.iter_mut().zip(to_keep);
            tree = image.flatten_own(&mut Spool::visiting(&mut |_, size, body| {
                let Some((seen, keep)) = in_order.next() else { return Ok(Content::discarded(size)) };
                if keep || is_unread(seen) {
                    let readers = readers.get(&seen.content.identity()).cloned().unwrap_or_default();
                    *seen = Seen::read(body, size, keep || seen.is_kept, readers)?;
                } else if let Some(excerpt) = seen.excerpt.take() {
                    seen.read_sections(excerpt, body)?;
                }
                Ok(seen.content.clone())
            }))?;
        }
        let mut scan = Self { tree, files: HashMap::with_capacity(seen.len()), findings: HashMap::new() };
        for Seen { content, file, findings, .. } in seen {
            scan.files.insert(content.identity(), file);
            scan.findings.extend(findings.into_iter().map(|(reader, found)| ((content.identity(), reader), found)));
        }
        Ok(scan)
    }
}

impl Seen {
    fn read(body: &mut dyn Read, size: u64, is_kept: bool, readers: HashSet<Reader>) -> Result<Self> {
        let (content, findings) = (Content::discarded(size), HashMap::new());
        let mut seen = Self { content, file: File::default(), is_kept, findings, excerpt: None };
        let (mut body, mut bytes) = (Hashing::new(body), Vec::new());
        (&mut body).take(program::HEAD).read_to_end(&mut bytes)?;
        let is_program = program::is_elf(&bytes);
        if is_program && size > MAX_HELD_GO_PROGRAM {
            (&mut body).take(program::NOTES).read_to_end(&mut bytes)?;
        }
        let max_held = if program::is_go(&bytes) { MAX_HELD_GO_PROGRAM } else { MAX_HELD_PROGRAM };
        let is_held = is_kept || readers.iter().any(|reader| size <= reader.limit());
        if is_held || is_program && size <= max_held {
            bytes.reserve_exact(size as usize - bytes.len());
            body.read_to_end(&mut bytes)?;
            seen.file.program = program::read_from(Cursor::new(&bytes))?;
        } else if is_program {
            seen.read_sections(Excerpt::empty(size), &mut bytes.as_slice().chain(&mut body))?;
        }
        let content = if is_held { Content::memory(bytes) } else { seen.content.clone() };
        seen.findings.extend(readers.into_iter().map(|reader| (reader.clone(), reader.read(&content))));
        if is_kept {
            seen.content = content;
        }
        seen.file = File { program: seen.file.program.take(), ..body.finish(size)? };
        Ok(seen)
    }

    fn read_sections(&mut self, mut excerpt: Excerpt, body: &mut dyn Read) -> io::Result<()> {
        excerpt.add_from(body)?;
        self.file.program = program::read_from(excerpt.open())?;
        self.excerpt = excerpt.lacks_a_part().then_some(excerpt);
        Ok(())
    }
}

fn take_room(room: &mut u64, size: u64) -> bool {
    room.checked_sub(size).map(|left| *room = left).is_some()
}

fn places_of_records() -> impl Iterator<Item = &'static str> {
    Database::FOLDERS.into_iter().chain(OS_RELEASE)
}

fn is_among_records(path: &ImagePath) -> bool {
    let mut rests = places_of_records().filter_map(|place| path.relative().strip_prefix(place.as_bytes()));
    rests.any(|rest| matches!(rest, [] | [b'/', ..])) || path.name() == Some(b"copyright") || notices::is_notices(path)
}

/// The identities of all files that are found in the places of records, wherever links put them.
fn linked_records(tree: &Tree) -> HashSet<usize> {
    let (mut records, mut visited) = (HashSet::new(), HashSet::new());
    // A record lies two names below its place at most, as `info/NAME.list` does.
    let mut pending = Vec::from_iter(places_of_records().map(|place| (place.as_bytes().to_vec(), 2_u8)));
    if let Ok(docs) = tree.resolve("/usr/share/doc") {
        let copyright = |(name, _)| ([docs.path.relative(), b"/", name, b"/copyright"].concat(), 0);
        pending.extend(tree.children(&docs.path).map(copyright));
    }
    while let Some((path, depth)) = pending.pop() {
        let Ok(found) = tree.resolve(path) else { continue };
        records.extend(found.entry.content().map(Content::identity));
        if depth > 0 && visited.insert((found.path.clone(), depth)) {
            let below = |(name, _)| ([found.path.relative(), b"/", name].concat(), depth - 1);
            pending.extend(tree.children(&found.path).map(below));
        }
    }
    records
}
