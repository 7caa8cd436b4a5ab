//! Makes a Python virtual environment from the host work in the image, and the same wherever it was made.

mod editable;
mod fit;
mod folder;
mod host_paths;
mod programs;

use super::resolve::Variant;
use folder::Venv;
use host_paths::HostPaths;
use scratchkit_common::{Context, Observer, Result};
use scratchkit_definition::Definition;
use scratchkit_sources::python::Interpreter;
use scratchkit_sources::{Placed, added_folders};
use scratchkit_tree::{ImagePath, Provider, Tree};

/// Returns the folder of programs that belongs first on PATH.
pub(super) fn adapt_all(
    tree: &mut Tree,
    variant: &Variant<'_>,
    placed: &[Placed],
    observer: &dyn Observer,
) -> Result<Option<ImagePath>> {
    let mut adapted = Vec::new();
    for (place, number) in find(tree, placed)? {
        let was_adapted = adapt(tree, &place, variant, observer);
        let was_adapted = was_adapted.with_context(|| format!("cannot use the virtual environment {place}"));
        adapted.extend(was_adapted.at(variant.entries[number].key.span)?.then_some(place));
    }
    if sets_whole_path(&variant.keys) {
        return Ok(None);
    }
    let obstacle = match &adapted[..] {
        [] => return Ok(None),
        [only] if placed.iter().all(|it| it.entry.source != "pylock") => return only.join("bin").map(Some),
        [_] => "it would hide the packages of `pylock`".to_owned(),
        [_, second, ..] => format!("the image also has {second}"),
    };
    observer.warn(&format!(
        "the virtual environment {} is not put on PATH, since {obstacle}; leave out with `exclude` what is not needed, \
         or set the whole PATH under [config.env]",
        adapted[0]
    ));
    Ok(None)
}

/// `env` has the image's variables, as `NAME=value`.
pub(super) fn put_on_path(env: &mut [String], programs: &ImagePath) {
    let programs = programs.to_string();
    for variable in env {
        if let Some(folders) = variable.strip_prefix("PATH=").filter(|all| all.split(':').all(|it| it != programs)) {
            *variable = format!("PATH={programs}:{folders}");
        }
    }
}

fn sets_whole_path(keys: &Definition) -> bool {
    let mut values = keys.assignments.iter().filter(|it| it.name == "PATH").filter_map(|it| it.value.as_ref().ok());
    values.any(|value| !value.contains("${PATH"))
}

/// Each folder with a `pyvenv.cfg` from a folder or an archive, and the number of its entry. It only looks at names.
fn find(tree: &Tree, placed: &[Placed]) -> Result<Vec<(ImagePath, usize)>> {
    let mut found = Vec::new();
    for own in placed.iter().map(|it| &it.entry).filter(|it| matches!(it.source.as_str(), "path" | "url")) {
        let mut folders = Vec::from_iter(own.top.as_ref().map(ImagePath::parse).transpose()?);
        while let Some(folder) = folders.pop() {
            let mut inside = Vec::new();
            for (name, entry) in tree.children(&folder) {
                if entry.is_folder() && name != b"node_modules" {
                    inside.push(folder.join(name)?);
                } else if name == folder::CONFIG.as_bytes()
                    && entry.content().is_some()
                    && matches!(&entry.origin.provider, Provider::Add(entry) if entry.number == own.number)
                {
                    found.push((folder.clone(), own.number));
                    inside.clear();
                    break;
                }
            }
            folders.append(&mut inside);
        }
    }
    found.sort();
    Ok(found)
}

/// Returns false for one that lacks a folder of packages, and in an image that has no Python.
fn adapt(tree: &mut Tree, place: &ImagePath, variant: &Variant<'_>, observer: &dyn Observer) -> Result<bool> {
    let Some(mut venv) = Venv::open(tree, place)? else { return Ok(false) };
    let own = venv.own_python();
    let is_in_place = own.is_some() && venv.is_in_place()?;
    let python =
        own.or_else(|| Interpreter::find(venv.tree, venv.minor)).or_else(|| Interpreter::find(venv.tree, None));
    let Some(python) = python else { return Ok(false) };
    fit::check(&venv, &python, variant.platform)?;

    let paths = HostPaths::new(&venv, added_folders(variant.files, &variant.entries))?;
    if !is_in_place {
        venv.move_packages(python.minor)?;
        venv.drop_caches()?;
        programs::adapt(&mut venv, &python)?;
    }
    editable::adapt(&mut venv, &paths, is_in_place, observer)?;
    venv.update_records().map(|()| true)
}
