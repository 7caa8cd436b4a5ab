//! Recipe files: finding one and those that it needs.

use scratchkit_common::{Context, Result, bail, ensure, error, spelling, text};
use scratchkit_definition::{PackageName, Parsed, Requirement, Word, toml_error};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Every other recipe needs it.
const LIBC: &str = "musl";

macro_rules! shipped {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../../../images/recipes/", $name, ".toml")))),*] };
}

const SHIPPED: &[(&str, &str)] = shipped!(
    "connect-proxy",
    "curl",
    "git",
    "gpg",
    "libassuan",
    "libgcrypt",
    "libgpg-error",
    "libksba",
    "musl",
    "npth",
    "openssl",
    "ssh",
    "zlib"
);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Keys {
    deb_src: Option<Parsed<Requirement>>,
    suite: Option<Parsed<Word>>,
    oldest: Option<String>,
    url: Option<String>,
    sha256: Option<String>,
    version: Option<String>,
    license: String,
    #[serde(default)]
    needs: Vec<String>,
    #[serde(default)]
    tools: Vec<Parsed<Requirement>>,
    script: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

pub(super) struct Recipe {
    pub(super) name: PackageName,
    /// A recipe that it needs has the same source.
    shares_source: bool,
    /// The whole file, with plain line ends.
    pub(super) text: String,
    pub(super) source: SourceCode,
    pub(super) license: String,
    /// The places in the list of all that it needs, also through others.
    pub(super) needs: Vec<usize>,
    pub(super) tools: Vec<Requirement>,
    pub(super) script: String,
    pub(super) files: BTreeMap<String, String>,
}

pub(super) enum SourceCode {
    Debian { package: Requirement, suite: Option<Word>, oldest: Option<String> },
    Url { url: String, sha256: String, version: String },
}

impl Recipe {
    /// The name under which scanners know the software.
    pub(super) fn source_name(&self) -> &str {
        match &self.source {
            SourceCode::Debian { package, .. } => package.name.as_str(),
            SourceCode::Url { .. } => self.name.as_str(),
        }
    }

    /// It is not Debian's own package, which may be in the same image.
    pub(super) fn package_name(&self) -> String {
        format!("{}-static", if self.shares_source { self.name.as_str() } else { self.source_name() })
    }
}

/// The recipe that a definition in `folder` names, last, and before it all that it needs.
pub(super) fn load(reference: &str, folder: &Path) -> Result<Vec<Recipe>> {
    let mut loader = Loader { own_folder: folder.join("recipes"), recipes: Vec::new(), open: Vec::new() };
    loader.add(reference, folder)?;
    Ok(loader.recipes)
}

struct Loader {
    /// The user's own recipes, which take the place of shipped ones of the same name.
    own_folder: PathBuf,
    recipes: Vec<Recipe>,
    /// Those whose needs are being read.
    open: Vec<PackageName>,
}

impl Loader {
    /// A path in `reference` starts at `folder`. Returns the recipe's place in the list.
    fn add(&mut self, reference: &str, folder: &Path) -> Result<usize> {
        let is_path = reference.contains('/') || reference.ends_with(".toml");
        let path = if is_path {
            folder.join(reference)
        } else {
            self.own_folder.join(format!("{}.toml", reference.to_lowercase()))
        };
        let name: PackageName =
            path.file_stem().unwrap_or_default().to_string_lossy().parse().ok().with_context(|| {
                error!("{reference:?} does not name a recipe", hint = "a name has lower-case letters, digits and `-`")
            })?;
        let text =
            if is_path || path.exists() { read(&path)? } else { self.shipped(name.as_str())?.replace("\r\n", "\n") };
        if let Some(known) = self.recipes.iter().position(|recipe| recipe.name == name) {
            ensure!(self.recipes[known].text == text, "two recipes are called {}", name.as_str(), hint = "rename one");
            return Ok(known);
        }
        ensure!(!self.open.contains(&name), "the recipe {} needs itself", name.as_str(), hint = "look at each `needs`");

        let blame = || format!("cannot use the recipe {}", path.display());
        let mut keys: Keys = toml::from_str(&text).map_err(|error| toml_error(&error, &text)).with_context(blame)?;
        let source = keys.source().with_context(blame)?;
        self.open.push(name.clone());
        let mut needs = Vec::new();
        let libc = (name.as_str() != LIBC).then_some(LIBC);
        for other in libc.into_iter().chain(keys.needs.iter().map(String::as_str)) {
            let place = self.add(other, path.parent().unwrap_or(folder))?;
            needs.extend(self.recipes[place].needs.iter().chain([&place]));
        }
        needs.sort_by_key(|place: &usize| self.recipes[*place].name.clone());
        needs.dedup();
        self.open.pop();
        let Keys { license, script, files, tools, .. } = keys;
        let tools = tools.into_iter().map(|tool| tool.0).collect();
        let mut recipe = Recipe { name, shares_source: false, text, source, license, needs, tools, script, files };
        recipe.shares_source =
            recipe.needs.iter().any(|place| self.recipes[*place].source_name() == recipe.source_name());
        self.recipes.push(recipe);
        Ok(self.recipes.len() - 1)
    }

    fn shipped(&self, name: &str) -> Result<&'static str> {
        SHIPPED.iter().find(|(has, _)| *has == name).map(|(_, text)| *text).with_context(|| {
            let likely = spelling::suggest(name, SHIPPED.iter().map(|(name, _)| *name));
            error!("no recipe {name:?} is shipped, or in {}", self.own_folder.display(), hint = "{likely}")
        })
    }
}

fn read(path: &Path) -> Result<String> {
    text::decode_strictly(&text::read_bytes(path)?)
        .with_context(|| format!("cannot read the recipe {}", path.display()))
}

impl Keys {
    fn source(&mut self) -> Result<SourceCode> {
        // These reach a package record, where a line end would start another field.
        let is_line = |text: &str| !text.trim().is_empty() && !text.contains(char::is_control);
        ensure!(is_line(&self.license), "`license` is not one line", hint = "give an SPDX expression, such as \"MIT\"");
        for version in self.version.iter().chain(&self.oldest) {
            format!("any={version}")
                .parse::<Requirement>()
                .ok()
                .with_context(|| format!("{version:?} is not a version"))?;
        }
        if let Some(name) = self.files.keys().find(|name| name.contains('/') || name.trim_matches('.').is_empty()) {
            bail!("{name:?} is not a file's name", hint = "[files] has no folders");
        }
        match (self.deb_src.take(), self.oldest.take(), self.url.take(), self.sha256.take(), self.version.take()) {
            (Some(package), oldest, None, None, None) => {
                Ok(SourceCode::Debian { package: package.0, suite: self.suite.take().map(|suite| suite.0), oldest })
            }
            (None, None, Some(url), Some(sha256), Some(version)) if self.suite.is_none() => {
                Ok(SourceCode::Url { url, sha256, version })
            }
            _ => bail!("it needs exactly one source", hint = "give `deb-src`, or `url` with `sha256` and `version`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_the_recipes_folder_is_shipped_and_comes_after_what_it_needs() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../images/recipes")).unwrap();
        let names: Vec<_> = files.map(|file| file.unwrap().path().file_stem().unwrap().display().to_string()).collect();
        assert_eq!(names.len(), SHIPPED.len());
        for name in names {
            let recipes = load(&name, Path::new("/nonexistent")).unwrap();
            assert_eq!(recipes.last().unwrap().needs.len(), recipes.len() - 1, "{name}");
        }
    }
}
