//! Cuts one layer out of a tree, as a tar stream.

use crate::gzip::Input;
use crate::ustar::{self, Member};
use crate::{Claim, Entry, ImagePath, Kind, Meta, Tree};
use anyhow::{Result, bail};
use std::collections::HashMap;
use std::io::Write;
use tar::EntryType;

/// The entries of `layer`, each after all of its parent folders: unpackers invent metadata for a missing parent.
pub(crate) fn select<'tree>(tree: &'tree Tree, layer: &str) -> Vec<(ImagePath, &'tree Entry)> {
    let mut selected = Vec::new();
    let mut unwritten_parents: Vec<(ImagePath, &Entry)> = Vec::new();
    for (path, entry) in tree.iter() {
        while unwritten_parents.last().is_some_and(|(parent, _)| !is_below(&path, parent)) {
            unwritten_parents.pop();
        }
        if entry.origin.layer == layer && !matches!(entry.kind, Kind::Folder(Claim::Parent)) {
            selected.append(&mut unwritten_parents);
            selected.push((path, entry));
        } else if entry.is_folder() {
            unwritten_parents.push((path, entry));
        }
    }
    selected
}

fn is_below(path: &ImagePath, folder: &ImagePath) -> bool {
    path.relative().strip_prefix(folder.relative()).is_some_and(|rest| rest.starts_with(b"/"))
}

/// `advance` is told of the bytes of content as they are read.
pub(crate) fn write_tar(entries: &[(ImagePath, &Entry)], out: &mut Input, advance: &dyn Fn(u64)) -> Result<()> {
    let mut written: HashMap<usize, (&ImagePath, &Meta)> = HashMap::new();
    for (path, entry) in entries {
        let plain = Member { name: path.relative(), kind: EntryType::Regular, size: 0, link: b"", meta: &entry.meta };
        match &entry.kind {
            Kind::Folder(_) => {
                let name = &[path.relative(), b"/"].concat();
                Member { name, kind: EntryType::Directory, ..plain }.write_header(out)?;
            }
            Kind::Symlink(link) => Member { kind: EntryType::Symlink, link, ..plain }.write_header(out)?,
            Kind::File(content) => {
                let (first, meta) = *written.entry(content.identity()).or_insert((path, &entry.meta));
                if first != path && *meta == entry.meta {
                    Member { kind: EntryType::Link, link: first.relative(), ..plain }.write_header(out)?;
                    advance(content.size());
                    continue;
                }
                Member { size: content.size(), ..plain }.write_header(out)?;
                let mut reader = content.open()?;
                while let read @ 1.. = out.read_from(&mut reader)? {
                    advance(read as u64);
                }
                out.write_all(ustar::padding(content.size()))?;
            }
            Kind::Special => bail!("{path} is a device or a pipe\nhint: leave it out with `exclude`"),
        }
    }
    Ok(out.write_all(&ustar::END)?)
}
