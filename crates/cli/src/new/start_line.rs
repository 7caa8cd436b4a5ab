//! A line for the shell, from a Procfile or a package.json, as a command that needs no shell.

use super::draft::Draft;
use super::project::Project;
use std::collections::BTreeMap;

/// For a server that is told its port.
pub const PORT: u16 = 8000;

pub struct StartLine {
    /// Never empty.
    pub words: Vec<String>,
    env: BTreeMap<String, String>,
    /// Other commands come before it, joined by `&&`.
    has_preparations: bool,
    names_port: bool,
}

impl StartLine {
    /// `None` if it takes a shell.
    pub fn parse(line: &str) -> Option<Self> {
        let filled = with_port(line);
        let all = shlex::split(&filled)?;
        let last = all.rsplit(|word| word == "&&").next()?;
        let is_for_shell = |word: &String| {
            word.contains(['$', '`']) || word.contains(['|', ';', '&', '<', '>']) && !word.contains(' ') || word == "cd"
        };
        if last.iter().any(is_for_shell) || all.iter().any(|word| ["cd", "export", "source"].contains(&&**word)) {
            return None;
        }
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let (mut env, mut words) = (BTreeMap::new(), last);
        while let [first, rest @ ..] = words {
            match first.split_once('=').filter(|(name, _)| is_name(name)) {
                Some((name, value)) => drop(env.insert(name.to_owned(), value.to_owned())),
                None if ["exec", "env", "cross-env"].contains(&&**first) => {}
                None => break,
            }
            words = rest;
        }
        let (has_preparations, names_port) = (last.len() < all.len(), filled != line);
        (!words.is_empty()).then(|| Self { words: words.to_vec(), env, has_preparations, names_port })
    }

    /// The process `web`, or else the first that is not run once for a release.
    pub fn of_procfile(project: &Project, draft: &mut Draft) -> Option<Self> {
        let text = project.text("Procfile");
        let processes = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'));
        let processes = processes.map(|(name, line)| (name.trim(), line)).filter(|(name, _)| *name != "release");
        let (name, line) = processes.min_by_key(|(name, _)| *name != "web")?;
        let parsed = Self::parse(line);
        draft.notes.extend(parsed.is_none().then(|| "the Procfile's command needs a shell, so it is not used".into()));
        // Such a process is always told its port, and gunicorn then listens on every address.
        parsed.map(|parsed| Self { names_port: parsed.names_port || name == "web", ..parsed })
    }

    /// Gives `draft` all but the command.
    pub fn apply(&self, draft: &mut Draft) {
        draft.env.extend(self.names_port.then(|| ("PORT".to_owned(), PORT.to_string())));
        draft.env.extend(self.env.clone());
        let mut pairs = self.words.windows(2).filter(|pair| ["--port", "-p", "--bind", "-b"].contains(&&*pair[0]));
        let stated = pairs.find_map(|pair| pair[1].rsplit(':').next()?.parse().ok());
        draft.port = stated.or_else(|| draft.env.get("PORT")?.parse().ok());
        if self.has_preparations {
            draft.notes.push("of the commands that `&&` joins, the image runs only the last".to_owned());
        }
    }
}

/// With `$PORT`, `${PORT}` and `${PORT:-5000}` filled in.
fn with_port(line: &str) -> String {
    let mut pieces = line.split('$');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let braced = piece.strip_prefix("{PORT").filter(|rest| rest.starts_with(['}', ':', '-']));
        let plain = piece.strip_prefix("PORT").filter(|it| !it.starts_with(|c: char| c.is_alphanumeric() || c == '_'));
        filled += &match braced.and_then(|rest| Some(rest.split_once('}')?.1)).or(plain) {
            Some(rest) => format!("{PORT}{rest}"),
            None => format!("${piece}"),
        };
    }
    filled
}
