//! What a program needs in order to run with no C library: an entry point, its arguments, output and error texts.
//!
//! A program is a `no_std` library with a `fn(Invocation) -> u8`, and a binary that passes it to [`entry!`].
#![no_std]

extern crate alloc;

pub mod diagnosis;
pub mod exec;
pub mod files;
mod invocation;
pub mod mode;
pub mod options;
pub mod output;
pub mod path;
#[allow(unsafe_code)]
pub mod raw;
mod reason;
pub mod report;
pub mod signal;
pub mod staged;
pub mod sync;

pub use invocation::Invocation;
pub use reason::reason;
pub use scratchkit_syntax::number;
pub use scratchkit_syntax::text::without_mark;
