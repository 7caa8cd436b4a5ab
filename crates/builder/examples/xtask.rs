//! Builds an image as your own xtask would: `cargo run --release --example xtask -- DEFINITION DIR`.
//!
//! It writes an OCI layout into `DIR`, and prints the digest that `scratchkit build DEFINITION --out DIR` prints.

use scratchkit_builder::{BuildOptions, Definition, Observer, Outputs, build};
use std::error::Error;
use std::process::ExitCode;

/// The library prints nothing, so this chooses what is shown.
struct Log;

impl Observer for Log {
    fn note(&self, text: &str) {
        eprintln!("note: {text}");
    }

    fn compiler_output(&self, line: &str) {
        eprintln!("{line}");
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [definition, folder] = &arguments[..] else { return Err("usage: xtask DEFINITION DIR".into()) };

    let options = BuildOptions { outputs: Outputs::layout(folder), ..BuildOptions::default() };
    let built = build(&Definition::from_file(definition), &options, &Log)?;
    for finding in built.findings() {
        eprintln!("{}: {}: {}", finding.severity, finding.check, finding.message);
    }
    println!("{}", built.digest);
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
