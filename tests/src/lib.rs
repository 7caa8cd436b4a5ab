//! What the whole-program tests share.
//!
//! An e2e test builds an [`Image`] in a [`Project`], and hands it to an [`Engine`], a [`Registry`] or a [`Cluster`]
//! that runs in a [`Sandbox`]. Everything here panics on failure, with what the program said.

mod cache;
mod command;
mod debian_image;
mod dist;
mod engine;
mod git_source;
mod image;
mod kubernetes;
mod language_packages;
mod project;
mod registry;
mod sandbox;
mod seeded;
mod shell;
mod snapshot;
mod wheels;

pub use cache::{builder_with_kept_cache, kept_folder};
pub use command::{Succeed, assert_image_tests_pass, wait_until};
pub use debian_image::{DebianImage, debian_image};
pub use dist::{TWO_ARCHITECTURE_RUST, dist_builder};
pub use engine::{Containerd, DockerLike, Engine, Runc};
pub use git_source::GitSource;
pub use image::Image;
pub use kubernetes::{Cluster, restricted_container};
pub use language_packages::language_packages;
pub use project::{Project, builder, workspace_root};
pub use registry::Registry;
pub use sandbox::Sandbox;
pub use seeded::Seeded;
pub use shell::Shell;
pub use snapshot::Snapshot;
pub use wheels::{PYTHON_TOOLS, lock_and_vendor_wheels};

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A temporary folder that every user can read, for tests that drop privileges.
pub fn scratch() -> tempfile::TempDir {
    tempfile::Builder::new().prefix("sk").permissions(fs::Permissions::from_mode(0o755)).tempdir().unwrap()
}

/// Writes the runtime program `name`, exactly as images get it, into `folder`.
pub fn install_runtime_program(name: &str, folder: &Path) -> PathBuf {
    let program = scratchkit_embed::program(name, std::env::consts::ARCH).expect("no such runtime program");
    let path = folder.join(name);
    write_executable(&path, program.bytes);
    path
}

/// A child does the writing: a descriptor of ours could leak into another test's fork, and cause "Text file busy".
pub fn write_executable(path: &Path, bytes: &[u8]) {
    let script = r#"cat > "$0" && chmod 755 "$0""#;
    let mut writer = Command::new("sh").args(["-c", script]).arg(path).stdin(Stdio::piped()).spawn().unwrap();
    writer.stdin.take().unwrap().write_all(bytes).unwrap();
    assert!(writer.wait().unwrap().success(), "cannot write {}", path.display());
}

/// A command for a program that the e2e tests need. A missing one fails the test, and says how to get it.
pub fn required(program: &str, package: &str) -> Command {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file());
    Command::new(found.unwrap_or_else(|| {
        panic!("`{program}` is not on PATH: install the package `{package}`, or run `.ci/install` as root")
    }))
}

/// Compiles and links C `source` into `output`, and creates its folder. `flags` follow the source.
pub fn compile_c(compiler: &str, source: &str, output: &Path, flags: &[&str]) {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    fs::write(&file, source).unwrap();
    fs::create_dir_all(output.parent().unwrap()).unwrap();
    Command::new(compiler).arg("-fPIC").arg(file.path()).arg("-o").arg(output).args(flags).succeed();
}
