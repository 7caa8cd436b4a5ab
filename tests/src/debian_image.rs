//! A full Debian 12 image that the builder had no part in.

use crate::{Succeed, required};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// They are part of the folder's name, so that a change makes a new image.
const PACKAGES: [&str; 2] = ["ca-certificates", "curl"];

/// All tests share it, so none may change it. It runs /bin/bash as root.
pub struct DebianImage {
    /// An OCI layout, with the one tag `latest`.
    pub layout: PathBuf,
    /// The same files, unpacked.
    pub rootfs: PathBuf,
}

/// The first call makes it, with mmdebstrap and umoci, and it then stays in cargo's target folder.
pub fn debian_image() -> DebianImage {
    // Tests lie in TARGET/PROFILE/deps.
    let target = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().to_owned();
    let folder = target.join(format!("debian-12-{}", PACKAGES.join("-")));
    let lock = File::create(target.join("debian-12.lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let staging = tempfile::tempdir_in(&target).unwrap();
        make(staging.path());
        fs::rename(staging.keep(), &folder).unwrap();
    }
    DebianImage { layout: folder.join("layout"), rootfs: folder.join("bundle/rootfs") }
}

fn make(folder: &Path) {
    let filter = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"];
    let mirrors = required("apt-get", "apt").args(filter).succeed();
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
