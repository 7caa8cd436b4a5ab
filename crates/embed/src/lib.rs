//! The programs that run inside images. The build script compiles them, so an installed builder needs no checkout.

/// A statically linked program.
pub struct Program {
    pub name: &'static str,
    /// The architecture, by Rust's name for it.
    pub arch: &'static str,
    pub bytes: &'static [u8],
    /// The paragraphs that give the licences of its crates.
    pub notices: &'static [&'static str],
}

/// Every program, for every architecture that this builder was compiled with.
pub static PROGRAMS: &[Program] = &include!(concat!(env!("OUT_DIR"), "/programs.rs"));

pub fn program(name: &str, arch: &str) -> Option<&'static Program> {
    PROGRAMS.iter().find(|program| program.name == name && program.arch == arch)
}
