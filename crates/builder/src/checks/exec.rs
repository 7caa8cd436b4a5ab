//! Follows `execve` through the tree: the search of PATH, permissions, `#!` lines and ELF loaders.

use super::{Container, EXECUTE, READ, Unloadable};
use crate::audit::Check;
use crate::closure::Elf;
use crate::closure::script::{HEAD, Script};
use crate::{config, runtime};
use scratchkit_common::{Context, Result, bail, ensure, error, spelling};
use scratchkit_oci::Platform;
use scratchkit_tree::{Content, ImagePath, Resolved, Unresolved};
use std::rc::Rc;

/// Linux follows this many `#!` lines.
const MAX_SCRIPTS: usize = 5;

impl Container<'_> {
    /// `program` is a path, or a name on PATH.
    pub(crate) fn check_program(&self, program: &str) -> Result<()> {
        self.check_found(&self.find_program(program)?)
    }

    pub(crate) fn check_found(&self, program: &Resolved<'_>) -> Result<()> {
        self.check_file(program, 0)
    }

    pub(crate) fn find_program(&self, program: &str) -> Result<Resolved<'_>> {
        if program.contains('/') {
            return self.resolve(program).map_err(|unresolved| match unresolved {
                Unresolved::Missing { .. } if self.is_dangling(program) => {
                    error!("{program} is a dangling link: {unresolved}", hint = "add its target, or correct the link")
                }
                Unresolved::Missing { .. } => error!("{program} is not in the image", hint = "{}", self.cure(program)),
                other => error!("{program} cannot be reached: {}", self.explain(&other)),
            });
        }
        let path = self.run.var("PATH").unwrap_or(config::DEFAULT_PATH);
        let candidates = path.split(':').map(|folder| if folder.is_empty() { "." } else { folder });
        let files = candidates.filter_map(|folder| self.resolve(format!("{folder}/{program}")).ok());
        // The search passes over a file that cannot be executed, but that one is the cause if no other is found.
        let best = files.filter(|found| !found.entry.is_folder()).min_by_key(|found| !self.may(EXECUTE, found.entry));
        best.with_context(|| error!("{program:?} is not in the image's PATH ({path})", hint = "{}", self.cure(program)))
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
        } else if runtime::tool_names().contains(name) && likely != Some(name) {
            format!("add {name:?} to `tools` under [runtime]")
        } else if let Some(path) = paths.iter().find(|path| Some(name_of(path).as_str()) == likely) {
            format!("did you mean {path}? If not, put it there with an [[add]]")
        } else {
            "put it there with an [[add]]".to_owned()
        }
    }

    fn check_file(&self, found: &Resolved<'_>, scripts: usize) -> Result<()> {
        let (path, content) = (&found.path, self.executable(found)?);
        let head = content.head(HEAD)?;
        if let Some(script) = Script::parse(&head) {
            ensure!(self.may(READ, found.entry), "{}", self.denied("read", found));
            ensure!(scripts < MAX_SCRIPTS, "the `#!` lines from {path} lead in a circle", hint = "name a real program");
            return self.check_script(path, &script, scripts);
        }
        let Some(elf) = self.native_elf(found)? else {
            bail!("{path} is not a Linux program: {}", what_instead(&head, self.platform));
        };
        let Some(loader) = &elf.loader else { return Ok(()) };
        self.check_loader(path, loader)?;
        self.check_libraries(found, elf)
    }

    fn check_loader(&self, path: &ImagePath, loader: &[u8]) -> Result<()> {
        let shown = String::from_utf8_lossy(loader);
        let found = self.resolve(loader).map_err(|unresolved| match unresolved {
            Unresolved::Missing { .. } => Unloadable::error(Check::MissingLibrary, format!(
                "{path} is linked dynamically, and its loader {shown} is not in the image\n\
                 hint: link it statically (CGO_ENABLED=0, -static, or a `cargo` source), or add the loader and its libraries, as `libs = true` does"
            )),
            other => error!("the loader {shown} of {path} cannot be reached: {}", self.explain(&other)),
        })?;
        let usable = self.executable(&found).and_then(|_| self.native_elf(&found)?.context("it is not ELF"));
        usable.map(drop).with_context(|| format!("the loader {shown} of {path} cannot be used"))
    }

    fn executable<'tree>(&self, found: &Resolved<'tree>) -> Result<&'tree Content> {
        let content = found.entry.content().with_context(|| {
            error!(
                "{} is a {}",
                found.path,
                found.entry.noun(),
                hint = "name the program's file; a `path` that is a folder adds its contents"
            )
        })?;
        ensure!(self.may(EXECUTE, found.entry), "{}", self.denied("execute", found));
        Ok(content)
    }

    fn native_elf(&self, found: &Resolved<'_>) -> Result<Option<Rc<Elf>>> {
        let path = &found.path;
        let elf = self
            .loader
            .elf(path, found.entry)
            .map_err(|cause| error!("{path} {cause}", hint = "build or download it again"))?;
        if let Some(elf) = &elf {
            self.check_architecture(path, elf)?;
            ensure!(elf.has_entry_point, "{path} is a library or an object file", hint = "name the linked program");
        }
        Ok(elf)
    }

    pub(crate) fn check_architecture(&self, path: &ImagePath, elf: &Elf) -> Result<()> {
        if elf.platform == Ok(self.platform) {
            return Ok(());
        }
        let message = format!(
            "{path} is built for {}, and the image is for {}\n\
             hint: add the {} build; {{{{arch}}}} in its `path` chooses by platform",
            elf.architecture(),
            self.platform,
            self.platform.architecture()
        );
        Err(Unloadable::error(Check::WrongArchitecture, message))
    }

    fn check_script(&self, path: &ImagePath, script: &Script, scripts: usize) -> Result<()> {
        ensure!(
            !script.ends_in_crlf,
            "the `#!` line of {path} ends in a carriage return (CRLF), which Linux takes as part of a name",
            hint = "save it with LF line ends"
        );
        let interpreter = &script.interpreter;
        ensure!(
            !interpreter.is_empty(),
            "the `#!` line of {path} names no interpreter",
            hint = "name one, by its path"
        );
        // The kernel searches no PATH.
        let as_path = if interpreter.contains('/') { interpreter.clone() } else { format!("./{interpreter}") };
        for name in [&as_path].into_iter().chain(&script.behind_env) {
            self.refuse_splitter_as_interpreter(name)
                .and_then(|()| self.find_program(name))
                .and_then(|found| self.check_file(&found, scripts + 1))
                .with_context(|| format!("the script {path} needs the interpreter {name}"))?;
        }
        Ok(())
    }
}

fn what_instead(head: &[u8], platform: Platform) -> String {
    let rebuild = format!("build it for {platform}");
    let (kind, cure) = match head.trim_ascii_start() {
        _ if head.is_empty() => ("it is empty", "check the step that made it"),
        [0xef, 0xbb, 0xbf, b'#', b'!', ..] => ("a byte-order mark stands before its `#!`", "save it without one"),
        [b'M', b'Z', ..] => ("it is for Windows", &*rebuild),
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => ("it is for macOS", &*rebuild),
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => ("it is an archive", "unpack it first"),
        [b'<', ..] => ("it is an HTML or XML page", "check the download that made it"),
        text if text.starts_with(b"version https://git-lfs") => ("it is a Git LFS pointer", "run `git lfs pull`"),
        _ => ("it has neither an ELF header nor a `#!` line", "a script must start with `#!` and its interpreter"),
    };
    format!("{kind}\nhint: {cure}")
}
