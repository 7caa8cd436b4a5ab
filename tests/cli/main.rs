//! The builder, run as users run it. These tests need no root and no other program.

mod archives;
mod commands;
mod definition;
mod image_tests;
mod images;
mod launch;
mod lock;
mod outputs;
mod reproducible;
mod server;
mod sources;
mod start_checks;
mod support;
mod system;
