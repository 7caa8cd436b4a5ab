//! A private folder in which apt has its whole state. It starts empty, so no earlier key is ever trusted.

use super::run::{Reply, run};
use scratchkit_common::{Context, Result, ensure};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use tempfile::{NamedTempFile, TempDir};

/// Of the machine's settings only `Acquire` and the logins stay, which say how to reach a server. Its hooks must not run.
/// As root, apt would change to a user who cannot enter the folder.
const SETTINGS: &str = r#"
#clear APT;
#clear AptCli;
#clear DPkg;
APT::Sandbox::User "root";
APT::Install-Recommends "false";
APT::Get::Upgrade-By-Source-Package "false";
APT::Update::Error-Mode "any";
Acquire::AllowInsecureRepositories "false";
Acquire::AllowWeakRepositories "false";
Acquire::ForceHash "SHA256";
Acquire::GzipIndexes "false";
Acquire::IndexTargets::deb::Packages::KeepCompressed "false";
Acquire::IndexTargets::deb-src::Sources::KeepCompressed "false";
Acquire::PDiffs "false";
Acquire::AllowReleaseInfoChange "true";
"#;

/// apt neither reads nor writes its lists in binary form.
pub(super) const NO_BINARY_CACHE: [&str; 2] = ["-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache="];

pub(super) struct State {
    folder: TempDir,
    settings: String,
}

impl State {
    pub(super) fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("apt").permissions(Permissions::from_mode(0o700)).tempdir();
        let folder = folder.context("cannot create a temporary folder").hint("TMPDIR chooses where")?;
        let mut state = Self { folder, settings: SETTINGS.to_owned() };
        for name in ["lists/partial", "archives/partial", "keys", "empty"] {
            fs::create_dir_all(state.path(name))?;
        }
        for (key, name) in [
            ("Dir::State", ""),
            ("Dir::State::lists", "lists"),
            ("Dir::State::status", "status"),
            ("Dir::State::extended_states", "extended_states"),
            ("Dir::Cache", ""),
            ("Dir::Cache::archives", "archives"),
            ("Dir::Cache::srcpkgcache", "packages.bin"),
            ("Dir::Cache::pkgcache", "all.bin"),
            ("Dir::Log", ""),
            ("Dir::Etc::sourcelist", "sources.list"),
            ("Dir::Etc::sourceparts", "empty"),
            ("Dir::Etc::preferences", "preferences"),
            ("Dir::Etc::preferencesparts", "empty"),
            ("Dir::Etc::trusted", "none.gpg"),
            ("Dir::Etc::trustedparts", "keys"),
        ] {
            state.set_path(key, name)?;
        }
        state.write("status", "")?;
        Ok(state)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.path(name), bytes).context("cannot write a temporary file").hint("TMPDIR chooses the folder")
    }

    /// A file for one run of apt, and the flag that makes it the setting `key`. Runs side by side each have their own.
    pub(super) fn file_for(&self, key: &str, text: &str) -> Result<(NamedTempFile, String)> {
        let file = NamedTempFile::new_in(std::path::absolute(self.folder.path())?);
        let file = file.and_then(|file| fs::write(&file, text).map(|()| file));
        let file = file.context("cannot write a temporary file").hint("TMPDIR chooses the folder")?;
        let flag = format!("-o{key}={}", file.path().display());
        Ok((file, flag))
    }

    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let is_plain = |text: &str| !text.contains(|c: char| c == '"' || c.is_control());
        ensure!(is_plain(key) && is_plain(value), "apt cannot take a quote or a line end in {key}");
        self.settings += &format!("\"{key}\" \"{value}\";\n");
        self.write("apt.conf", &self.settings)
    }

    pub(super) fn set_path(&mut self, key: &str, name: &str) -> Result<()> {
        self.set(key, &std::path::absolute(self.path(name))?.to_string_lossy())
    }

    pub(super) fn run(&self, program: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Reply> {
        run(Command::new(program).current_dir(&self.folder).args(["-c", "apt.conf"]).args(arguments))
    }
}
