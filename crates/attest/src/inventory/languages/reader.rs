//! Which files tell of packages, and what reads each.

use super::findings::Findings;
use super::{archive, npm, python, runtime};
use crate::license;
use scratchkit_common::{Result, ensure, text};
use scratchkit_tree::{Content, ImagePath};

pub(super) const MAX_METADATA: u64 = 16 << 20;
/// A push holds such a file in memory while it reads it.
const MAX_ARCHIVE_OR_PROGRAM: u64 = 1 << 30;

/// It holds all of a file's path that its findings depend on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Reader {
    /// `METADATA` or `PKG-INFO`, with the name of the `.dist-info` or `.egg-info`.
    Python(String),
    /// A wheel's `RECORD`.
    Record,
    /// An egg's `installed-files.txt`.
    InstalledFiles,
    /// The text of a wheel's licence.
    PythonLicense,
    Npm,
    /// With the file's name.
    Archive(String),
    JavaRelease,
    NodeProgram,
    /// With the version in the file's name.
    PythonProgram(String),
}

impl Reader {
    pub(crate) fn of(path: &ImagePath) -> Option<Self> {
        let mut names = path.names().rev().map(String::from_utf8_lossy);
        let (name, folder) = (names.next()?, names.next().unwrap_or_default());
        Some(match &*name {
            "package.json" => Self::Npm,
            "RECORD" if python::is_metadata_folder(&folder) => Self::Record,
            "installed-files.txt" if python::is_metadata_folder(&folder) => Self::InstalledFiles,
            "LICENSE" | "LICENSE.txt" | "LICENSE.md" | "LICENSE.rst" => {
                let holder = if folder == "licenses" { names.next()? } else { folder };
                python::is_metadata_folder(&holder).then_some(Self::PythonLicense)?
            }
            "release" => Self::JavaRelease,
            "node" => Self::NodeProgram,
            _ if python::is_metadata(&folder, &name) => Self::Python(folder.into_owned()),
            _ if name.ends_with(".egg-info") => Self::Python(name.into_owned()),
            _ if archive::Kind::of(&name).is_some() => Self::Archive(name.into_owned()),
            _ => Self::PythonProgram(runtime::python_series(&name)?.to_owned()),
        })
    }

    pub(super) fn is_for_runtime(&self) -> bool {
        matches!(self, Self::JavaRelease | Self::NodeProgram | Self::PythonProgram(_))
    }

    /// A larger file is not opened.
    pub(crate) fn limit(&self) -> u64 {
        match self {
            Self::Archive(_) | Self::NodeProgram | Self::PythonProgram(_) => MAX_ARCHIVE_OR_PROGRAM,
            _ => MAX_METADATA,
        }
    }

    /// A damaged file is still a file of the image, so that is no error.
    pub(crate) fn read(&self, content: &Content) -> Findings {
        let mut findings = Findings::default();
        let outcome = self.fill(&mut findings, content);
        // Most files with a runtime's name are something else.
        if !self.is_for_runtime() {
            findings.noting("", outcome);
        }
        findings
    }

    fn fill(&self, findings: &mut Findings, content: &Content) -> Result<()> {
        ensure!(content.size() <= self.limit(), "it passes the limit of {} MiB", self.limit() >> 20);
        let text = || content.head(self.limit()).map(|bytes| text::decode(&bytes).into_owned());
        match self {
            Self::Python(folder) => python::read(&text()?, folder, "", findings),
            Self::Record => findings.listed = text()?.lines().map(python::recorded_path).collect(),
            Self::InstalledFiles => findings.listed = text()?.lines().map(str::to_owned).collect(),
            Self::PythonLicense => findings.license = license::of_text(&text()?),
            Self::Npm => findings.packages.extend(npm::read(&text()?)?),
            Self::Archive(name) => archive::read(content, name, findings)?,
            Self::JavaRelease => findings.packages.extend(runtime::java(&text()?)),
            Self::NodeProgram => findings.packages.extend(runtime::node(content)?),
            Self::PythonProgram(series) => findings.packages.extend(runtime::python(content, series)?),
        }
        Ok(())
    }
}
