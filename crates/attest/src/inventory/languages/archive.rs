//! Looks into jars, eggs and other zip archives, and into the jars that they hold.

use super::findings::{Findings, Found};
use super::java::Jar;
use super::python;
use super::reader::MAX_METADATA;
use scratchkit_common::{Context, Result, ensure, text};
use scratchkit_tree::Content;
use std::io::{BufReader, Read, Seek, SeekFrom};
use zip::ZipArchive;

/// An ear with a war with a jar has the depth 3.
const MAX_DEPTH: usize = 8;
const MAX_NESTED: u64 = 512 << 20;
/// For all that is unpacked from one file of the image.
const MAX_UNPACKED: u64 = 2 << 30;
/// Each member that is read counts as this much at least, which bounds their number.
const MIN_COST: u64 = 16 << 10;
/// The record that ends a zip archive, without its comment.
const END_SIZE: usize = 22;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Java,
    /// A plug-in or the like, with an ending that files of other formats have too.
    MaybeJava,
    Python,
    /// No package, but it may hold some.
    Zip,
}

impl Kind {
    pub(super) fn of(name: &str) -> Option<Self> {
        Some(match &*name.rsplit_once('.')?.1.to_ascii_lowercase() {
            "jar" | "war" | "ear" => Self::Java,
            "par" | "sar" | "nar" | "kar" | "far" | "rar" | "jpi" | "hpi" | "lpkg" | "zap" => Self::MaybeJava,
            "egg" | "whl" => Self::Python,
            "zip" => Self::Zip,
            _ => return None,
        })
    }
}

pub(super) fn read(content: &Content, name: &str, findings: &mut Findings) -> Result<()> {
    Walk { findings, room: MAX_UNPACKED }.archive(content, name, "", None, 1)
}

struct Walk<'a> {
    findings: &'a mut Findings,
    room: u64,
}

impl Walk<'_> {
    /// `place` is this archive's [`Found::member`], and `outer` the package that holds it.
    fn archive(
        &mut self,
        content: &Content,
        name: &str,
        place: &str,
        outer: Option<usize>,
        depth: usize,
    ) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, "it passes the limit of {MAX_DEPTH} archives within one another");
        let kind = Kind::of(name).context("it is no archive")?;
        let mut zip = match open(content) {
            Err(_) if matches!(kind, Kind::MaybeJava | Kind::Zip) && content.head(2)? != b"PK" => return Ok(()),
            opened => opened?,
        };
        let (mut jar, mut nested, first) = (Jar::default(), Vec::new(), self.findings.packages.len());
        let is_java = matches!(kind, Kind::Java | Kind::MaybeJava);
        for index in 0..zip.len() {
            let Some(Ok(path)) = zip.name_for_index(index) else { continue };
            let mut names = path.rsplit('/');
            let (name, folder) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
            let is_python = kind == Kind::Python && python::is_metadata(folder, name);
            if matches!(Kind::of(name), Some(Kind::Java | Kind::MaybeJava)) {
                nested.push((index, name.to_owned(), format!("{place}!/{path}")));
            } else if is_python || is_java && Jar::wants(&path) {
                let (folder, member, path) = (folder.to_owned(), format!("{place}!/{path}"), path.to_string());
                let bytes = self.unpack(&mut zip, index, MAX_METADATA);
                let Some(bytes) = self.findings.noting(&member, bytes) else { continue };
                if is_python {
                    // Metadata that lies deeper is that of a vendored package.
                    let member = if path.matches('/').count() == 1 { place } else { &member };
                    python::read(&text::decode(&bytes), &folder, member, self.findings);
                } else {
                    self.findings.noting(&member, jar.add(&path, &text::decode(&bytes)));
                }
            }
        }
        if is_java {
            let (own, shaded) = jar.packages(name);
            let holder = own.as_ref().map(|_| first).or(outer);
            let packages = &mut self.findings.packages;
            packages.extend(own.map(|own| Found { member: place.to_owned(), outer, ..own }));
            let inside = |it: Found| Found { member: format!("{place}!/{}", it.member), outer: holder, ..it };
            packages.extend(shaded.into_iter().map(inside));
        }
        let own = (first..self.findings.packages.len()).find(|index| self.findings.packages[*index].member == place);
        for (index, name, member) in nested {
            let outcome = self
                .unpack(&mut zip, index, MAX_NESTED)
                .and_then(|bytes| self.archive(&Content::memory(bytes), &name, &member, own.or(outer), depth + 1));
            self.findings.noting(&member, outcome);
        }
        Ok(())
    }

    fn unpack(&mut self, zip: &mut ZipArchive<impl Read + Seek>, index: usize, limit: u64) -> Result<Vec<u8>> {
        let member = zip.by_index(index)?;
        let (size, mut bytes) = (member.size(), Vec::new());
        ensure!(size <= limit, "it passes the limit of {} MiB", limit >> 20);
        let room = self.room.checked_sub(size.max(MIN_COST));
        self.room = room.with_context(|| format!("the file unpacks to more than {} GiB", MAX_UNPACKED >> 30))?;
        member.take(size + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 == size, "its size is not what its header says");
        Ok(bytes)
    }
}

/// Anything may come before the archive, such as Spring Boot's launch script.
fn open(content: &Content) -> Result<ZipArchive<impl Read + Seek + use<>>> {
    let zip = ZipArchive::new(BufReader::new(content.open()?)).context("it cannot be read as a zip archive")?;
    if zip.offset() > 0 {
        // In a jar that is cut short, the search for the end finds that of a jar inside it.
        let (mut file, mut signature) = (content.open()?, [0; 4]);
        file.seek(SeekFrom::End(-((END_SIZE + zip.comment().len()) as i64)))?;
        file.read_exact(&mut signature)?;
        ensure!(signature == *b"PK\x05\x06", "it is cut short");
    }
    Ok(zip)
}
