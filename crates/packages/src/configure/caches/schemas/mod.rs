//! `gschemas.compiled`, without which a program that uses GSettings aborts.

mod key;

use super::gvariant::Value;
use super::gvdb::{self, Item, Table};
use super::{Source, attribute, children, integer, parse_xml};
use key::{Key, Names};
use roxmltree::Node;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
struct Schemas {
    /// With the flags.
    enumerations: BTreeMap<String, Names>,
    by_id: BTreeMap<String, Schema>,
}

#[derive(Default)]
struct Schema {
    keys: BTreeMap<String, Key>,
    /// Its own attributes, whose names start with a dot, and its children, whose names end with a slash.
    texts: BTreeMap<String, String>,
}

/// A source may use what an earlier one defines, and a later override wins.
pub(super) fn compile(sources: &[Source], overrides: &[Source], omissions: &mut BTreeSet<String>) -> Vec<u8> {
    let mut schemas = Schemas::default();
    for (path, text) in sources {
        if let Err(fault) = schemas.add_file(text) {
            omissions.insert(format!("GSettings lacks schemas of {path}: {fault}"));
        }
    }
    overrides.iter().for_each(|(_, text)| schemas.apply_overrides(text));
    gvdb::write(&schemas.by_id.into_iter().map(|(id, schema)| (id, Item::Table(schema.table()))).collect())
}

impl Schemas {
    fn add_file(&mut self, text: &str) -> Result<(), String> {
        for node in parse_xml(text)?.root_element().children() {
            match node.tag_name().name() {
                "enum" | "flags" => drop(self.enumerations.insert(attribute(node, "id")?.into(), names(node)?)),
                "schema" => {
                    let schema = self.read_schema(node)?;
                    self.by_id.entry(attribute(node, "id")?.into()).or_insert(schema);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_schema(&self, node: Node<'_, '_>) -> Result<Schema, String> {
        let mut schema = Schema::default();
        let parent = node.attribute("extends").map(|id| self.by_id.get(id).ok_or(format!("{id} is not defined")));
        let parent = parent.transpose()?;
        let attributes = [
            (".path", node.attribute("path")),
            (".extends", node.attribute("extends")),
            (".list-of", node.attribute("list-of").or_else(|| Some(parent?.texts.get(".list-of")?))),
            (".gettext-domain", node.ancestors().find_map(|it| it.attribute("gettext-domain"))),
        ];
        schema.texts.extend(attributes.into_iter().filter_map(|(name, text)| Some((name.into(), text?.into()))));

        for child in children(node, "child") {
            schema.texts.insert(format!("{}/", attribute(child, "name")?), attribute(child, "schema")?.into());
        }
        for child in children(node, "key").chain(children(node, "override")) {
            let name = attribute(child, "name")?;
            let key = if child.tag_name().name() == "key" {
                Key::read(child, &self.enumerations)
            } else {
                let mut ancestors = std::iter::successors(parent, |it| self.by_id.get(it.texts.get(".extends")?));
                let original = ancestors.find_map(|it| it.keys.get(name)).ok_or("it overrides nothing".into());
                original.and_then(|key| key.clone().with_default(child))
            };
            schema.keys.insert(name.into(), key.map_err(|fault| format!("the key {name} is faulty, since {fault}"))?);
        }
        Ok(schema)
    }

    /// Its groups are `[SCHEMA]` or `[SCHEMA:DESKTOP]`. They often name schemas that are not installed.
    fn apply_overrides(&mut self, text: &str) {
        let mut group = "";
        for line in text.lines().map(str::trim) {
            if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                group = name;
            } else if let Some((name, value)) = line.split_once('=') {
                let (id, desktop) = group.split_once(':').map_or((group, None), |(id, desktop)| (id, Some(desktop)));
                if let Some(key) = self.by_id.get_mut(id).and_then(|schema| schema.keys.get_mut(name.trim())) {
                    key.apply_override(desktop, value);
                }
            }
        }
    }
}

impl Schema {
    fn table(mut self) -> Table {
        if self.keys.values().all(|key| key.translation.is_none()) {
            self.texts.remove(".gettext-domain");
        }
        let texts = self.texts.into_iter().map(|(name, text)| (name, Value::text(&text)));
        let keys = self.keys.into_iter().map(|(name, key)| (name, key.compile()));
        texts.chain(keys).map(|(name, value)| (name, Item::Value(value))).collect()
    }
}

fn names(node: Node<'_, '_>) -> Result<Names, String> {
    let mut names = Names::new();
    for value in children(node, "value") {
        let nick = attribute(value, "nick")?;
        let number = integer(attribute(value, "value")?).ok_or(format!("the value of {nick} is no number"))?;
        // A flag without bits is no flag.
        if number != 0 || node.tag_name().name() == "enum" {
            names.push((nick.into(), number as u32));
        }
    }
    Ok(names)
}

#[cfg(test)]
mod tests;
