use super::*;
use scratchkit_oci::ImageSet;
use scratchkit_tree::{Content, Spool, digest};
use serde_json::{Value, json};
use tar::EntryType::{self, Link, Regular, Symlink};

/// The bytes are a file's contents, or a link's target.
fn image_of(members: &[(&str, EntryType, &[u8])]) -> Image {
    let mut layer = tar::Builder::new(Vec::new());
    for &(name, kind, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(if kind == Regular { bytes.len() as u64 } else { 0 });
        match kind {
            Regular => layer.append_data(&mut header, name, bytes).unwrap(),
            _ => layer.append_link(&mut header, name, str::from_utf8(bytes).unwrap()).unwrap(),
        }
    }
    let mut blobs = Vec::new();
    let mut put = |kind: &str, bytes: Vec<u8>| {
        let (digest, size) = (digest::of(&bytes), bytes.len());
        blobs.push((digest.clone(), Content::memory(bytes)));
        json!({ "mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest, "size": size })
    };
    let layer = put("layer.v1.tar", layer.into_inner().unwrap());
    let config = json!({ "os": "linux", "architecture": "amd64", "rootfs": { "diff_ids": [layer["digest"]] } });
    let config = put("config.v1+json", config.to_string().into());
    let manifest = json!({ "schemaVersion": 2, "config": config, "layers": [layer] });
    let top = put("manifest.v1+json", manifest.to_string().into())["digest"].as_str().unwrap().parse().unwrap();
    ImageSet::of_blobs(&top, "test".to_owned(), blobs).unwrap().images.remove(0)
}

/// Its table of sections, their names and its `.comment` lie a quarter of its size apart.
fn program(size: usize, comment: &str) -> Vec<u8> {
    let (mut file, [comment_at, names_at, table_at]) = (vec![0; size], [1, 2, 3].map(|quarter| quarter * size / 4));
    let mut put = |at: usize, bytes: &[u8]| file[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, b"\x7fELF\x02\x01\x01");
    put(0x28, &(table_at as u64).to_le_bytes());
    put(0x3a, &[64, 0, 3, 0, 1, 0]);
    for (number, name, kind, at, text) in [(1, 0, 3, names_at, "\0.comment\0"), (2, 1, 1, comment_at, comment)] {
        put(at, text.as_bytes());
        put(table_at + 64 * number, &[name, 0, 0, 0, kind]);
        put(table_at + 64 * number + 24, [at as u64, text.len() as u64].map(u64::to_le_bytes).as_flattened());
    }
    file
}

#[test]
fn streaming_finds_what_unpacking_finds() {
    let image = image_of(&[
        ("bin/large", Regular, &program(65 << 20, "large 1")),
        ("bin/small", Regular, &program(4096, "small 2")),
        ("bin/twin", Link, b"bin/small"),
        ("blobs/1", Regular, br#"{"name":"hard","version":"1"}"#),
        ("blobs/2", Regular, br#"{"name":"soft","version":"2"}"#),
        ("node_modules/hard/package.json", Link, b"blobs/1"),
        ("node_modules/soft/package.json", Symlink, b"/blobs/2"),
        ("elsewhere/release", Regular, b"ID=debian\n"),
        ("etc/os-release", Symlink, b"../elsewhere/release"),
        ("var/lib/dpkg/status.d/a", Regular, b"Package: a\nVersion: 1\nStatus: install ok installed\n"),
    ]);
    let (streamed, tree) = (Inventory::of_image(&image).unwrap(), image.flatten(&mut Spool::temporary().unwrap()));
    let programs = streamed.files.iter().filter_map(|file| file.program.as_ref());
    assert_eq!(Vec::from_iter(programs.map(|it| it.compilers.concat())), ["large 1", "small 2", "small 2"]);
    assert_eq!((streamed.distribution.id.as_str(), streamed.distribution.packages.len()), ("debian", 1));
    assert_eq!(Vec::from_iter(streamed.packages.iter().map(|(_, it)| &it.package.name)), ["soft", "hard"]);
    let [streamed, unpacked]: [Value; 2] = [streamed, Inventory::of(&tree.unwrap()).unwrap()].map(|it| json!(it));
    assert_eq!(streamed, unpacked);
}
