//! The names and tags that a caller gives images, in place of their own.

use scratchkit_attest::Notes;
use scratchkit_common::{Context, Result, bail, ensure, error};
use scratchkit_definition::Naming;
use scratchkit_oci::{Digest, Image, ImageSet, Reference, Repository, Tag};
use std::collections::HashMap;

/// What is left empty stays as the image has it. A definition's `tag-suffix` is added to every tag.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub name: Option<Repository>,
    pub tags: Vec<Tag>,
    /// Tags that come with their name. Without `tags`, the image is known only by these.
    pub references: Vec<(Repository, Tag)>,
}

impl Names {
    /// Takes `TAG` or `NAME:TAG`, as `--tag` does.
    pub fn add(&mut self, text: &str) -> Result<()> {
        if !text.contains([':', '/', '@']) {
            self.tags.push(text.parse()?);
            return Ok(());
        }
        let reference: Reference = text.parse()?;
        ensure!(reference.digest().is_none(), "{text} has a digest", hint = "write TAG or NAME:TAG");
        let tag = reference.tag().with_context(|| {
            error!("{text:?} is not a tag", hint = "write TAG or NAME:TAG, or give a name alone with --name")
        })?;
        self.references.push((reference.repository().clone(), tag.clone()));
        Ok(())
    }

    /// What one image is called. `own` gives its namings for a name and for tags, of which either may be left open.
    pub(crate) fn apply(
        &self,
        own: impl Fn(Option<&Repository>, &[Tag]) -> Result<Vec<Naming>>,
    ) -> Result<Vec<Naming>> {
        let mut all = Vec::new();
        if self.references.is_empty() || !self.tags.is_empty() {
            all = own(self.name.as_ref(), &self.tags)?;
        } else if let Some(name) = self.name.as_ref().filter(|name| !self.has_reference_to(name)) {
            let other = &self.references[0].0;
            bail!("--name is {name}, but the tags are those of {other}", hint = "leave out --name, or give bare tags");
        }
        for (name, tag) in &self.references {
            all.extend(own(Some(name), std::slice::from_ref(tag))?);
        }
        Ok(joined(all))
    }

    fn has_reference_to(&self, name: &Repository) -> bool {
        self.references.iter().any(|(other, _)| other == name)
    }

    /// The share of each of several images, whose `own` names these are. Variants of one name take all references, and
    /// otherwise each image takes those that have its name.
    pub(crate) fn shares(&self, own: &[Repository]) -> Result<Vec<Self>> {
        if self.references.is_empty() || self.name.is_some() || own.iter().all(|name| *name == own[0]) {
            return Ok(vec![self.clone(); own.len()]);
        }
        let hint = "images of different names take only the references that have their name; bare tags go to all";
        if let Some((name, tag)) = self.references.iter().find(|(name, _)| !own.contains(name)) {
            bail!("{name}:{tag} has the name of none of the images", hint = "{hint}");
        }
        let share = |name: &Repository| {
            ensure!(!self.tags.is_empty() || self.has_reference_to(name), "no tag is for {name}", hint = "{hint}");
            let references = self.references.iter().filter(|(other, _)| other == name).cloned().collect();
            Ok(Self { references, ..self.clone() })
        };
        own.iter().map(share).collect()
    }
}

/// Each name once, with each of its tags once, in their order.
fn joined(namings: impl IntoIterator<Item = Naming>) -> Vec<Naming> {
    let mut all: Vec<Naming> = Vec::new();
    for Naming { name, tags } in namings {
        match all.iter_mut().find(|earlier| earlier.name == name) {
            Some(earlier) => {
                let new = Vec::from_iter(tags.into_iter().filter(|tag| !earlier.tags.contains(tag)));
                earlier.tags.extend(new);
            }
            None => all.push(Naming { name, tags }),
        }
    }
    all
}

/// What an existing image is called where it is stored.
pub(crate) struct StoredNames(Vec<(Option<Repository>, Option<Tag>)>);

impl StoredNames {
    pub(crate) fn of(set: &ImageSet) -> Self {
        let read = |text: &String| {
            // Other tools' layouts may hold a tag alone, which is no reference.
            if !text.contains(['/', ':']) {
                return Some((None, Some(text.parse().ok()?)));
            }
            let reference: Reference = text.parse().ok()?;
            Some((Some(reference.repository().clone()), reference.tag().cloned()))
        };
        Self(set.names.iter().filter_map(read).collect())
    }

    pub(crate) fn names(&self) -> Vec<Repository> {
        distinct(self.0.iter().filter_map(|(name, _)| name.as_ref()))
    }

    /// Those that it has under `name`. If that is none of its names, those that it has under any.
    pub(crate) fn tags(&self, name: Option<&Repository>) -> Vec<Tag> {
        let name = name.filter(|name| self.0.iter().any(|(own, _)| own.as_ref() == Some(name)));
        let fitting = self.0.iter().filter(|(own, _)| name.is_none() || own.is_none() || own.as_ref() == name);
        distinct(fitting.filter_map(|(_, tag)| tag.as_ref()))
    }
}

/// The `tag-suffix` of the definition that `image` was built from.
pub(crate) fn tag_suffix(image: &Image) -> String {
    Notes::own(&image.config.history).tag_suffix
}

/// `tags`, each with the suffix of `image`, so that a variant does not replace its parent.
pub(crate) fn with_suffix(tags: &[Tag], image: &Image) -> Result<Vec<Tag>> {
    let suffix = &tag_suffix(image);
    let add = |text: String| if text.ends_with(suffix) { text } else { text + suffix };
    tags.iter().map(|tag| add(tag.to_string()).parse()).collect()
}

fn distinct<'a, T: Clone + PartialEq + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    let mut all = Vec::new();
    for item in items {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
    all
}

/// Two different images must not get one tag. Each is given by what the user calls it, its digest and its namings.
pub(crate) fn refuse_shared_tags<'a>(
    images: impl IntoIterator<Item = (String, &'a Digest, &'a [Naming])>,
) -> Result<()> {
    let mut owners = HashMap::new();
    for (second, digest, namings) in images {
        for name in namings.iter().flat_map(Naming::references) {
            let (first, owner) = owners.entry(name.clone()).or_insert_with(|| (second.clone(), digest));
            ensure!(
                *owner == digest,
                "both {first} and {second} are {name}",
                hint = "give each its own `name` or `tags`, or a `tag-suffix`"
            );
        }
    }
    Ok(())
}
