//! Why our `sh` does not run what it is given.

use crate::text::{join, quoted};
use alloc::vec::Vec;

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It was given this file to run.
    Script(Vec<u8>),
    /// It was asked to read commands from its input, by this option or by having none.
    Interactive(Option<Vec<u8>>),
    /// Any other option that it lacks.
    Option(Vec<u8>),
    /// Nothing follows `-c`.
    NoString,
    /// The string is not valid in a real shell either.
    Malformed(&'static str),
    /// The string needs a real shell.
    Unsupported { construct: &'static str, spelling: Vec<u8>, cure: &'static str },
}

impl Refusal {
    /// One line, without the cure.
    pub fn cause(&self) -> Vec<u8> {
        match self {
            Self::Script(file) => join!("cannot run the script ", quoted(file)),
            Self::Interactive(None) => join!("cannot read commands from its input"),
            Self::Interactive(Some(option)) | Self::Option(option) => {
                join!("option ", quoted(option), " is not supported")
            }
            Self::NoString => join!("-c needs a command"),
            Self::Malformed(cause) => join!(cause),
            Self::Unsupported { construct, spelling, .. } => {
                join!(construct, " ", quoted(spelling), " is not supported")
            }
        }
    }

    pub fn cure(&self) -> Option<&'static str> {
        if let Self::Unsupported { cure, .. } = self { Some(cure) } else { None }
    }
}
