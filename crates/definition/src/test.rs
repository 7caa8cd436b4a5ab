//! The keys of `[[test]]`.

use crate::located::{At, Parsed};
use crate::values::{Duration, Mode};
use schemars::JsonSchema;
use scratchkit_oci::Platform;
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct TestEntry {
    /// It replaces an inherited test of the same name. Default: the command.
    pub name: Option<At<String>>,
    /// The platforms that have this test. Default: all.
    pub platforms: Option<Vec<Parsed<Platform>>>,
    /// A program and its arguments. It bypasses the entrypoint, like a pod's `command:`. With `start`, it is
    /// tried in the running container until it passes.
    pub run: Option<At<Vec<String>>>,
    /// Arguments for the image's entrypoint, like a pod's `args:`. With [], the image's `cmd` is used.
    pub args: Option<At<Vec<String>>>,
    /// Arguments for an entrypoint that stays up, or [] for the image's `cmd`. Then `run`, or else the health check, must
    /// pass in that container, and the container must end cleanly on its stop signal.
    pub start: Option<At<Vec<String>>>,

    pub env: Option<At<BTreeMap<String, String>>>,
    /// "USER" or "USER:GROUP", by name or number. Default: the image's.
    pub user: Option<At<String>>,
    /// The program's input. Default: none.
    pub stdin: Option<At<String>>,
    /// Folders that are empty and writable, such as "/tmp".
    pub tmpfs: Option<At<Vec<Parsed<ImagePath>>>>,
    /// Files and folders to mount read-only.
    pub mounts: Option<At<Vec<Fixture>>>,
    /// Capabilities to keep, such as "net_bind_service". Default: none.
    pub cap_add: Option<At<Vec<String>>>,
    /// How long the command may take, or with `start` all its tries together. Default: "60s".
    pub timeout: Option<At<Parsed<Duration>>>,

    /// Default: 0.
    pub exit_code: Option<At<u8>>,
    /// The whole output, exactly.
    pub stdout: Option<At<String>>,
    pub stderr: Option<At<String>>,
    /// A text, or a list of texts, that the output must have.
    pub stdout_contains: Option<At<Texts>>,
    pub stderr_contains: Option<At<Texts>>,
    /// What the image's own files must be like. This needs no runtime.
    pub files: Vec<At<FileEntry>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text in quotes, or a list of them")]
pub enum Texts {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    /// A file or folder, relative to this definition.
    pub path: At<String>,
    pub to: Parsed<ImagePath>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileEntry {
    /// It must exist. Symlinks are followed.
    pub path: Parsed<ImagePath>,
    /// Nothing may be there instead, not even a broken symlink.
    #[serde(default)]
    pub absent: bool,
    /// In octal, such as "0755".
    pub mode: Option<Parsed<Mode>>,
    /// "USER" or "USER:GROUP", by name or number, as in `[[add]]`.
    pub owner: Option<At<String>>,
}
