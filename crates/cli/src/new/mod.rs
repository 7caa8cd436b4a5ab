//! `scratchkit new`: a first definition, for the project that a folder holds. It only reads files, and runs nothing.

mod draft;
mod go;
mod java;
mod node;
mod project;
mod python;
mod rust;
mod start_line;

use crate::terminal;
use clap::ValueEnum;
use draft::Draft;
use project::Project;
use scratchkit_common::{Context, Result, ensure, error};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write image.toml into
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The project's language [default: the first of these for which the folder has something to start]
    #[arg(long, value_name = "NAME")]
    language: Option<Language>,
}

/// In the order of preference. The later ones often only serve the tools or the web pages of a project in an earlier one.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Language {
    Rust,
    Go,
    Java,
    Python,
    Node,
    /// A definition to fill in by hand
    None,
}

const FOR_ANY_PROGRAM: &str = r#"# This builds and runs as it is. To ship a program of your own, replace `text` with
# path = "dist/app", set to = "/usr/bin/app", and make that the entrypoint.

[config]
entrypoint = ["/usr/bin/cp", "/hello.txt", "/dev/stdout"]

[runtime]
tools = ["cp"]

[[add]]
text = "Hello from scratch\n"
to = "/hello.txt"
"#;

impl Language {
    fn markers(self) -> &'static [&'static str] {
        match self {
            Self::Rust => rust::MARKERS,
            Self::Go => go::MARKERS,
            Self::Java => java::MARKERS,
            Self::Python => python::MARKERS,
            Self::Node => node::MARKERS,
            Self::None => &[],
        }
    }

    /// `None` if the project has no program, as a library has not.
    fn draft(self, project: &Project) -> Result<Option<Draft>> {
        match self {
            Self::Rust => rust::draft(project),
            Self::Go => go::draft(project),
            Self::Java => java::draft(project).map(Some),
            Self::Python => python::draft(project).map(Some),
            Self::Node => node::draft(project).map(Some),
            Self::None => Ok(None),
        }
    }

    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

pub fn run(Arguments { folder, language }: &Arguments) -> Result<()> {
    let path = folder.join("image.toml");
    let shown = path.strip_prefix(".").unwrap_or(&path).display();
    ensure!(path.symlink_metadata().is_err(), "{shown} exists already", hint = "edit it, or name another folder");
    let (project, mut notes) = (Project::at(folder), Vec::new());
    let draft = match language {
        Some(Language::None) => None,
        Some(language) => Some(language.draft(&project)?.with_context(|| {
            error!("{} has no {} program", folder.display(), language.name(), hint = "name the folder that has one")
        })?),
        None => recognise(&project, &mut notes)?,
    };
    let text = draft.as_ref().map_or_else(|| FOR_ANY_PROGRAM.to_owned(), Draft::to_toml);
    fs::create_dir_all(folder)
        .and_then(|()| fs::File::create_new(&path)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {shown}"))?;

    let draft = draft.unwrap_or_default();
    let recognised = (!draft.summary.is_empty()).then(|| format!("recognised {}", draft.summary));
    let lines = recognised.into_iter().chain(draft.notes.iter().chain(&notes).map(|note| format!("note: {note}")));
    lines.chain(next_steps(folder, &draft)).for_each(|line| terminal::note(&terminal::printable(&line)));
    terminal::print(format!("{shown}\n"))
}

/// The first language that has a start, or else the first that has a marker.
fn recognise(project: &Project, notes: &mut Vec<String>) -> Result<Option<Draft>> {
    let marked = Language::value_variants().iter().filter_map(|it| Some((*it, project.first_of(it.markers())?)));
    let (marked, mut chosen) = (Vec::from_iter(marked), None);
    for (language, marker) in &marked {
        match language.draft(project)? {
            Some(draft) if !draft.is_guess => {
                chosen = Some((*language, draft));
                break;
            }
            Some(draft) => chosen = chosen.or(Some((*language, draft))),
            None => notes.push(format!("{marker} is of a project that has no program")),
        }
    }
    if let Some((language, _)) = &chosen {
        let others = marked.iter().filter(|(other, _)| other != language);
        *notes =
            others.map(|(it, marker)| format!("there is also {marker}; --language {} goes by it", it.name())).collect();
    }
    Ok(chosen.map(|(_, draft)| draft))
}

fn next_steps(folder: &Path, draft: &Draft) -> Vec<String> {
    let (is_here, folder) = (folder == Path::new("."), project::shell_word(&folder.to_string_lossy()));
    let (place, target) = if is_here { Default::default() } else { (format!(" in {folder}"), format!(" {folder}")) };
    let network = if draft.port.is_some() { " --network host" } else { "" };
    let steps = draft.steps.iter().map(|(purpose, command)| format!("first {purpose}{place}: {command}"));
    let ours = [
        format!("run it with: scratchkit run{target}{network}"),
        format!("build it with: scratchkit build{target} --out image"),
    ];
    steps.chain(ours).collect()
}
