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

fn tree_of(archive: Vec<u8>) -> Result<crate::Tree> {
    unpack(&Content::memory(archive), &Origin::named("test"), &mut Spool::temporary()?)
}

fn with_records(records: &[&str], body: &str) -> Vec<u8> {
    let text = String::from_iter(records.iter().map(|record| format!("{} {record}\n", record.len() + 4)));
    let size = text.len() as u64;
    let extension = [&header("x", EntryType::XHeader, size, ""), text.as_bytes(), ustar::padding(size)].concat();
    [extension, tar(&[("a", Regular, body)])].concat()
}

#[test]
fn a_sparse_map_must_fit_its_data_and_the_limit() {
    let sparse = |size: &str, map: &str| {
        listing(with_records(&[&format!("GNU.sparse.size={size}"), &format!("GNU.sparse.map={map}")], "xy"))
    };
    assert_eq!(sparse("5", "1,1,3,1").unwrap(), [r"/a=\x00x\x00y\x00"]);
    let cases = [
        ("5", "1,1,1,1", "overlap"),
        ("5", "4,2", "past its end"),
        ("5", "1,1", "add up"),
        ("5", "18446744073709551615,2", "past its end"),
        ("1000000000000", "0,2", "limit of 64 GiB"),
    ];
    for (size, map, cause) in cases {
        let error = sparse(size, map).unwrap_err().message();
        assert!(error.contains(cause), "{cause:?} is not in {error:?}");
    }
}

#[test]
fn one_compressed_file_is_told_from_an_archive() {
    let single = |bytes: Vec<u8>| {
        let found = unpack_single(&Content::memory(bytes), &mut Spool::temporary().unwrap()).unwrap();
        found.map(|content| content.head(u64::MAX).unwrap())
    };
    let disk_image = [&[0; 40_000][..], &[1; 200_000]].concat();
    for bytes in [&b""[..], b"short", &disk_image] {
        assert!(single(gzip(bytes)).unwrap() == bytes);
    }
    for other in [gzip(&tar(&[("a", Regular, "")])), gzip(&tar(&[])), b"plain".to_vec()] {
        assert!(single(other).is_none());
    }
}

#[test]
fn the_deepest_paths_fit_a_small_stack_and_too_many_are_refused() {
    let deep = |count: usize| {
        let names = Vec::from_iter((0..count).map(|n| format!("{n}/{}f", "a/".repeat(2000))));
        tree_of(tar(&Vec::from_iter(names.iter().map(|name| (name.as_str(), Regular, "")))))
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    assert_eq!(thread.spawn(move || deep(2).unwrap().detached().iter().count()).unwrap().join().unwrap(), 2 * 2002);
    assert!(deep(150).err().unwrap().message().contains("limit of 512 MiB"));
}

#[test]
fn hard_links_share_their_attributes() {
    let file = with_records(&["SCHILY.xattr.user.a=value"], "");
    let tree = tree_of([&file[..file.len() - ustar::END.len()], &tar(&[("b", Link, "a")])].concat()).unwrap();
    let places = Vec::from_iter(tree.iter().map(|(_, entry)| entry.meta.xattrs["user.a"].as_ptr()));
    assert_eq!(places, [places[0]; 2]);
}

#[test]
fn many_archives_share_a_few_open_files() {
    let trees = Vec::from_iter((0..300).map(|n| tree_of(tar(&[("a", Regular, &n.to_string())])).unwrap()));
    assert!(std::fs::read_dir("/proc/self/fd").unwrap().count() < 100);
    for (n, tree) in trees.iter().enumerate() {
        assert_eq!(tree.resolve("a").unwrap().entry.content().unwrap().head(9).unwrap(), n.to_string().as_bytes());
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
