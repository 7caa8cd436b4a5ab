//! A Python project: its own files, and its dependencies from a lock or a virtual environment.

mod dependencies;
mod start;

use super::draft::{APP, Draft, Entry, only};
use super::project::Project;
use dependencies::Dependencies;
use scratchkit_common::Result;

pub const MARKERS: &[&str] = &[
    "pyproject.toml",
    "requirements.txt",
    LOCK,
    "Pipfile",
    "setup.py",
    "manage.py",
    "main.py",
    "app.py",
    "__main__.py",
];

const LOCK: &str = "pylock.toml";
const CACHES: [&str; 8] =
    ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".coverage", "node_modules"];

pub fn draft(project: &Project) -> Result<Draft> {
    let mut draft = Draft { runtime: Some("python"), ..Draft::default() };
    let pyproject = project.toml("pyproject.toml")?;
    let mut environments = Vec::from([".venv", ".env"].map(str::to_owned));
    environments.extend(project.list(""));
    environments.retain(|folder| project.has(&format!("{folder}/pyvenv.cfg")));
    // PEP 751 also allows names such as pylock.prod.toml.
    let is_lock = |name: &String| name.starts_with("pylock.") && name.ends_with(".toml") && !name.contains("dev");
    let lock = project.list("").into_iter().filter(is_lock).min_by_key(|name| name != LOCK);
    let environment = environments.first().filter(|_| lock.is_none());
    let dependencies = Dependencies::of(project, &pyproject, lock.as_deref(), environment.map(String::as_str))?;

    let mut left_out = Vec::from(CACHES.map(str::to_owned));
    left_out.extend(environments.iter().map(|folder| only(folder)));
    let source = match (&lock, environment) {
        (None, Some(folder)) => {
            // In an entry of its own, neither .dockerignore nor a pattern for the project's files cuts into it.
            draft.entries.push(Entry::new("path", folder).with("to", &format!("{APP}/{folder}")));
            format!("with the virtual environment {folder}")
        }
        (None, None) if dependencies.are_none() => "with no dependencies".to_owned(),
        _ => {
            let name = lock.as_deref().unwrap_or(LOCK);
            draft.entries.push(Entry::new("pylock", name));
            left_out.extend(environments.is_empty().then(|| only(".venv")));
            draft.steps.extend(lock.is_none().then(|| ("lock its dependencies", dependencies.lock_command(project))));
            format!("with the dependencies of {name}{}", if lock.is_none() { ", which is missing" } else { "" })
        }
    };
    draft.entries.push(Entry::whole_project(&left_out));
    let start = start::find(project, &pyproject, &dependencies, &mut draft);
    draft.summary =
        format!("a Python project{}, {source}", start.map(|it| format!(" that starts by {it}")).unwrap_or_default());
    Ok(draft)
}
