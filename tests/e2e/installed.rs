//! An installed builder needs nothing of the sources that it came from.

use scratchkit_tests::{Engine, GitSource, Project, Runc, Sandbox, Succeed, dist_builder, required, scratch};
use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The builder as `cargo install --git` gives it, after its sources and compiled files are gone. Cargo compiles it, and
/// the programs for images with all their dependencies, in folders that this checkout's builds never use.
pub static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let (source, outside) = (GitSource::create(), scratch());
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed");
    // Optimising would take most of the time, and the dist builder shows that a release build works.
    let flags = ["install", "--force", "--debug", "--git", &source.url(), "scratchkit", "--root"];
    source.cargo_in(outside.path()).args(flags).arg(&root).succeed();
    root.join("bin/scratchkit")
});

fn assert_builds_a_runnable_image(builder: &Path) {
    let mut without_cargo = Command::new(builder);
    without_cargo.env_clear().env("PATH", "/nonexistent");
    let image = Project::new("name = 'localhost/installed'\nruntime.tools = ['cp']").build_with(without_cargo, &[]);
    let first_process = Runc::new(&Sandbox::start()).run(&image, &["cp", "/proc/1/cmdline", "/dev/stdout"]).succeed();
    assert!(first_process.starts_with("/usr/bin/scratchkit-init\0--\0cp\0"), "{first_process:?}");
}

#[test]
fn by_cargo_install() {
    assert_builds_a_runnable_image(&INSTALLED);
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
