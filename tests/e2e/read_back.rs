//! Every consumer reads the same files out of a large and awkward layer.

use scratchkit_tests::{
    Containerd, DockerLike, Engine, Image, Project, Registry, Sandbox, Snapshot, Succeed, required,
    test_on_every_engine,
};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::Path;

const DEFINITION: &str = r#"
    name = "localhost/awkward"
    add = [
        { path = "data/plain", to = "/data/plain" },
        { path = "data/private", to = "/data/private", mode = "0640", owner = "1234:5678" },
        { path = "data/setuid", to = "/data/setuid", mode = "4711", owner = "3000000:3000001" },
        { path = "data/capable", to = "/data/capable", mode = "0755", caps = ["net_bind_service", "bpf"] },
        { dir = true, to = "/data/sticky", mode = "1770", owner = "0:65532" },
    ]"#;

/// The image, and what it must have in /data: the same files, given their owners, modes and capabilities on disk.
fn awkward_image() -> (Image, Snapshot) {
    let project = Project::new(DEFINITION);
    let data = project.path().join("data");

    let deep = "a-folder-with-a-long-name/".repeat(12);
    let long_names = [99, 100, 101, 255].map(|length| "n".repeat(length - "data/plain/".len()));
    let odd_names = [
        "naïve café",
        "日本語/ファイル 🦀",
        "back\\slash",
        "new\nline",
        "-dash",
        &"é".repeat(127),
        &(deep.clone() + "f"),
    ];
    for name in long_names.iter().map(String::as_str).chain(odd_names) {
        project.write(&format!("data/plain/{name}"), name);
    }
    // Sizes around tar's records and around likely compression blocks, and one file of many blocks.
    for size in [0, 511, 512, 513, (1 << 20) - 1, 1 << 20, 9_000_001] {
        project.write(&format!("data/plain/size-{size}"), mixed_bytes(size));
    }
    for name in ["private", "setuid", "capable"] {
        project.write(&format!("data/{name}"), name);
    }
    fs::create_dir(data.join("plain/empty")).unwrap();
    for (name, target) in [("long", deep + "f"), ("hundred", "t".repeat(100)), ("odd", "/日本語/../x".into())] {
        symlink(target, data.join("plain").join(name)).unwrap();
    }
    required("chmod", "coreutils").args(["-R", "u=rwX,go=rX"]).arg(&data).succeed();
    let image = project.build();

    fs::create_dir(data.join("sticky")).unwrap();
    let special = [
        ("private", 0o640, 1234, 5678),
        ("setuid", 0o4711, 3_000_000, 3_000_001),
        ("capable", 0o755, 0, 0),
        ("sticky", 0o1770, 0, 65532),
    ];
    for (name, mode, uid, gid) in special {
        chown(data.join(name), Some(uid), Some(gid)).unwrap();
        fs::set_permissions(data.join(name), Permissions::from_mode(mode)).unwrap();
    }
    required("setcap", "libcap2-bin").arg("cap_net_bind_service,cap_bpf=ep").arg(data.join("capable")).succeed();
    (image, Snapshot::of(&data))
}

/// Stretches of noise, text and zeros, so that the compressor emits every kind of block.
fn mixed_bytes(size: usize) -> Vec<u8> {
    let mut state = size as u64;
    let byte_at = |offset: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let noise = (state >> 56) as u8;
        [noise, b'a' + noise % 8, 0][offset / 700_001 % 3]
    };
    (0..size).map(byte_at).collect()
}

#[track_caller]
fn assert_holds(root: &Path, expected: &Snapshot) {
    expected.assert_matches(&root.join("data"));
}

test_on_every_engine!(unpacked);
fn unpacked(engine: &dyn Engine) {
    let (image, expected) = awkward_image();
    assert_holds(&engine.unpack(&image), &expected);
}

#[test]
fn by_gnu_tar_and_gzip() {
    let (image, expected) = awkward_image();
    let (layers, config) = (image.layers(), image.config());
    assert!(layers.iter().any(|layer| layer.metadata().unwrap().len() > 4 << 20), "no layer is large");
    for (index, layer) in layers.iter().enumerate() {
        required("gzip", "gzip").arg("--test").arg(layer).succeed();
        let sum = required("sh", "dash").args(["-c", r#"gzip -dc "$0" | sha256sum"#]).arg(layer).succeed();
        assert_eq!(config["rootfs"]["diff_ids"][index], format!("sha256:{}", &sum[..64]));
    }
    assert_holds(&Sandbox::start().untar(&layers), &expected);
}

#[test]
fn by_skopeo() {
    let (image, expected) = awkward_image();
    let sandbox = Sandbox::start();
    let archive = image.archive.display();
    for source in [
        format!("oci:{}", image.layout_reference()),
        format!("oci-archive:{archive}"),
        format!("docker-archive:{archive}"),
    ] {
        // Docker's format holds plain tars, so skopeo has to decompress every layer.
        let copy = sandbox.new_folder("copy").join("image.tar");
        sandbox
            .command("skopeo", "skopeo")
            .args(["copy", &source, &format!("docker-archive:{}", copy.display())])
            .succeed();
        let copy = sandbox.untar(&[copy]);
        let manifest: serde_json::Value =
            serde_json::from_slice(&fs::read(copy.join("manifest.json")).unwrap()).unwrap();
        let layers = manifest[0]["Layers"].as_array().unwrap().iter().map(|layer| copy.join(layer.as_str().unwrap()));
        assert_holds(&sandbox.untar(&layers.collect::<Vec<_>>()), &expected);
    }
}

#[test]
fn by_crane() {
    let (image, expected) = awkward_image();
    let sandbox = Sandbox::start();
    let crane = || sandbox.command("crane", "crane");
    let reference = format!("{}/awkward:1", Registry::start(&sandbox, 5000).host);
    crane().arg("push").arg(&image.layout).arg(&reference).succeed();
    assert_eq!(crane().args(["digest", &reference]).succeed().trim_end(), image.digest);
    crane().args(["validate", "--remote", &reference]).succeed();
    crane().args(["validate", "--tarball"]).arg(&image.archive).succeed();
    crane().args(["export", &reference, "files.tar"]).succeed();
    assert_holds(&sandbox.untar(&["files.tar".into()]), &expected);
}

#[test]
fn through_a_registry() {
    let (image, expected) = awkward_image();
    let sandbox = Sandbox::start();
    let registry = Registry::start(&sandbox, 5000);
    registry.push(&image, "awkward:1");
    let reference = format!("{}/awkward@{}", registry.host, image.digest);

    let docker = DockerLike::docker(&sandbox);
    docker.cli().args(["pull", &reference]).succeed();
    assert_holds(&docker.files_of(&reference), &expected);

    let podman = DockerLike::podman(&sandbox);
    podman.cli().args(["pull", "--tls-verify=false", &reference]).succeed();
    assert_holds(&podman.files_of(&reference), &expected);

    let containerd = Containerd::start(&sandbox);
    containerd.ctr().args(["image", "pull", "--plain-http", &reference]).succeed();
    assert_holds(&containerd.files_of(&reference), &expected);
}
