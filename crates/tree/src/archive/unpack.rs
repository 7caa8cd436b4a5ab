//! An archive as a tree. Whatever its names and links say, they resolve inside that tree.

use super::decompress::{self, decompress};
use super::{Body, Member, Spool, untar, unzip};
use crate::limits::MAX_DECOMPRESSED_FILE;
use crate::{Content, Entry, ImagePath, OnConflict, Origin, Tree};
use scratchkit_common::{Context, Result, ensure};
use std::io::{self, BufReader, Read};
use std::sync::Arc;

/// More than the zeros with which a disk image may start, so that it is not taken for an empty tar archive.
const HEAD: u64 = 128 << 10;

/// Reads a zip archive, or a tar archive that is plain or compressed with gzip, xz, zstd or bzip2.
pub fn unpack(archive: &Content, origin: &Arc<Origin>, spool: &mut Spool) -> Result<Tree> {
    ensure!(archive.size() > 0, "it is empty");
    let members = match archive.head(4)?[..] {
        [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6] => unzip::members(archive, spool)?,
        _ => untar::members(&mut decompress(archive.open()?)?, spool)?,
    };
    let mut tree = Tree::default();
    lay_over(&mut tree, members, origin, None)?;
    Ok(tree)
}

/// What `gunzip` and its like would give for one compressed file. `None` for an archive, or a file that is not compressed.
pub fn unpack_single(compressed: &Content, spool: &mut Spool) -> Result<Option<Content>> {
    if decompress::format(&compressed.head(16)?).is_none() {
        return Ok(None);
    }
    let (mut stream, mut head) = (decompress(compressed.open()?)?, Vec::new());
    (&mut stream).take(HEAD).read_to_end(&mut head)?;
    if untar::is_tar(&head) {
        return Ok(None);
    }
    // It is measured first, so that one past the limit never reaches the disk.
    let mut rest = BufReader::with_capacity(HEAD as usize, stream.take(MAX_DECOMPRESSED_FILE));
    let size = head.len() as u64 + io::copy(&mut rest, &mut io::sink())?;
    ensure!(
        size <= MAX_DECOMPRESSED_FILE,
        "it holds more than the limit of {} GiB for one compressed file",
        MAX_DECOMPRESSED_FILE >> 30,
        hint = "decompress it first, or pack it with tar"
    );
    spool.keep_copy(&ImagePath::ROOT, &mut decompress(compressed.open()?)?, size).map(Some)
}

type OnReplaced<'a> = &'a mut dyn FnMut(ImagePath, &Entry);

/// Later members replace earlier ones, as they would on disk. `replaced` is told of each entry that is lost so.
pub fn lay_over(
    tree: &mut Tree,
    members: Vec<Member>,
    origin: &Arc<Origin>,
    mut replaced: Option<OnReplaced<'_>>,
) -> Result<()> {
    for Member { path, body, meta } in members {
        let (kind, meta) = match body {
            Body::Own(kind) => (kind, meta),
            Body::HardLink(target) => {
                let found = tree.real_path(&target).and_then(|target| tree.get(&target)).filter(|to| !to.is_folder());
                let linked = found.with_context(|| format!("{path} is a hard link to {target}, which is no file"))?;
                (linked.kind.clone(), linked.meta.clone())
            }
        };
        // Each layer repeats its parent folders; they still came from the first.
        let repeated = tree.get(&path).filter(|old| old.is_folder() && old.meta == meta);
        let entry = Entry { kind, meta, origin: repeated.map_or(origin, |old| &old.origin).clone() };
        if let Some(replaced) = &mut replaced
            && let Some(place) = tree.real_path(&path)
            && tree.get(&place).is_some_and(|old| !(old.is_folder() && entry.is_folder()))
        {
            tree.at_and_below(&place).for_each(|(path, old)| replaced(path, old));
        }
        tree.insert(&path, entry, OnConflict::Unpack)?;
    }
    Ok(())
}
