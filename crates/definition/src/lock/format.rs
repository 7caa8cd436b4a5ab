//! The text of `image.lock`: TOML, with one line for each pinned file, so that an update is a small diff.

use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::Digest;
use serde::Deserialize;
use std::collections::BTreeMap;

/// Version 2 has `vars`. A lock that needs none is written as version 1, which older builders read.
const VERSION: u32 = 2;

/// The values of `--var` that a set of pins is for.
pub(super) type Stream = BTreeMap<String, String>;
pub(super) type Streams = BTreeMap<Stream, Pins>;

/// For each platform and source, the files that it stands for.
pub(super) type Pins = BTreeMap<Key, Vec<Pinned>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) platform: String,
    /// What the definition asks for, spelled one way.
    pub(super) source: String,
}

/// One remote file. It never holds a mirror's host or a credential.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pinned {
    pub name: String,
    pub version: Option<String>,
    /// The Debian suite that had it.
    pub suite: Option<String>,
    /// Below a repository's URL.
    pub path: Option<String>,
    pub size: Option<u64>,
    pub digest: Digest,
}

impl Pinned {
    pub fn new(name: impl Into<String>, digest: Digest, size: Option<u64>) -> Self {
        Self { name: name.into(), version: None, suite: None, path: None, size, digest }
    }

    /// Its version, or else its digest.
    pub fn label(&self) -> String {
        self.version.clone().unwrap_or_else(|| self.digest.to_string())
    }
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    input: Vec<Input>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    #[serde(default)]
    vars: Stream,
    platform: String,
    source: String,
    files: Vec<Pinned>,
}

/// Fails for a format of the future, which must be neither misread nor overwritten.
pub(super) fn check_version(text: &str) -> Result<()> {
    let version = toml::from_str::<Versioned>(text).map_or(VERSION, |lock| lock.version);
    ensure!(
        version <= VERSION,
        "it has format {version}, and this scratchkit knows {VERSION}",
        hint = "upgrade scratchkit"
    );
    Ok(())
}

pub(super) fn parse(text: &str) -> Result<Streams> {
    let document = toml::from_str::<Versioned>(text)
        .and_then(|_| toml::from_str::<Document>(text))
        .map_err(|error| crate::diagnosis::toml_error(&error, text));
    let inputs = document.map(|document| document.input).context("it is damaged");
    let mut streams = Streams::new();
    for Input { vars, platform, source, files } in inputs? {
        streams.entry(vars).or_default().insert(Key { platform, source }, files);
    }
    Ok(streams)
}

pub(super) fn print(streams: &Streams) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let version = if streams.keys().all(Stream::is_empty) { 1 } else { VERSION };
    let mut text = format!("# Written by `scratchkit lock`. Commit it, and do not edit it.\nversion = {version}\n");
    let inputs = streams.iter().flat_map(|(stream, pins)| pins.iter().map(move |pin| (stream, pin)));
    for (stream, (Key { platform, source }, files)) in inputs {
        text += "\n[[input]]\n";
        if !stream.is_empty() {
            let vars = Vec::from_iter(stream.iter().map(|(name, value)| format!("{name} = {}", quoted(value))));
            text += &format!("vars = {{ {} }}\n", vars.join(", "));
        }
        text += &format!("platform = {}\nsource = {}\nfiles = [\n", quoted(platform), quoted(source));
        for file in files {
            let fields = [
                ("name", Some(quoted(&file.name))),
                ("version", file.version.as_deref().map(quoted)),
                ("suite", file.suite.as_deref().map(quoted)),
                ("path", file.path.as_deref().map(quoted)),
                ("size", file.size.map(|size| size.to_string())),
                ("digest", Some(quoted(file.digest.as_ref()))),
            ];
            let fields: Vec<String> =
                fields.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))).collect();
            text += &format!("  {{ {} }},\n", fields.join(", "));
        }
        text += "]\n";
    }
    text
}
