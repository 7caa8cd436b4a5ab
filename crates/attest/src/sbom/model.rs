//! What an SBOM says, in neither format: components, their files, and how they relate.

use super::owners::{self, Owner};
use super::vendor;
use crate::inventory::{File, InstalledPackage};
use crate::package::{Package, purl};
use crate::provenance::digest_of;
use crate::recorded_image::RecordedImage;
use crate::short_hash::short_hash;
use crate::supplier::Supplier;
use jiff::Timestamp;
use scratchkit_oci::Digest;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Sbom<'a> {
    /// The builder's version.
    pub(crate) builder: &'a str,
    pub(crate) created: String,
    /// Who supplies the image, and so all in it that names no supplier of its own.
    pub(crate) vendor: Supplier,
    /// The component that the document is about.
    pub(crate) root: String,
    /// By an identifier that is made of letters, digits, `.` and `-`.
    pub(crate) components: BTreeMap<String, Component<'a>>,
    /// From a component or a file, to a component.
    pub(crate) relations: BTreeSet<(String, Relation, String)>,
}

pub(crate) struct Component<'a> {
    pub(crate) kind: Kind,
    pub(crate) package: Package,
    /// The file that tells of it, if it has no other.
    found_in: Option<&'a File>,
    /// The files and the members of archives that tell of it.
    pub(crate) locations: BTreeSet<String>,
    /// Regular files, each with its identifier.
    pub(crate) files: Vec<(String, &'a File)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Image,
    Distribution,
    Package,
    /// A source of the definition, for the files that no package has.
    Source,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Relation {
    Contains,
    LinksStatically,
}

impl<'a> Sbom<'a> {
    pub(crate) fn of(subject: &Digest, images: &'a [RecordedImage<'a>]) -> Self {
        let first = &images[0];
        let mut sbom = Self {
            builder: &first.record.builder,
            created: in_whole_seconds(first.image.config.created.as_deref()),
            vendor: vendor::of_image(first),
            root: String::new(),
            components: BTreeMap::new(),
            relations: BTreeSet::new(),
        };
        let ids: Vec<String> = images.iter().map(|recorded| sbom.add_image(recorded)).collect();
        if first.image.digest == *subject {
            sbom.root = ids[0].clone();
        } else {
            sbom.root = sbom.add(Kind::Image, image(first, subject, ""), "");
            sbom.relations.extend(ids.into_iter().map(|id| (sbom.root.clone(), Relation::Contains, id)));
        }
        // The digest of its files stands for the version of what has none.
        for component in sbom.components.values_mut().filter(|it| it.package.version.is_none()) {
            let mut files = Vec::from_iter(component.files.iter().map(|(_, file)| *file));
            files.extend(component.found_in.filter(|_| files.is_empty()));
            component.package.version = Some(format!("sha256:{}", digest_of(&files)));
        }
        sbom
    }

    /// Returns the component's identifier. Equal packages of one `scope`, which is a platform or empty, are one component.
    fn add(&mut self, kind: Kind, package: Package, scope: &str) -> String {
        let words = package.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let Package { name, version, license, purl, source, .. } = &package;
        let hash =
            short_hash(&serde_json::json!([kind as u8, name, version, license, purl, source, scope]).to_string());
        // trivy knows the distribution by this prefix.
        let prefix = if kind == Kind::Distribution { "OperatingSystem" } else { "Package" };
        let id = [prefix].into_iter().chain(words).chain([&*hash]).collect::<Vec<_>>().join("-");
        let supplier = package.supplier.clone();
        let component = Component { kind, package, found_in: None, locations: BTreeSet::new(), files: Vec::new() };
        let known = &mut self.components.entry(id.clone()).or_insert(component).package.supplier;
        *known = known.take().or(supplier);
        id
    }

    fn add_to(&mut self, parent: &str, kind: Kind, package: Package, scope: &str) -> String {
        let id = self.add(kind, package, scope);
        self.relations.insert((parent.to_owned(), Relation::Contains, id.clone()));
        id
    }

    fn add_image(&mut self, recorded: &'a RecordedImage<'a>) -> String {
        let platform = recorded.platform();
        let image =
            self.add(Kind::Image, image(recorded, &recorded.image.digest, &recorded.image.config.architecture), "");
        let installed = self.add_distribution(recorded, &image);
        let languages = self.add_language_packages(recorded, &image);
        let mut sources: Vec<Option<String>> = vec![None; recorded.record.sources.len()];
        for (number, (file, owner)) in recorded.inventory.files.iter().zip(owners::of(recorded)).enumerate() {
            if file.sha1.is_none() {
                continue;
            }
            let owner = match owner {
                Owner::Package(index) => &installed[index],
                Owner::Language(index) => &languages[index],
                Owner::Source(index) => sources[index].get_or_insert_with(|| {
                    let source = &recorded.record.sources[index];
                    let named = || (Kind::Source, Package { name: source.name.clone(), ..Package::default() });
                    let (kind, package) = source.package.clone().map_or_else(named, |it| (Kind::Package, it));
                    let supplier = package.supplier.clone().or_else(|| vendor::of_source(recorded, source));
                    self.add_to(&image, kind, Package { supplier, ..package }, &platform)
                }),
            };
            // Two paths that are not UTF-8 can be shown alike, so the file's number keeps their identifiers apart.
            let apart = if file.path.contains(char::REPLACEMENT_CHARACTER) { number } else { 0 };
            let id = format!("File-{}", short_hash(&format!("{platform} {apart} {}", file.path)));
            for module in file.program.iter().flat_map(|program| &program.modules) {
                let version = module.version.clone().or_else(|| Some(format!("sha256:{}", file.sha256)));
                // One that names no supplier comes from whoever supplies the program.
                let supplier = module.supplier.clone().or_else(|| self.components[owner].package.supplier.clone());
                let module = self.add_to(&image, Kind::Package, Package { version, supplier, ..module.clone() }, "");
                self.relations.insert((id.clone(), Relation::LinksStatically, module));
            }
            self.components.get_mut(owner).expect("it was added").files.push((id, file));
        }
        image
    }

    /// Returns the identifiers of the inventory's own packages.
    fn add_language_packages(&mut self, recorded: &'a RecordedImage<'a>, image: &str) -> Vec<String> {
        let (inventory, platform) = (&recorded.inventory, recorded.platform());
        let mut ids: Vec<String> = Vec::new();
        for (file, found) in &inventory.packages {
            let id = self.add_to(image, Kind::Package, found.package.clone(), &platform);
            let component = self.components.get_mut(&id).expect("it was added");
            component.found_in.get_or_insert(&inventory.files[*file]);
            component.locations.insert(format!("{}{}", inventory.files[*file].path, found.member));
            let outer = found.outer.map(|outer| &ids[outer]).filter(|outer| **outer != id);
            self.relations.extend(outer.map(|outer| (outer.clone(), Relation::Contains, id.clone())));
            ids.push(id);
        }
        ids
    }

    /// Returns the identifiers of the distribution's packages.
    fn add_distribution(&mut self, recorded: &RecordedImage<'_>, image: &str) -> Vec<String> {
        let (found, platform) = (&recorded.inventory.distribution, recorded.platform());
        let mut parent = image.to_owned();
        if !found.packages.is_empty() && !found.id.is_empty() && !found.version.is_empty() {
            let (version, supplier) = (Some(found.version.clone()), vendor::of_distribution(found));
            let system = Package { name: found.id.clone(), version, supplier, ..Package::default() };
            parent = self.add_to(image, Kind::Distribution, system, "");
        }
        let add = |it: &InstalledPackage| self.add_to(&parent, Kind::Package, it.package.clone(), &platform);
        let ids: Vec<String> = found.packages.iter().map(add).collect();
        for (installed, id) in found.packages.iter().zip(&ids) {
            for source in &installed.linked {
                // A library that a recipe links has its own record, NAME-static, apart from Debian's shared build of it.
                let name = format!("{}-static", source.0);
                let is_it = |it: &Package| it.name == name && it.source.as_ref() == Some(source);
                let library = found.packages.iter().position(|it| is_it(&it.package));
                self.relations.extend(library.map(|index| (id.clone(), Relation::LinksStatically, ids[index].clone())));
            }
        }
        ids
    }
}

/// SPDX takes only UTC, with no fraction. Another builder's image may have either, or no time at all.
fn in_whole_seconds(created: Option<&str>) -> String {
    let time: Timestamp = created.and_then(|text| text.parse().ok()).unwrap_or_default();
    format!("{time:.0}")
}

/// An image or an index, described as a package.
fn image(recorded: &RecordedImage<'_>, digest: &Digest, architecture: &str) -> Package {
    let repository = recorded.record.name.as_deref();
    let name = repository.unwrap_or("image");
    let qualifiers = [("arch", architecture), ("repository_url", repository.unwrap_or_default())];
    let url = purl("oci", &[name.rsplit('/').next().unwrap_or(name)], Some(digest.as_ref()), &qualifiers);
    Package::new(name, digest.as_ref(), url)
}
