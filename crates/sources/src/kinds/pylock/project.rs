//! The project that a `pylock.toml` belongs to, which uv and pip list in it as the folder ".".
//!
//! Building it would need Python. Its code is in the image anyway if an entry adds that folder, so it is installed the way
//! that an editable package is: Python is told where the code lies, and it gets its commands and its version.

use super::file::Directory;
use super::install::Installer;
use crate::kinds::added_folders;
use crate::source::Request;
use scratchkit_common::{Context, Result, text};
use scratchkit_definition::toml_error;
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(super) struct Project {
    /// Normalized.
    name: String,
    /// With no symlink in it.
    folder: PathBuf,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct PyProject {
    project: Declared,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "kebab-case")]
struct Declared {
    version: Option<String>,
    scripts: EntryPoints,
    gui_scripts: EntryPoints,
    entry_points: BTreeMap<String, EntryPoints>,
}

type EntryPoints = BTreeMap<String, String>;

impl Project {
    /// `None` unless `directory` is `folder`, where the `pylock.toml` lies.
    pub(super) fn at(name: &str, directory: &Directory, folder: &Path) -> Option<Self> {
        let own = folder.join(&directory.path).join(&directory.subdirectory).canonicalize().ok()?;
        (own == folder.canonicalize().ok()?).then(|| Self { name: name.to_owned(), folder: own })
    }

    pub(super) fn install(&self, installer: &mut Installer<'_>, request: &Request<'_>) -> Result<()> {
        let (name, module) = (&self.name, self.name.replace('-', "_"));
        let Some(code) = self.code_in_image(&module, request) else {
            request.workplace.observer.note(&format!(
                "{name} is the project itself, and no entry adds its folder, so it is not installed; add the folder \
                 with `path`, or set skip = [{name:?}]"
            ));
            return Ok(());
        };
        let Declared { version, scripts, gui_scripts, entry_points: mut groups } = self.declared()?;
        groups.extend([("console_scripts".to_owned(), scripts), ("gui_scripts".to_owned(), gui_scripts)]);
        let entry_points = String::from_iter(groups.iter().filter(|(_, it)| !it.is_empty()).map(|(group, points)| {
            format!("[{group}]\n{}", String::from_iter(points.iter().map(|(key, to)| format!("{key} = {to}\n"))))
        }));

        // Only its build could tell a version that is declared as dynamic.
        let version = version.as_deref().unwrap_or("0");
        let info = format!("{module}-{}.dist-info", version.replace(['-', '/'], "_"));
        let mut package = installer.start(name, &info)?;
        installer.add(&mut package, &format!("{module}.pth"), &format!("{code}\n"))?;
        let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n");
        installer.add(&mut package, &format!("{info}/METADATA"), &metadata)?;
        installer.add(&mut package, &format!("{info}/entry_points.txt"), &entry_points)?;
        installer.complete(package, &entry_points).with_context(|| format!("cannot install the project {name}"))
    }

    /// The folder that its modules are imported from.
    fn code_in_image(&self, module: &str, request: &Request<'_>) -> Option<ImagePath> {
        let has = |name: &str| self.folder.join(name).exists();
        let is_in_src = has("src") && !has("src/__init__.py") && !has(module) && !has(&format!("{module}.py"));
        let code = if is_in_src { self.folder.join("src") } else { self.folder.clone() };
        added_folders(request.workplace.files, request.entries).into_iter().find_map(|(top, to)| {
            match code.strip_prefix(&top) {
                Ok(inside) => to.join(inside.as_os_str().as_encoded_bytes()).ok(),
                Err(_) => (top == code.join(module) && to.name() == Some(module.as_bytes())).then(|| to.parent()),
            }
        })
    }

    fn declared(&self) -> Result<Declared> {
        let path = self.folder.join("pyproject.toml");
        let text = if path.exists() { text::read(&path)? } else { String::new() };
        let parsed = toml::from_str::<PyProject>(&text).map_err(|error| toml_error(&error, &text));
        Ok(parsed.with_context(|| format!("cannot read {}", path.display()))?.project)
    }
}
