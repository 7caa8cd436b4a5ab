//! The builder, run as users run it. These tests need no root and no other program.

mod aftermath;
mod archives;
mod audit;
mod cache;
mod commands;
mod debian;
mod definition;
mod diff;
mod faults;
mod fleet;
mod image_tests;
mod images;
mod launch;
mod libraries;
mod lock;
mod outputs;
mod program;
mod recipes;
mod release_flags;
mod reproducible;
mod server;
mod sources;
mod start_checks;
mod support;
mod system;
