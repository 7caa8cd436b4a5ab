//! Follows `execve` through the tree: the search of PATH, permissions, `#!` lines and ELF loaders.

use super::container::{Container, EXECUTE, READ, text};
use crate::elf::Elf;
use crate::finding::{Checked, Finding, unloadable};
use scratchkit_common::{Result, spelling};
use scratchkit_definition::Check;
use scratchkit_oci::DEFAULT_PATH;
use scratchkit_syntax::env;
use scratchkit_syntax::format::{self, Format};
use scratchkit_syntax::script::{self, Script};
use scratchkit_tree::{Content, Entry, ImagePath, Resolved, Unresolved};
use std::sync::Arc;

/// Linux follows this many `#!` lines.
const MAX_SCRIPTS: usize = 5;

impl<'a> Container<'a> {
    pub(crate) fn check_found(&self, program: &Resolved<'_>) -> Checked {
        self.check_file(program, 0)
    }

    /// `program` is a path, or a name on PATH.
    pub(crate) fn find_program(&self, program: &str) -> Checked<Resolved<'a>> {
        self.find_in(program, self.run.var("PATH").unwrap_or(DEFAULT_PATH))
    }

    fn find_in(&self, program: &str, path: &str) -> Checked<Resolved<'a>> {
        if program.contains('/') {
            return self.resolve(program).map_err(|unresolved| match unresolved {
                Unresolved::Missing { .. } if self.is_dangling(program) => unloadable(
                    format!("{program} is a dangling link: {unresolved}"),
                    "add its target, or correct the link",
                ),
                Unresolved::Missing { .. } => unloadable(format!("{program} is not in the image"), self.cure(program)),
                other => self.unreachable(&other).within(&format!("{program} cannot be reached")),
            });
        }
        let candidates = path.split(':').map(|folder| if folder.is_empty() { "." } else { folder });
        let files = candidates.filter_map(|folder| self.resolve(format!("{folder}/{program}")).ok());
        // The search passes over a file that cannot be executed, but that one is the cause if no other is found.
        let best = files.filter(|found| !found.entry.is_folder()).min_by_key(|found| !self.may(EXECUTE, found.entry));
        best.ok_or_else(|| unloadable(format!("{program:?} is not in the image's PATH ({path})"), self.cure(program)))
    }

    fn is_dangling(&self, path: &str) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
        let folder = self.resolve(format!("{folder}/")).ok();
        folder.and_then(|folder| self.tree.get(&folder.path.join(name).ok()?)).is_some()
    }

    /// What to do about a program that is not there.
    fn cure(&self, program: &str) -> String {
        let name = program.rsplit('/').next().unwrap_or(program);
        let files = self.tree.iter().filter(|(_, entry)| entry.content().is_some());
        let similar =
            files.filter(|(path, entry)| entry.meta.mode & 0o111 != 0 || path.name() == Some(name.as_bytes()));
        let paths: Vec<String> = similar.map(|(path, _)| path.to_string()).collect();
        let name_of = |path: &'_ String| path.rsplit('/').next().unwrap_or_default().to_owned();
        let names: Vec<String> = paths.iter().map(name_of).collect();
        let likely = spelling::closest(name, names.iter().map(String::as_str));
        if program.contains(' ') {
            "no shell splits it, so give each argument its own string".to_owned()
        } else if self.tools.contains(&name) && likely != Some(name) {
            format!("add {name:?} to `tools` under [runtime]")
        } else if let Some(path) = paths.iter().find(|path| Some(name_of(path).as_str()) == likely) {
            format!("did you mean {path}? If not, put it there with an [[add]]")
        } else {
            "put it there with an [[add]]".to_owned()
        }
    }

    fn check_file(&self, found: &Resolved<'_>, scripts: usize) -> Checked {
        let (path, content) = (&found.path, self.executable(found)?);
        let head = content.head(format::HEAD.max(script::HEAD) as u64)?;
        if let Some(script) = Script::parse(&head) {
            if !self.may(READ, found.entry) {
                return Err(self.denied("read", found));
            }
            return self.check_script(path, script, scripts);
        }
        let Some(elf) = self.native_elf(found)? else {
            let other =
                ("has neither an ELF header nor a `#!` line", "a script must start with `#!` and its interpreter");
            let (cause, cure) = Format::of(&head).why_not_a_program().unwrap_or(other);
            return Err(unloadable(format!("{path} is not a Linux program: it {cause}"), cure));
        };
        let Some(loader) = &elf.loader else { return Ok(()) };
        self.check_loader(path, loader)?;
        self.check_libraries(found, elf)
    }

    fn check_loader(&self, path: &ImagePath, loader: &[u8]) -> Checked {
        let shown = text(loader);
        let found = self.resolve(loader).map_err(|unresolved| match unresolved {
            Unresolved::Missing { .. } => {
                let message = format!("{path} is linked dynamically, and its loader {shown} is not in the image");
                let hint = "link it statically (CGO_ENABLED=0, -static, or a `cargo` source), or add the loader and its \
                            libraries, as `libs = true` does";
                Finding::new(Check::MissingLibrary, message, hint).into()
            }
            other => self.unreachable(&other).within(&format!("the loader {shown} of {path} cannot be reached")),
        })?;
        let elf = self.executable(&found).and_then(|_| self.native_elf(&found));
        let usable = elf.and_then(|elf| elf.map(drop).ok_or_else(|| unloadable("it is not ELF", "replace the file")));
        usable.map_err(|finding| finding.within(&format!("the loader {shown} of {path} cannot be used")))
    }

    fn executable<'tree>(&self, found: &Resolved<'tree>) -> Checked<&'tree Content> {
        let Some(content) = found.entry.content() else {
            let hint = "name the program's file; a `path` that is a folder adds its contents";
            return Err(unloadable(format!("{} is a {}", found.path, found.entry.noun()), hint));
        };
        if self.may(EXECUTE, found.entry) { Ok(content) } else { Err(self.denied("execute", found)) }
    }

    fn native_elf(&self, found: &Resolved<'_>) -> Checked<Option<Arc<Elf>>> {
        let (path, Some(elf)) = (&found.path, self.elf(&found.path, found.entry)?) else { return Ok(None) };
        self.check_architecture(path, &elf)?;
        if !elf.has_entry_point {
            return Err(unloadable(format!("{path} is a library or an object file"), "name the linked program"));
        }
        Ok(Some(elf))
    }

    pub(crate) fn elf(&self, path: &ImagePath, entry: &Entry) -> Checked<Option<Arc<Elf>>> {
        self.loader
            .elf(path, entry)
            .map_err(|cause| unloadable(format!("{path} {cause}"), "build or download it again"))
    }

    pub(crate) fn check_architecture(&self, path: &ImagePath, elf: &Elf) -> Checked {
        if elf.is_for(self.platform) {
            return Ok(());
        }
        let message = format!("{path} is built for {}, and the image is for {}", elf.architecture(), self.platform);
        let hint =
            format!("add the {} build; {{{{arch}}}} in its `path` chooses by platform", self.platform.architecture());
        Err(Finding::new(Check::WrongArchitecture, message, hint).into())
    }

    fn check_script(&self, path: &ImagePath, script: Result<Script<'_>, script::Refusal>, scripts: usize) -> Checked {
        let refuse = |cause: &str, hint: &str| Err(unloadable(format!("the `#!` line of {path} {cause}"), hint));
        let script = match script {
            Err(script::Refusal::NoInterpreter) => return refuse("names no interpreter", "name one, by its path"),
            Ok(script) if script.ends_in_carriage_return() => {
                return refuse(
                    "ends in a carriage return (CRLF), which Linux takes as part of a name",
                    "save it with LF line ends",
                );
            }
            Ok(script) if !script.is_cut => script,
            _ => return refuse(&format!("is longer than the {} bytes that Linux reads", script::HEAD), "shorten it"),
        };
        if scripts == MAX_SCRIPTS {
            return Err(unloadable(format!("the `#!` lines from {path} lead in a circle"), "name a real program"));
        }
        let check = |name: &str, search_path: &str, arguments: &[&[u8]]| {
            let interpreter = self
                .refuse_splitter_as_interpreter(name)
                .and_then(|()| self.find_in(name, search_path))
                .and_then(|found| self.check_file(&found, scripts + 1).map(|()| found))
                .map_err(|finding| finding.within(&format!("the script {path} needs the interpreter {name}")))?;
            self.check_interpreted(name, interpreter.entry, arguments)
        };
        let own_path = path.to_string();
        let arguments = script.arguments(own_path.as_bytes());
        // The kernel searches no PATH.
        let interpreter = text(script.interpreter);
        check(&if interpreter.contains('/') { interpreter } else { format!("./{interpreter}") }, "", &arguments)?;
        if !script.uses_env() {
            return Ok(());
        }

        let one_word = "Linux passes all that follows `env` as one word: write `env -S`";
        let request = match env::parse(&arguments, &|name| self.variable(name)) {
            Ok(request) => request,
            Err(cause) => return refuse(&format!("is refused by env: {}", text(&cause)), one_word),
        };
        let name = request.command.first().map(|name| text(name)).unwrap_or_default();
        if name == own_path {
            return refuse("makes env start the script itself, again and again", one_word);
        }
        if request.command.get(1).is_some_and(|flag| flag == b"-c")
            && self.find_program(&name).is_ok_and(|it| super::is_splitter(it.entry))
        {
            return self.check_split(&name, &Vec::from_iter(request.command[1..].iter().map(|word| &word[..])));
        }
        let inherited = self.run.var("PATH").unwrap_or(DEFAULT_PATH).as_bytes();
        let search_path = text(request.variable(b"PATH", Some(inherited)).unwrap_or(b"/bin:/usr/bin"));
        let arguments = Vec::from_iter(request.command.iter().skip(1).map(Vec::as_slice));
        check(&name, &search_path, &arguments).map_err(|mut finding| {
            if name.contains([' ', '\t']) {
                finding.hint = one_word.to_owned();
            }
            finding
        })
    }
}
