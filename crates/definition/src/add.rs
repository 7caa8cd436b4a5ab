//! `[[add]]`. Its keys fall into three groups: those of its one source, which files it takes, and where they go.

use crate::diagnosis;
use crate::located::{At, Parsed};
use crate::package::Declared;
use crate::values::{Capability, Mode, Name, Time};
use schemars::JsonSchema;
use scratchkit_common::{Context, Result, Span, bail, error};
use scratchkit_oci::Platform;
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

const DEFAULT_LAYER: &str = "app";

/// One entry. `S` stands for any source: this crate knows only how they are written.
pub struct Add<S> {
    pub span: Span,
    /// The key that names the source, with the place of its value.
    pub key: At<&'static str>,
    pub source: S,
    pub selection: Selection,
    pub placement: Placement,
}

/// Which files of a source that has many are taken.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(default)]
pub struct Selection {
    /// Patterns of what to take, as in .gitignore.
    pub include: Option<At<Vec<At<String>>>>,
    /// Patterns of what to leave out, as in .gitignore.
    pub exclude: Option<At<Vec<At<String>>>>,
    /// Also take, from the same source, what the chosen programs need in order to load.
    pub libs: Option<At<bool>>,
    /// Libraries that the programs load at run time, by file name or path. It implies `libs`.
    pub dlopen: Option<At<Vec<String>>>,
}

/// Where the files go, and what is said of them.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(default, rename_all = "kebab-case")]
pub struct Placement {
    /// The place in the image. With a final slash, a file keeps its name.
    pub to: Option<At<String>>,
    /// In octal, such as "0755". In a folder's contents it applies to the files.
    pub mode: Option<At<Parsed<Mode>>>,
    /// "USER" or "USER:GROUP", by name or number. Default: "0:0".
    pub owner: Option<At<String>>,
    /// File capabilities, such as "net_bind_service".
    pub caps: Option<At<Vec<Parsed<Capability>>>>,
    /// Such as "2026-01-31T00:00:00Z". Default: the start of the year 2000.
    pub mtime: Option<Parsed<Time>>,
    /// The layer's name. Default: "app", or "dependencies" for `pylock`, and for packages layers by source package.
    layer: Option<At<Parsed<Name>>>,
    #[serde(skip)]
    layer_of_source: Option<&'static str>,
    /// gzip's level for that layer, from 1 to 12. Default: a quick one.
    pub compression_level: Option<At<u8>>,
    /// The platforms that get this entry. Default: all.
    platforms: Option<Vec<Parsed<Platform>>>,
    /// Replace what an earlier source put at the same path.
    pub overwrite: bool,
    /// What the SBOM says that these files are.
    pub package: Option<At<Declared>>,
}

impl Selection {
    pub fn wants_libraries(&self) -> bool {
        At::or_default(&self.libs) || self.dlopen.is_some()
    }

    /// Where its first key is written.
    pub fn span(&self) -> Option<Span> {
        let patterns = self.include.as_ref().or(self.exclude.as_ref()).map(|patterns| patterns.span);
        patterns.or(self.libs.as_ref().map(|libs| libs.span)).or(self.dlopen.as_ref().map(|names| names.span))
    }
}

impl Placement {
    pub fn layer(&self) -> &str {
        self.layer.as_ref().map_or(self.layer_of_source.unwrap_or(DEFAULT_LAYER), |name| &name.value.0.0)
    }

    pub fn states_layer(&self) -> bool {
        self.layer.is_some()
    }

    /// `to`, or else the source's `default`.
    pub fn to_or(&self, default: Option<&str>) -> Result<ImagePath> {
        let (to, span) = (self.to.as_ref().map(|to| to.as_str()).or(default), self.to.as_ref().map(|to| to.span));
        let to = to.context("this entry has no `to`").hint("say where it goes, such as to = \"/usr/bin/app\"")?;
        if !to.starts_with('/') {
            return Err(error!("{to:?} is not an absolute path", hint = "start it with `/`").at(span));
        }
        ImagePath::parse(to).at(span)
    }

    pub fn mode(&self) -> Option<u32> {
        self.mode.as_ref().map(|mode| mode.value.0.0)
    }

    pub(crate) fn is_for(&self, platform: Platform) -> bool {
        self.platforms.as_ref().is_none_or(|only| only.iter().any(|it| it.0 == platform))
    }
}

/// The keys of [`Selection`] and [`Placement`] that have an effect on some sources only.
#[derive(Clone, Copy, PartialEq)]
pub enum SharedKeys {
    Mode,
    Caps,
    Patterns,
    Libraries,
    Package,
}

impl SharedKeys {
    fn of(key: &str) -> Option<Self> {
        Some(match key {
            "mode" => Self::Mode,
            "caps" => Self::Caps,
            "include" | "exclude" => Self::Patterns,
            "libs" | "dlopen" => Self::Libraries,
            "package" => Self::Package,
            _ => return None,
        })
    }
}

/// How one kind of source is written.
pub struct SourceKind<S> {
    key: &'static str,
    shared: &'static [SharedKeys],
    layer: Option<&'static str>,
    properties: fn() -> Map<String, Value>,
    read: fn(ValueDeserializer<'_>) -> Result<S, toml::de::Error>,
}

impl<S> SourceKind<S> {
    /// The fields of `T` are the source's own keys, and `key` is the one among them that names it.
    pub const fn of<T: DeserializeOwned + JsonSchema + Into<S>>(
        key: &'static str,
        shared: &'static [SharedKeys],
    ) -> Self {
        Self {
            key,
            shared,
            layer: None,
            properties: properties::<T>,
            read: |table| T::deserialize(table).map(Into::into),
        }
    }

    /// Gives its entries another default for `layer`.
    pub const fn in_layer(self, name: &'static str) -> Self {
        Self { layer: Some(name), ..self }
    }

    fn takes(&self, key: &str) -> bool {
        SharedKeys::of(key).map_or_else(|| (self.properties)().contains_key(key), |keys| self.shared.contains(&keys))
    }
}

pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn properties<T: JsonSchema>() -> Map<String, Value> {
    serde_json::from_value(schema_of::<T>()["properties"].take()).unwrap_or_default()
}

/// Every key that an entry can have.
pub(crate) fn all_properties<S>(kinds: &[SourceKind<S>]) -> Map<String, Value> {
    let of_sources = kinds.iter().flat_map(|kind| (kind.properties)());
    of_sources.chain(properties::<Selection>()).chain(properties::<Placement>()).collect()
}

/// Reads the list `add`. `sections_with` is for messages, as in [`diagnosis::from_toml`].
pub(crate) struct Reader<'a, S> {
    pub(crate) kinds: &'a [SourceKind<S>],
    pub(crate) sections_with: &'a dyn Fn(&str) -> Vec<String>,
}

impl<S> Reader<'_, S> {
    pub(crate) fn entries(&self, list: Spanned<DeValue<'_>>) -> Result<Vec<Add<S>>> {
        // This reports anything that is not a list of tables.
        self.group::<Vec<BTreeMap<String, serde::de::IgnoredAny>>>(list.clone())?;
        let tables = list.get_ref().as_array().into_iter().flatten();
        let tables = tables.filter_map(|entry| Some((entry.get_ref().as_table()?, Span::from(entry.span()))));
        tables.map(|(table, span)| self.entry(table, span).at(span)).collect()
    }

    fn entry(&self, table: &DeTable<'_>, span: Span) -> Result<Add<S>> {
        static SHARED: LazyLock<Map<String, Value>> =
            LazyLock::new(|| properties::<Selection>().into_iter().chain(properties::<Placement>()).collect());
        let mut table = table.clone();
        for kind in self.kinds {
            if table.get(kind.key).is_some_and(|value| value.get_ref().as_bool() == Some(false)) {
                table.remove(kind.key);
            }
        }
        let (kind, key_span) = self.kind(&table)?;
        let (shared, own): (DeTable<'_>, DeTable<'_>) =
            table.clone().into_iter().partition(|(key, _)| SHARED.contains_key(key.get_ref().as_ref()));
        let value = |table| Spanned::new(span.start..span.end, DeValue::Table(table));

        let source = (kind.read)(value(own.clone()).into()).or_else(|error| {
            self.refuse_unknown_keys(&own)?;
            self.refuse_foreign_keys(kind, &own, |_| true)?;
            Err(diagnosis::from_toml(&error, 0, self.sections_with))
        })?;
        self.refuse_foreign_keys(kind, &shared, |key| SharedKeys::of(key).is_some())?;
        let (selection, placement) = (self.group(value(shared.clone()))?, self.group(value(shared))?);
        let placement = Placement { layer_of_source: kind.layer, ..placement };
        Ok(Add { span, key: At { value: kind.key, span: key_span }, source, selection, placement })
    }

    fn group<T: DeserializeOwned>(&self, value: Spanned<DeValue<'_>>) -> Result<T> {
        T::deserialize(ValueDeserializer::from(value))
            .map_err(|error| diagnosis::from_toml(&error, 0, self.sections_with))
    }

    fn kind(&self, table: &DeTable<'_>) -> Result<(&SourceKind<S>, Span)> {
        let mut given = self.kinds.iter().filter_map(|kind| Some((kind, Span::from(table.get(kind.key)?.span()))));
        match (given.next(), given.next()) {
            (Some(only), None) => Ok(only),
            (Some((first, _)), Some((second, span))) => {
                Err(error!("`{}` and `{}` are both sources", first.key, second.key, hint = "give each its own [[add]]")
                    .at(span))
            }
            (None, _) => {
                self.refuse_unknown_keys(table)?;
                let keys = Vec::from_iter(self.kinds.iter().map(|kind| kind.key));
                bail!("this entry has no source", hint = "give it one of {}", keys.join(", "))
            }
        }
    }

    fn refuse_unknown_keys(&self, table: &DeTable<'_>) -> Result<()> {
        let all = all_properties(self.kinds);
        let Some(key) = table.keys().find(|key| !all.contains_key(key.get_ref().as_ref())) else { return Ok(()) };
        let known = Vec::from_iter(all.keys().map(String::as_str));
        Err(diagnosis::unknown_key(key.get_ref(), &known, &(self.sections_with)(key.get_ref()))
            .at(Span::from(key.span())))
    }

    /// A key that would have no effect is a mistake.
    fn refuse_foreign_keys(&self, kind: &SourceKind<S>, table: &DeTable<'_>, may_be: fn(&str) -> bool) -> Result<()> {
        let foreign = table.iter().find(|(key, _)| may_be(key.get_ref()) && !kind.takes(key.get_ref()));
        let Some((key, value)) = foreign else { return Ok(()) };
        let others =
            Vec::from_iter(self.kinds.iter().filter(|other| other.takes(key.get_ref())).map(|other| other.key));
        Err(error!("it has no effect on `{}`", kind.key, hint = "it goes with {}", others.join(", "))
            .at(Span::from(value.span())))
    }
}
