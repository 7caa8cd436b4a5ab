//! Trees in one file: the bytes of their files, an index, the index's position, and a checksum of all before it.

use crate::content::PackFile;
use crate::{Claim, Content, Entry, ImagePath, Kind, Meta, OnConflict, Origin, Tree};
use scratchkit_common::{Context, Result};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use xxhash_rust::xxh3::Xxh3Default;

const POSITION: u64 = 8;
const CHECKSUM: u64 = 16;

#[derive(Default, Serialize, Deserialize)]
struct Index<'a> {
    /// Hard links share one.
    bodies: Vec<Body>,
    #[serde(borrow)]
    trees: Vec<Vec<Listed<'a>>>,
}

#[derive(Serialize, Deserialize)]
struct Body {
    offset: u64,
    size: u64,
    modified: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Listed<'a> {
    #[serde(borrow)]
    path: Cow<'a, [u8]>,
    kind: ListedKind,
    mode: u32,
    owner: (u32, u32),
    mtime: u64,
    xattrs: Vec<(String, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
enum ListedKind {
    Folder(Claim),
    /// Its place among the bodies.
    File(usize),
    Symlink(Vec<u8>),
    Special,
}

/// Completes `file`, which may hold some of the trees' bytes already.
pub(super) fn finish(file: &Arc<File>, trees: &[Tree]) -> Result<()> {
    let (mut index, mut places, mut out) = (Index::default(), HashMap::new(), file.as_ref());
    let mut end = out.seek(SeekFrom::End(0))?;
    for tree in trees {
        let mut listed = Vec::new();
        for (path, Entry { kind, meta, .. }) in tree.iter() {
            let kind = match kind {
                Kind::Folder(claim) => ListedKind::Folder(*claim),
                Kind::Symlink(target) => ListedKind::Symlink(target.clone()),
                Kind::Special => ListedKind::Special,
                Kind::File(content) => {
                    let place = *places.entry(content.identity()).or_insert(index.bodies.len());
                    if place == index.bodies.len() {
                        let offset = content.offset_in(file).unwrap_or(end);
                        if content.offset_in(file).is_none() {
                            end += io::copy(&mut content.open()?, &mut out)?;
                        }
                        index.bodies.push(Body { offset, size: content.size(), modified: content.input_time() });
                    }
                    ListedKind::File(place)
                }
            };
            let (&Meta { mode, uid, gid, mtime, .. }, path) = (meta, path.relative().to_vec().into());
            let xattrs = Vec::from_iter(meta.xattrs.iter().map(|(name, value)| (name.clone(), value.clone())));
            listed.push(Listed { path, kind, mode, owner: (uid, gid), mtime, xattrs });
        }
        index.trees.push(listed);
    }
    out.write_all(&[&postcard::to_allocvec(&index)?[..], &end.to_le_bytes()].concat())?;
    let so_far = Content::span(file, 0, file.metadata()?.len());
    Ok(out.write_all(&checksum(so_far.open()?)?)?)
}

pub(super) fn is_whole(pack: &Content) -> bool {
    let compare = || -> Result<bool> {
        let length = pack.size().checked_sub(CHECKSUM).context("it is cut short")?;
        Ok(checksum(pack.open()?.take(length))? == *pack.slice(length, CHECKSUM)?.head(CHECKSUM)?)
    };
    compare().unwrap_or(false)
}

/// `pack` must be whole.
pub(super) fn read(pack: &Arc<PackFile>, origin: &Arc<Origin>) -> Result<Vec<Tree>> {
    let (mut file, mut position) = (File::open(&pack.path)?, [0; POSITION as usize]);
    file.seek(SeekFrom::End(-((POSITION + CHECKSUM) as i64)))?;
    file.read_exact(&mut position)?;
    file.seek(SeekFrom::Start(u64::from_le_bytes(position)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let Index { bodies, trees } = postcard::from_bytes(&bytes)?;

    let contents = Vec::from_iter(bodies.iter().map(|it| Content::packed(pack, it.offset, it.size, it.modified)));
    let tree_of = |listed: Vec<Listed<'_>>| {
        let mut tree = Tree::default();
        for Listed { path, kind, mode, owner: (uid, gid), mtime, xattrs } in listed {
            let kind = match kind {
                ListedKind::Folder(claim) => Kind::Folder(claim),
                ListedKind::File(place) => Kind::File(contents.get(place).context("a file has no bytes")?.clone()),
                ListedKind::Symlink(target) => Kind::Symlink(target),
                ListedKind::Special => Kind::Special,
            };
            let meta = Meta { mode, uid, gid, mtime, xattrs: xattrs.into_iter().collect() };
            tree.insert(&ImagePath::parse(path)?, Entry { kind, meta, origin: origin.clone() }, OnConflict::Unpack)?;
        }
        Ok(tree)
    };
    trees.into_iter().map(tree_of).collect()
}

fn checksum(bytes: impl Read) -> io::Result<[u8; CHECKSUM as usize]> {
    let (mut bytes, mut hasher) = (BufReader::with_capacity(128 << 10, bytes), Xxh3Default::new());
    while let piece @ [_, ..] = bytes.fill_buf()? {
        let length = piece.len();
        hasher.update(piece);
        bytes.consume(length);
    }
    Ok(hasher.digest128().to_le_bytes())
}
