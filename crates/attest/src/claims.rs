//! A provenance read back, as named values that two builds can be compared by.

use crate::provenance::{self, Resource};
use scratchkit_common::{Context, Result};
use scratchkit_oci::Platform;
use scratchkit_tree::Content;
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

type Facts = BTreeMap<String, String>;

/// What a provenance says about a build. `verify` explains a mismatch by the values that differ.
#[derive(Default)]
pub struct Claims {
    /// The versions of scratchkit and its compiler, and the digests of its programs in the image.
    pub builder: Facts,
    /// What compiled the programs of each local source.
    pub compilers: Facts,
    /// The version and digest of each definition, lock, download and local source.
    pub inputs: Facts,
    /// The names that `--var` set.
    pub vars: BTreeSet<String>,
    /// The keys of the annotations that flags set.
    pub annotations_from_flags: BTreeSet<String>,
    pub labels_from_flags: BTreeSet<String>,
    pub compression_level: Option<u8>,
}

impl Claims {
    /// Reads the last of these in-toto statements that scratchkit wrote.
    pub fn in_statements(statements: &[Content], platforms: &[Platform]) -> Result<Option<Self>> {
        let read = |statement: Value| Self::read(&statement, platforms).context("its provenance is damaged");
        provenance::last_of_ours(statements)?.map(read).transpose()
    }

    /// Adds the claims of another platform's build.
    pub fn and(mut self, other: Self) -> Self {
        self.builder.extend(other.builder);
        self.compilers.extend(other.compilers);
        self.inputs.extend(other.inputs);
        self.vars.extend(other.vars);
        self.annotations_from_flags.extend(other.annotations_from_flags);
        self.labels_from_flags.extend(other.labels_from_flags);
        self
    }

    pub(crate) fn read(statement: &Value, platforms: &[Platform]) -> Result<Self> {
        let (build, builder) =
            (&statement["predicate"]["buildDefinition"], &statement["predicate"]["runDetails"]["builder"]);
        let mut claims = Self {
            builder: Facts::deserialize(&builder["version"])?,
            vars: BTreeSet::deserialize(&build["externalParameters"]["vars"])?,
            annotations_from_flags: Facts::deserialize(&build["externalParameters"]["annotations"])?
                .into_keys()
                .collect(),
            labels_from_flags: Option::<Facts>::deserialize(&build["externalParameters"]["labels"])?
                .unwrap_or_default()
                .into_keys()
                .collect(),
            compression_level: Option::deserialize(&build["externalParameters"]["compressionLevel"])?,
            ..Self::default()
        };
        let resources = |list: &Value| -> Result<Vec<Resource>> {
            let mut resources = Vec::<Resource>::deserialize(list)?;
            let is_wanted = |name: &String| platforms.iter().any(|platform| platform.to_string() == *name);
            resources.retain(|resource| resource.annotations.get("platform").is_none_or(is_wanted));
            // The commit is a claim of the image's annotations, and no file that a rebuild reads.
            resources.retain(|resource| resource.digest.contains_key("sha256"));
            Ok(resources)
        };
        claims.builder.extend(resources(&builder["builderDependencies"])?.iter().map(fact));
        for resource in resources(&build["resolvedDependencies"])? {
            let (name, value) = fact(&resource);
            claims.compilers.extend(resource.annotations.get("compilers").map(|it| (name.clone(), it.clone())));
            // A source package has several files under its one name.
            claims.inputs.entry(name).and_modify(|values| *values += &format!(", {value}")).or_insert(value);
        }
        Ok(claims)
    }
}

/// A name such as `libc6 of deb curl (linux/amd64)`, and the version and digest that go with it.
fn fact(resource: &Resource) -> (String, String) {
    let note = |key: &str, before: &str, after: &str| {
        resource.annotations.get(key).map(|text| format!("{before}{text}{after}")).unwrap_or_default()
    };
    let name = format!("{}{}{}", resource.name, note("source", " of ", ""), note("platform", " (", ")"));
    let digests: Vec<String> = resource.digest.iter().map(|(algorithm, hex)| format!("{algorithm}:{hex}")).collect();
    (name, note("version", "", " ") + &digests.join(" "))
}
