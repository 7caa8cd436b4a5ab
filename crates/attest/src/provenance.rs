//! An in-toto statement with SLSA v1 provenance. It names no time, user or machine, so a rebuild makes the same one.

use crate::inventory::File;
use crate::json::sorted;
use crate::record::Role;
use crate::recorded_image::RecordedImage;
use scratchkit_common::{Context, Result};
use scratchkit_oci::Digest;
use scratchkit_tree::Content;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use std::collections::{BTreeMap, BTreeSet};

pub const MEDIA_TYPE: &str = "application/vnd.in-toto+json";
pub(crate) const PREDICATE_TYPE: &str = "https://slsa.dev/provenance/v1";
const BUILD_TYPE: &str = "urn:scratchkit:build:v1";
const MAX_SIZE: u64 = 64 << 20;

/// in-toto's resource descriptor.
#[derive(Clone, Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resource {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) digest: BTreeMap<String, String>,
    /// Any of `platform`, `source`, `version` and `compilers`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) annotations: BTreeMap<String, String>,
}

impl Resource {
    /// An empty annotation is left out.
    fn new(name: &str, sha256: &str, annotations: &[(&str, &str)]) -> Self {
        let owned = |&(key, value): &(&str, &str)| (key.to_owned(), value.to_owned());
        let annotations = annotations.iter().filter(|(_, value)| !value.is_empty()).map(owned).collect();
        Self { name: name.to_owned(), uri: None, digest: [owned(&("sha256", sha256))].into(), annotations }
    }
}

/// `digest` is that of the index over `images`, or of the only one. Its size does not depend on the number of files.
pub(crate) fn statement(digest: &Digest, images: &[RecordedImage<'_>]) -> Value {
    let (first, platforms) = (&images[0], Vec::from_iter(images.iter().map(RecordedImage::platform)));
    let name = first.record.name.as_deref().unwrap_or("image");
    let mut subjects = vec![Resource::new(name, digest.digest(), &[])];
    for recorded in images.iter().filter(|recorded| recorded.image.digest != *digest) {
        subjects.push(Resource::new(name, recorded.image.digest.digest(), &[("platform", &recorded.platform())]));
    }
    let definitions = images.iter().flat_map(|recorded| &recorded.record.definitions);
    let definitions: BTreeSet<_> = definitions.map(|file| Resource::new(&file.name, &file.sha256, &[])).collect();
    let from_flags = images.iter().flat_map(|RecordedImage { image, record, .. }| {
        image.annotations.iter().filter(|(key, _)| record.annotations_from_flags.contains(*key))
    });
    let labels_from_flags = images.iter().flat_map(|RecordedImage { image, record, .. }| {
        image.config.config.labels.iter().filter(|(key, _)| record.labels_from_flags.contains(*key))
    });
    let declared = BTreeSet::from_iter(images.iter().flat_map(|recorded| &recorded.record.platforms));
    let source = source(first);
    let dependencies = source.clone().into_iter().chain(definitions).chain(images.iter().flat_map(inputs));
    // Images that were merged may come from different builders.
    let distinct = |of: for<'a> fn(&'a RecordedImage<'_>) -> &'a str| {
        Vec::from_iter(BTreeSet::from_iter(images.iter().map(of))).join(", ")
    };
    let mut statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects,
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "buildDefinition": {
                "buildType": BUILD_TYPE,
                "externalParameters": {
                    "definition": first.record.definitions.first().map(|file| &file.name),
                    "platforms": platforms,
                    "vars": images.iter().flat_map(|recorded| &recorded.record.vars).collect::<BTreeSet<_>>(),
                    "annotations": from_flags.collect::<BTreeMap<_, _>>(),
                    "compressionLevel": first.record.compression_level,
                    "created": first.image.config.created,
                },
                "resolvedDependencies": dependencies.collect::<Vec<_>>(),
            },
            "runDetails": {
                "builder": {
                    "id": "urn:scratchkit:builder",
                    "version": {
                        "scratchkit": distinct(|recorded| &recorded.record.builder),
                        "rustc": distinct(|recorded| &recorded.record.rustc),
                    },
                    "builderDependencies": images.iter().flat_map(runtime_programs).collect::<Vec<_>>(),
                },
            },
        },
    });
    let (build, labels) = (&mut statement["predicate"]["buildDefinition"], BTreeMap::from_iter(labels_from_flags));
    if !labels.is_empty() {
        build["externalParameters"]["labels"] = json!(labels);
    }
    if let Some(source) = source {
        build["externalParameters"]["source"] = json!(source);
    }
    if !declared.is_empty() {
        build["internalParameters"]["declaredPlatforms"] = json!(declared);
    }
    sorted(statement)
}

/// The `platforms` of an image's definition, by the in-toto statements that are attached to it.
pub fn declared_platforms(statements: &[Content]) -> Result<BTreeSet<String>> {
    let statement = last_of_ours(statements)?.unwrap_or_default();
    let list = &statement["predicate"]["buildDefinition"]["internalParameters"]["declaredPlatforms"];
    Ok(Option::deserialize(list).context("its provenance is damaged")?.unwrap_or_default())
}

/// The last of these in-toto statements that scratchkit wrote.
pub(crate) fn last_of_ours(statements: &[Content]) -> Result<Option<Value>> {
    for document in statements.iter().rev() {
        // Other tools attach statements of this type too.
        let statement: Value = serde_json::from_slice(&document.read_at_most(MAX_SIZE)?).unwrap_or_default();
        if statement["predicate"]["buildDefinition"]["buildType"] == BUILD_TYPE {
            return Ok(Some(statement));
        }
    }
    Ok(None)
}

/// The repository and the commit that the image names. A label counts only if a flag set it, since it may be a base's.
fn source(RecordedImage { image, record, .. }: &RecordedImage<'_>) -> Option<Resource> {
    let stated = |name: &str| {
        let key = format!("org.opencontainers.image.{name}");
        let label = || image.config.config.labels.get(&key).filter(|_| record.labels_from_flags.contains(&key));
        image.annotations.get(&key).or_else(label).filter(|value| !value.is_empty())
    };
    let revision = stated("revision")?;
    let uri = stated("source").map(|url| {
        let scheme = if url.contains("://") && !url.starts_with("git") { "git+" } else { "" };
        format!("{scheme}{url}@{revision}")
    });
    let is_commit = [40, 64].contains(&revision.len()) && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let digest = BTreeMap::from_iter(is_commit.then(|| ("gitCommit".to_owned(), revision.to_ascii_lowercase())));
    // SLSA wants at least one of the two.
    (uri.is_some() || is_commit).then(|| Resource {
        name: "source".to_owned(),
        uri,
        digest,
        annotations: BTreeMap::new(),
    })
}

fn inputs(recorded: &RecordedImage<'_>) -> Vec<Resource> {
    let (mut resources, platform) = (Vec::new(), recorded.platform());
    for (source, files) in recorded.sources() {
        if source.role == Role::Local && !files.is_empty() {
            let programs = files.iter().filter_map(|file| file.program.as_ref());
            let compilers: BTreeSet<&str> = programs.flat_map(|it| &it.compilers).map(String::as_str).collect();
            let annotations = [("platform", &*platform), ("compilers", &Vec::from_iter(compilers).join("; "))];
            resources.push(Resource::new(&source.name, &digest_of(&files), &annotations));
        }
        resources.extend(source.inputs.iter().map(|input| {
            let version = input.version.as_deref().unwrap_or_default();
            let annotations = [("platform", &*platform), ("source", &source.name), ("version", version)];
            Resource::new(&input.name, &input.sha256, &annotations)
        }));
    }
    resources
}

/// The SHA-256 of the only file, or else of the lines that `sha256sum` would print inside the image.
pub(crate) fn digest_of(files: &[&File]) -> String {
    if let [only] = files {
        return only.sha256.to_string();
    }
    let mut files = files.to_vec();
    files.sort_by_key(|file| &file.path);
    let mut hasher = Sha256::new();
    files.iter().for_each(|file| hasher.update(format!("{}  {}\n", file.sha256, file.path)));
    hex::encode(hasher.finalize())
}

/// The builder's own programs in the image. Their digests tell two builders of the same version apart.
fn runtime_programs(recorded: &RecordedImage<'_>) -> Vec<Resource> {
    let ours = recorded.sources().into_iter().filter(|(source, _)| source.role == Role::Builder);
    let programs = ours.flat_map(|(_, files)| files).filter(|file| file.program.is_some());
    programs
        .map(|file| Resource::new(&file.path, &file.sha256.to_string(), &[("platform", &recorded.platform())]))
        .collect()
}
