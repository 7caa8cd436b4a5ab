//! Tar headers. Every byte here decides digests, so the choice of ustar or PAX is ours and not a library's.

use crate::Meta;
use std::io::{self, Write};
use tar::{EntryType, Header};

const BLOCK: u64 = 512;
pub const END: [u8; 1024] = [0; 1024];
pub const XATTR_PREFIX: &str = "SCHILY.xattr.";

/// The largest numbers that ustar's octal fields hold.
const MAX_ID: u64 = 0o7777777;
const MAX_SIZE_OR_TIME: u64 = 0o77777777777;

pub struct Member<'a> {
    pub name: &'a [u8],
    pub kind: EntryType,
    pub size: u64,
    pub link: &'a [u8],
    pub meta: &'a Meta,
}

impl Member<'_> {
    /// Appends all that decides the header, in a short form that no other header has.
    pub fn summarize(&self, out: &mut Vec<u8>) {
        let Self { name, kind, size, link, meta: Meta { mode, uid, gid, mtime, xattrs } } = self;
        out.push(kind.as_byte());
        [*size, *mtime].iter().for_each(|number| out.extend(number.to_le_bytes()));
        [*mode, *uid, *gid, xattrs.len() as u32].iter().for_each(|number| out.extend(number.to_le_bytes()));
        let attributes = xattrs.iter().flat_map(|(name, value)| [name.as_bytes(), value]);
        for text in [*name, *link].into_iter().chain(attributes) {
            out.extend((text.len() as u32).to_le_bytes());
            out.extend_from_slice(text);
        }
    }

    /// Whether the header surely needs neither a PAX header nor a split name.
    pub(super) fn is_plain(&self) -> bool {
        let Meta { uid, gid, mtime, xattrs, .. } = self.meta;
        self.name.len().max(self.link.len()) <= 100
            && u64::from(*uid.max(gid)) <= MAX_ID
            && self.size.max(*mtime) <= MAX_SIZE_OR_TIME
            && xattrs.is_empty()
    }

    /// Writes a ustar header, after a PAX header for whatever ustar cannot hold.
    pub fn write_header(&self, out: &mut impl Write) -> io::Result<()> {
        let mut pax = Vec::new();
        let mut header = Header::new_ustar();
        let mut fitted = |key: &str, value: u64, largest: u64| {
            if value <= largest {
                return value;
            }
            push_record(&mut pax, key, value.to_string().as_bytes());
            0
        };
        header.set_size(fitted("size", self.size, MAX_SIZE_OR_TIME));
        header.set_mtime(fitted("mtime", self.meta.mtime, MAX_SIZE_OR_TIME));
        header.set_uid(fitted("uid", self.meta.uid.into(), MAX_ID));
        header.set_gid(fitted("gid", self.meta.gid.into(), MAX_ID));
        header.set_mode(self.meta.mode);
        header.set_entry_type(self.kind);

        let fields = header.as_ustar_mut().expect("it was made as ustar");
        let (prefix, name) = split_name(self.name).unwrap_or_else(|| {
            push_record(&mut pax, "path", self.name);
            (b"", self.name)
        });
        fill(&mut fields.prefix, prefix);
        fill(&mut fields.name, name);
        fill(&mut fields.linkname, self.link);
        if self.link.len() > fields.linkname.len() {
            push_record(&mut pax, "linkpath", self.link);
        }
        for (name, value) in &self.meta.xattrs {
            push_record(&mut pax, &format!("{XATTR_PREFIX}{name}"), value);
        }
        header.set_cksum();

        if !pax.is_empty() {
            let (size, meta) = (pax.len() as u64, &Meta::with_mode(0o644));
            Member { name: b"PaxHeader", kind: EntryType::XHeader, size, link: b"", meta }.write_header(out)?;
            out.write_all(&pax)?;
            out.write_all(padding(size))?;
        }
        out.write_all(header.as_bytes())
    }
}

/// The zeros that follow a body of `size` bytes.
pub fn padding(size: u64) -> &'static [u8] {
    &END[..(size.wrapping_neg() % BLOCK) as usize]
}

/// ustar holds up to 155 bytes before a slash, and 100 after it.
fn split_name(name: &[u8]) -> Option<(&[u8], &[u8])> {
    if name.len() <= 100 {
        return Some((b"", name));
    }
    let slash = name[..(name.len() - 1).min(156)].iter().rposition(|byte| *byte == b'/')?;
    (name.len() - slash - 1 <= 100).then(|| (&name[..slash], &name[slash + 1..]))
}

fn fill(field: &mut [u8], text: &[u8]) {
    let length = text.len().min(field.len());
    field[..length].copy_from_slice(&text[..length]);
}

/// A record starts with its own length, the digits of that length included.
fn push_record(pax: &mut Vec<u8>, key: &str, value: &[u8]) {
    let rest = key.len() + value.len() + " =\n".len();
    let length = (rest..).find(|length| length - rest == length.to_string().len()).expect("a length always fits");
    pax.extend_from_slice(format!("{length} {key}=").as_bytes());
    pax.extend_from_slice(value);
    pax.push(b'\n');
}
