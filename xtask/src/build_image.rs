//! `cargo xtask build-image`: the shipped images, by name.

use crate::workspace::Workspace;
use anyhow::{Context, Result};
use clap::Parser;
use scratchkit::build::{Arguments, run_all};
use scratchkit::terminal;
use std::ffi::OsString;
use std::fs;
use std::process::ExitCode;

const WRONG_USAGE: u8 = 2;

/// Flags that name one output, which a second image would overwrite.
const OUTPUT_FLAGS: [&str; 6] = ["--archive", "--digest-file", "--reference-file", "--sbom", "--provenance", "--junit"];

/// The arguments of `scratchkit build`.
#[derive(Parser)]
#[command(name = "cargo xtask build-image")]
struct Build {
    #[command(flatten)]
    arguments: Arguments,
}

pub fn run(workspace: &Workspace, arguments: &[String]) -> Result<ExitCode> {
    let first_flag = arguments.iter().position(|argument| argument.starts_with('-')).unwrap_or(arguments.len());
    let (names, flags) = arguments.split_at(first_flag);
    let names = if names.is_empty() { &["base".to_owned()] } else { names };
    let has_flag = |flag: &str| flags.iter().any(|given| given.split('=').next() == Some(flag));

    if let Some(flag) = OUTPUT_FLAGS.into_iter().find(|flag| names.len() > 1 && has_flag(flag)) {
        eprintln!("error: {flag} names one output, but there are {} images\nhint: build them one by one", names.len());
        return Ok(WRONG_USAGE.into());
    }
    let known = known_images(workspace)?;
    if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
        eprintln!("error: there is no image named `{unknown}`\nhint: the images are: {}", known.join(", "));
        return Ok(WRONG_USAGE.into());
    }

    // One call writes one layout. Images with a folder each share their layers through the cache.
    let is_one_layout = has_flag("--out") || has_flag("-o");
    let mut calls = Vec::new();
    for names in names.chunks(if is_one_layout { names.len() } else { 1 }) {
        let mut words = vec![OsString::from("cargo xtask build-image")];
        words.extend(names.iter().map(|name| workspace.definition(name).into()));
        if !is_one_layout {
            words.extend(["--out".into(), workspace.target.join("images").join(&names[0]).into()]);
        }
        words.extend(flags.iter().map(OsString::from));
        calls.push(Build::parse_from(words).arguments);
    }
    Ok(run_all(calls).unwrap_or_else(|error| {
        terminal::report(&error);
        ExitCode::FAILURE
    }))
}

fn known_images(workspace: &Workspace) -> Result<Vec<String>> {
    let images = workspace.root.join("images");
    let mut names = Vec::new();
    for entry in fs::read_dir(&images).with_context(|| format!("cannot list {}", images.display()))? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| workspace.definition(name).is_file());
    names.sort();
    Ok(names)
}
