//! One parser for each thing that both the builder and a program inside an image must understand.
//!
//! The builder predicts what an image will do by calling the code that will do it. Nothing here makes a system call,
//! and nothing uses `core::fmt`, which would double the size of the smallest programs. Words are bytes, as in Linux.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod env;
pub mod expand;
pub mod format;
pub mod init;
pub mod launch;
pub mod number;
pub mod options;
pub mod pattern;
pub mod regex;
pub mod script;
pub mod script_sh;
pub mod settings;
pub mod sh;
pub mod signal;
pub mod step;
pub mod template;
#[cfg(test)]
mod tests;
pub mod text;

/// The error is a message that names the cause and, where there is one, the cure.
pub type Outcome<T = ()> = Result<T, alloc::vec::Vec<u8>>;

/// Gives the value of an environment variable.
pub type Lookup<'a, 'value> = &'a dyn Fn(&[u8]) -> Option<&'value [u8]>;
