//! Tar headers: ustar, PAX and GNU's are read, and GNU's are written.

use super::stream::{Input, Output, cut_short};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;

const BLOCK: usize = 512;
const MAX_EXTENSION: u64 = 1 << 20;

const NAME: Range<usize> = 0..100;
const MODE: Range<usize> = 100..108;
const UID: Range<usize> = 108..116;
const GID: Range<usize> = 116..124;
const SIZE: Range<usize> = 124..136;
const MTIME: Range<usize> = 136..148;
const CHECKSUM: Range<usize> = 148..156;
const KIND: usize = 156;
const LINK: Range<usize> = 157..257;
const MAGIC: Range<usize> = 257..265;
const PREFIX: Range<usize> = 345..500;

pub(super) const FILE: u8 = b'0';
pub(super) const HARD_LINK: u8 = b'1';
pub(super) const SYMLINK: u8 = b'2';
pub(super) const FOLDER: u8 = b'5';
pub(super) const FIFO: u8 = b'6';
const SPARSE: u8 = b'S';

#[derive(Default)]
pub(super) struct Member {
    pub(super) name: Vec<u8>,
    pub(super) link: Vec<u8>,
    pub(super) kind: u8,
    pub(super) mode: u32,
    pub(super) uid: u32,
    pub(super) gid: u32,
    pub(super) size: u64,
    pub(super) mtime: i64,
}

pub(super) fn padding(size: u64) -> &'static [u8] {
    &[0; BLOCK][..size.wrapping_neg() as usize % BLOCK]
}

fn checksum(block: &[u8]) -> i64 {
    block.iter().enumerate().map(|(at, byte)| i64::from(if CHECKSUM.contains(&at) { b' ' } else { *byte })).sum()
}

fn string(field: &[u8]) -> &[u8] {
    field.split(|byte| *byte == 0).next().unwrap_or_default()
}

/// Octal, or binary where the first bit is set.
fn number(field: &[u8]) -> Option<i64> {
    if field[0] & 0x80 != 0 {
        let start = if field[0] == 0xff { -1 } else { 0 };
        return field[1..]
            .iter()
            .try_fold(start, |value: i64, byte| value.checked_mul(256)?.checked_add(i64::from(*byte)));
    }
    string(field)
        .trim_ascii()
        .iter()
        .try_fold(0, |value, digit| Some(value * 8 + i64::from(char::from(*digit).to_digit(8)?)))
}

/// The whole part of a decimal number in a PAX record.
fn whole(text: &[u8]) -> Option<i64> {
    str::from_utf8(text).ok()?.split('.').next()?.parse().ok()
}

/// `None` at the end of the archive.
pub(super) fn read(input: &mut Input<'_>) -> Outcome<Option<Member>> {
    let damaged = || text!("this is not a tar archive, or a header in it is damaged");
    let mut extensions: Vec<(u8, Vec<u8>)> = Vec::new();
    loop {
        let mut block = [0; BLOCK];
        match input.fill(&mut block)? {
            BLOCK if block == [0; BLOCK] => return Ok(None),
            BLOCK => {}
            _ => return Err(text!("this is not a tar archive, or it is cut short")),
        }
        let mut member = parse(&block).ok_or_else(damaged)?;
        if !b"xgLK".contains(&member.kind) {
            extensions.iter().try_for_each(|(kind, body)| extend(&mut member, *kind, body)).ok_or_else(damaged)?;
            if matches!(member.kind, 0 | FILE | b'7') {
                member.kind = if member.name.ends_with(b"/") && member.size == 0 { FOLDER } else { FILE };
            } else if (HARD_LINK..=FIFO).contains(&member.kind) {
                member.size = 0;
            }
            return Ok(Some(member));
        }
        if member.size > MAX_EXTENSION {
            return Err(text!("the archive has an extension header over the limit of 1 MiB"));
        }
        let mut body = vec![0; member.size as usize + padding(member.size).len()];
        if input.fill(&mut body)? < body.len() {
            return Err(cut_short());
        }
        body.truncate(member.size as usize);
        extensions.retain(|(kind, _)| *kind != member.kind);
        extensions.push((member.kind, body));
    }
}

fn parse(block: &[u8]) -> Option<Member> {
    (number(&block[CHECKSUM])? == checksum(block)).then_some(())?;
    let prefix = if block[MAGIC].starts_with(b"ustar\0") { string(&block[PREFIX]) } else { b"" };
    Some(Member {
        name: text!(prefix, if prefix.is_empty() { "" } else { "/" }, string(&block[NAME])),
        link: string(&block[LINK]).to_vec(),
        kind: block[KIND],
        mode: number(&block[MODE])? as u32 & 0o7777,
        uid: number(&block[UID])?.try_into().ok()?,
        gid: number(&block[GID])?.try_into().ok()?,
        size: number(&block[SIZE])?.try_into().ok()?,
        mtime: number(&block[MTIME])?,
    })
}

fn extend(member: &mut Member, kind: u8, mut body: &[u8]) -> Option<()> {
    match kind {
        b'L' => member.name = string(body).to_vec(),
        b'K' => member.link = string(body).to_vec(),
        _ => {}
    }
    while kind == b'x' && !body.is_empty() {
        let space = body.iter().position(|byte| *byte == b' ')?;
        let record;
        (record, body) = body.split_at_checked(whole(&body[..space])?.try_into().ok()?)?;
        let mut pair = record.get(space + 1..)?.strip_suffix(b"\n")?.splitn(2, |byte| *byte == b'=');
        match (pair.next()?, pair.next()?) {
            (b"path", value) => member.name = value.to_vec(),
            (b"linkpath", value) => member.link = value.to_vec(),
            (b"size", value) => member.size = whole(value)?.try_into().ok()?,
            (b"uid", value) => member.uid = whole(value)?.try_into().ok()?,
            (b"gid", value) => member.gid = whole(value)?.try_into().ok()?,
            (b"mtime", value) => member.mtime = whole(value)?,
            (key, _) if key.starts_with(b"GNU.sparse.") => member.kind = SPARSE,
            _ => {}
        }
    }
    Some(())
}

pub(super) fn write(member: &Member, output: &mut Output<'_>) -> Outcome {
    let mut block = [0; BLOCK];
    for (field, kind, value) in [(LINK, b'K', &member.link), (NAME, b'L', &member.name)] {
        if value.len() > field.len() {
            let size = value.len() as u64 + 1;
            write(&Member { name: text!("././@LongLink"), kind, size, ..Member::default() }, output)?;
            output.write(&text!(value, "\0", padding(size)))?;
        }
        block[field].iter_mut().zip(value).for_each(|(place, byte)| *place = *byte);
    }
    let Member { mode, uid, gid, size, mtime, .. } = *member;
    for (field, value) in
        [(MODE, mode.into()), (UID, uid.into()), (GID, gid.into()), (SIZE, size as i64), (MTIME, mtime)]
    {
        put_number(&mut block[field], value);
    }
    block[KIND] = member.kind;
    block[MAGIC].copy_from_slice(b"ustar  \0");
    let sum = checksum(&block);
    put_number(&mut block[CHECKSUM], sum);
    output.write(&block)
}

fn put_number(field: &mut [u8], value: i64) {
    let digits = field.len() - 1;
    if (0..1 << (3 * digits)).contains(&value) {
        field[..digits].iter_mut().rev().zip(0..).for_each(|(place, at)| *place = b'0' + (value >> (3 * at) & 7) as u8);
    } else {
        field.copy_from_slice(&i128::from(value).to_be_bytes()[15 - digits..]);
        field[0] |= 0x80;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_past_octal_round_trip() {
        for value in [0, 0o77777777777, 8 << 30, 1 << 50, -1, -86_400] {
            let mut field = [0; 12];
            put_number(&mut field, value);
            assert_eq!(number(&field), Some(value));
        }
    }
}
