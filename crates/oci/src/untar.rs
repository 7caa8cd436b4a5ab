//! Reads the members of someone else's tar stream.

use crate::ustar::XATTR_PREFIX;
use crate::{Claim, ImagePath, Kind, Meta, Spool};
use anyhow::{Context, Result, bail, ensure};
use std::io::Read;
use tar::EntryType;

pub(crate) enum Body {
    Own(Kind),
    HardLink(ImagePath),
}

pub(crate) struct Member {
    pub(crate) path: ImagePath,
    pub(crate) body: Body,
    pub(crate) meta: Meta,
}

pub(crate) fn members(stream: &mut dyn Read, spool: &mut Spool) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for entry in tar::Archive::new(stream).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_pax_global_extensions() {
            continue;
        }
        let path = ImagePath::parse(entry.path_bytes())?;
        let meta = meta(&mut entry).with_context(|| format!("the header of {path} is damaged"))?;
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let body = match entry.header().entry_type() {
            EntryType::Directory => Body::Own(Kind::Folder(Claim::Listed)),
            EntryType::Symlink => Body::Own(Kind::Symlink(target)),
            EntryType::Link => Body::HardLink(ImagePath::parse(target)?),
            EntryType::Char | EntryType::Block | EntryType::Fifo => Body::Own(Kind::Special),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let size = entry.size();
                let content = spool.keep(&mut entry)?;
                ensure!(content.size() == size, "it ends in the middle of {path}");
                Body::Own(Kind::File(content))
            }
            other => bail!("{path} has the unknown tar type {:?}", char::from(other.as_byte())),
        };
        members.push(Member { path, body, meta });
    }
    Ok(members)
}

fn meta(entry: &mut tar::Entry<'_, impl Read>) -> Result<Meta> {
    let header = entry.header();
    let mut meta = Meta::with_mode(header.mode()? & 0o7777);
    (meta.uid, meta.gid, meta.mtime) = (header.uid()?.try_into()?, header.gid()?.try_into()?, header.mtime()?);
    for record in entry.pax_extensions()?.into_iter().flatten() {
        let record = record?;
        if let Some(name) = record.key()?.strip_prefix(XATTR_PREFIX) {
            meta.xattrs.insert(name.to_owned(), record.value_bytes().to_vec());
        }
    }
    Ok(meta)
}
