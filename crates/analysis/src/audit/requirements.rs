//! An application that declares dependencies, and is in the image without them.

use crate::finding::Finding;
use crate::loader::text_of;
use crate::mounts;
use regex::{Regex, escape};
use scratchkit_common::text::MAX_FILE_SIZE;
use scratchkit_definition::Check;
use scratchkit_oci::RunConfig;
use scratchkit_tree::{ImagePath, Tree};

/// Each file that lists Python packages, and what their names follow there.
const PYTHON_LISTS: [(&str, &str); 2] =
    [("pylock.toml", r#"(?m)^name *= *["']"#), ("requirements.txt", r"(?m)^[ \t]*")];
const PYTHON_NAME: &str = "([A-Za-z0-9][A-Za-z0-9._-]*)";

/// It is an error if the script that the image starts imports one of them itself.
pub(crate) fn missing(tree: &Tree, run: &RunConfig) -> Option<Finding> {
    let mut paths = run.entrypoint.iter().chain(&run.cmd).filter_map(|word| {
        let start = if word.starts_with('/') { "" } else { &run.working_dir };
        tree.resolve(format!("{start}/{word}")).ok().filter(|found| found.entry.content().is_some())
    });
    paths.find_map(|found| match found.path.name()?.rsplit(|byte| *byte == b'.').next()? {
        b"py" => of_python(&Script { tree, run, path: found.path }),
        b"js" | b"cjs" | b"mjs" => of_node(&Script { tree, run, path: found.path }),
        _ => None,
    })
}

struct Script<'a> {
    tree: &'a Tree,
    run: &'a RunConfig,
    path: ImagePath,
}

impl Script<'_> {
    /// `name` in the script's folder, and then in each above it.
    fn upwards(&self, name: &str) -> Vec<ImagePath> {
        let folders = std::iter::successors(Some(self.path.parent()), |it| (!it.is_root()).then(|| it.parent()));
        folders.filter_map(|folder| folder.join(name).ok()).collect()
    }

    fn nearest(&self, name: &str) -> Option<(ImagePath, String)> {
        let read = |path: ImagePath| Some((path.clone(), text_of(self.tree, &path.to_string(), MAX_FILE_SIZE)?));
        self.upwards(name).into_iter().find_map(read)
    }

    fn finds(&self, name: &str) -> bool {
        let is_there = |path: &ImagePath| self.tree.resolve(path.relative()).is_ok();
        self.upwards(name).iter().any(|path| is_there(path) || mounts::covers(self.tree, self.run, path))
    }

    /// `import` gives the expression for a line that imports a package.
    fn finding(&self, list: &ImagePath, names: &[String], import: fn(&str) -> String, cure: &str) -> Option<Finding> {
        let (first, text) = (names.first()?, text_of(self.tree, &self.path.to_string(), MAX_FILE_SIZE)?);
        let imported = names.iter().find(|name| Regex::new(&import(&escape(name))).is_ok_and(|it| it.is_match(&text)));
        let what = format!("lists {}, which is not in the image", imported.unwrap_or(first));
        let mut finding = Finding::about(Check::MissingDependency, list, &what, cure);
        finding.hint += &format!("; if it is mounted or not needed, {}", finding.waiver(list));
        Some(if imported.is_some() { finding.grave() } else { finding })
    }
}

/// Only where no package is installed at all, since a list has markers, and a module need not have its package's name.
fn of_python(script: &Script<'_>) -> Option<Finding> {
    let ((list, text), before) =
        PYTHON_LISTS.iter().find_map(|(name, before)| Some((script.nearest(name)?, before)))?;
    let is_record = |name: &[u8]| name.ends_with(b".dist-info") || name.ends_with(b".egg-info");
    if script.tree.iter().any(|(path, _)| path.name().is_some_and(is_record)) {
        return None;
    }
    let pattern = Regex::new(&format!("{before}{PYTHON_NAME}")).ok()?;
    let names = pattern.captures_iter(&text).map(|found| found[1].to_ascii_lowercase().replace('-', "_"));
    let names = Vec::from_iter(names.filter(|name| !script.finds(name) && !script.finds(&format!("{name}.py"))));
    let cure =
        "add an entry with `pylock = \"pylock.toml\"`, or a virtual environment that .dockerignore does not list";
    script.finding(&list, &names, |name| format!(r"(?m)^(import|from) +{name}(?-u:\b)"), cure)
}

/// Only where there is no `node_modules` at all, since a bundler may have taken in some of the packages.
fn of_node(script: &Script<'_>) -> Option<Finding> {
    if script.finds("node_modules") || script.finds(".pnp.cjs") || script.run.var("NODE_PATH").is_some() {
        return None;
    }
    let (list, text) = script.nearest("package.json")?;
    let package: serde_json::Value = serde_json::from_str(&text).ok()?;
    let is_missing = |name: &&String| script.tree.resolve(format!("/usr/share/nodejs/{name}")).is_err();
    let names = Vec::from_iter(package["dependencies"].as_object()?.keys().filter(is_missing).cloned());
    let cure = "install the packages; if .dockerignore lists them, add `exclude = [\"!node_modules\"]` to the entry";
    script.finding(&list, &names, |name| format!(r#"(?m)^[^/*\n]*(require\(|from |import )["']{name}["'/]"#), cure)
}
