//! The keys of `image.toml`. The doc comments are what editors show, through the schema.

use super::{At, Capability, Duration, Mode, Name, Parsed, Port, Signal, Time};
use schemars::JsonSchema;
use scratchkit_debian::{PackageName, Requirement, Word};
use scratchkit_oci::{Platform, Repository, Tag};
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use std::collections::BTreeMap;

/// A scratchkit image.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct Definition {
    /// The image's name, without a tag. Default: localhost/ and the folder's name.
    pub(crate) name: Option<Parsed<Repository>>,
    /// Default: ["latest"].
    pub(crate) tags: Vec<Parsed<Tag>>,
    /// Such as "linux/amd64". Default: Linux on this machine's architecture.
    pub(crate) platforms: Vec<Parsed<Platform>>,
    /// Another definition, which this one adds to and overrides.
    #[serde(rename = "extends")]
    _extends: Option<String>,
    /// Values for {{name}} in any string. --var overrides them.
    #[serde(rename = "vars")]
    _vars: BTreeMap<String, String>,
    pub(crate) config: Config,
    pub(crate) system: System,
    pub(crate) runtime: Runtime,
    pub(crate) launch: Option<crate::launch::Launch>,
    pub(crate) debian: super::debian_section::Debian,
    pub(crate) policy: crate::audit::Policy,
    /// The files of the image. Each entry has exactly one source.
    pub(crate) add: Vec<At<Add>>,
    /// What `scratchkit test` checks. Tests are no part of the image.
    pub(crate) test: Vec<At<super::TestEntry>>,
}

/// How a container of the image is started.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct Config {
    /// The program and its fixed arguments. The init is put in front of it.
    pub(crate) entrypoint: Option<At<Vec<String>>>,
    /// The arguments that are used when the container is given none.
    pub(crate) cmd: Option<At<Vec<String>>>,
    /// "USER" or "USER:GROUP", by name or number. Default: "nonroot".
    pub(crate) user: Option<At<String>>,
    pub(crate) env: BTreeMap<String, At<String>>,
    /// It must exist in the image. Default: "/".
    pub(crate) workdir: Option<At<Parsed<ImagePath>>>,
    /// Such as 8080 or "53/udp".
    pub(crate) ports: Vec<Port>,
    pub(crate) volumes: Vec<At<Parsed<ImagePath>>>,
    pub(crate) labels: BTreeMap<String, String>,
    /// These go on the manifest, and on the index of several platforms.
    pub(crate) annotations: BTreeMap<String, String>,
    /// Such as "SIGQUIT".
    pub(crate) stop_signal: Option<Parsed<Signal>>,
    pub(crate) healthcheck: Option<Healthcheck>,
}

/// Docker's and podman's health check.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Healthcheck {
    /// The program and its arguments.
    pub(crate) command: At<Vec<String>>,
    /// Such as "30s".
    pub(crate) interval: Option<Parsed<Duration>>,
    pub(crate) timeout: Option<Parsed<Duration>>,
    pub(crate) start_period: Option<Parsed<Duration>>,
    pub(crate) retries: Option<u32>,
}

/// What programs expect of a system.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct System {
    /// passwd, group, nsswitch.conf, os-release, /tmp, home folders and a merged /usr. Default: true.
    pub(crate) skeleton: Option<bool>,
    /// Mozilla's roots, at /etc/ssl/certs/ca-certificates.crt. Default: true.
    pub(crate) ca_roots: Option<bool>,
    /// Files with more certificates to trust.
    pub(crate) extra_ca: Vec<At<String>>,
    /// The time zones, in /usr/share/zoneinfo. Default: false.
    pub(crate) tzdata: bool,
    /// Users beside root, nobody and nonroot.
    pub(crate) users: Vec<At<User>>,
    pub(crate) groups: Vec<At<Group>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct User {
    pub(crate) name: Parsed<Name>,
    pub(crate) uid: u32,
    /// Default: the uid. A group of the user's name is added if no group has this number.
    pub(crate) gid: Option<u32>,
    /// Default: /home/NAME.
    pub(crate) home: Option<Parsed<ImagePath>>,
    /// Default: /sbin/nologin.
    pub(crate) shell: Option<Parsed<ImagePath>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Group {
    pub(crate) name: Parsed<Name>,
    pub(crate) gid: u32,
    /// The names of users.
    #[serde(default)]
    pub(crate) members: Vec<At<String>>,
}

/// scratchkit's own programs in the image.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct Runtime {
    /// Start the entrypoint under /usr/bin/scratchkit-init. Default: true.
    pub(crate) init: Option<bool>,
    /// Signals that the init changes on their way, such as { TERM = "QUIT" }.
    pub(crate) rewrite_signals: BTreeMap<String, At<Parsed<Signal>>>,
    /// How long the remaining processes get after the main one has ended, such as "5s".
    pub(crate) grace: Option<At<Parsed<Duration>>>,
    /// Programs for /usr/bin, such as "cp" and "tini".
    pub(crate) tools: Vec<At<String>>,
    /// Other places for tools, such as { sh = "/usr/libexec/word-splitter" }.
    pub(crate) tool_paths: BTreeMap<String, At<Parsed<ImagePath>>>,
}

#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct Add {
    /// Source: a file, or a folder's contents, relative to this definition.
    pub(crate) path: Option<At<String>>,
    /// Source: a file with this text.
    pub(crate) text: Option<At<String>>,
    /// Source: a symlink to this target.
    pub(crate) link: Option<At<String>>,
    /// Source: an empty folder.
    pub(crate) dir: Option<At<bool>>,
    /// Source: a package of the enclosing Cargo workspace, built static.
    pub(crate) cargo: Option<At<String>>,
    /// Source: a download. It needs `sha256`.
    pub(crate) url: Option<At<String>>,
    /// Source: files of another image: a reference, or "oci:" and the path of a layout or an archive.
    pub(crate) image: Option<At<String>>,
    /// Source: Debian packages, as "NAME" or "NAME=VERSION".
    pub(crate) deb: Option<At<Vec<Parsed<Requirement>>>>,
    /// Source: a static tool, built from source: "git", "ssh", "gpg", a name in the folder `recipes`, or a path.
    pub(crate) recipe: Option<At<String>>,
    /// Source: one program: a path, "URL#sha256=HEX", "docker://REFERENCE" or "oci:PATH". It may be in an archive.
    pub(crate) program: Option<At<String>>,

    /// The place in the image. With a final slash, a file keeps its name.
    pub(crate) to: Option<At<String>>,
    /// In octal, such as "0755". In a folder's contents it applies to the files.
    pub(crate) mode: Option<At<Parsed<Mode>>>,
    /// "USER" or "USER:GROUP", by name or number. Default: "0:0".
    pub(crate) owner: Option<At<String>>,
    /// File capabilities, such as "net_bind_service".
    pub(crate) caps: Option<At<Vec<Parsed<Capability>>>>,
    /// Such as "2026-01-31T00:00:00Z". Default: the start of the year 2000.
    pub(crate) mtime: Option<Parsed<Time>>,
    /// Patterns of what to take.
    pub(crate) include: Option<At<Vec<At<String>>>>,
    /// Patterns of what to leave out.
    pub(crate) exclude: Option<At<Vec<At<String>>>>,
    /// The layer's name. Default: "app".
    pub(crate) layer: Option<At<Parsed<Name>>>,
    /// The platforms that get this entry. Default: all.
    pub(crate) platforms: Option<Vec<Parsed<Platform>>>,
    /// Replace what an earlier source put at the same path.
    pub(crate) overwrite: bool,
    /// What the SBOM says that these files are.
    pub(crate) package: Option<At<super::package::Declared>>,

    /// With `cargo`: the binary, where the package has several.
    pub(crate) bin: Option<At<String>>,
    /// With `cargo`: the features to turn on.
    pub(crate) features: Option<At<Vec<String>>>,
    /// With `url` or `path`: the file's checksum, or a table with one for each platform.
    pub(crate) sha256: Option<At<Checksum>>,
    /// With `url` or `path`: unpack the tar or zip archive into `to`.
    pub(crate) extract: Option<At<bool>>,
    /// With `extract`: how many folders to drop from the start of each name.
    pub(crate) strip: Option<At<usize>>,
    /// Also take, from the same source, what the chosen programs need in order to load.
    pub(crate) libs: Option<At<bool>>,
    /// Libraries that the programs load at run time, by file name or path. It implies `libs`.
    pub(crate) dlopen: Option<At<Vec<String>>>,
    /// With `image`: use its configuration wherever `[config]` says nothing.
    pub(crate) inherit_config: Option<At<bool>>,
    /// With `deb`: also take the packages that these depend on. Default: true.
    pub(crate) depends: Option<At<bool>>,
    /// With `deb`: dependencies to leave out, with what only they need.
    pub(crate) without: Option<At<Vec<Parsed<PackageName>>>>,
    /// With `deb`: keep manuals and documentation. Copyright files are always kept.
    pub(crate) docs: Option<At<bool>>,
    /// With `deb`: another suite than that of `[debian]`.
    pub(crate) suite: Option<At<Parsed<Word>>>,
}

impl Add {
    pub(crate) fn extracts(&self) -> bool {
        self.extract.as_ref().is_some_and(|extract| extract.value)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a checksum in quotes, or a table such as { \"linux/amd64\" = \"...\" }")]
pub(crate) enum Checksum {
    ForAll(String),
    ByPlatform(BTreeMap<String, String>),
}
