//! Our `script-sh` parses all of its input before it runs any, so the build can tell what it would refuse.

use super::container::{Container, text};
use super::splitter::is_signed;
use crate::finding::{Checked, Finding, unloadable};
use crate::mounts;
use scratchkit_syntax::script_sh::built_ins::BuiltIn;
use scratchkit_syntax::script_sh::options::{self, Source};
use scratchkit_syntax::script_sh::tree::{Kind, Pipeline, Program, When, Word};
use scratchkit_syntax::script_sh::{self, MAX_FILE_SIZE, Refusal};
use scratchkit_tree::{Entry, Resolved};

/// Whether this is our `script-sh`, of any release.
pub(crate) fn is_script_sh(entry: &Entry) -> bool {
    is_signed(entry, script_sh::SIGNATURE)
}

impl Container<'_> {
    /// For a command of the image. Of a string only the first program is checked, because it may create the others.
    pub(crate) fn check_script_sh(&self, program: &str, arguments: &[&[u8]]) -> Checked {
        let is_mounted = |file: &Resolved<'_>| mounts::covers(self.tree, self.run, &file.path);
        let string = self.parse_input(program, arguments, &is_mounted)?;
        self.check_first_program(&string.as_ref().map(first_program).unwrap_or_default())
    }

    /// For the interpreter that a `#!` line leads to. Any other than `script-sh` passes.
    pub(crate) fn check_interpreted(&self, name: &str, interpreter: &Entry, arguments: &[&[u8]]) -> Checked {
        if is_script_sh(interpreter) { self.parse_input(name, arguments, &|_| false).map(drop) } else { Ok(()) }
    }

    /// Returns the commands of a `-c` string.
    fn parse_input(
        &self,
        program: &str,
        arguments: &[&[u8]],
        is_mounted: &dyn Fn(&Resolved<'_>) -> bool,
    ) -> Checked<Option<Program>> {
        let is_present = |name: &[u8]| self.find_program(&text(name)).is_ok();
        let mut request = options::request(arguments).map_err(|refusal| refused(program, "this", &refusal))?;
        match request.source {
            Source::String(string) => match script_sh::parse_string(string, &is_present) {
                Ok(parsed) => Ok(Some(parsed).filter(|_| !request.only_checks)),
                Err(refusal) => Err(refused(program, "this", &refusal)),
            },
            Source::File(path) => {
                // A missing script is the business of `check_script_argument`.
                let Some(file) = self.resolve(path).ok().filter(|file| !is_mounted(file)) else { return Ok(None) };
                let Some(content) = file.entry.content() else { return Ok(None) };
                let bytes = content.head(MAX_FILE_SIZE as u64 + 1)?;
                match script_sh::parse_file(&bytes, program.as_bytes(), &mut request.options, &is_present) {
                    Ok(_) => Ok(None),
                    Err(refusal) => Err(refused(program, &file.path.to_string(), &refusal)),
                }
            }
            // With flags alone, the container's arguments bring the rest.
            Source::NoString | Source::Input(None) => Ok(None),
            Source::Input(Some(option)) => {
                let message = format!("{program} would refuse the option {}", text(option));
                Err(unloadable(
                    message,
                    "the tool `script-sh` is never interactive: give it -c and a string, or a file",
                ))
            }
        }
    }
}

fn refused(program: &str, what: &str, Refusal { line, cause, cure }: &Refusal) -> Box<Finding> {
    let line = if *line == 0 { String::new() } else { format!("line {line}: ") };
    let hint = format!("{cure}; the tool `script-sh` is no full shell");
    unloadable(format!("{program} would refuse {what}: {line}{}", text(cause)), hint)
}

/// The known words of a program that the string starts with, unless it is prepared for that program to be missing.
fn first_program(string: &Program) -> Vec<Vec<u8>> {
    let [first, rest @ ..] = &string.list[..] else { return Vec::new() };
    let is_exit = |pipeline| known_words(pipeline).first().is_some_and(|name| name == b"exit");
    let has_fallback = rest.iter().any(|pipeline| pipeline.when == When::AfterFailure && !is_exit(pipeline));
    let words = known_words(first);
    match words.first().and_then(|name| BuiltIn::named(name, false)) {
        Some(BuiltIn::Exec) => words[1..].to_vec(),
        None if !has_fallback => words,
        _ => Vec::new(),
    }
}

/// Those before the first variable. An assignment may change PATH, so then there are none.
fn known_words(pipeline: &Pipeline) -> Vec<Vec<u8>> {
    match pipeline.commands.first().map(|command| &command.kind) {
        Some(Kind::Simple { assignments: 0, words }) => words.iter().map_while(Word::literal).collect(),
        _ => Vec::new(),
    }
}
