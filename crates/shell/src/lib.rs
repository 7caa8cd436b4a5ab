//! Works out what a shell script does to a tree of files, without running any program.
//!
//! The shell and the usual commands for files and text are modelled here, and a [`System`] adds its own. Any other
//! program changes nothing, and prints [`UNKNOWN`]. That mark spreads to all that is made of it, so a key, a password or
//! a date can never reach a file as if it were known. There is no clock, no randomness and no way out of the tree.

mod call;
mod commands;
mod machine;
mod options;
mod pattern;
mod run;
mod syntax;
mod text;

pub use call::{Call, Program, Status, status};
pub use machine::Machine;
pub use options::Options;
pub use run::{Report, System, Treatment, run_script};
pub use syntax::command_names;
pub use text::{UNKNOWN, decode, encode};
