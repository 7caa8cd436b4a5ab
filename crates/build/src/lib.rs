//! Turns a definition into checked file trees, ready to be written as images.
//!
//! An error's message may end in a line that starts with `hint: `.

mod accounts;
mod checks;
mod config;
mod definition;
mod image_tests;
mod launch;
mod plan;
mod runtime;
mod sources;
mod spelling;
mod system;

pub use definition::schema;
pub use image_tests::{Expected, FileState, Output, Test, TestRun};
pub use plan::{Plan, Request};
