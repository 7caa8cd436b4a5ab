//! Writes the entries of a layer as a tar stream.

use super::sink::Sink;
use scratchkit_common::{Result, bail};
use scratchkit_tree::archive::ustar::{self, Member};
use scratchkit_tree::{Content, Entry, ImagePath, Kind, Meta};
use std::collections::HashMap;
use tar::EntryType;

pub(crate) type Entries<'tree> = [(ImagePath, &'tree Entry)];

/// Visits each header of the tar stream, with the bytes that follow it.
pub(crate) fn for_each_member(
    entries: &Entries<'_>,
    mut visit: impl FnMut(Member<'_>, Option<&Content>) -> Result<()>,
) -> Result<()> {
    let mut written: HashMap<usize, (&ImagePath, &Meta)> = HashMap::new();
    for (path, entry) in entries {
        let plain = Member { name: path.relative(), kind: EntryType::Regular, size: 0, link: b"", meta: &entry.meta };
        match &entry.kind {
            Kind::Folder(_) => {
                let name = &[path.relative(), b"/"].concat();
                visit(Member { name, kind: EntryType::Directory, ..plain }, None)
            }
            Kind::Symlink(link) => visit(Member { kind: EntryType::Symlink, link, ..plain }, None),
            Kind::File(content) => {
                let own = (path, &entry.meta);
                let (first, meta) =
                    if content.is_shared() { *written.entry(content.identity()).or_insert(own) } else { own };
                if first != path && *meta == entry.meta {
                    visit(Member { kind: EntryType::Link, link: first.relative(), ..plain }, None)
                } else {
                    visit(Member { size: content.size(), ..plain }, Some(content))
                }
            }
            Kind::Special => bail!("{path} is a device or a pipe", hint = "leave it out with `exclude`"),
        }?;
    }
    Ok(())
}

/// `advance` is told of the bytes of content as they are read.
pub(crate) fn write_tar(entries: &Entries<'_>, mut out: &mut dyn Sink, advance: &dyn Fn(u64)) -> Result<()> {
    for_each_member(entries, |member, body| {
        member.write_header(&mut out)?;
        let Some(content) = body else { return Ok(()) };
        let mut reader = content.open()?;
        while let read @ 1.. = out.read_from(&mut reader)? {
            advance(read as u64);
        }
        Ok(out.write_all(ustar::padding(content.size()))?)
    })?;
    Ok(out.write_all(&ustar::END)?)
}
