//! The working tree as a user's cargo gets it: from a git URL.

use crate::cache::kept_folder;
use crate::{Succeed, required, workspace_root};
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use walkdir::WalkDir;

const COMMIT: &str = r#"
    tar -c -C "$0" --exclude=./.git --exclude=./target --exclude-caches-all . | tar -x --no-same-owner
    git init --quiet && git add --all
    git -c user.name=Test -c user.email=test@example.com commit --quiet --message=Sources"#;

/// A repository of the working tree as it is now, committed or not.
///
/// Dropping it removes the repository, cargo's copies of it, and all that was compiled from it. Only the compiled
/// crates of the registry stay, for the next run.
pub struct GitSource {
    repository: TempDir,
    target: PathBuf,
    _lock: File,
}

impl GitSource {
    /// Waits until no other exists, because they share one target folder.
    pub fn create() -> Self {
        let (target, lock) = kept_folder("git-source-target");
        lock.lock().unwrap();
        // An interrupted run has left them, and cargo would take them for those of these sources.
        remove_named(WalkDir::new(&target), "scratchkit");
        let repository = tempfile::Builder::new().prefix("scratchkit-clone-").tempdir().unwrap();
        let mut shell = required("sh", "dash");
        shell.args(["-ec", COMMIT]).arg(workspace_root()).current_dir(&repository);
        shell.env_clear().env("PATH", env::var_os("PATH").unwrap()).succeed();
        Self { repository, target, _lock: lock }
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.repository.path().display())
    }

    /// Cargo in `folder`, with none of this checkout's settings. The user's own package should be named
    /// `scratchkit-...`, so that its compiled files are removed too.
    pub fn cargo_in(&self, folder: &Path) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(folder).env("CARGO_TARGET_DIR", &self.target);
        cargo.env_remove("CARGO_BUILD_BUILD_DIR").env_remove("SCRATCHKIT_RUNTIME_BUILD_DIR");
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        cargo
    }
}

impl Drop for GitSource {
    fn drop(&mut self) {
        // Cargo names its copies after the repository's folder.
        let name = self.repository.path().file_name().unwrap().to_str().unwrap();
        let home = PathBuf::from(env::var_os("CARGO_HOME").expect("cargo sets CARGO_HOME"));
        let copies = remove_named(WalkDir::new(home.join("git")).max_depth(2), name);
        remove_named(WalkDir::new(&self.target), "scratchkit");
        assert!(copies > 0 || std::thread::panicking(), "cargo kept no copy of the repository");
    }
}

/// Removes the files and folders below the top that have `part` in their names, and counts them.
fn remove_named(walk: WalkDir, part: &str) -> usize {
    let entries = walk.min_depth(1).contents_first(true).into_iter().flatten();
    let found: Vec<_> = entries.filter(|entry| entry.file_name().to_string_lossy().contains(part)).collect();
    for entry in &found {
        let remove = if entry.file_type().is_dir() { fs::remove_dir_all } else { fs::remove_file };
        remove(entry.path()).unwrap();
    }
    found.len()
}
