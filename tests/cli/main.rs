//! The builder, run as users run it. These tests need no root and no other program.

mod archives;
mod audit;
mod commands;
mod debian;
mod libraries;
mod images;
mod lock;
mod server;
mod definition;
mod image_tests;
mod launch;
mod outputs;
mod reproducible;
mod sources;
mod start_checks;
mod support;
mod system;
