//! `{{name}}` in strings. It is replaced after parsing, so a value can never become TOML.

use crate::{by_platform, diagnosis};
use scratchkit_common::{Context, Result, Span, bail, ensure, error, spelling};
use scratchkit_oci::Platform;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const ARCH: &str = "arch";
/// How many bytes all variables together may put into a definition.
const MAX_INSERTED: usize = 16 << 20;
/// How many variables may be defined one through another.
const MAX_DEPTH: usize = 100;

#[derive(Clone)]
pub(crate) struct Substitution<'a> {
    platform: Platform,
    /// From `[vars]`. These may use other variables.
    declared: BTreeMap<String, Declared>,
    /// From `--var`, the platform, and declared ones once they are worked out. These are final.
    known: BTreeMap<String, String>,
    unused_overrides: BTreeSet<&'a str>,
    in_progress: Vec<String>,
    inserted: usize,
    /// The strings will not be used on this platform, so another's values will do.
    pub(crate) is_lenient: bool,
    /// The variables that were asked for so far.
    asked: BTreeSet<String>,
}

#[derive(Clone)]
struct Declared {
    text: Spanned<String>,
    /// The place of a table that lacks this platform. `text` is then another's.
    lacking: Option<Span>,
    /// Its texts for all platforms, if it has several.
    all: Vec<String>,
}

pub(crate) fn substitute<'a>(
    table: &mut DeTable<'_>,
    overrides: &'a BTreeMap<String, String>,
    platform: Platform,
) -> Result<Substitution<'a>> {
    Substitution::new(table.remove("vars").as_ref(), overrides, platform)?.into_table(table)
}

fn declared(section: &Spanned<DeValue<'_>>, platform: Platform) -> Result<BTreeMap<String, Declared>> {
    let mut chosen = section.clone();
    if let DeValue::Table(table) = chosen.get_mut() {
        table.iter_mut().try_for_each(|(_, value)| by_platform::settle(value, platform, true))?;
    }
    let texts: BTreeMap<String, Spanned<String>> = Deserialize::deserialize(toml::de::ValueDeserializer::from(chosen))
        .map_err(|error| diagnosis::from_toml(&error, 0, &|_| Vec::new()))?;
    if let Some(value) = texts.get(ARCH) {
        return Err(error!("it is built in", hint = "choose another name").at(Span::from(value.span())));
    }
    let declare = |(name, text): (String, _)| {
        let (written, mut declared) = (section.get_ref().get(&name), Declared { text, lacking: None, all: Vec::new() });
        if let Some((DeValue::Table(table), span)) = written.map(|it| (it.get_ref(), Span::from(it.span()))) {
            declared.lacking = by_platform::choose(table, platform)?.is_none().then_some(span);
            declared.all.extend(table.values().filter_map(|value| value.get_ref().as_str()).map(str::to_owned));
        }
        Ok((name, declared))
    };
    texts.into_iter().map(declare).collect()
}

impl<'a> Substitution<'a> {
    /// `section` is `[vars]`.
    pub(crate) fn new(
        section: Option<&Spanned<DeValue<'_>>>,
        overrides: &'a BTreeMap<String, String>,
        platform: Platform,
    ) -> Result<Self> {
        ensure!(!overrides.contains_key(ARCH), "--var cannot set `{ARCH}`", hint = "choose it with --platform");
        let declared = section.map(|section| declared(section, platform)).transpose()?.unwrap_or_default();
        let built_in = [
            (ARCH, platform.architecture()),
            ("variant", platform.variant().unwrap_or_default()),
            ("machine", platform.machine()),
            ("goreleaser", &platform.goreleaser_target()),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        // A definition may have variables of its own by the last three names.
        let built_in = built_in.into_iter().filter(|(name, _)| !declared.contains_key(name));
        let known = built_in.chain(overrides.clone()).collect();
        let unused_overrides =
            overrides.keys().filter(|name| !declared.contains_key(*name)).map(String::as_str).collect();
        let (in_progress, inserted, is_lenient, asked) = Default::default();
        Ok(Self { platform, declared, known, unused_overrides, in_progress, inserted, is_lenient, asked })
    }

    /// Gives each `text` entry the values that it can have, and protects it from any later substitution.
    pub(crate) fn into_texts(mut self, table: &mut DeTable<'_>) {
        let Some(DeValue::Array(entries)) = table.get_mut("add").map(Spanned::get_mut) else { return };
        for entry in entries.iter_mut() {
            if let DeValue::Table(entry) = entry.get_mut()
                && let Some(DeValue::String(text)) = entry.get_mut("text").map(Spanned::get_mut)
                && let Ok(expanded) = self.apply(text)
            {
                *text = expanded.replace("{{", "{{{{").into();
            }
        }
    }

    /// Replaces the variables in a definition that has no `[vars]` any more.
    pub(crate) fn into_table(mut self, table: &mut DeTable<'_>) -> Result<Self> {
        for (key, value) in table.iter_mut() {
            match (key.get_ref().as_ref(), value.get_mut()) {
                (list @ ("add" | "test"), DeValue::Array(entries)) => {
                    entries.iter_mut().try_for_each(|entry| self.visit_entry(entry, list == "add"))?;
                }
                ("runtime", DeValue::Table(runtime)) => {
                    let init = runtime.get_mut("init");
                    init.into_iter().try_for_each(|init| by_platform::settle(init, self.platform, self.is_lenient))?;
                    self.visit(value)?;
                }
                _ => self.visit(value)?,
            }
        }
        Ok(self)
    }
}

impl Substitution<'_> {
    /// A `--var` that nothing uses is likely a slip.
    pub(crate) fn refuse_unused(&self) -> Result<()> {
        let Some(name) = self.unused_overrides.first() else { return Ok(()) };
        bail!("--var sets `{name}`, which the definition does not use", hint = "{}", self.suggest(name))
    }

    pub(crate) fn unused(&self) -> Vec<String> {
        self.unused_overrides.iter().map(|name| (*name).to_owned()).collect()
    }

    /// For a string that was not in the table. After a failure, others can still be expanded.
    pub(crate) fn apply(&mut self, text: &str) -> Result<String> {
        self.in_progress.clear();
        self.expand(text)
    }

    /// `text` as it expands, and the variables that went into it, each with its value.
    pub(crate) fn trace(mut self, text: &str) -> (Option<String>, BTreeMap<String, Option<String>>) {
        let expanded = self.expand(text).ok();
        let with_value = |name: String| (name.clone(), self.known.remove(&name));
        (expanded, self.asked.into_iter().map(with_value).collect())
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.declared.contains_key(name)
    }

    /// An entry for other platforms may use values that only those have.
    fn visit_entry(&mut self, entry: &mut Spanned<DeValue<'_>>, is_add: bool) -> Result<()> {
        let only = entry.get_ref().get("platforms").and_then(|list| list.get_ref().as_array());
        let platform = self.platform;
        let is_this = |item: &Spanned<DeValue<'_>>| {
            let text = item.get_ref().as_str().and_then(|text| self.apply(text).ok());
            text.is_some_and(|text| text.parse::<Platform>().is_ok_and(|it| it == platform))
        };
        let is_for_others = only.is_some_and(|only| !only.iter().any(is_this));
        let before = is_for_others.then(|| (self.known.clone(), std::mem::replace(&mut self.is_lenient, true)));
        if let DeValue::Table(table) = entry.get_mut()
            && is_add
        {
            for (_, value) in table.iter_mut().filter(|(key, _)| by_platform::OF_ENTRY.contains(&&**key.get_ref())) {
                let all = value.get_ref().as_table().into_iter().flat_map(DeTable::values);
                all.filter_map(|it| it.get_ref().as_str()).for_each(|text| self.note_mentions(text));
                by_platform::settle(value, platform, self.is_lenient)?;
            }
        }
        self.visit(entry)?;
        if let Some(before) = before {
            (self.known, self.is_lenient) = before;
        }
        Ok(())
    }

    /// A `--var` may be for another platform's value.
    fn note_mentions(&mut self, text: &str) {
        let names = text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}"));
        for (name, _) in names {
            self.unused_overrides.remove(name.trim_matches(' '));
        }
    }

    fn visit(&mut self, value: &mut Spanned<DeValue<'_>>) -> Result<()> {
        let span = Span::from(value.span());
        match value.get_mut() {
            DeValue::String(text) => *text = self.expand(text).at(span)?.into(),
            DeValue::Array(items) => items.iter_mut().try_for_each(|item| self.visit(item))?,
            DeValue::Table(table) => table.iter_mut().try_for_each(|(_, item)| self.visit(item))?,
            _ => {}
        }
        Ok(())
    }

    /// `{{{{` is a literal `{{`. Braces around anything but a name, as in Go's `{{ .Values }}`, are left alone.
    fn expand(&mut self, mut text: &str) -> Result<String> {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once("{{") {
            expanded += before;
            let inside = after.trim_start_matches(' ');
            let (name, rest) = inside.split_at(inside.find(|c| !is_name_char(c)).unwrap_or(inside.len()));
            text = match rest.trim_start_matches(' ').strip_prefix("}}") {
                Some(rest) if !name.is_empty() => {
                    let value = self.value(name)?;
                    self.inserted += value.len();
                    ensure!(
                        self.inserted <= MAX_INSERTED,
                        "the variables add more than the limit of {} MiB to the definition",
                        MAX_INSERTED >> 20
                    );
                    expanded += &value;
                    rest
                }
                _ => {
                    expanded += "{{";
                    after.strip_prefix("{{").unwrap_or(after)
                }
            };
        }
        Ok(expanded + text)
    }

    fn value(&mut self, name: &str) -> Result<String> {
        self.unused_overrides.remove(name);
        self.asked.insert(name.to_owned());
        if let Some(value) = self.known.get(name) {
            return Ok(value.clone());
        }
        let Some(Declared { text, lacking, all }) = self.declared.get(name).cloned() else {
            bail!("the variable `{name}` has no value", hint = "{}", self.suggest(name));
        };
        all.iter().for_each(|text| self.note_mentions(text));
        if let Some(span) = lacking.filter(|_| !self.is_lenient) {
            return Err(by_platform::missing(self.platform).at(span));
        }
        ensure!(!self.in_progress.iter().any(|outer| outer == name), "the variable `{name}` is defined by itself");
        ensure!(
            self.in_progress.len() < MAX_DEPTH,
            "more than the limit of {MAX_DEPTH} variables are defined one through another"
        );
        self.in_progress.push(name.to_owned());
        let value = self.expand(text.get_ref()).at(Span::from(text.span()))?;
        self.in_progress.pop();
        self.known.insert(name.to_owned(), value.clone());
        Ok(value)
    }

    fn suggest(&self, name: &str) -> String {
        let others = self.declared.keys().chain(self.known.keys()).map(String::as_str).filter(|other| *other != name);
        match spelling::closest(name, others) {
            Some(likely) => format!("did you mean `{likely}`?"),
            None => {
                "a variable is set under [vars] or with --var NAME=VALUE, and used as {{NAME}}; {{{{ is a literal {{"
                    .to_owned()
            }
        }
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
