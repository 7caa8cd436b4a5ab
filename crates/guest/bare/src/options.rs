//! Command lines in GNU's style, from the arguments as a process gets them.

use core::ffi::CStr;
use scratchkit_syntax::Outcome;

pub use scratchkit_syntax::options::{CommandLine, Spec, Takes};

/// Parses the arguments that follow the program's name. The error is a message that names the option at fault.
pub fn parse<'a, Key: Copy>(specs: &[Spec<Key>], args: &[&'a CStr]) -> Outcome<CommandLine<'a, Key>> {
    scratchkit_syntax::options::parse(specs, args.iter().map(|arg| arg.to_bytes()))
}
