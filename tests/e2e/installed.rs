//! An installed builder needs nothing of the sources that it came from.

use scratchkit_tests::{Engine, Project, Runc, Sandbox, Succeed, dist_builder, required, scratch, workspace_root};
use std::env::{self, consts::ARCH};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A repository of the working tree as it is now, committed or not.
fn temporary_clone() -> TempDir {
    let clone = tempfile::Builder::new().prefix("scratchkit-clone-").tempdir().unwrap();
    let script = r#"
        tar -c -C "$0" --exclude=./.git --exclude=./target --exclude-caches-all . | tar -x --no-same-owner
        git init --quiet && git add --all
        git -c user.name=Test -c user.email=test@example.com commit --quiet --message=Sources"#;
    let mut shell = required("sh", "dash");
    shell.args(["-ec", script]).arg(workspace_root()).current_dir(&clone);
    shell.env_clear().env("PATH", env::var_os("PATH").unwrap()).succeed();
    clone
}

/// Cargo, without what would make it share this checkout's build folders.
fn cargo_in(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", folder.join("target"));
    cargo.env_remove("CARGO_BUILD_BUILD_DIR").env_remove("SCRATCHKIT_RUNTIME_BUILD_DIR");
    cargo
}

/// `cargo install --git` keeps copies of the repository, named after its folder.
fn remove_cargos_copies(clone: &Path) {
    let home = PathBuf::from(env::var_os("CARGO_HOME").expect("cargo sets CARGO_HOME"));
    let prefix = clone.file_name().unwrap().to_str().unwrap();
    for place in ["git/db", "git/checkouts"] {
        let mut entries = fs::read_dir(home.join(place)).unwrap().map(Result::unwrap);
        let copy = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        fs::remove_dir_all(copy.expect("cargo kept no copy").path()).unwrap();
    }
}

fn assert_builds_a_runnable_image(builder: &Path) {
    let mut without_cargo = Command::new(builder);
    without_cargo.env_clear().env("PATH", "/nonexistent");
    let image = Project::new("name = 'localhost/installed'\nruntime.tools = ['cp']").build_with(without_cargo, &[]);
    let first_process = Runc::new(&Sandbox::start()).run(&image, &["cp", "/proc/1/cmdline", "/dev/stdout"]).succeed();
    assert!(first_process.starts_with("/usr/bin/scratchkit-init\0--\0cp\0"), "{first_process:?}");
}

#[test]
fn by_cargo_install() {
    let (clone, build_folder, root) = (temporary_clone(), scratch(), scratch());
    let url = format!("file://{}", clone.path().display());
    // Optimising would take most of the time, and the dist builder shows that a release build works.
    let mut install = cargo_in(build_folder.path());
    install.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    install.args(["install", "--debug", "--git", &url, "scratchkit", "--root"]).arg(root.path()).succeed();
    remove_cargos_copies(clone.path());
    clone.close().unwrap();
    build_folder.close().unwrap();
    assert_builds_a_runnable_image(&root.path().join("bin/scratchkit"));
}

#[test]
fn from_the_dist_archive() {
    let (dist, unpacked) = (dist_builder().parent().unwrap(), scratch());
    let name = format!("scratchkit-{}-{ARCH}-linux", env!("CARGO_PKG_VERSION"));
    let checked = required("sha256sum", "coreutils").args(["--check", "SHA256SUMS"]).current_dir(dist).succeed();
    assert_eq!(checked, format!("scratchkit: OK\n{name}.tar.gz: OK\n"));
    required("tar", "tar").arg("-xzf").arg(dist.join(format!("{name}.tar.gz"))).current_dir(&unpacked).succeed();

    let folder = unpacked.path().join(name);
    assert_eq!(
        required("ls", "coreutils").env("LC_ALL", "C").arg(&folder).succeed(),
        "LICENSE\nREADME.md\nscratchkit\n"
    );
    // Only a static program starts in a root folder that has no libraries.
    required("chroot", "coreutils").arg(&folder).args(["/scratchkit", "--version"]).succeed();
    assert_builds_a_runnable_image(&folder.join("scratchkit"));
}
