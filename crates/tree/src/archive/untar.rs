//! Reads the members of someone else's tar stream, in bounded memory.
//!
//! The tar crate's own reader holds extension headers of any size, and cuts PAX values at line ends, which a file
//! capability can contain. So only its parser of single headers is used.

use super::ustar::{self, XATTR_PREFIX};
use crate::{Claim, ImagePath, Kind, Meta, Spool};
use scratchkit_common::{Context, Error, Result, bail, ensure};
use std::collections::BTreeMap;
use std::io::{self, Read};
use tar::{EntryType, Header};

/// Go's archive/tar, which container runtimes use, has the same limit.
const MAX_EXTENSION: u64 = 1 << 20;
const MAX_TRAILING: u64 = 16 << 20;

pub enum Body {
    Own(Kind),
    HardLink(ImagePath),
}

pub struct Member {
    pub path: ImagePath,
    pub body: Body,
    pub meta: Meta,
}

impl Member {
    pub fn is_folder(&self) -> bool {
        matches!(self.body, Body::Own(Kind::Folder(_)))
    }
}

/// What extension headers say of the next member, under PAX's keys.
type Records = BTreeMap<String, Vec<u8>>;

pub fn members(stream: &mut dyn Read, spool: &mut Spool) -> Result<Vec<Member>> {
    let (mut members, mut records) = (Vec::new(), Records::new());
    while let Some(header) = read_header(stream, members.is_empty())? {
        let mut extension = || -> Result<Vec<u8>> {
            let size = header.entry_size()?;
            ensure!(
                size <= MAX_EXTENSION,
                "it has an extension header of {size} bytes, and the limit is {MAX_EXTENSION}"
            );
            spool.count_metadata(size as usize)?;
            let mut bytes = vec![0; size as usize + ustar::padding(size).len()];
            stream.read_exact(&mut bytes).context("it ends in the middle of a header")?;
            bytes.truncate(size as usize);
            Ok(bytes)
        };
        let name = |bytes: Vec<u8>| bytes.into_iter().take_while(|byte| *byte != 0).collect();
        match header.entry_type() {
            EntryType::XHeader => records.extend(pax_records(&extension()?).context("it has a damaged PAX header")?),
            EntryType::GNULongName => records.extend([("path".to_owned(), name(extension()?))]),
            EntryType::GNULongLink => records.extend([("linkpath".to_owned(), name(extension()?))]),
            EntryType::XGlobalHeader => drop(extension()?),
            _ => members.push(read_member(&header, std::mem::take(&mut records), stream, spool)?),
        }
    }
    // A decompressor compares its checksum only at the end.
    let trailing = io::copy(&mut stream.take(MAX_TRAILING), &mut io::sink())?;
    ensure!(trailing < MAX_TRAILING, "it goes on for more than {} MiB after its end", MAX_TRAILING >> 20);
    Ok(members)
}

/// `None` at the end. Some tools write layers that end without the closing zeros, or even the last padding.
fn read_header(stream: &mut dyn Read, is_first: bool) -> Result<Option<Header>> {
    let mut block = Vec::with_capacity(512);
    stream.take(512).read_to_end(&mut block)?;
    if block.iter().all(|byte| *byte == 0) {
        return Ok(None);
    }
    let header = (block.len() == 512).then(|| Header::from_byte_slice(&block).clone());
    let is_intact = |header: &Header| {
        let mut summed = header.clone();
        summed.set_cksum();
        summed.cksum().ok() == header.cksum().ok()
    };
    let fault = if is_first { "it is not a tar archive" } else { "a header in it is damaged or cut short" };
    header.filter(is_intact).context(fault).map(Some)
}

fn pax_records(mut bytes: &[u8]) -> Option<Records> {
    let mut records = Records::new();
    while !bytes.is_empty() {
        let space = bytes.iter().position(|byte| *byte == b' ')?;
        let record;
        (record, bytes) = bytes.split_at_checked(str::from_utf8(&bytes[..space]).ok()?.parse().ok()?)?;
        let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
        let (key, value) = pair.split_at(pair.iter().position(|byte| *byte == b'=')?);
        records.insert(String::from_utf8_lossy(key).into_owned(), value[1..].to_vec());
    }
    Some(records)
}

fn read_member(header: &Header, mut records: Records, stream: &mut dyn Read, spool: &mut Spool) -> Result<Member> {
    let name = records.remove("path").unwrap_or_else(|| header.path_bytes().into_owned());
    let target =
        records.remove("linkpath").unwrap_or_else(|| header.link_name_bytes().unwrap_or_default().into_owned());
    spool.count_metadata(name.len() + target.len())?;
    let path = ImagePath::parse(&name)?;
    let (meta, size) = numbers(header, &records).with_context(|| format!("the header of {path} is damaged"))?;
    let is_sparse = header.entry_type().is_gnu_sparse() || records.keys().any(|key| key.starts_with("GNU.sparse."));
    ensure!(!is_sparse, "{path} is stored as a sparse file", hint = "pack the archive without --sparse");
    let body = match header.entry_type() {
        EntryType::Directory => Body::Own(Kind::Folder(Claim::Listed)),
        EntryType::Regular if name.ends_with(b"/") && size == 0 => Body::Own(Kind::Folder(Claim::Listed)),
        EntryType::Symlink => Body::Own(Kind::Symlink(target)),
        EntryType::Link => Body::HardLink(ImagePath::parse(target)?),
        EntryType::Char | EntryType::Block | EntryType::Fifo => Body::Own(Kind::Special),
        EntryType::Regular | EntryType::Continuous => {
            let content = spool.keep(stream, size).with_context(|| format!("cannot unpack {path}"))?;
            io::copy(&mut stream.take(ustar::padding(size).len() as u64), &mut io::sink())?;
            Body::Own(Kind::File(content))
        }
        other => bail!("{path} has the unknown tar type {:?}", char::from(other.as_byte())),
    };
    Ok(Member { path, body, meta })
}

/// The metadata, and the size of the body.
fn numbers(header: &Header, records: &Records) -> Result<(Meta, u64)> {
    let number = |key: &str, field: io::Result<u64>| -> Result<u64> {
        match records.get(key) {
            Some(text) => Ok(str::from_utf8(text)?.parse()?),
            None => Ok(field?),
        }
    };
    // Some tools leave the owner and the time blank.
    let id = |key: &str, field: io::Result<u64>| Ok::<u32, Error>(number(key, field.or(Ok(0)))?.try_into()?);
    let xattr = |(key, value): (&String, &Vec<u8>)| Some((key.strip_prefix(XATTR_PREFIX)?.to_owned(), value.clone()));
    let meta = Meta {
        mode: header.mode()? & 0o7777,
        uid: id("uid", header.uid())?,
        gid: id("gid", header.gid())?,
        mtime: header.mtime().unwrap_or(0),
        xattrs: records.iter().filter_map(xattr).collect(),
    };
    Ok((meta, number("size", header.entry_size())?))
}
