//! The keys of `[[test]]`.

use super::{At, Duration, Mode, Parsed};
use schemars::JsonSchema;
use scratchkit_oci::Platform;
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct TestEntry {
    /// It replaces an inherited test of the same name. Default: the command.
    pub(crate) name: Option<At<String>>,
    /// The platforms that have this test. Default: all.
    pub(crate) platforms: Option<Vec<Parsed<Platform>>>,
    /// A program and its arguments. It bypasses the entrypoint, like a pod's `command:`.
    pub(crate) run: Option<At<Vec<String>>>,
    /// Arguments for the image's entrypoint, like a pod's `args:`. With [], the image's `cmd` is used.
    pub(crate) args: Option<At<Vec<String>>>,

    pub(crate) env: Option<At<BTreeMap<String, String>>>,
    /// "USER" or "USER:GROUP", by name or number. Default: the image's.
    pub(crate) user: Option<At<String>>,
    /// The program's input. Default: none.
    pub(crate) stdin: Option<At<String>>,
    /// Folders that are empty and writable, such as "/tmp".
    pub(crate) tmpfs: Option<At<Vec<Parsed<ImagePath>>>>,
    /// Files and folders to mount read-only.
    pub(crate) mounts: Option<At<Vec<Fixture>>>,
    /// Capabilities to keep, such as "net_bind_service". Default: none.
    pub(crate) cap_add: Option<At<Vec<String>>>,
    /// Default: "60s".
    pub(crate) timeout: Option<At<Parsed<Duration>>>,

    /// Default: 0.
    pub(crate) exit_code: Option<At<u8>>,
    /// The whole output, exactly.
    pub(crate) stdout: Option<At<String>>,
    pub(crate) stderr: Option<At<String>>,
    /// A text, or a list of texts, that the output must have.
    pub(crate) stdout_contains: Option<At<Texts>>,
    pub(crate) stderr_contains: Option<At<Texts>>,
    /// What the image's own files must be like. This needs no runtime.
    pub(crate) files: Vec<At<FileEntry>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text in quotes, or a list of them")]
pub(crate) enum Texts {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fixture {
    /// A file or folder, relative to this definition.
    pub(crate) path: At<String>,
    pub(crate) to: Parsed<ImagePath>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileEntry {
    /// It must exist. Symlinks are followed.
    pub(crate) path: Parsed<ImagePath>,
    /// Nothing may be there instead, not even a broken symlink.
    #[serde(default)]
    pub(crate) absent: bool,
    /// In octal, such as "0755".
    pub(crate) mode: Option<Parsed<Mode>>,
    /// "USER" or "USER:GROUP", by name or number, as in `[[add]]`.
    pub(crate) owner: Option<At<String>>,
}
