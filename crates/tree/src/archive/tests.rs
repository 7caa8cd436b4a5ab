use super::*;
use crate::{Content, Entry, ImagePath, Kind, Meta, Origin};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scratchkit_common::Result;
use std::io::{Cursor, Write};
use tar::EntryType::{self, Directory, GNULongName, Link, Regular, Symlink};

fn header(name: &str, kind: EntryType, size: u64, link: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let meta = &Meta::with_mode(0o644);
    ustar::Member { name: name.as_bytes(), kind, size, link: link.as_bytes(), meta }.write_header(&mut bytes).unwrap();
    bytes
}

/// The text is a file's contents, or a link's target.
fn tar(members: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let member = |&(name, kind, text): &(&str, EntryType, &str)| match kind {
        Regular => {
            [&header(name, kind, text.len() as u64, ""), text.as_bytes(), ustar::padding(text.len() as u64)].concat()
        }
        _ => header(name, kind, 0, text),
    };
    members.iter().flat_map(member).chain(ustar::END).collect()
}

fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Each file and link, as `path=text`.
fn listing(archive: Vec<u8>) -> Result<Vec<String>> {
    let tree = unpack(&Content::memory(archive), &Origin::named("test"), &mut Spool::temporary()?)?;
    let line = |(path, entry): (ImagePath, &Entry)| match &entry.kind {
        Kind::File(content) => Some(format!("{path}={}", content.head(u64::MAX).unwrap().escape_ascii())),
        Kind::Symlink(target) => Some(format!("{path}->{}", target.escape_ascii())),
        _ => None,
    };
    Ok(tree.iter().filter_map(line).collect())
}

#[test]
fn every_format_gives_the_same_files() {
    let plain = tar(&[("./d/", Directory, ""), ("./d/a", Regular, "one"), ("b", Regular, "")]);
    let two_members = [gzip(&plain[..700]), gzip(&plain[700..])].concat();
    let zstd = zstd::encode_all(&plain[..], 3).unwrap();
    for archive in [plain, two_members, zstd, zip(&[("d\\a", "one"), ("b", "")])] {
        assert_eq!(listing(archive).unwrap(), ["/b=", "/d/a=one"]);
    }
}

#[test]
fn a_hard_link_keeps_what_its_target_held_at_the_time() {
    let archive = tar(&[("a", Regular, "old"), ("b", Link, "./a"), ("a", Regular, "new")]);
    assert_eq!(listing(archive).unwrap(), ["/a=new", "/b=old"]);
}

#[test]
fn absolute_names_and_planted_links_stay_inside() {
    let archive = tar(&[("/abs", Regular, "1"), ("out", Symlink, "../../etc"), ("out/passwd", Regular, "2")]);
    assert_eq!(listing(archive).unwrap(), ["/abs=1", "/etc/passwd=2", "/out->../../etc"]);
}

#[test]
fn runs_of_zeros_read_back_whole() {
    let text = format!("{0}middle{0}", "\0".repeat(200_000));
    assert!(listing(tar(&[("z", Regular, &text)])).unwrap() == [format!("/z={}", text.as_bytes().escape_ascii())]);
}

#[test]
fn bad_archives_are_refused_with_the_cause() {
    let good = tar(&[("a", Regular, &"text".repeat(500))]);
    let mut wrong_crc = gzip(&good);
    let at = wrong_crc.len() - 6;
    wrong_crc[at] ^= 1;
    let cases = [
        (tar(&[("a/../../b", Regular, "")]), "`..`"),
        (zip(&[("..\\b", "")]), "`..`"),
        (tar(&[("a", Link, "../b")]), "`..`"),
        (tar(&[("a", Link, "/etc/passwd")]), "which is no file"),
        (tar(&[("a", Symlink, "b"), ("b", Symlink, "a"), ("a/c", Regular, "")]), "in a circle"),
        (header("huge", Regular, 1 << 40, ""), "limit of 64 GiB"),
        (header("name", GNULongName, 1 << 32, ""), "the limit is 1048576"),
        (good[..1000].to_vec(), "cut short"),
        (wrong_crc, "checksum"),
        (b"<html>Please log in</html>".to_vec(), "not a tar archive"),
        (Vec::new(), "empty"),
    ];
    for (archive, cause) in cases {
        let error = format!("{:#}", listing(archive).unwrap_err());
        assert!(error.contains(cause), "{cause:?} is not in {error:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_the_tar_crate_writes_is_read_back(files in prop::collection::btree_map("[a-c]{1,120}/[d-f]{1,120}", "[a-z]{0,600}", 0..6)) {
        let mut builder = tar::Builder::new(Vec::new());
        for (name, text) in &files {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            header.set_mode(0o644);
            builder.append_data(&mut header, name, text.as_bytes()).unwrap();
        }
        let expected: Vec<String> = files.iter().map(|(name, text)| format!("/{name}={text}")).collect();
        prop_assert_eq!(listing(builder.into_inner().unwrap()).unwrap(), expected);
    }

    /// gzip and zip have checksums, so damage is an error or harmless. It is never other contents, and never a panic.
    #[test]
    fn damage_never_yields_other_contents(is_zip: bool, at: prop::sample::Index, flip in 1..=255_u8, cut: bool) {
        let text = "some text ".repeat(30);
        let mut archive = if is_zip { zip(&[("a", &text)]) } else { gzip(&tar(&[("a", Regular, &text)])) };
        let at = at.index(archive.len());
        if cut { archive.truncate(at) } else { archive[at] ^= flip }
        for line in listing(archive).unwrap_or_default() {
            prop_assert!(line.ends_with(&text), "{line}");
        }
    }
}
