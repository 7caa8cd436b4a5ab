//! The record of one platform's build: what its SBOM and provenance say that the image itself cannot tell.

use super::configure::Configured;
use super::on_base;
use super::resolve::Variant;
use scratchkit_attest::{DeclaredPackage, InputFile, Package, Record, Role, SourceRecord, Supplier, purl};
use scratchkit_common::{Result, text};
use scratchkit_definition::{Declared, Pinned};
use scratchkit_oci::Compression;
use scratchkit_sources::builtin::{system, trust};
use scratchkit_sources::{Add, Placed};
use scratchkit_tree::{Builtin, Content, Provider, Tree};
use std::collections::{BTreeSet, HashMap};

pub(super) fn record(image: &Configured<'_>, compression: Compression) -> Result<Record> {
    let Variant { files, vars, keys, entries, .. } = image.variant;
    let mut seen = HashMap::new();
    let added = entries.iter().zip(&image.placed).map(|(add, placed)| of_entry(add, placed, &mut seen));
    let base = image.on_base.as_ref().map(|it| on_base::source_record(&it.base));
    Ok(Record {
        builder: env!("CARGO_PKG_VERSION").to_owned(),
        rustc: env!("SCRATCHKIT_RUSTC").to_owned(),
        name: image.metadata.name.as_ref().or(keys.name.as_ref().map(|name| &name.0)).map(ToString::to_string),
        definitions: files.digests()?.iter().map(|(name, digest)| InputFile::new(name, digest)).collect(),
        vars: vars.keys().cloned().collect(),
        annotations_from_flags: image.metadata.from_caller.clone(),
        labels_from_flags: image.metadata.labels.keys().cloned().collect(),
        labels_from_base: image
            .on_base
            .as_ref()
            .map(|it| it.base.labels_in(&image.run, &it.own.run))
            .unwrap_or_default(),
        platforms: keys.platforms.iter().map(|platform| platform.0.to_string()).collect(),
        compression_level: compression.stated_level(),
        sources: builtin(image.variant)?.into_iter().chain(base).chain(added).collect(),
    })
}

/// `seen` counts the names so far, which several entries can share.
fn of_entry(add: &Add, placed: &Placed, seen: &mut HashMap<String, usize>) -> SourceRecord {
    let to = add.placement.to.as_ref().map(|to| format!(" to {}", to.value)).unwrap_or_default();
    let name = format!("{}{to}", placed.entry.describe());
    let count = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
    let input = |file: &Pinned| InputFile { version: file.version.clone(), ..InputFile::new(&file.name, &file.digest) };
    SourceRecord {
        provider: Provider::Add(placed.entry.clone()),
        name: if count == 1 { name } else { format!("{name} #{count}") },
        role: if placed.is_derived { Role::Pinned } else { Role::Local },
        package: add.placement.package.as_deref().map(declared),
        inputs: placed.inputs.iter().map(input).collect(),
    }
}

/// Those of the entries that have a file in `tree`.
pub(super) fn declared_packages(tree: &Tree, entries: &[Add]) -> Vec<DeclaredPackage> {
    let of_entry = |(number, add): (usize, &Add)| {
        let keys = add.placement.package.as_deref()?;
        let mut files = tree.iter().filter(|(_, entry)| entry.content().is_some());
        let (path, _) =
            files.find(|(_, it)| matches!(&it.origin.provider, Provider::Add(add) if add.number == number))?;
        Some(DeclaredPackage { package: declared(keys), file: path.to_string() })
    };
    entries.iter().enumerate().filter_map(of_entry).collect()
}

fn declared(keys: &Declared) -> Package {
    let (name, version) = (keys.name.0.0.clone(), keys.version.as_ref().map(|line| line.0.0.clone()));
    let purl =
        keys.purl.as_ref().map_or_else(|| purl("generic", &[&name], version.as_deref(), &[]), |purl| purl.0.0.clone());
    Package {
        name,
        version,
        license: keys.license.as_ref().map(|line| line.0.0.clone()),
        purl: Some(purl),
        supplier: keys.supplier.as_ref().and_then(|line| Supplier::company(&line.0.0)),
        ..Package::default()
    }
}

fn source(part: Builtin, package: Option<Package>) -> SourceRecord {
    let (name, inputs) = (part.to_string(), BTreeSet::new());
    SourceRecord { name, provider: Provider::Builtin(part), role: Role::Builder, package, inputs }
}

/// What the builder carries inside. Those that an image has no file of are ignored later.
pub(crate) fn carried(with_roots: bool) -> Vec<SourceRecord> {
    let package = |kind, name: &str, version: &str, license: &str| Package {
        license: Some(license.to_owned()),
        ..Package::new(name, version, purl(kind, &[name], Some(version), &[]))
    };
    let ours = package("generic", "scratchkit-runtime", env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_LICENSE"));
    let programs = [Builtin::Init, Builtin::Tools, Builtin::Launcher, Builtin::LaunchSettings];
    let mut sources = Vec::from(programs.map(|part| source(part, Some(ours.clone()))));

    let version = system::TIME_ZONES_VERSION;
    let zones = package("generic", "tzdata", version, "LicenseRef-public-domain");
    sources.push(source(Builtin::TimeZones { version: version.to_owned() }, Some(zones)));
    let roots = package("cargo", "webpki-root-certs", trust::ROOTS_VERSION, "CDLA-Permissive-2.0");
    sources.push(source(Builtin::CaRoots, with_roots.then_some(roots)));
    sources
}

fn builtin(Variant { files, keys, .. }: &Variant<'_>) -> Result<Vec<SourceRecord>> {
    let mut sources = carried(keys.system.ca_roots.unwrap_or(true));
    let mut extra = source(Builtin::ExtraCa, None);
    for name in &keys.system.extra_ca {
        let path = files.host_path(name.span, name);
        let digest = Content::memory(text::read_bytes(&path)?).digest()?;
        extra.inputs.insert(InputFile::new(path.file_name().unwrap_or_default().to_string_lossy(), &digest));
    }
    sources.push(extra);
    Ok(sources)
}
