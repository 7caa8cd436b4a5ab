//! The keys of `image.toml`, but for those of `[[add]]`. The doc comments are what editors show, through the schema.

use crate::debian::Debian;
use crate::launch::Launch;
use crate::located::{At, Parsed};
use crate::policy::Policy;
use crate::test::TestEntry;
use crate::values::{Duration, Name, Port, Signal};
use schemars::JsonSchema;
use scratchkit_oci::{Platform, Repository, Tag};
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use std::collections::BTreeMap;

/// A scratchkit image.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Definition {
    /// The image's name, without a tag. Default: localhost/ and the folder's name.
    pub name: Option<Parsed<Repository>>,
    /// Default: ["latest"].
    pub tags: Vec<Parsed<Tag>>,
    /// Added to each tag, also to those of --tag. A variant uses it to stand beside its parent, as in "-debug".
    pub tag_suffix: Option<At<String>>,
    /// Such as "linux/amd64". Default: Linux on this machine's architecture.
    pub platforms: Vec<Parsed<Platform>>,
    /// The most layers that the files of packages are cut into, from 1 to 100. Default: 32.
    pub package_layers: Option<At<usize>>,
    /// Another definition, which this one adds to and overrides.
    #[serde(rename = "extends")]
    _extends: Option<String>,
    /// An image to build on: a reference, or "oci:DIR:TAG". Its layers stay as they are, and its config is inherited.
    pub base: Option<At<String>>,
    /// Values for {{name}} in any string, each a text or a table with one for each platform. --var overrides them.
    #[serde(rename = "vars")]
    _vars: BTreeMap<String, String>,
    /// Read on its own, as [`Add`](crate::Add).
    #[serde(rename = "add")]
    _add: Option<bool>,
    pub config: Config,
    pub system: System,
    pub runtime: Runtime,
    pub launch: Option<Launch>,
    pub debian: Debian,
    pub policy: Policy,
    /// What `scratchkit test` checks. Tests are no part of the image.
    pub test: Vec<At<TestEntry>>,
    /// All of `config.env` in the order in which it is written, parents first, with the values that were overridden.
    #[serde(skip)]
    pub assignments: Vec<crate::Assignment>,
    /// What it takes away of that which it inherits.
    #[serde(skip)]
    pub removals: crate::Removals,
}

/// How a container of the image is started.
#[derive(Clone, Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Config {
    /// The program and its fixed arguments. The init is put in front of it.
    pub entrypoint: Option<At<Vec<String>>>,
    /// The arguments that are used when the container is given none.
    pub cmd: Option<At<Vec<String>>>,
    /// "USER" or "USER:GROUP", by name or number. Default: "nonroot".
    pub user: Option<At<String>>,
    /// As in a Dockerfile, $NAME is the value that the variable had before, and \$ is a dollar sign.
    pub env: BTreeMap<String, At<String>>,
    /// It must exist in the image. Default: "/".
    pub workdir: Option<At<Parsed<ImagePath>>>,
    /// Such as 8080 or "53/udp". "!8080" takes an inherited one away, and [] all.
    pub ports: Vec<Port>,
    /// Each folder is created, and belongs to the user. "!/data" takes an inherited one away, and [] all.
    pub volumes: Vec<At<Parsed<ImagePath>>>,
    pub labels: BTreeMap<String, String>,
    /// These go on the manifest, and on the index of several platforms.
    pub annotations: BTreeMap<String, String>,
    /// Such as "SIGQUIT".
    pub stop_signal: Option<Parsed<Signal>>,
    pub healthcheck: Option<Healthcheck>,
}

/// Docker's and podman's health check.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Healthcheck {
    /// The program and its arguments.
    pub command: At<Vec<String>>,
    /// Such as "30s".
    pub interval: Option<Parsed<Duration>>,
    pub timeout: Option<Parsed<Duration>>,
    pub start_period: Option<Parsed<Duration>>,
    pub retries: Option<u32>,
}

/// What programs expect of a system.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct System {
    /// passwd, group, nsswitch.conf, os-release, mime.types, /tmp, home folders and a merged /usr. Default: true.
    pub skeleton: Option<bool>,
    /// Mozilla's roots, at /etc/ssl/certs/ca-certificates.crt. Default: true.
    pub ca_roots: Option<bool>,
    /// Files with more certificates to trust.
    pub extra_ca: Vec<At<String>>,
    /// The time zones, in /usr/share/zoneinfo. Default: false.
    pub tzdata: bool,
    /// Locales for glibc, such as "en_US.UTF-8". Those that LANG and the LC_ variables name come by themselves.
    pub locales: Vec<At<String>>,
    /// Compiles every Python source in the image, with the Python of a `deb` entry. Default: false.
    pub python_bytecode: Option<At<bool>>,
    /// Users beside root, nobody and nonroot.
    pub users: Vec<At<User>>,
    pub groups: Vec<At<Group>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct User {
    pub name: Parsed<Name>,
    pub uid: u32,
    /// Default: the uid. A group of the user's name is added if no group has this number.
    pub gid: Option<u32>,
    /// Default: /home/NAME.
    pub home: Option<Parsed<ImagePath>>,
    /// Default: /sbin/nologin.
    pub shell: Option<Parsed<ImagePath>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub name: Parsed<Name>,
    pub gid: u32,
    /// The names of users.
    #[serde(default)]
    pub members: Vec<At<String>>,
}

/// scratchkit's own programs in the image.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Runtime {
    /// Start the entrypoint under /usr/bin/scratchkit-init. Default: true.
    pub init: Option<bool>,
    /// Signals that the init changes on their way, such as { TERM = "QUIT" }.
    pub rewrite_signals: BTreeMap<String, At<Parsed<Signal>>>,
    /// How long the remaining processes get after the main one has ended, such as "5s".
    pub grace: Option<At<Parsed<Duration>>>,
    /// Programs for /usr/bin, such as "cp" and "tini". "!cp" takes an inherited one away, and [] all.
    pub tools: Vec<At<String>>,
    /// Other places for tools, such as { sh = "/usr/libexec/word-splitter" }.
    pub tool_paths: BTreeMap<String, At<Parsed<ImagePath>>>,
}

impl Runtime {
    pub const INIT_PATH: &str = "/usr/bin/scratchkit-init";
}
