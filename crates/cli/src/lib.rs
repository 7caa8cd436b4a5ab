//! The command line: it parses arguments, calls `scratchkit_builder`, and shows the result. It is a library only so that
//! `cargo xtask build-image` takes the same flags.
#![allow(rustdoc::broken_intra_doc_links, reason = "clap prints the comments, whose brackets are TOML's")]

pub mod build;
mod cache;
mod check;
mod definition_flags;
mod diff;
mod junit;

mod inspect;
pub mod interrupt;
mod lock;
mod lock_report;
mod ls;
mod merge;
mod metadata;
mod new;
mod outputs;
mod push;
mod rebase;
mod run;
pub mod terminal;
mod test;
mod verify;

use clap::{CommandFactory, Parser};
use scratchkit_common::Result;
use std::process::ExitCode;

/// Builds FROM-scratch OCI images from a short TOML file, with no daemon and no root.
#[derive(Parser)]
#[command(name = "scratchkit", version)]
enum Command {
    /// Start a definition, for the Python, Node, Java, Go or Rust project in the folder
    New(new::Arguments),
    /// Build images, and print their digests
    Build(Box<build::Arguments>),
    /// Pin remote inputs in image.lock, or check them for updates
    Lock(lock::LockArguments),
    /// Collect every locked input into a folder, for --offline
    Vendor(lock::VendorArguments),
    /// Show an image's configuration and layers
    Inspect(inspect::Arguments),
    /// List an image's files, with where each came from
    Ls(ls::Arguments),
    /// Audit any images: what cannot load, and what should not be in them
    Check(check::Arguments),
    /// Show how two images differ
    Diff(diff::Arguments),
    /// Join images for different platforms into one index, and print its digest
    Merge(merge::Arguments),
    /// Put an image on another base, without its sources, and print its digest
    Rebase(rebase::Arguments),
    /// Upload images to a registry, and print their digests
    Push(push::Arguments),
    /// Build a definition again, and compare the result with an image
    Verify(verify::Arguments),
    /// Run an image, or build a definition and run it, with no daemon and no root
    Run(run::Arguments),
    /// Run the [[test]] entries of definitions, on a new build or on an image that exists
    Test(test::Arguments),
    /// Show or prune the cache
    Cache(cache::Arguments),
    /// Print the JSON Schema of image.toml, for editors
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        terminal::report(&error);
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::New(arguments) => new::run(&arguments)?,
        Command::Build(arguments) => return build::run(*arguments),
        Command::Lock(arguments) => return lock::lock(&arguments),
        Command::Vendor(arguments) => return lock::vendor(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments)?,
        Command::Ls(arguments) => ls::run(&arguments)?,
        Command::Check(arguments) => return check::run(&arguments),
        Command::Diff(arguments) => return Ok(diff::run(&arguments)),
        Command::Merge(arguments) => merge::run(&arguments)?,
        Command::Rebase(arguments) => rebase::run(arguments)?,
        Command::Push(arguments) => push::run(&arguments)?,
        Command::Verify(arguments) => return verify::run(&arguments),
        Command::Run(arguments) => return run::run(arguments),
        Command::Test(arguments) => return test::run(&arguments),
        Command::Cache(arguments) => cache::run(&arguments)?,
        Command::Schema => terminal::print_json(&scratchkit_builder::schema())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "scratchkit", &mut script);
            terminal::print(script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
