//! Where a file came from. The SBOM, `ls` and the layer planner all read this, and none of it reaches a blob.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub provider: Provider,
    /// The distribution's package that the file belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<PackageId>,
    /// The package does not have the file: configuring it made it. Any other source's file takes its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_generated: bool,
}

/// What put a file into its tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    Add(AddEntry),
    Builtin(Builtin),
    /// The image that this one is built on, whose layers stay as they are.
    Base,
    /// A layer of a finished image, counted from 1.
    Layer {
        number: usize,
        created_by: String,
    },
    /// Something that is known only by a description, such as an archive that is being unpacked.
    Named(String),
}

/// An `[[add]]` of the definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AddEntry {
    /// Its place among the entries, from 0.
    pub number: usize,
    /// As in `image.toml:12`.
    pub place: String,
    /// The key that names its source, such as `path`.
    pub source: String,
    /// What that key names, spelled the same way on every machine. It is empty for a text, a link or a folder.
    pub subject: String,
    /// The value of its key `layer`.
    pub layer: String,
    /// Its files are the user's own, and not a download or another image's.
    pub is_local: bool,
    /// For a source of many files, the folder of the image that its top became.
    pub top: Option<String>,
}

/// The files that the builder makes, or carries inside.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    Skeleton,
    Accounts,
    CaRoots,
    ExtraCa,
    TimeZones {
        version: String,
    },
    Init,
    Tools,
    Launcher,
    LaunchSettings,
    LoaderCache,
    Volumes,
    /// The licences of the crates in a `cargo` program.
    Notices,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PackageId {
    pub name: String,
    pub version: String,
    /// The name of its source package. Only the layer planner needs it, so a layout does not store it.
    #[serde(skip)]
    pub source: String,
}

impl Origin {
    pub fn new(provider: Provider) -> Arc<Self> {
        Arc::new(Self { provider, package: None, is_generated: false })
    }

    pub fn builtin(part: Builtin) -> Arc<Self> {
        Self::new(Provider::Builtin(part))
    }

    /// For a tree that is only a source of files, such as an unpacked archive.
    pub fn named(name: impl Into<String>) -> Arc<Self> {
        Self::new(Provider::Named(name.into()))
    }

    pub fn in_package(&self, package: PackageId) -> Arc<Self> {
        Arc::new(Self { provider: self.provider.clone(), package: Some(package), is_generated: false })
    }

    pub fn generated(&self) -> Arc<Self> {
        Arc::new(Self { is_generated: true, ..self.clone() })
    }

    pub fn is_base(&self) -> bool {
        self.provider == Provider::Base
    }

    /// Whether the builder made the file only because an image has no distribution, whose own edition is better.
    pub fn is_stand_in(&self) -> bool {
        matches!(self.provider, Provider::Builtin(Builtin::Skeleton | Builtin::TimeZones { .. }))
    }
}

impl AddEntry {
    /// As in `path dist/app`.
    pub fn describe(&self) -> String {
        format!("{} {}", self.source, self.subject).trim_end().to_owned()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.provider)?;
        let verb = if self.is_generated { "made for " } else { "" };
        self.package.iter().try_for_each(|PackageId { name, version, .. }| write!(f, " ({verb}{name} {version})"))
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Add(entry) => write!(f, "{} {}", entry.place, entry.describe()),
            Self::Builtin(part) => write!(f, "{part}"),
            Self::Base => f.write_str("the base"),
            Self::Layer { created_by: text, .. } | Self::Named(text) => f.write_str(text),
        }
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Skeleton => "[system] skeleton",
            Self::Accounts => "[system] users and groups",
            Self::CaRoots => "[system] ca-roots and extra-ca",
            Self::ExtraCa => "[system] extra-ca",
            Self::TimeZones { version } => return write!(f, "[system] tzdata {version}"),
            Self::Init => "[runtime] init",
            Self::Tools => "[runtime] tools",
            Self::Launcher | Self::LaunchSettings => "[launch]",
            Self::Volumes => "[config] volumes",
            Self::Notices => "the licences of crates",
            Self::LoaderCache => "the list of the image's libraries",
        })
    }
}
