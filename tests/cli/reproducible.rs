use crate::support::*;
use std::fs;
use std::time::{Duration, SystemTime};

const DEFINITION: &str = r#"
platforms = ["linux/amd64"]
config = { labels = { b = "2", a = "1" }, annotations = { z = "1", y = "2" }, ports = [443, 80] }
add = [
    { path = "in", to = "/data", owner = "3000000:7" },
    { path = "in/text", to = "/bin/capable", mode = "4755", caps = ["net_bind_service", "bpf"], layer = "tools" },
    { link = "a-target-whose-name-is-longer-than-the-one-hundred-bytes-that-a-plain-ustar-header-has-room-for-in-it", to = "/l" },
]
"#;

/// Several compression chunks of text, and of bytes like a program's.
fn inputs() -> [(&'static str, Vec<u8>); 3] {
    let numbers = (0..400_000_u64).map(|n| n.wrapping_mul(n) % 9973);
    [
        ("in/text", numbers.clone().map(|n| format!("{n} ")).collect::<String>().into_bytes()),
        ("in/sub/binary", numbers.flat_map(|n| (n * n).to_le_bytes()).collect()),
        ("in/sub-empty", Vec::new()),
    ]
}

fn project() -> Folder {
    let folder = Folder::with(&format!("{BARE}{DEFINITION}"));
    inputs().iter().fold(&folder, |folder, (name, bytes)| folder.write(name, bytes));
    folder
}

/// If one of these changes, every user's digests change with the next release.
#[test]
fn golden_digests() {
    assert_eq!(project().build().digest, "sha256:29c21c952928bc840181c30898be7d550b2a8cc170477c3bb6b3519c014df8df");
    let system = Folder::with("platforms = ['linux/arm64']\nsystem.tzdata = true\nruntime.init = false");
    assert_eq!(system.build().digest, "sha256:3b2fb3ec4296984300ae29062beac941dcda603eff18ecdfc2a99de76aa5b64a");
}

#[test]
fn golden_digests_of_each_compression_at_any_thread_count() {
    let folder = project();
    // Far enough for gzip's levels for the bulk of a layer, and for several jobs of zstd.
    folder.write("in/sub/more", inputs()[1].1.repeat(3));
    for (flags, digest) in [
        ("--compression=gzip", "sha256:23544127abbaa8c3c12c40a9693e1af3152396f35a16e18735acfeb005d4fe93"),
        ("--compression-level=6", "sha256:c901c9e02965494f9fcc2a3064c1a3ba03c7e750f6e500d61d9ca555a99762c0"),
        ("--compression=zstd", "sha256:4445b9e326b7999877803ec908e32ed120ab4350daeefe321ea9c2518a4a110d"),
        (
            "--compression=zstd --compression-level=1",
            "sha256:b724d816231b74486aee6566dd197be9f99fa349c136b008534a638650fbc3d1",
        ),
    ] {
        for jobs in ["--jobs=1", "--jobs=5"] {
            let flags = Vec::from_iter(flags.split(' ').chain([jobs, "--no-cache"]));
            assert_eq!(folder.build_with(&flags).digest, digest, "{flags:?}");
        }
    }
}

#[test]
fn a_level_that_the_format_lacks_is_wrong_usage() {
    for (format, level, said) in [("gzip", "0", "1 to 12"), ("gzip", "13", "1 to 12"), ("zstd", "20", "1 to 19")] {
        let arguments = ["build", "--out", "out", "--compression", format, "--compression-level", level];
        let output = Folder::with("").command(&arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_mentions(str::from_utf8(&output.stderr).unwrap(), &[said]);
    }
}

#[test]
fn nothing_about_the_machine_or_the_checkout_counts() {
    let other = Folder::with(&format!("# A comment moves every line.\n{BARE}{DEFINITION}"));
    for (name, bytes) in inputs().iter().rev() {
        other.write_with_mode(name, bytes, 0o611);
        let file = fs::File::options().write(true).open(other.path(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(12345)).unwrap();
    }
    let mut build = other.command(&["build", "--out", "out", "--jobs", "7", "--tag", "other"]);
    let digest = succeeded(build.env("TZ", "Asia/Tokyo").env("LC_ALL", "tr_TR.UTF-8").output().unwrap());
    assert_eq!(digest.trim_end(), project().build_with(&["--jobs", "1"]).digest);
}

#[test]
fn only_hard_links_within_a_folder_count() {
    let [copied, linked] = [(); 2].map(|()| Folder::with("add = [{ path = 'in', to = '/' }]"));
    copied.write("in/a", "same").write("in/b", "same");
    linked.write("in/a", "same");
    fs::hard_link(copied.path("in/a"), copied.path("elsewhere")).unwrap();
    fs::hard_link(linked.path("in/a"), linked.path("in/b")).unwrap();
    assert_eq!([copied, linked].map(|folder| folder.build().get("/b").body.clone()), [&b"same"[..], b"a"]);
}

#[test]
fn source_date_epoch_sets_created_and_leaves_the_layers_alone() {
    let folder = Folder::with("add = [{ text = 'a', to = '/a' }]");
    let plain = folder.build();
    let with = |date: &str| folder.command(&["build", "--out", "out"]).env("SOURCE_DATE_EPOCH", date).output().unwrap();
    let dated = Built::read(&folder.path("out"), succeeded(with("1700000000")).trim_end());
    assert_eq!(plain.config["created"], "2000-01-01T00:00:00Z");
    assert_eq!(dated.config["created"], "2023-11-14T22:13:20Z");
    assert_eq!(dated.layer_digests(), plain.layer_digests());
    assert_mentions(&failed(with("yesterday")), &["SOURCE_DATE_EPOCH is \"yesterday\""]);
}
