//! What an SBOM says, in neither format: components, their files, and how they relate.

use super::owners::{self, Owner};
use super::text::short_hash;
use crate::inventory::{File, InstalledPackage};
use crate::package::{Package, purl};
use crate::subject::Subject;
use scratchkit_oci::Digest;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Sbom<'a> {
    /// The builder's version.
    pub(crate) builder: &'a str,
    pub(crate) created: &'a str,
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
    pub(crate) fn of(subject: &Digest, parts: &'a [Subject<'a>]) -> Self {
        let first = &parts[0];
        let mut sbom = Self {
            builder: &first.record.builder,
            created: first.image.config.created.as_deref().unwrap_or_default(),
            root: String::new(),
            components: BTreeMap::new(),
            relations: BTreeSet::new(),
        };
        let images: Vec<String> = parts.iter().map(|part| sbom.add_image(part)).collect();
        if first.image.digest == *subject {
            sbom.root = images[0].clone();
        } else {
            sbom.root = sbom.add(Kind::Image, image(first, subject, ""), "");
            sbom.relations.extend(images.into_iter().map(|image| (sbom.root.clone(), Relation::Contains, image)));
        }
        sbom
    }

    /// Equal packages of one `scope` are one component.
    fn add(&mut self, kind: Kind, package: Package, scope: &str) -> String {
        let words = package.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let hash = short_hash(&serde_json::json!([kind as u8, package, scope]).to_string());
        // trivy knows the distribution by this prefix.
        let prefix = if kind == Kind::Distribution { "OperatingSystem" } else { "Package" };
        let id = [prefix].into_iter().chain(words).chain([&*hash]).collect::<Vec<_>>().join("-");
        self.components.entry(id.clone()).or_insert(Component { kind, package, files: Vec::new() });
        id
    }

    fn add_to(&mut self, parent: &str, kind: Kind, package: Package, scope: &str) -> String {
        let id = self.add(kind, package, scope);
        self.relations.insert((parent.to_owned(), Relation::Contains, id.clone()));
        id
    }

    fn add_image(&mut self, part: &'a Subject<'a>) -> String {
        let platform = part.platform();
        let image = self.add(Kind::Image, image(part, &part.image.digest, &part.image.config.architecture), "");
        let installed = self.add_distribution(part, &image);
        let mut sources: Vec<Option<String>> = vec![None; part.record.sources.len()];
        for (number, (file, owner)) in part.inventory.files.iter().zip(owners::of(part)).enumerate() {
            if file.sha1.is_none() {
                continue;
            }
            let owner = match owner {
                Owner::Package(place) => &installed[place],
                Owner::Source(place) => sources[place].get_or_insert_with(|| {
                    let source = &part.record.sources[place];
                    let named = || (Kind::Source, Package { name: source.name.clone(), ..Package::default() });
                    let (kind, package) = source.package.clone().map_or_else(named, |it| (Kind::Package, it));
                    self.add_to(&image, kind, package, &platform)
                }),
            };
            // Two names that are not UTF-8 can read the same.
            let apart = if file.path.contains(char::REPLACEMENT_CHARACTER) { number } else { 0 };
            let id = format!("File-{}", short_hash(&format!("{platform} {apart} {}", file.path)));
            for module in file.program.iter().flat_map(|program| &program.modules) {
                let module = self.add_to(&image, Kind::Package, module.clone(), "");
                self.relations.insert((id.clone(), Relation::LinksStatically, module));
            }
            self.components.get_mut(owner).expect("it was added").files.push((id, file));
        }
        image
    }

    /// Returns the identifiers of the inventory's packages.
    fn add_distribution(&mut self, part: &Subject<'_>, image: &str) -> Vec<String> {
        let (found, platform) = (&part.inventory.distribution, part.platform());
        let mut parent = image.to_owned();
        if !found.packages.is_empty() && !found.id.is_empty() && !found.version.is_empty() {
            let system = Package { name: found.id.clone(), version: Some(found.version.clone()), ..Package::default() };
            parent = self.add_to(image, Kind::Distribution, system, "");
        }
        let add = |it: &InstalledPackage| self.add_to(&parent, Kind::Package, it.package.clone(), &platform);
        let ids: Vec<String> = found.packages.iter().map(add).collect();
        for (installed, id) in found.packages.iter().zip(&ids) {
            for source in &installed.linked {
                // A recipe's libraries have records of their own. Debian's shared build of one is another thing.
                let name = format!("{}-static", source.0);
                let is_it = |it: &Package| it.name == name && it.source.as_ref() == Some(source);
                let library = found.packages.iter().position(|it| is_it(&it.package));
                self.relations.extend(library.map(|place| (id.clone(), Relation::LinksStatically, ids[place].clone())));
            }
        }
        ids
    }
}

fn image(part: &Subject<'_>, digest: &Digest, architecture: &str) -> Package {
    let repository = part.record.name.as_deref();
    let name = repository.unwrap_or("image");
    let qualifiers = [("arch", architecture), ("repository_url", repository.unwrap_or_default())];
    let url = purl("oci", &[name.rsplit('/').next().unwrap_or(name)], Some(digest.as_ref()), &qualifiers);
    Package::new(name, digest.as_ref(), url)
}
