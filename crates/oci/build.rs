//! Tells the crate which libdeflate it is linked with, which that library does not say at run time.

use std::path::Path;

fn main() {
    // libdeflate-sys sets this unless it links the system's library.
    let header = std::env::var_os("DEP_LIBDEFLATE_INCLUDE").map(|folder| Path::new(&folder).join("libdeflate.h"));
    let text = header.map(|header| std::fs::read_to_string(header).expect("libdeflate-sys wrote it"));
    let version = text.as_deref().map_or("system", |text| {
        let line = text.lines().find_map(|line| line.strip_prefix("#define LIBDEFLATE_VERSION_STRING"));
        line.expect("libdeflate.h gives its version").trim().trim_matches('"')
    });
    println!("cargo::rustc-env=LIBDEFLATE_VERSION={version}");
    println!("cargo::rerun-if-changed=build.rs");
}
