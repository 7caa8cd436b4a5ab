//! Finding out what a program's name stands for, and the programs that only start another.

use super::state::{Flow, Shell, Treatment};
use crate::call::{Call, Program, Status};
use crate::commands;
use crate::options::Options;
use crate::text::{UNKNOWN, base_name, decode};
use scratchkit_syntax::script::{self, Script};

const PATH: [&str; 4] = ["/usr/sbin", "/usr/bin", "/sbin", "/bin"];
const SHELLS: [&str; 3] = ["sh", "dash", "bash"];

impl Shell<'_> {
    pub(super) fn is_modelled(&self, name: &str) -> bool {
        let is_systems = matches!(self.system.treatment(name), Some(Treatment::Modelled | Treatment::StandIn(_)));
        is_systems || commands::find(name).is_some() || matches!(name, "which" | "find" | "xargs" | "env" | "sh")
    }

    pub(super) fn run_program(&mut self, words: &[String]) -> Flow {
        self.nested(|shell| {
            let Some(name) = words.first().map(|program| base_name(program)) else { return Ok(0) };
            if let Some(status) = shell.follow(name, words)? {
                return Ok(status);
            }
            let is_expected =
                matches!(shell.system.treatment(name), Some(Treatment::Skipped)) || name.contains(UNKNOWN);
            let unmodelled = (!is_expected && !name.is_empty()).then(|| name.to_owned());
            shell.report.not_followed.extend(unmodelled.clone().filter(|_| !shell.is_asking()));
            shell.machine.unmodelled.replace(unmodelled);
            shell.guess()
        })
    }

    fn follow(&mut self, name: &str, words: &[String]) -> Flow<Status> {
        let arguments = &words[1..];
        match self.system.treatment(name) {
            Some(Treatment::Modelled) => return self.call(name, arguments, None),
            Some(Treatment::StandIn(script)) => return self.run_as_program(script, words.to_vec()).map(Some),
            Some(Treatment::Skipped) => return Ok(None),
            None => {}
        }
        if let Some(program) = commands::find(name) {
            return self.call(name, arguments, Some(program));
        }
        let status = match name {
            "test" => self.test(arguments, false),
            "[" => self.test(&arguments[..arguments.len().saturating_sub(1)], false),
            "which" | "type" => self.locate_all(arguments)?,
            "command" if arguments.first().is_some_and(|flag| flag.eq_ignore_ascii_case("-v")) => {
                self.locate_all(arguments)?
            }
            "command" | "builtin" if !arguments.is_empty() => self.run_words(arguments)?,
            "nice" | "nohup" | "setpriv" => {
                self.run_program(&Options::parse_leading(arguments, "n reuid regid").operands)?
            }
            "env" => self.env(arguments)?,
            "run-parts" => return self.run_parts(arguments),
            "find" => return self.find(arguments),
            "xargs" => return self.xargs(arguments),
            _ if SHELLS.contains(&name) => return self.shell(arguments),
            _ => return self.script(words),
        };
        Ok(Some(status))
    }

    /// Without a `program`, it is the system's.
    fn call(&mut self, name: &str, arguments: &[String], program: Option<Program>) -> Flow<Status> {
        let mut input = self.take_input();
        let mut call = Call {
            name,
            arguments,
            machine: self.machine,
            variables: &mut self.scope.variables,
            output: String::new(),
            input: &mut input,
            folder: &self.scope.folder,
            umask: self.scope.umask,
        };
        let status = if let Some(program) = program { program(&mut call) } else { self.system.run(&mut call) };
        let output = call.output;
        self.leave_input(input);
        self.print(&output).map(|()| status)
    }

    fn locate(&self, name: &str) -> Option<String> {
        let paths =
            if name.contains('/') { vec![self.path(name)] } else { PATH.map(|it| format!("{it}/{name}")).to_vec() };
        paths
            .into_iter()
            .find(|path| self.machine.find(path).is_some_and(|(_, it)| !it.is_folder() && it.meta.mode & 0o111 != 0))
    }

    fn locate_all(&mut self, arguments: &[String]) -> Flow {
        let mut status = 0;
        for name in arguments.iter().filter(|argument| !argument.starts_with('-')) {
            let modelled = self.is_modelled(base_name(name)).then(|| format!("/usr/bin/{}", base_name(name)));
            let function = self.scope.functions.contains_key(name).then(|| name.clone());
            match function.or_else(|| self.locate(name)).or(modelled) {
                Some(path) => self.print(&format!("{path}\n"))?,
                None => status = 1,
            }
        }
        Ok(status)
    }

    /// A program of the tree, if it is a shell script.
    fn script(&mut self, words: &[String]) -> Flow<Status> {
        let Some(path) = self.locate(&words[0]) else { return Ok(None) };
        let head = self.machine.find(&path).and_then(|(_, entry)| entry.content()?.head(script::HEAD as u64).ok());
        let interpreter = Script::parse(head.as_deref().unwrap_or_default())
            .and_then(Result::ok)
            .map(|script| decode(script.argument.filter(|_| script.uses_env()).unwrap_or(script.interpreter)));
        if !interpreter.is_some_and(|it| SHELLS.contains(&base_name(&it))) {
            return Ok(None);
        }
        let text = self.machine.read(&path).unwrap_or_default();
        self.run_as_program(&text, [&[path], &words[1..]].concat()).map(Some)
    }

    fn shell(&mut self, arguments: &[String]) -> Flow<Status> {
        let options = Options::parse_leading(arguments, "o");
        let (text, words) = match options.operands.split_first() {
            Some((text, [])) if options.has("c") => (Some(text.clone()), vec!["sh".to_owned()]),
            Some((text, words)) if options.has("c") => (Some(text.clone()), words.to_vec()),
            Some((file, _)) if matches!(self.system.treatment(base_name(file)), Some(Treatment::Skipped)) => {
                return self.guess().map(Some);
            }
            Some((file, _)) => (self.machine.read(&self.path(file)), options.operands.clone()),
            None => (Some(self.take_input()), vec!["sh".to_owned()]),
        };
        text.map_or(Ok(127), |text| self.run_as_program(&text, words)).map(Some)
    }

    fn env(&mut self, arguments: &[String]) -> Flow {
        let words = Options::parse_leading(arguments, "u unset").operands;
        let (assignments, command) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
        self.subshell(|shell| {
            for (name, value) in assignments.iter().filter_map(|word| word.split_once('=')) {
                shell.set(name, value);
                shell.scope.exported.insert(name.to_owned());
            }
            shell.run_program(command)
        })
    }

    fn run_parts(&mut self, arguments: &[String]) -> Flow<Status> {
        let options = Options::parse(arguments, "a arg").only("a arg test list report v verbose exit-on-error");
        let Some((folder, options)) = options.as_ref().and_then(|it| Some((it.operands.first()?, it))) else {
            return Ok(None);
        };
        let is_part = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        for path in
            self.machine.list(&self.path(folder)).into_iter().filter(is_part).map(|name| format!("{folder}/{name}"))
        {
            if options.has("test list") {
                self.print(&format!("{path}\n"))?;
            } else {
                self.run_program(&Vec::from_iter(
                    [path].into_iter().chain(options.values("a arg").map(str::to_owned)),
                ))?;
            }
        }
        Ok(Some(0))
    }

    fn xargs(&mut self, arguments: &[String]) -> Flow<Status> {
        let Some(options) = Options::parse_leading(arguments, "n I P").only("0 null r no-run-if-empty n I P") else {
            return Ok(None);
        };
        let (input, is_null, mark) = (self.take_input(), options.has("0 null"), options.value("I"));
        let is_separator =
            |c: char| if is_null { c == '\0' } else { c == '\n' || mark.is_none() && c.is_ascii_whitespace() };
        let items = Vec::from_iter(input.split(is_separator).filter(|item| !item.is_empty()).map(str::to_owned));
        let command = if options.operands.is_empty() { &vec!["echo".to_owned()] } else { &options.operands };
        let batch = mark.map(|_| 1).or(options.value("n").and_then(|it| it.parse().ok())).unwrap_or(items.len());
        let mut status = 0;
        for items in items.chunks(batch.max(1)) {
            let words = match mark {
                Some(mark) => command.iter().map(|word| word.replace(mark, &items[0])).collect(),
                None => [command, items].concat(),
            };
            status = status.max(self.run_program(&words)?);
        }
        Ok(Some(status))
    }
}
