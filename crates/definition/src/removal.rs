//! Taking away what is inherited: with `[]`, `{}` or `false` for all of a key, and with `"!ITEM"` or `NAME = false` for
//! one item. What the other definitions have is settled here, and what a base has is left to [`Removed`].

use crate::located::{At, Parsed};
use crate::values::Port;
use crate::vars::Substitution;
use scratchkit_common::{Context, Result, Span, error};
use scratchkit_oci::RunConfig;
use scratchkit_tree::ImagePath;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

type Value<'text> = Spanned<DeValue<'text>>;
/// A section, and a key of it.
type Key = (&'static str, &'static str);

const ENV: Key = ("config", "env");
const LABELS: Key = ("config", "labels");
const ANNOTATIONS: Key = ("config", "annotations");
const PORTS: Key = ("config", "ports");
const VOLUMES: Key = ("config", "volumes");
const HEALTHCHECK: Key = ("config", "healthcheck");
const STOP_SIGNAL: Key = ("config", "stop-signal");
const TOOLS: Key = ("runtime", "tools");
const TOOL_PATHS: Key = ("runtime", "tool-paths");

/// `{}` and `false` take all of these away.
pub(crate) const WHOLE: [Key; 7] =
    [ENV, LABELS, ANNOTATIONS, HEALTHCHECK, STOP_SIGNAL, TOOL_PATHS, ("runtime", "rewrite-signals")];
/// `NAME = false` takes one item out of these.
pub(crate) const PAIRS: [Key; 3] = [ENV, LABELS, ANNOTATIONS];
/// `"!ITEM"` takes one out of these.
const LISTS: [Key; 4] = [TOOLS, PORTS, VOLUMES, ("system", "locales")];

/// What is not taken from the config of a base, or of an image with `inherit-config`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Removed {
    /// The keys of `[config]` of which nothing is taken.
    all: BTreeSet<String>,
    /// A key, and one of its items.
    items: BTreeSet<(String, String)>,
}

#[derive(Default)]
pub struct Removals {
    pub removed: Removed,
    /// The volumes of the definitions that this one extends, whether it keeps them or not.
    pub former_volumes: Vec<At<Parsed<ImagePath>>>,
    items: Vec<Item>,
}

/// One item to take away.
pub struct Item {
    key: &'static str,
    pub name: At<String>,
    is_written_as_false: bool,
    /// Its value in a definition that this one extends.
    earlier: Option<String>,
}

impl Removed {
    pub fn has_all_variables(&self) -> bool {
        self.has_all(ENV.1)
    }

    fn has_all(&self, key: &str) -> bool {
        self.all.contains(key)
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.items.contains(&(ENV.1.to_owned(), name.to_owned()))
    }

    /// `run` without them. Single variables stay for now, since other values may be made of them.
    pub fn strip(&self, run: &RunConfig) -> RunConfig {
        let keeps = |(_, key): Key, name: &str| {
            !self.has_all(key) && !self.items.contains(&(key.to_owned(), spelled(key, name).unwrap_or_default()))
        };
        let mut run = run.clone();
        run.env.retain(|_| !self.has_all(ENV.1));
        run.labels.retain(|name, _| keeps(LABELS, name));
        run.exposed_ports.retain(|port, _| keeps(PORTS, port));
        run.volumes.retain(|volume, _| keeps(VOLUMES, volume));
        run.healthcheck.take_if(|_| self.has_all(HEALTHCHECK.1));
        run.stop_signal.take_if(|_| self.has_all(STOP_SIGNAL.1));
        run
    }
}

impl Removals {
    pub fn variables(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.key == ENV.1)
    }

    /// Fails for an item, other than a variable, that neither a parent nor the `inherited` config has.
    pub fn check(&self, inherited: Option<&RunConfig>) -> Result<()> {
        for item in self.items.iter().filter(|item| item.key != ENV.1) {
            let is_it = |name: &&String| spelled(item.key, name).is_ok_and(|name| name == *item.name);
            let of_image = inherited.and_then(|run| match ("config", item.key) {
                LABELS => run.labels.get(&*item.name),
                PORTS => run.exposed_ports.keys().find(is_it),
                VOLUMES => run.volumes.keys().find(is_it),
                _ => None,
            });
            item.check(item.earlier.as_ref().or(of_image).map(String::as_str))?;
        }
        Ok(())
    }
}

impl Item {
    /// `value` is the one that it would have. Taking nothing away is a slip, and so is a `false` that means the word.
    pub fn check(&self, value: Option<&str>) -> Result<()> {
        let name = &self.name.value;
        let is_switch = |text: &str| ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
        let error = match value {
            Some(value) if self.is_written_as_false && is_switch(value) => error!(
                "`false` would take {name} away, which is {value:?} so far",
                hint = "put the value in quotes if you mean the word, or write {{}} to take it away"
            ),
            Some(_) => return Ok(()),
            None if self.is_written_as_false => error!(
                "`false` takes {name} away, but nothing has set it",
                hint = "put the value in quotes if you mean the word, or check the name"
            ),
            None => error!("{name} cannot be taken away, since nothing has added it", hint = "check its spelling"),
        };
        Err(error.at(self.name.span))
    }
}

/// Spells one file's `{}` as `false`, which replaces a table when the files are merged. A header with nothing below it
/// is an empty table too, and takes nothing away.
pub(crate) fn mark(file: &mut DeTable<'_>, text: &str) {
    let inherits = file.contains_key("extends") || file.contains_key("base");
    for key in WHOLE {
        let Some(value) = section(file, key).and_then(|section| section.get_mut(key.1)) else { continue };
        let command = value.get_ref().get("command").and_then(|command| command.get_ref().as_array());
        let is_none = command.is_some_and(|words| words.iter().all(|word| word.get_ref().as_str() == Some("NONE")));
        if is_nothing(value) && text[value.span()].starts_with('{') || key == HEALTHCHECK && is_none && inherits {
            *value.get_mut() = DeValue::Boolean(false);
        }
    }
}

/// Whether a file takes away all variables that came before it.
pub(crate) fn clears_env(file: &DeTable<'_>) -> bool {
    get(file, ENV).is_some_and(is_false)
}

/// Carries out the removals in the `merged` definition, whose variables are replaced. `files` are its parts.
pub(crate) fn apply(merged: &mut DeTable<'_>, files: &[DeTable<'_>], vars: &mut Substitution<'_>) -> Result<Removals> {
    let written = |key| files.iter().filter_map(move |file| get(file, key));
    let mut removals = Removals::default();
    for key in [ENV, LABELS, HEALTHCHECK, STOP_SIGNAL, PORTS, VOLUMES] {
        let is_all = |value: &Value<'_>| is_false(value) || value.get_ref().as_array().is_some_and(|it| it.is_empty());
        removals.removed.all.extend(written(key).any(is_all).then(|| key.1.to_owned()));
    }
    if merged.get("launch").is_some_and(is_false) {
        merged.remove("launch");
    }
    for key in WHOLE {
        if let Some(section) = section(merged, key).filter(|section| section.get(key.1).is_some_and(is_false)) {
            section.remove(key.1);
        }
    }

    for key in PAIRS {
        let Some(DeValue::Table(pairs)) = value_mut(merged, key) else { continue };
        if let Some((name, _)) = pairs.iter().find(|(name, _)| name.get_ref().starts_with('!')) {
            let (span, rest) = (Span::from(name.span()), &name.get_ref()[1..]);
            return Err(error!("`!` only takes an item out of a list", hint = "write \"{rest}\" = false").at(span));
        }
        let (gone, kept): (DeTable<'_>, _) = std::mem::take(pairs).into_iter().partition(|(_, it)| is_nothing(it));
        *pairs = kept;
        for (name, value) in gone {
            let earlier =
                written(key).rev().find_map(|pairs| pairs.get_ref().get(&**name.get_ref())?.get_ref().as_str());
            let (name, earlier) =
                (At { value: name.to_string(), span: value.span().into() }, earlier.map(String::from));
            removals.items.push(Item { key: key.1, name, is_written_as_false: is_false(&value), earlier });
        }
    }
    for key in LISTS {
        let Some(DeValue::Array(list)) = value_mut(merged, key) else { continue };
        let mut kept: Vec<Value<'_>> = Vec::new();
        for item in list.iter() {
            let Some(name) = item.get_ref().as_str().and_then(|text| text.strip_prefix('!')) else {
                kept.push(item.clone());
                continue;
            };
            let (span, before) = (Span::from(item.span()), kept.len());
            let name = At { value: spelled(key.1, name).at(span)?, span };
            kept.retain(|it| text_of(it).and_then(|it| spelled(key.1, &it).ok()).as_ref() != Some(&name.value));
            let earlier = (kept.len() < before).then(String::new);
            removals.items.push(Item { key: key.1, name, is_written_as_false: false, earlier });
        }
        *list = kept.into_iter().collect();
    }
    let of_config = removals.items.iter().filter(|it| [ENV, LABELS, PORTS, VOLUMES].contains(&("config", it.key)));
    removals.removed.items = of_config.map(|item| (item.key.to_owned(), item.name.value.clone())).collect();

    let mut ever_listed = |key| -> Vec<At<String>> {
        let items = written(key).filter_map(|list| list.get_ref().as_array()).flatten();
        let expanded = |it: &Value<'_>| Some(At { value: vars.apply(&text_of(it)?).ok()?, span: it.span().into() });
        items.filter_map(expanded).filter(|item| !item.starts_with('!')).collect()
    };
    let as_path = |At { value, span }: At<String>| Some(At { value: Parsed(value.parse().ok()?), span });
    removals.former_volumes = ever_listed(VOLUMES).into_iter().filter_map(as_path).collect();
    drop_paths_of_former_tools(merged, &ever_listed(TOOLS));
    Ok(removals)
}

fn drop_paths_of_former_tools(merged: &mut DeTable<'_>, ever_listed: &[At<String>]) {
    let listed = get(merged, TOOLS).and_then(|tools| tools.get_ref().as_array()).into_iter().flatten();
    let listed = Vec::from_iter(listed.filter_map(text_of));
    if let Some(DeValue::Table(paths)) = value_mut(merged, TOOL_PATHS) {
        for tool in ever_listed.iter().filter(|tool| !listed.contains(tool)) {
            paths.remove(tool.as_str());
        }
    }
}

/// The one spelling of an item.
fn spelled(key: &str, item: &str) -> Result<String> {
    match ("config", key) {
        PORTS => Ok(item.parse::<Port>()?.0),
        VOLUMES => Ok(item.parse::<ImagePath>()?.to_string()),
        _ => Ok(item.to_owned()),
    }
}

fn text_of(item: &Value<'_>) -> Option<String> {
    match item.get_ref() {
        DeValue::Integer(number) => Some(number.to_string()),
        other => other.as_str().map(str::to_owned),
    }
}

fn is_false(value: &Value<'_>) -> bool {
    value.get_ref().as_bool() == Some(false)
}

fn is_nothing(value: &Value<'_>) -> bool {
    is_false(value) || value.get_ref().as_table().is_some_and(DeTable::is_empty)
}

fn get<'a, 'text>(table: &'a DeTable<'text>, (section, key): Key) -> Option<&'a Value<'text>> {
    table.get(section)?.get_ref().get(key)
}

fn section<'a, 'text>(table: &'a mut DeTable<'text>, (name, _): Key) -> Option<&'a mut DeTable<'text>> {
    if let DeValue::Table(section) = table.get_mut(name)?.get_mut() { Some(section) } else { None }
}

fn value_mut<'a, 'text>(table: &'a mut DeTable<'text>, key: Key) -> Option<&'a mut DeValue<'text>> {
    section(table, key)?.get_mut(key.1).map(Spanned::get_mut)
}
