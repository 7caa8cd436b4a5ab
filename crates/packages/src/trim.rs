//! Takes out of a finished tree what its packages brought and cannot work there, and refuses where that is the software.

use crate::configure::UnknownSetting;
use crate::interpreter::{Interpreter, find_program};
use crate::knowledge::{KNOWLEDGE, find_all};
use crate::one_command::{self, ENV, SPLITTER};
use crate::purpose::Essentials;
use scratchkit_common::{Error, Observer, Result, ensure, error, text};
use scratchkit_tree::{Entry, ImagePath, Kind, OnConflict, Tree, Unresolved};
use std::collections::{BTreeMap, BTreeSet};

/// The builder's own tools that the packages need, each with its path.
pub type Tools = BTreeSet<(&'static str, &'static str)>;

pub struct Trimming<'a> {
    /// Whether an entry came with a whole package, and was not asked for by its own path.
    pub came_along: &'a dyn Fn(&Entry) -> bool,
    pub essentials: &'a [Essentials],
    /// The names of the programs that the image's configuration starts.
    pub started: &'a [&'a str],
    /// The policy allows a program of that name on PATH.
    pub may_have_sh: bool,
    /// The lock is from a release that built such an image, and a released lock keeps building.
    pub must_build: bool,
    pub observer: &'a dyn Observer,
}

impl Trimming<'_> {
    pub fn run(&self, tree: &mut Tree) -> Result<Tools> {
        let (mut stranded, mut tools) = (Vec::new(), self.check_needs(tree)?);
        let is_in_bin = |path: &ImagePath| matches!(path.parent().name(), Some(b"bin" | b"sbin" | b"games"));
        for (path, _) in tree.iter().filter(|(path, entry)| (self.came_along)(entry) && is_in_bin(path)) {
            let Ok(script) = tree.resolve(path.relative()).map(|found| found.entry) else { continue };
            let Some(interpreter) = Interpreter::of(script) else { continue };
            if interpreter.is_in(tree) {
                tools.extend(interpreter.uses_env.then_some(("env", ENV)));
                let packages = self.is_essential(&path).then(|| missing_packages(tree, script, &interpreter));
                if let Some(packages) = packages.filter(|it| !it.is_empty()).map(|it| as_list(&it, interpreter.name()))
                {
                    self.observer.warn(&format!("{path} calls programs that the image lacks; add {packages} to `deb`"));
                }
                continue;
            }
            let line = one_command::rewrite(tree, script).filter(|_| interpreter.is_shell());
            ensure!(line.is_some() || !self.is_essential(&path), refusal(tree, &path, script, &interpreter));
            stranded.push((path, interpreter, line));
        }

        // A side script alone is not worth two more programs.
        let has_splitter = stranded.iter().any(|(path, ..)| self.is_essential(path));
        tools.extend([("env", ENV), ("sh", SPLITTER)].into_iter().filter(|_| has_splitter));
        let mut unusable = BTreeMap::<String, (Vec<ImagePath>, BTreeSet<&str>)>::new();
        for (path, interpreter, line) in stranded {
            if let Some(line) = line.filter(|_| has_splitter) {
                tree.insert(&path, line, OnConflict::Replace)?;
                continue;
            }
            let (paths, packages) = unusable.entry(interpreter.name().to_owned()).or_default();
            packages.extend(missing_packages(tree, tree.resolve(path.relative())?.entry, &interpreter));
            paths.push(path);
        }
        for (interpreter, (paths, packages)) in unusable {
            paths.iter().for_each(|path| tree.remove(path));
            let short = |path: &ImagePath| {
                path.to_string().trim_start_matches("/usr/bin/").trim_start_matches("/usr/sbin/").to_owned()
            };
            let (names, packages) =
                (Vec::from_iter(paths.iter().map(short)).join(", "), as_list(&packages, &interpreter));
            self.observer.note(&format!(
                "left out the scripts that need {interpreter}: {names}; to have them, add {packages} to `deb`"
            ));
        }
        self.remove_dead_links(tree);
        Ok(tools)
    }

    fn is_essential(&self, path: &ImagePath) -> bool {
        self.essentials.iter().any(|it| it.scripts.contains(path))
            || self.started.iter().any(|name| path.name() == Some(name.as_bytes()))
    }

    fn refuse(&self, error: Error) -> Result<()> {
        ensure!(self.must_build, error);
        self.observer.warn(&format!("{}; {}", error.message(), error.hint().unwrap_or_default()));
        Ok(())
    }

    fn check_needs(&self, tree: &mut Tree) -> Result<Tools> {
        for UnknownSetting { path, package, program } in self.essentials.iter().flat_map(|it| &it.settings) {
            if tree.get(path).is_some_and(|it| it.origin.is_generated) {
                self.refuse(error!(
                    "installing {package} makes {path} with {program}, and a build runs no program",
                    hint = "put your own file there with a later [[add]]; or, to do without it, write `exclude = [\"{path}\"]`"
                ))?;
                tree.remove(path);
            }
        }
        let mut tools = Tools::new();
        for need in &KNOWLEDGE.need {
            let mut files = find_all(tree, &need.file).into_iter();
            let Some(file) = files.find(|path| tree.get(path).is_some_and(self.came_along)) else { continue };
            // A script may have made an empty file to stand in its place.
            let is_empty = |path: &ImagePath| tree.get(path).and_then(Entry::content).is_none_or(|it| it.size() == 0);
            match find_all(tree, &need.needs).iter().all(is_empty) {
                true if need.tool.as_ref().is_some_and(|tool| tool != "sh" || self.may_have_sh) => {
                    tools.extend(need.tool.as_deref().map(|tool| (tool, &*need.needs)))
                }
                true if need.is_essential => self.refuse(error!("{file} {}", need.reason, hint = "{}", need.cure))?,
                true => self.observer.note(&format!("{file} {}; for that, {}", need.reason, need.cure)),
                false => {}
            }
        }
        Ok(tools)
    }

    /// Those that lead to a script or a package that is not in the image. A link to anywhere else may await a mount.
    fn remove_dead_links(&self, tree: &mut Tree) {
        let links = tree.iter().filter(|(_, entry)| matches!(entry.kind, Kind::Symlink(_)) && (self.came_along)(entry));
        let is_dead = |link: &ImagePath| matches!(tree.resolve(link.relative()), Err(Unresolved::Missing { path, .. }) if path.relative().starts_with(b"usr/") && !path.relative().starts_with(b"usr/local"));
        Vec::from_iter(links.map(|(path, _)| path).filter(is_dead)).iter().for_each(|link| tree.remove(link));
    }
}

fn refusal(tree: &Tree, path: &ImagePath, script: &Entry, interpreter: &Interpreter) -> Error {
    let packages = as_list(&missing_packages(tree, script, interpreter), interpreter.name());
    let package = script.origin.package.as_ref().map(|it| format!(" of {}", it.name)).unwrap_or_default();
    error!(
        "{path}{package} is a script that needs {}, which the image does not have",
        interpreter.program,
        hint = "add {packages} to `deb`; or, if the image is meant to go without it, write `exclude = [\"{path}\"]`"
    )
}

/// The packages of the interpreter, and of the usual programs that a shell script calls.
fn missing_packages(tree: &Tree, script: &Entry, interpreter: &Interpreter) -> BTreeSet<&'static str> {
    let bytes =
        script.content().filter(|_| interpreter.is_shell()).and_then(|it| it.read_at_most(text::MAX_FILE_SIZE).ok());
    let called = scratchkit_shell::command_names(&scratchkit_shell::decode(&bytes.unwrap_or_default()));
    let called =
        called.iter().filter(|name| find_program(tree, name).is_none()).filter_map(|name| name.rsplit('/').next());
    let missing = called.chain((!interpreter.is_in(tree)).then(|| interpreter.name()));
    missing.filter_map(|name| KNOWLEDGE.package_with(name)).collect()
}

/// As `deb` takes them. Without any, the package of the `interpreter` is not known.
fn as_list(packages: &BTreeSet<&str>, interpreter: &str) -> String {
    let list = Vec::from_iter(packages.iter().map(|name| format!("{name:?}"))).join(", ");
    if list.is_empty() { format!("the package that has {interpreter}") } else { list }
}
