//! The builder, run as users run it. These tests need no root and no other program.

mod archives;
mod commands;
mod definition;
mod diff;
mod image_tests;
mod images;
mod launch;
mod lock;
mod outputs;
mod release_flags;
mod reproducible;
mod server;
mod sources;
mod start_checks;
mod support;
mod system;
