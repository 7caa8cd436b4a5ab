//! Reads the members of someone else's tar stream, in bounded memory.
//!
//! The tar crate's own reader holds extension headers of any size, and cuts PAX values at line ends, which a file
//! capability can contain. So only its parser of single headers is used.

use super::pax::Records;
use super::ustar::{self, XATTR_PREFIX};
use super::{Body, Member, Spool, sparse};
use crate::limits::MAX_ENTRIES;
use crate::{Claim, ImagePath, Kind, Meta};
use scratchkit_common::{Context, Error, Result, bail, ensure};
use std::io::{self, Read};
use tar::Header;

const BLOCK: usize = 512;
/// Go's archive/tar, which container runtimes use, has the same limit.
const MAX_EXTENSION: u64 = 1 << 20;
const MAX_TRAILING: u64 = 16 << 20;
/// About what a PAX record takes in memory, besides its text.
const RECORD_OVERHEAD: usize = 48;

pub fn members(stream: &mut dyn Read, spool: &mut Spool) -> Result<Vec<Member>> {
    let (mut members, mut records) = (Vec::new(), Records::default());
    while let Some(header) = read_header(stream, members.is_empty())? {
        let mut extension = || read_extension(&header, stream, spool);
        let name = |bytes: Vec<u8>| bytes.into_iter().take_while(|byte| *byte != 0).collect();
        match header.entry_type().as_byte() {
            // The capital is Solaris' spelling.
            b'x' | b'X' => {
                let count = records.read(&extension()?).context("it has a damaged PAX header")?;
                spool.count_metadata(count * RECORD_OVERHEAD)?;
            }
            b'L' => records.0.push(("path".to_owned(), name(extension()?))),
            b'K' => records.0.push(("linkpath".to_owned(), name(extension()?))),
            // A comment on the whole archive, or its label.
            b'g' | b'V' => drop(extension()?),
            _ => {
                ensure!(members.len() < MAX_ENTRIES, "it has more than the limit of {MAX_ENTRIES} entries");
                members.push(read_member(&header, &std::mem::take(&mut records), stream, spool)?);
            }
        }
    }
    // A decompressor compares its checksum only at the end.
    let trailing = io::copy(&mut stream.take(MAX_TRAILING), &mut io::sink())?;
    ensure!(trailing < MAX_TRAILING, "it goes on for more than {} MiB after its end", MAX_TRAILING >> 20);
    spool.count_metadata(trailing as usize)?;
    Ok(members)
}

/// Counts a member that is about to be written against the limits, as [`members`] will when it is read back.
pub fn count_written(member: &ustar::Member<'_>, spool: &mut Spool) -> Result<()> {
    spool.count_contents(member.size)?;
    if member.is_plain() {
        return spool.count_entries(1).and_then(|()| spool.count_metadata(member.name.len() + member.link.len()));
    }
    let mut header = Vec::new();
    ustar::Member { size: 0, ..*member }.write_header(&mut header)?;
    members(&mut header.as_slice(), spool).map(drop)
}

/// Whether a stream that starts with `head` is meant as a tar archive, even an empty or a damaged one.
pub(super) fn is_tar(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK) else { return false };
    block[257..].starts_with(b"ustar") || is_intact(Header::from_byte_slice(block)) || is_zero(head)
}

fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| *byte == 0)
}

/// `None` at the end. Some tools write layers that end without the closing zeros, or even the last padding.
fn read_header(stream: &mut dyn Read, is_first: bool) -> Result<Option<Header>> {
    let mut block = Vec::with_capacity(BLOCK);
    stream.take(BLOCK as u64).read_to_end(&mut block)?;
    if is_zero(&block) {
        return Ok(None);
    }
    let header = (block.len() == BLOCK).then(|| Header::from_byte_slice(&block).clone());
    let fault = if is_first { "it is not a tar archive" } else { "a header in it is damaged or cut short" };
    header.filter(is_intact).context(fault).map(Some)
}

fn is_intact(header: &Header) -> bool {
    let mut summed = header.clone();
    summed.set_cksum();
    summed.cksum().ok() == header.cksum().ok()
}

fn read_extension(header: &Header, stream: &mut dyn Read, spool: &mut Spool) -> Result<Vec<u8>> {
    let size = stored_size(header)?;
    ensure!(size <= MAX_EXTENSION, "it has an extension header of {size} bytes, and the limit is {MAX_EXTENSION}");
    // Even an empty one counts, or there could be no end to them.
    spool.count_metadata(RECORD_OVERHEAD + size as usize)?;
    let mut bytes = vec![0; size as usize + ustar::padding(size).len()];
    stream.read_exact(&mut bytes).context("it ends in the middle of a header")?;
    bytes.truncate(size as usize);
    Ok(bytes)
}

fn stored_size(header: &Header) -> io::Result<u64> {
    if is_zero(&header.as_old().size) { Ok(0) } else { header.entry_size() }
}

fn read_member(header: &Header, records: &Records, stream: &mut dyn Read, spool: &mut Spool) -> Result<Member> {
    let (own_name, own_target) = (header.path_bytes(), header.link_name_bytes().unwrap_or_default());
    let name = records.get("GNU.sparse.name").or(records.get("path")).unwrap_or(&own_name);
    let target = records.get("linkpath").unwrap_or(&own_target);
    spool.count_entries(1)?;
    spool.count_metadata(own_name.len() + own_target.len())?;
    let path = ImagePath::parse(name)?;
    let (meta, size) = numbers(header, records).with_context(|| format!("the header of {path} is damaged"))?;
    let folder = Body::Own(Kind::Folder(Claim::Listed));
    let body = match header.entry_type().as_byte() {
        b'5' => folder,
        b'0' if name.ends_with(b"/") && size == 0 => folder,
        // A folder in an incremental backup, with the list of its names.
        b'D' => read_extension(header, stream, spool).map(|_| folder)?,
        b'1' => Body::HardLink(ImagePath::parse(target)?),
        b'2' => Body::Own(Kind::Symlink(target.to_vec())),
        b'3' | b'4' | b'6' => Body::Own(Kind::Special),
        b'0' | b'7' | b'S' => {
            let map = sparse::Map::read(header, records, stream, size, spool);
            let content = match map.with_context(|| format!("cannot read the map of the sparse file {path}"))? {
                Some(map) => {
                    let size = map.size;
                    spool.keep_copy(&path, &mut map.expand(stream), size)
                }
                None => spool.keep(&path, stream, size),
            };
            let content = content.with_context(|| format!("cannot unpack {path}"))?;
            io::copy(&mut stream.take(ustar::padding(size).len() as u64), &mut io::sink())?;
            Body::Own(Kind::File(content.dated(Some(exact_time(records).unwrap_or(meta.mtime)))))
        }
        other => bail!("{path} has the unknown tar type {:?}", char::from(other)),
    };
    Ok(Member { path, body, meta })
}

/// The whole seconds of PAX's time. Beside it, Python's tarfile rounds the header's own field, or leaves it 0.
fn exact_time(records: &Records) -> Option<u64> {
    str::from_utf8(records.get("mtime")?).ok()?.split('.').next()?.parse().ok()
}

/// The metadata, and the size of the body.
fn numbers(header: &Header, records: &Records) -> Result<(Meta, u64)> {
    // Some tools leave the owner and the time blank.
    let id = |key: &str, field: io::Result<u64>| {
        Ok::<u32, Error>(records.number(key)?.or(field.ok()).unwrap_or(0).try_into()?)
    };
    let xattr = |(key, value): &(String, Vec<u8>)| Some((key.strip_prefix(XATTR_PREFIX)?.to_owned(), value.clone()));
    let meta = Meta {
        mode: header.mode()? & 0o7777,
        uid: id("uid", header.uid())?,
        gid: id("gid", header.gid())?,
        mtime: header.mtime().unwrap_or(0),
        xattrs: records.0.iter().filter_map(xattr).collect(),
    };
    Ok((meta, records.number("size")?.map_or_else(|| stored_size(header), Ok)?))
}
