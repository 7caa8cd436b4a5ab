//! Puts a Rust program's list of crates where scanners look for it: in the section `.dep-v0`, as cargo-auditable does.
//!
//! The section is added after linking and is never loaded, so it needs nothing of the linker or of the program.

mod graph;
mod notices;
mod section;

pub use notices::{Notices, Terms};

use anyhow::{Context, Result, ensure};
use graph::Graph;
use std::collections::BTreeMap;
use std::process::Command;

const SECTION: &str = ".dep-v0";
const COMPRESSION_LEVEL: u8 = 9;

/// The crates that one `cargo build` links.
pub struct Crates(Graph);

impl Crates {
    /// `choice` is that build's packages, features and target.
    ///
    /// This asks `cargo tree`, because `cargo metadata` turns on the features of the whole workspace and its tests.
    pub fn of(mut cargo: Command, choice: &[String]) -> Result<Self> {
        let output = cargo.arg("tree").args(choice).args(graph::TREE_FLAGS).output().context("cannot start cargo")?;
        ensure!(output.status.success(), "cargo failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        Graph::parse(&String::from_utf8_lossy(&output.stdout)).map(Self)
    }

    /// Those of a program of `package`. `terms` are by each crate's name and version.
    pub fn notices(&self, package: &str, terms: &BTreeMap<(String, String), Terms>) -> Result<Notices> {
        let mut notices = Notices::of_standard_library();
        for (name, version) in self.0.names(package)? {
            let found = terms.get(&(name.to_owned(), version.to_owned()));
            notices.add_crate(name, version, found.with_context(|| format!("cargo did not describe {name}"))?)?;
        }
        Ok(notices)
    }

    /// Adds the list to a program of `package`. One that has a list already keeps it.
    pub fn embed(&self, package: &str, program: &mut Vec<u8>) -> Result<()> {
        let list = self.0.list(package)?.to_string();
        let compressed = miniz_oxide::deflate::compress_to_vec_zlib(list.as_bytes(), COMPRESSION_LEVEL);
        section::add(program, SECTION, &compressed)
            .with_context(|| format!("the program of {package} is not an ELF file with a table of sections"))
    }
}
