//! Compiled Python files are valid in the image exactly if they were in the input.

use crate::support::*;
use std::fs::File;
use std::time::{Duration, SystemTime};

const SOURCE: &str = "X = 1\n";
const FIXED_TIME: u32 = 946_684_800;
const CACHED: &str = "__pycache__/m.cpython-313.pyc";

/// A compiled file with this magic number, and these fields after it.
fn compiled(magic: u16, fields: &[u32]) -> Vec<u8> {
    let fields = fields.iter().flat_map(|field| field.to_le_bytes());
    magic.to_le_bytes().into_iter().chain(*b"\r\n").chain(fields).chain(*b"the code").collect()
}

fn recent(time: u32) -> Vec<u8> {
    compiled(3571, &[0, time, 6])
}

fn project(keys: &str, source_time: u32, name: &str, bytes: &[u8]) -> Folder {
    let folder = Folder::with(&format!("{BARE}[[add]]\npath = 'lib'\nto = '/app'\n{keys}"));
    folder.write("lib/m.py", SOURCE).write(&format!("lib/{name}"), bytes);
    let time = SystemTime::UNIX_EPOCH + Duration::new(source_time.into(), 900_000_000);
    File::open(folder.path("lib/m.py")).unwrap().set_modified(time).unwrap();
    folder
}

#[test]
fn a_valid_file_of_any_version_gets_its_sources_new_time() {
    for (name, magic, before, after) in [
        (CACHED, 3571, &[0, 5000, 6][..], &[0, FIXED_TIME, 6][..]),
        ("__pycache__/m.cpython-37.opt-2.pyc", 3394, &[0, 5000, 6], &[0, FIXED_TIME, 6]),
        ("__pycache__/m.cpython-36.pyc", 3379, &[5000, 6], &[FIXED_TIME, 6]),
        ("m.pyc", 62211, &[5000], &[FIXED_TIME]),
        // One has a hash, and the other has no source.
        (CACHED, 3571, &[3, 5000, 6], &[3, 5000, 6]),
        ("alone.pyc", 3571, &[0, 5000, 6], &[0, 5000, 6]),
    ] {
        let built = project("", 5000, name, &compiled(magic, before)).build();
        assert_eq!(built.get(&format!("/app/{name}")).body, compiled(magic, after), "{name}");
    }
    let dated = project("mtime = '1970-01-02T00:00:00Z'", 5000, CACHED, &recent(5000)).build();
    assert_eq!(dated.get(&format!("/app/{CACHED}")).body, recent(86400));
}

#[test]
fn the_time_of_compiling_does_not_reach_the_digest() {
    let [early, late] = [5000, 6000].map(|time| project("", time, CACHED, &recent(time)).build().digest);
    assert_eq!(early, late);
}

#[test]
fn a_stale_file_stays_stale_even_with_a_warm_cache() {
    for (time, size) in [(4999, 6), (5000, 7), (FIXED_TIME, 6)] {
        let built = project("", 5000, CACHED, &compiled(3571, &[0, time, size])).build();
        assert_eq!(built.get(&format!("/app/{CACHED}")).body, compiled(3571, &[0, 0, size]));
    }
    let folder = project("", 5000, CACHED, &recent(5000));
    folder.build();
    assert_eq!(folder.write("lib/m.py", "X = 2\n").build().get(&format!("/app/{CACHED}")).body, recent(0));
}

#[test]
fn archives_and_images_are_judged_by_their_own_times() {
    let mut tar = tar::Builder::new(Vec::new());
    tar.append_pax_extensions([("mtime", &b"5000.9"[..])]).unwrap();
    for (name, bytes) in [("m.py", SOURCE.into()), (CACHED, recent(5000))] {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(5001);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    let folder = Folder::with(&format!("{BARE}add = [{{ image = 'oci:base' }}]"));
    let add = "add = [{ path = 'a.tar', extract = true, to = '/', mtime = '1970-01-02T00:00:00Z' }]";
    folder.write("a.tar", tar.into_inner().unwrap()).write("base.toml", format!("{BARE}{add}"));
    folder.run(&["build", "base.toml", "--out", "base"]);
    assert_eq!(folder.build().get(&format!("/{CACHED}")).body, recent(FIXED_TIME));
}

#[test]
fn only_debians_python_can_compile() {
    let folder = Folder::with("[system]\npython-bytecode = true");
    folder.refuse(&["needs Debian's Python", "image.toml:2", "python-bytecode = false"]);
}
