//! The built-in commands. `scratchkit_syntax` has already refused the forms that are not supported.
//!
//! No message quotes an argument, which may be a password.

mod cd;
mod print;

use crate::shell::Shell;
use rustix::fs::Mode;
use scratchkit_bare::number::decimal;
use scratchkit_bare::output::{stdout, write_all};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{files, raw, text};
use scratchkit_syntax::expand::is_name;
use scratchkit_syntax::script_sh::built_ins::{BuiltIn, octal_mask};
use scratchkit_syntax::text::split_at_first;

impl Shell<'_> {
    /// `words` starts with its name.
    pub(crate) fn built_in(&mut self, built_in: BuiltIn, words: &[&[u8]]) -> u8 {
        self.call(built_in, words[0], &words[1..]).unwrap_or_else(|message| {
            let message = text!(words[0], ": ", message);
            if built_in.is_special() { self.give_up(&message) } else { self.complain(&message) }
        })
    }

    fn call(&mut self, built_in: BuiltIn, name: &[u8], arguments: &[&[u8]]) -> Outcome<u8> {
        match (built_in, arguments) {
            (BuiltIn::Colon | BuiltIn::True, _) | (BuiltIn::Exec, []) => {}
            (BuiltIn::False, _) => return Ok(1),
            (BuiltIn::Exec, _) => self.become_program(arguments),
            (BuiltIn::Exit, _) => raw::exit(number(arguments, self.status.into())? as u8),
            (BuiltIn::Export, _) => {
                for argument in arguments {
                    let (name, value) = split_at_first(argument, b'=');
                    self.variables.export(checked(name)?, value);
                }
            }
            (BuiltIn::Unset, [b"-v", names @ ..] | names) => {
                for name in names {
                    self.variables.unset(checked(name)?);
                }
            }
            (BuiltIn::Set, _) => {
                if let Some(new) = self.options.set(arguments).map_err(|refusal| refusal.cause)? {
                    self.arguments.truncate(1);
                    self.arguments.extend(new.iter().map(|word| word.to_vec()));
                }
            }
            (BuiltIn::Shift, _) => match number(arguments, 1)? as usize {
                count if count < self.arguments.len() => drop(self.arguments.drain(1..count + 1)),
                _ => return Err(text!("there are not that many arguments: test $# first")),
            },
            (BuiltIn::Cd, [b"--", operands @ ..] | operands) => self.change_folder(operands.first().copied())?,
            (BuiltIn::Umask, [mask, ..]) => {
                rustix::process::umask(Mode::from_raw_mode(octal_mask(mask).unwrap_or_default()));
            }
            (BuiltIn::Umask, []) => {
                let digits = [9, 6, 3, 0].map(|shift| b'0' + (files::umask() >> shift & 7) as u8);
                return Ok(self.print(&text!(digits.as_slice(), "\n")));
            }
            (BuiltIn::Command, _) => return Ok(self.describe(arguments[1])),
            (BuiltIn::Test, _) => return test(name, arguments),
            (BuiltIn::Echo, _) => return Ok(self.print(&print::echo(arguments))),
            (BuiltIn::Printf, [b"--", operands @ ..] | operands) => {
                let (text, is_valid) = print::format(operands[0], &operands[1..]);
                if !is_valid {
                    self.complain(b"printf: the argument of a %d is no integer");
                }
                return Ok(self.print(&text) | u8::from(!is_valid));
            }
        }
        Ok(0)
    }

    /// `command -v`
    fn describe(&self, name: &[u8]) -> u8 {
        let built_in = BuiltIn::named(name, self.program.is_file).map(|_| name.to_vec());
        built_in.or_else(|| self.variables.find_program(name)).map_or(127, |found| self.print(&text!(found, "\n")))
    }

    fn print(&self, text: &[u8]) -> u8 {
        let result = write_all(stdout(), text).map_err(|errno| self.complain(&text!("write error: ", errno)));
        result.is_err().into()
    }
}

fn test(name: &[u8], arguments: &[&[u8]]) -> Outcome<u8> {
    let operands = match (name, arguments) {
        (b"[", [operands @ .., b"]"]) => operands,
        (b"[", _) => return Err(text!("the `]` is missing: put a blank before it")),
        _ => arguments,
    };
    let holds = scratchkit_tools::test::evaluate(operands);
    holds.map(|holds| u8::from(!holds)).map_err(|_| {
        text!("this is no valid test: put variables in double quotes, and compare only integers with -eq and the like")
    })
}

fn number(arguments: &[&[u8]], default: u32) -> Outcome<u32> {
    arguments.first().map_or(Some(default), |word| decimal(word)).ok_or_else(|| text!("give a number from 0 up"))
}

fn checked(name: &[u8]) -> Outcome<&[u8]> {
    if is_name(name) { Ok(name) } else { Err(text!("a variable's name is not valid: use letters, digits and _")) }
}
