//! What a build keeps in a layout, what it refuses to write, and where an archive can go.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;

fn project() -> Folder {
    Folder::with(&format!("{BARE}vars.v = '1'\nadd = [{{ text = '{{{{v}}}}', to = '/v' }}]"))
}

fn put(folder: &Folder, bytes: &[u8]) -> Value {
    folder.write(&format!("out/blobs/{}", sha256(bytes).replace(':', "/")), bytes);
    json!({ "mediaType": "application/vnd.oci.image.manifest.v1+json", "digest": sha256(bytes), "size": bytes.len() })
}

fn edit_entries(folder: &Folder, edit: impl FnOnce(&mut Vec<Value>)) {
    let mut index: Value = serde_json::from_slice(&fs::read(folder.path("out/index.json")).unwrap()).unwrap();
    edit(index["manifests"].as_array_mut().unwrap());
    folder.write("out/index.json", index.to_string());
}

#[test]
fn a_signature_keeps_its_image_whether_a_tag_or_nothing_lists_it() {
    for is_tagged in [true, false] {
        let folder = project();
        let signed = folder.build().digest;
        let mut manifest =
            json!({ "schemaVersion": 2, "config": put(&folder, b"{}"), "layers": [put(&folder, b"sig")] });
        if !is_tagged {
            manifest["subject"] = json!({ "digest": signed });
        }
        let mut entry = put(&folder, manifest.to_string().as_bytes());
        entry["annotations"] = json!({ "org.opencontainers.image.ref.name": signed.replace(':', "-") + ".sig" });
        edit_entries(&folder, |entries| entries.extend(is_tagged.then_some(entry)));

        let latest = folder.build_with(&["--var", "v=2"]).digest;
        assert_eq!(Built::read(&folder.path("out"), &signed).text("/v"), "1");
        assert_eq!(blob(&folder.path("out"), &sha256(b"sig")), b"sig");
        assert_eq!(folder.json(&["inspect", "out"])["digest"], latest);
    }
}

#[test]
fn an_index_is_readable_up_to_the_size_at_which_a_build_is_refused() {
    let folder = project();
    let digest = folder.build().digest;
    let pad = |size: usize| edit_entries(&folder, |entries| entries[0]["annotations"]["pad"] = "x".repeat(size).into());
    pad(0);
    pad((64 << 20) - folder.path("out/index.json").metadata().unwrap().len() as usize);
    assert_mentions(&folder.fail(&["build", "--out", "out", "--tag", "2"]), &["index.json", "limit of 64 MiB"]);
    assert_eq!(folder.json(&["inspect", "out"])["digest"], digest);
}

#[test]
fn a_manifest_that_registries_refuse_is_not_written() {
    let notes = Vec::from_iter((0..80).map(|n| format!("k{n} = '{}'", "x".repeat(60_000))));
    Folder::with(&format!("{BARE}add = [{{ text = '', to = '/v' }}]\nconfig.annotations = {{ {} }}", notes.join(", ")))
        .refuse(&["4 MiB"]);
}

#[test]
fn an_archive_is_written_through_a_link_and_into_a_socket() {
    let folder = project();
    symlink("deep/image.tar", folder.path("link.tar")).unwrap();
    folder.run(&["build", "--archive", "link.tar"]);
    assert!(folder.path("link.tar").is_symlink());

    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let mut child =
        folder.command(&["build", "--archive", "/dev/stdout"]).stdout(OwnedFd::from(theirs)).spawn().unwrap();
    let mut received = Vec::new();
    ours.read_to_end(&mut received).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(received.starts_with(&fs::read(folder.path("deep/image.tar")).unwrap()));
}

#[test]
fn the_layer_cache_becomes_private_and_a_layout_has_the_usual_modes() {
    let folder = project();
    fs::create_dir_all(folder.path("cache/layers-v1")).unwrap();
    fs::write(folder.path("usual"), "").unwrap();
    let mode = |name: &str| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    let usual = [mode("cache"), mode("usual")];
    for _cold_and_warm in 0..2 {
        let layer = format!("out/blobs/{}", folder.build().layer_digests()[0].as_str().unwrap().replace(':', "/"));
        assert_eq!((mode("cache/layers-v1"), [mode("out/blobs"), mode(&layer)]), (0o700, usual));
        fs::remove_dir_all(folder.path("out")).unwrap();
    }
}
