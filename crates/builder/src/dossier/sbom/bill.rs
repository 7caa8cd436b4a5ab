//! What an SBOM says, in neither format: components, their files, and how they relate.

use super::owners::{self, Owner};
use super::short_hash;
use crate::dossier::survey::{File, Installed};
use crate::dossier::{Package, Part, purl};
use scratchkit_oci::Digest;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Bill<'a> {
    /// The builder's version.
    pub(super) builder: &'a str,
    pub(super) created: &'a str,
    /// The component that the document is about.
    pub(super) root: String,
    /// By an identifier that is made of letters, digits, `.` and `-`.
    pub(super) components: BTreeMap<String, Component<'a>>,
    /// From a component or a file, to a component.
    pub(super) relations: BTreeSet<(String, Relation, String)>,
}

pub(super) struct Component<'a> {
    pub(super) kind: Kind,
    pub(super) package: Package,
    /// Regular files, each with its identifier.
    pub(super) files: Vec<(String, &'a File)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Image,
    Distribution,
    Package,
    /// A source of the definition, for the files that no package has.
    Source,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relation {
    Contains,
    LinksStatically,
}

impl<'a> Bill<'a> {
    pub(super) fn of(subject: &Digest, parts: &'a [Part<'a>]) -> Self {
        let first = &parts[0];
        let mut bill = Self {
            builder: &first.record.builder,
            created: first.image.config.created.as_deref().unwrap_or_default(),
            root: String::new(),
            components: BTreeMap::new(),
            relations: BTreeSet::new(),
        };
        let images: Vec<String> = parts.iter().map(|part| bill.add_image(part)).collect();
        if first.image.digest == *subject {
            bill.root = images[0].clone();
        } else {
            bill.root = bill.add(Kind::Image, image(first, subject, ""), "");
            bill.relations.extend(images.into_iter().map(|image| (bill.root.clone(), Relation::Contains, image)));
        }
        bill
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

    fn add_image(&mut self, part: &'a Part<'a>) -> String {
        let platform = part.platform();
        let image = self.add(Kind::Image, image(part, &part.image.digest, &part.image.config.architecture), "");
        let installed = self.add_distribution(part, &image);
        let mut sources: Vec<Option<String>> = vec![None; part.record.sources.len()];
        for (number, (file, owner)) in part.survey.files.iter().zip(owners::of(part)).enumerate() {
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

    /// Returns the identifiers of the survey's packages.
    fn add_distribution(&mut self, part: &Part<'_>, image: &str) -> Vec<String> {
        let (found, platform) = (&part.survey.distribution, part.platform());
        let mut parent = image.to_owned();
        if !found.packages.is_empty() && !found.id.is_empty() && !found.version.is_empty() {
            let system = Package { name: found.id.clone(), version: Some(found.version.clone()), ..Package::default() };
            parent = self.add_to(image, Kind::Distribution, system, "");
        }
        let add = |it: &Installed| self.add_to(&parent, Kind::Package, it.package.clone(), &platform);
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

fn image(part: &Part<'_>, digest: &Digest, architecture: &str) -> Package {
    let repository = part.record.name.as_deref();
    let name = repository.unwrap_or("image");
    let qualifiers = [("arch", architecture), ("repository_url", repository.unwrap_or_default())];
    let url = purl("oci", &[name.rsplit('/').next().unwrap_or(name)], Some(digest.as_ref()), &qualifiers);
    Package::new(name, digest.as_ref(), url)
}
