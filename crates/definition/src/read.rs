//! From the merged files to the typed definition for one platform.

use crate::add::{self, Add, SourceKind};
use crate::files::Files;
use crate::model::Definition;
use crate::policy::Policy;
use crate::vars::{self, Substitution};
use crate::{assignments, diagnosis, removal, schema};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{Platform, Repository, Tag};
use serde::Deserialize;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use toml::de::DeTable;

/// Values for variables, over those of `[vars]`.
pub type Vars = BTreeMap<String, String>;

/// What an image is called.
#[derive(Clone, Debug, PartialEq)]
pub struct Naming {
    pub name: Repository,
    /// Only a push by digest has none.
    pub tags: Vec<Tag>,
}

impl Naming {
    /// `NAME:TAG`, for each tag.
    pub fn references(&self) -> impl Iterator<Item = String> {
        self.tags.iter().map(|tag| format!("{}:{tag}", self.name))
    }
}

impl Files {
    /// The definition as it reads for one platform, and the entries that are for that platform.
    pub fn read<S>(
        &self,
        kinds: &[SourceKind<S>],
        vars: &Vars,
        platform: Platform,
    ) -> Result<(Definition, Vec<Add<S>>)> {
        self.read_from(0, kinds, vars, platform)
    }

    /// The same for the definition that lies `depth` steps up the chain. It gets this one's variables and `[debian]`, so
    /// that it reads no other input. Only its `text` entries keep their own values, where they can.
    pub fn read_from<S>(
        &self,
        depth: usize,
        kinds: &[SourceKind<S>],
        vars: &Vars,
        platform: Platform,
    ) -> Result<(Definition, Vec<Add<S>>)> {
        let (mut table, files) = (self.merged(depth)?, self.tables(depth)?);
        ensure!(
            !table.is_empty(),
            "{} is empty",
            self.path().display(),
            hint = "check the step that wrote it, or start one with `scratchkit new`"
        );
        diagnosis::refuse_invisible(&table)?;
        let mut section = table.remove("vars");
        if depth > 0 {
            Substitution::new(section.as_ref(), vars, platform)?.into_texts(&mut table);
            let mut variant = self.merged(0)?;
            section = variant.remove("vars");
            table.extend(variant.remove_entry("debian"));
        }
        let mut substitution = Substitution::new(section.as_ref(), vars, platform)?.into_table(&mut table)?;
        let assignments = assignments::of(&files, &mut substitution);
        let removals = removal::apply(&mut table, &files, &mut substitution)?;
        if depth == 0 {
            substitution.refuse_unused()?;
        }

        let sections_with = &|key: &str| schema::sections_with(&schema::schema(kinds), key);
        let list = table.remove("add");
        let mut definition = interpret(table, sections_with)?;
        (definition.assignments, definition.removals) = (assignments, removals);
        let mut entries =
            list.map(|list| add::Reader { kinds, sections_with }.entries(list)).transpose()?.unwrap_or_default();
        entries.retain(|entry| entry.placement.is_for(platform));
        Ok((definition, entries))
    }

    /// Only `platforms`, since the rest may have no values for this machine's.
    pub fn platforms(&self, vars: &Vars) -> Result<Vec<Platform>> {
        let keys = self.only(&["platforms"], 0, vars, Platform::of_this_machine()?)?;
        Ok(keys.platforms.into_iter().map(|platform| platform.0).collect())
    }

    /// Those of `vars` for which [`read`](Self::read) would fail, because the definition does not use them.
    pub fn unused_vars(&self, vars: &Vars, platform: Platform) -> Result<Vec<String>> {
        let (mut table, files) = (self.merged(0)?, self.tables(0)?);
        let mut substitution = Substitution::new(table.remove("vars").as_ref(), vars, platform)?;
        substitution.is_lenient = true;
        let mut substitution = substitution.into_table(&mut table)?;
        assignments::of(&files, &mut substitution);
        removal::apply(&mut table, &files, &mut substitution)?;
        Ok(substitution.unused())
    }

    /// Only `[policy]`, so that variables which other sections use need no value.
    pub fn policy(&self, platform: Platform) -> Result<Policy> {
        let mut table = self.merged(0)?;
        for section in [
            "name",
            "tags",
            "tag-suffix",
            "platforms",
            "base",
            "config",
            "system",
            "runtime",
            "launch",
            "debian",
            "add",
            "test",
        ] {
            table.remove(section);
        }
        vars::substitute(&mut table, &Vars::new(), platform)?;
        Ok(interpret(table, &|key| schema::sections_with(&schema::schema::<()>(&[]), key))?.policy)
    }

    /// Only `[[test]]`, for the same reason. `vars` may have some that only other sections use.
    pub fn tests(&self, vars: &Vars, platform: Platform) -> Result<Definition> {
        self.only(&["test"], 0, vars, platform)
    }

    /// Only what the image is called.
    pub fn names(&self, vars: &Vars, platform: Platform) -> Result<Definition> {
        self.only(&["name", "tags", "tag-suffix"], 0, vars, platform)
    }

    /// These keys of the files, without the first `depth` of them.
    fn only(&self, keys: &[&str], depth: usize, vars: &Vars, platform: Platform) -> Result<Definition> {
        let is_needed = |key: &str| key == "vars" || keys.contains(&key);
        let mut table: DeTable<'_> =
            self.merged(depth)?.into_iter().filter(|(key, _)| is_needed(key.get_ref())).collect();
        diagnosis::refuse_invisible(&table)?;
        vars::substitute(&mut table, vars, platform)?;
        interpret(table, &|_| Vec::new())
    }

    /// `tags` replace the definition's, unless there are none.
    pub fn naming(&self, definition: &Definition, tags: &[Tag]) -> Result<Naming> {
        let name = definition.name.as_ref().map_or_else(|| self.name_from_folder(), |name| Ok(name.0.clone()))?;
        let stated =
            if tags.is_empty() { definition.tags.iter().map(|tag| tag.0.clone()).collect() } else { tags.to_vec() };
        let stated = if stated.is_empty() { vec!["latest".parse()?] } else { stated };
        let (suffix, mut seen) = (definition.tag_suffix.as_ref(), HashSet::new());
        let texts = stated.iter().map(|tag| format!("{tag}{}", suffix.map_or("", |suffix| suffix)));
        let tags = texts.filter(|text| seen.insert(text.clone())).map(|text| text.parse()).collect::<Result<_>>();
        Ok(Naming { name, tags: tags.at(suffix.map(|suffix| suffix.span))? })
    }

    /// The first `NAME:TAG` of `naming` that a definition which this one extends has too, and that definition. A variant
    /// that states both its `name` and its `tags` means them, unless the `given` ones replace them.
    pub fn parent_with_tag(
        &self,
        naming: &Naming,
        given: &[Tag],
        vars: &Vars,
        platform: Platform,
    ) -> Option<(String, &Path)> {
        let parent_naming = |depth| -> Result<Naming> {
            let parent = self.only(&["name", "tags", "tag-suffix"], depth, vars, platform)?;
            // A release job gives the same tags to the parent and to its variants.
            let mut naming = self.naming(&parent, &[])?;
            naming.tags.extend(self.naming(&parent, given)?.tags);
            // A parent with no name is pushed nowhere, and has its own folder's name in a layout.
            ensure!(parent.name.is_some() || self.shares_folder_with(depth), "it has another name");
            Ok(naming)
        };
        self.paths()
            .enumerate()
            .skip(1)
            .filter(|_| !given.is_empty() || !self.states("tags") || !self.states("name"))
            .find_map(|(depth, path)| {
                // A parent whose name needs a variable of the child's is only a template.
                let parent = parent_naming(depth).ok().filter(|parent| parent.name == naming.name)?;
                naming
                    .tags
                    .iter()
                    .find(|tag| parent.tags.contains(tag))
                    .map(|tag| (format!("{}:{tag}", naming.name), path))
            })
    }

    fn name_from_folder(&self) -> Result<Repository> {
        let own = || self.folder().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let folder = self.shipped_name().map_or_else(own, str::to_owned);
        let words: Vec<&str> =
            folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let cleaned = if words.is_empty() { "image".to_owned() } else { words.join("-") };
        format!("localhost/{folder}").parse().or_else(|_| format!("localhost/{cleaned}").parse())
    }
}

fn interpret(table: DeTable<'_>, sections_with: &dyn Fn(&str) -> Vec<String>) -> Result<Definition> {
    let deserializer = toml::de::Deserializer::from(toml::Spanned::new(0..0, table));
    let definition =
        Definition::deserialize(deserializer).map_err(|error| diagnosis::from_toml(&error, 0, sections_with))?;
    definition.policy.validate()?;
    Ok(definition)
}
