//! The interpreter that a package's script asks for.

use scratchkit_syntax::env;
use scratchkit_syntax::script::{self, Script};
use scratchkit_tree::{Entry, Provider, Tree};

const PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/usr/sbin"];

pub(crate) struct Interpreter {
    /// A path, or the name that `env` looks for.
    pub(crate) program: String,
    pub(crate) uses_env: bool,
}

impl Interpreter {
    /// `None` for what is no script, or is not meant to be run.
    pub(crate) fn of(entry: &Entry) -> Option<Self> {
        let head = entry.content().filter(|_| entry.meta.mode & 0o111 != 0)?.head(script::HEAD as u64).ok()?;
        let script = Script::parse(&head)?.ok()?;
        let request = env::parse(&script.arguments(b"script"), &|_| None).ok().filter(|_| script.uses_env());
        let behind_env = request.as_ref().and_then(|request| request.command.first());
        let program = String::from_utf8_lossy(behind_env.map_or(script.interpreter, |name| name)).into_owned();
        Some(Self { program, uses_env: behind_env.is_some() })
    }

    pub(crate) fn name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }

    /// Every Debian system has these, so packages use them for side jobs too.
    pub(crate) fn is_installers(&self) -> bool {
        self.is_shell() || self.name() == "perl"
    }

    pub(crate) fn is_shell(&self) -> bool {
        matches!(self.name(), "sh" | "dash" | "bash")
    }

    /// The builder's own `sh` runs no script.
    pub(crate) fn is_in(&self, tree: &Tree) -> bool {
        find_program(tree, &self.program).is_some_and(|entry| !matches!(entry.origin.provider, Provider::Builtin(_)))
    }
}

/// `program` is a path, or a name on the usual PATH.
pub(crate) fn find_program<'tree>(tree: &'tree Tree, program: &str) -> Option<&'tree Entry> {
    let folders: &[&str] = if program.contains('/') { &[""] } else { &PATH };
    folders.iter().find_map(|folder| Some(tree.resolve(format!("{folder}/{program}")).ok()?.entry))
}
