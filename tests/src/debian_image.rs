//! A full Debian 12 image that the builder had no part in.

use crate::cache::kept_folder;
use crate::{Succeed, required};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

const PACKAGES: [&str; 2] = ["ca-certificates", "curl"];

/// All tests share it, so none may change it. It runs /bin/bash as root.
pub struct DebianImage {
    /// An OCI layout, with the one tag `latest`.
    pub layout: PathBuf,
    /// The same files, unpacked.
    pub rootfs: PathBuf,
}

/// The first call makes it, with mmdebstrap and umoci. It stays in the cache until this file or Debian's point release changes.
pub fn debian_image() -> DebianImage {
    let mut key = DefaultHasher::new();
    (include_str!("debian_image.rs"), ask_apt("$(CODENAME) $(VERSION)")).hash(&mut key);
    let (cache, lock) = kept_folder("debian-image");
    let folder = cache.join(format!("{:016x}", key.finish()));
    lock.lock().unwrap();
    if !folder.exists() {
        fs::remove_dir_all(&cache).unwrap();
        let staging = cache.join("staging");
        fs::create_dir_all(&staging).unwrap();
        make(&staging);
        fs::rename(staging, &folder).unwrap();
    }
    DebianImage { layout: folder.join("layout"), rootfs: folder.join("bundle/rootfs") }
}

/// One line for each of the machine's lists of Debian's packages.
fn ask_apt(format: &str) -> String {
    required("apt-get", "apt").args(["indextargets", "--format", format, "Label: Debian"]).succeed()
}

fn make(folder: &Path) {
    let mirrors = ask_apt("$(REPO_URI)");
    let mirror = mirrors.lines().next().expect("apt knows no Debian mirror: run `apt-get update`");
    // It mounts /proc and /dev inside the new system, and those mounts must not outlive it.
    let mut bootstrap = required("unshare", "util-linux");
    bootstrap.current_dir(folder).arg("--mount").arg(required("mmdebstrap", "mmdebstrap").get_program());
    bootstrap.args(["--variant=minbase", &format!("--include={}", PACKAGES.join(",")), "bookworm", "root.tar"]);
    bootstrap.arg(format!("deb {mirror} bookworm main")).succeed();
    for step in [
        "init --layout layout",
        "new --image layout:latest",
        "raw add-layer --image layout:latest root.tar",
        "config --image layout:latest --config.cmd /bin/bash",
        "gc --layout layout",
        "unpack --image layout:latest bundle",
    ] {
        required("umoci", "umoci").current_dir(folder).args(step.split(' ')).succeed();
    }
    fs::remove_file(folder.join("root.tar")).unwrap();
}
