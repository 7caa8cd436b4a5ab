//! The packages that a Python project needs, and the command that locks them.

use super::LOCK;
use crate::new::project::{Project, keys, last_name, shell_word, strings};
use scratchkit_common::Result;
use serde_json::Value;
use std::collections::BTreeSet;

/// That of `builtin:python`.
const PYTHON_VERSION: &str = "3.13";
const REQUIREMENTS: [&str; 5] = [
    "requirements.txt",
    "requirements/production.txt",
    "requirements/prod.txt",
    "requirements/base.txt",
    "requirements.in",
];
const MAX_INCLUDED_FILES: usize = 32;

pub struct Dependencies {
    /// In lower case, with `-` between words.
    names: BTreeSet<String>,
    /// The file that declares them, if any does.
    declared_in: Option<&'static str>,
}

impl Dependencies {
    pub fn of(project: &Project, pyproject: &Value, lock: Option<&str>, environment: Option<&str>) -> Result<Self> {
        let (own, pipfile) = (&pyproject["project"], project.toml("Pipfile")?);
        let by_poetry = keys(&pyproject["tool"]["poetry"]["dependencies"]).filter(|name| *name != "python");
        let list = project.first_of(&REQUIREMENTS).unwrap_or_default();
        let declared = [
            (list, requirements(project, list)),
            ("pyproject.toml", strings(&own["dependencies"]).chain(by_poetry).map(str::to_owned).collect()),
            ("Pipfile", keys(&pipfile["packages"]).map(str::to_owned).collect()),
        ];
        let for_setuptools =
            ["setup.py", "setup.cfg"].into_iter().find(|it| project.text(it).contains("install_requires"));
        let is_dynamic = strings(&own["dynamic"]).any(|field| field == "dependencies").then_some("pyproject.toml");
        let declared_in =
            declared.iter().find(|(_, all)| !all.is_empty()).map(|it| it.0).or(is_dynamic).or(for_setuptools);

        let mut lines = Vec::from_iter(declared.into_iter().flat_map(|(_, all)| all));
        // It is how FastAPI's manual installs a server.
        lines.extend(lines.iter().any(|it| it.to_lowercase().starts_with("fastapi[")).then(|| "uvicorn".to_owned()));
        if let Some(lock) = lock {
            let packages = project.toml(lock)?["packages"].as_array().cloned().unwrap_or_default();
            lines.extend(packages.iter().filter_map(|it| it["name"].as_str().map(str::to_owned)));
        }
        for python in environment.iter().flat_map(|folder| project.list(&format!("{folder}/lib"))) {
            let installed = project.list(&format!("{python}/site-packages"));
            let records = installed.iter().filter(|path| path.ends_with(".dist-info"));
            lines.extend(records.filter_map(|path| last_name(path).split('-').next().map(str::to_owned)));
        }
        Ok(Self { names: lines.iter().map(|line| name_in(line)).collect(), declared_in })
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn are_none(&self) -> bool {
        self.declared_in.is_none()
    }

    pub fn lock_command(&self, project: &Project) -> String {
        let compile = |input: &str| {
            format!("uv pip compile {} --universal --python-version {PYTHON_VERSION} -o {LOCK}", shell_word(input))
        };
        match self.declared_in.unwrap_or(REQUIREMENTS[0]) {
            _ if project.has("uv.lock") => format!("uv export --no-dev -o {LOCK}"),
            _ if project.has("pdm.lock") => format!("pdm export --prod -f pylock -o {LOCK}"),
            "Pipfile" => format!("pipenv requirements | {}", compile("-")),
            file => compile(file),
        }
    }
}

/// The lines that name a package, also in the files that `-r` names.
fn requirements(project: &Project, file: &str) -> Vec<String> {
    let (mut files, mut found) = (vec![file.to_owned()], Vec::new());
    for _ in 0..MAX_INCLUDED_FILES {
        let Some(file) = files.pop() else { break };
        for line in project.text(&file).lines().map(str::trim) {
            match line.strip_prefix("--requirement").or(line.strip_prefix("-r")) {
                Some(other) => {
                    let beside = file.rfind('/').map_or("", |end| &file[..=end]);
                    files.push(format!("{beside}{}", other.trim_start_matches([' ', '='])));
                }
                None if line.is_empty() || line.starts_with('#') || line.starts_with('-') && !line.contains("+") => {}
                None => found.push(line.to_owned()),
            }
        }
    }
    found
}

/// As `flask-login` in `Flask_Login>=0.6`.
fn name_in(requirement: &str) -> String {
    let name = requirement.trim().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next();
    name.unwrap_or_default().to_lowercase().replace(['_', '.'], "-")
}
