//! Which commands are built in, and which of their forms are supported.
//!
//! The parser asks with the words that it can know, and the program asks again when it has expanded the rest.

use super::options::Options;
use super::{IsPresent, Outcome, Refusal, is_among};
use crate::text::split_at_first;
use alloc::vec::Vec;

/// Those of dash and bash that act on the shell's own state, so that no program can stand in for them.
const UNSUPPORTED: &str = "alias bg bind break builtin caller chdir compgen complete continue declare dirs disown enable \
    fc fg getopts hash history jobs let local logout mapfile popd pushd readarray readonly return shopt suspend times \
    type typeset ulimit unalias wait";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    Colon,
    Exec,
    Exit,
    Export,
    Set,
    Shift,
    Unset,
    Cd,
    Command,
    Echo,
    False,
    Printf,
    Test,
    True,
    Umask,
}

impl BuiltIn {
    /// `echo` and `printf` are only in files, so that a string that is handed to `system()` cannot write what it likes.
    pub fn named(name: &[u8], is_file: bool) -> Option<Self> {
        use BuiltIn::*;
        let names = b": exec exit export set shift unset cd command false test [ true umask echo printf";
        let all =
            [Colon, Exec, Exit, Export, Set, Shift, Unset, Cd, Command, False, Test, Test, True, Umask, Echo, Printf];
        let found = *all.get(names.split(|byte| *byte == b' ').position(|known| known == name)?)?;
        (is_file || !matches!(found, Echo | Printf)).then_some(found)
    }

    /// In POSIX's sense: its errors end the script, and assignments before it last.
    pub fn is_special(self) -> bool {
        matches!(self, Self::Colon | Self::Exec | Self::Exit | Self::Export | Self::Set | Self::Shift | Self::Unset)
    }
}

/// The built-in that a command calls, if any. A word that is not known yet is `None`.
pub fn identify(words: &[Option<&[u8]>], is_file: bool, is_present: IsPresent<'_>) -> Outcome<Option<BuiltIn>> {
    let [Some(name), arguments @ ..] = words else { return Ok(None) };
    if let Some(built_in) = BuiltIn::named(name, is_file) {
        return check(built_in, name, arguments).map(|()| Some(built_in));
    }
    let cure = match *name {
        b"." | b"source" => "copy that file's commands here, or run it with `sh FILE`",
        b"eval" => "write the command out",
        b"read" => "pass the value in a variable",
        b"trap" => "leave it out, or handle a failure with `||`",
        name if is_among(name, UNSUPPORTED) => "leave it out",
        name if is_among(name, "echo kill printf pwd") && !is_present(name) => {
            "leave it out, or add a program of that name; a script file has echo and printf"
        }
        _ => return Ok(None),
    };
    Err(Refusal::unsupported("the built-in", name, cure))
}

/// Whether a script may change the variable.
pub(super) fn check_variable(name: &[u8]) -> Outcome {
    if name == b"IFS" {
        Err(Refusal::unsupported("changing", name, "leave it out, and quote the variables"))
    } else {
        Ok(())
    }
}

fn check(built_in: BuiltIn, name: &[u8], arguments: &[Option<&[u8]>]) -> Outcome {
    let refuse = |cure| Err(Refusal::unsupported("this use of", name, cure));
    let has_option = matches!(arguments, [Some([b'-', ..]), ..]);
    match (built_in, arguments) {
        (BuiltIn::Set | BuiltIn::Export, []) => refuse("it lists no variables; use the tool env"),
        (BuiltIn::Set, _) => {
            let mut known = Vec::from_iter(arguments.iter().map_while(|word| *word));
            // The next word may be the name that an `-o` awaits.
            if known.len() < arguments.len() {
                known.push(b"errexit");
            }
            Options::default().set(&known).map(drop)
        }
        (BuiltIn::Unset, [Some(b"-v"), names @ ..]) => check_variables(names),
        (BuiltIn::Cd, [Some(b"--"), _]) => Ok(()),
        (BuiltIn::Cd | BuiltIn::Exec | BuiltIn::Export | BuiltIn::Unset, _) if has_option => {
            refuse("leave out the option")
        }
        (BuiltIn::Export | BuiltIn::Unset, names) => check_variables(names),
        (BuiltIn::Command, [Some(b"-v"), _] | [None, ..]) => Ok(()),
        (BuiltIn::Command, _) => refuse("only `command -v NAME` is"),
        (BuiltIn::Umask, [Some(mask), ..]) if octal_mask(mask).is_none() => refuse("give the mask in octal, as in 027"),
        (BuiltIn::Printf, [Some(b"--"), Some(format), ..]) => check_format(format),
        (BuiltIn::Printf, [Some(b"--"), None, ..]) => Ok(()),
        (BuiltIn::Printf, [] | [Some([b'-', _, ..]), ..]) => {
            refuse("give a format, after `--` if it starts with a dash")
        }
        (BuiltIn::Printf, [Some(format), ..]) => check_format(format),
        (BuiltIn::Test, [operands @ .., Some(b"]")]) if name == b"[" => check_test(operands),
        (BuiltIn::Test, operands) => check_test(operands),
        _ => Ok(()),
    }
}

fn check_variables(words: &[Option<&[u8]>]) -> Outcome {
    words.iter().flatten().try_for_each(|word| check_variable(split_at_first(word, b'=').0))
}

pub fn octal_mask(digits: &[u8]) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0, |mask, digit| Some((mask * 8 + char::from(*digit).to_digit(8)?) & 0o777))
}

fn check_format(mut format: &[u8]) -> Outcome {
    loop {
        format = match format {
            [] => return Ok(()),
            [b'%', b's' | b'd' | b'%', rest @ ..] => rest,
            [b'%', ..] => {
                let spelling = format.get(..2).unwrap_or(format);
                return Err(Refusal::unsupported("printf's conversion", spelling, "only %s, %d and %% are"));
            }
            [_, rest @ ..] => rest,
        };
    }
}

/// What a shell's `test` knows, and ours would fail at. A script would take that for "false".
fn check_test(operands: &[Option<&[u8]>]) -> Outcome {
    let among = |word: &Option<&[u8]>, names| word.is_some_and(|word| is_among(word, names));
    let operator = match operands {
        [_, Some(b"=" | b"==" | b"!="), _] => None,
        [Some(b"!"), rest @ ..] if operands.len() <= 4 => return check_test(rest),
        [operator, _] if among(operator, "-a -g -k -o -t -u -v -G -N -O -R") => *operator,
        [first @ Some(b"(" | b"!"), _, _, _, _, ..] => *first,
        [_, inner @ .., _] => inner.iter().find(|word| among(word, "-a -o < > =~")).copied().flatten(),
        _ => None,
    };
    let cure = "use the operators of the tool test, and join tests with && and ||";
    operator.map_or(Ok(()), |operator| Err(Refusal::unsupported("test's operator", operator, cure)))
}
