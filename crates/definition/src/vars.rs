//! `{{name}}` in strings. It is replaced after parsing, so a value can never become TOML.

use crate::diagnosis;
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

pub(crate) struct Substitution<'a> {
    /// From `[vars]`. These may use other variables.
    declared: BTreeMap<String, Spanned<String>>,
    /// From `--var`, the platform, and declared ones once they are worked out. These are final.
    known: BTreeMap<String, String>,
    unused_overrides: BTreeSet<&'a str>,
    in_progress: Vec<String>,
    inserted: usize,
}

pub(crate) fn substitute<'a>(
    table: &mut DeTable<'_>,
    overrides: &'a BTreeMap<String, String>,
    platform: Platform,
) -> Result<Substitution<'a>> {
    ensure!(!overrides.contains_key(ARCH), "--var cannot set `{ARCH}`", hint = "choose it with --platform");
    let declared = declared(table)?;
    let mut known = overrides.clone();
    known.insert(ARCH.to_owned(), platform.architecture().to_owned());
    let unused_overrides = overrides.keys().filter(|name| !declared.contains_key(*name)).map(String::as_str).collect();
    let mut vars = Substitution { inserted: 0, declared, known, unused_overrides, in_progress: Vec::new() };
    for (_, value) in table.iter_mut() {
        vars.visit(value)?;
    }
    Ok(vars)
}

/// Takes `[vars]` out of the table.
fn declared(table: &mut DeTable<'_>) -> Result<BTreeMap<String, Spanned<String>>> {
    let Some(section) = table.remove("vars") else { return Ok(BTreeMap::new()) };
    let deserializer = toml::de::ValueDeserializer::from(section);
    let declared: BTreeMap<String, Spanned<String>> =
        Deserialize::deserialize(deserializer).map_err(|error| diagnosis::from_toml(&error, 0, &|_| Vec::new()))?;
    match declared.get(ARCH) {
        Some(value) => Err(error!("it is built in", hint = "choose another name").at(Span::from(value.span()))),
        None => Ok(declared),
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
        if let Some(value) = self.known.get(name) {
            return Ok(value.clone());
        }
        let Some(text) = self.declared.get(name).cloned() else {
            bail!("the variable `{name}` has no value", hint = "{}", self.suggest(name));
        };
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
