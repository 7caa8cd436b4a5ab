//! `{{name}}` in strings. It is replaced after parsing, so a value can never become TOML.

use super::Locate;
use scratchkit_common::{Result, bail, ensure, spelling};
use scratchkit_oci::Platform;
use std::collections::{BTreeMap, BTreeSet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const ARCH: &str = "arch";
const MAX_LENGTH: usize = 16 << 20;

struct Vars<'a> {
    /// From `[vars]`. These may use other variables.
    declared: BTreeMap<String, Spanned<String>>,
    /// From `--var`, the platform, and declared ones once they are worked out. These are final.
    known: BTreeMap<String, String>,
    unused_overrides: BTreeSet<&'a str>,
    in_progress: Vec<String>,
}

pub(super) fn substitute(
    table: &mut DeTable<'_>,
    overrides: &BTreeMap<String, String>,
    platform: Platform,
) -> Result<()> {
    ensure!(!overrides.contains_key(ARCH), "--var cannot set `{ARCH}`", hint = "choose it with --platform");
    let declared = declared(table)?;
    let mut known = overrides.clone();
    known.insert(ARCH.to_owned(), platform.architecture().to_owned());
    let unused_overrides = overrides.keys().filter(|name| !declared.contains_key(*name)).map(String::as_str).collect();
    let mut vars = Vars { declared, known, unused_overrides, in_progress: Vec::new() };
    for (_, value) in table.iter_mut() {
        vars.visit(value)?;
    }
    if let Some(name) = vars.unused_overrides.first() {
        bail!("--var sets `{name}`, which the definition does not use", hint = "{}", vars.suggest(name));
    }
    Ok(())
}

/// Takes `[vars]` out of the table.
fn declared(table: &mut DeTable<'_>) -> Result<BTreeMap<String, Spanned<String>>> {
    let Some(section) = table.remove("vars") else { return Ok(BTreeMap::new()) };
    let deserializer = toml::de::ValueDeserializer::from(section);
    let declared: BTreeMap<String, Spanned<String>> =
        serde::Deserialize::deserialize(deserializer).map_err(|error| super::problem::from_toml(&error, 0))?;
    match declared.get(ARCH) {
        Some(value) => {
            Err(super::Problem::new(value.span().into(), "it is built in\nhint: choose another name").into())
        }
        None => Ok(declared),
    }
}

impl Vars<'_> {
    fn visit(&mut self, value: &mut Spanned<DeValue<'_>>) -> Result<()> {
        let span = super::Span::from(value.span());
        match value.get_mut() {
            DeValue::String(text) => *text = self.expand(text).locate(span)?.into(),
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
                    expanded += &self.value(name)?;
                    rest
                }
                _ => {
                    expanded += "{{";
                    after.strip_prefix("{{").unwrap_or(after)
                }
            };
            ensure!(expanded.len() <= MAX_LENGTH, "with its variables the text has more than {MAX_LENGTH} bytes");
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
        self.in_progress.push(name.to_owned());
        let value = self.expand(text.get_ref()).locate(super::Span::from(text.span()))?;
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
