//! The licences and notices of the crates in a program, which whoever passes the program on must pass on too.
//!
//! They are paragraphs in Debian's control format: one for each crate, and one for each text, which crates share.

use anyhow::{Context, Result};
use cargo_metadata::Package;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// How the names of licence files start.
const STEMS: [&str; 6] = ["license", "licence", "copying", "copyright", "notice", "unlicense"];
/// Rust's own libraries may be taken under the same licence as scratchkit.
const APACHE: &str = include_str!("../../../LICENSE");

/// What a crate's `Cargo.toml` says of its terms.
#[derive(Default)]
pub struct Terms {
    pub license: Option<String>,
    pub license_file: Option<PathBuf>,
    pub authors: Vec<String>,
    pub repository: Option<String>,
    /// Where its licence files may be. The first folder that has any counts.
    pub folders: Vec<PathBuf>,
}

impl Terms {
    pub fn of(package: &Package, workspace: &Path) -> Self {
        let folder = package.manifest_path.as_std_path().parent().unwrap_or(workspace);
        // The members of a workspace often share the files at its top. So do those of a git repository, whose top
        // cargo marks.
        let checkout = folder.ancestors().find(|it| it.join(".cargo-ok").exists());
        let top = if package.source.is_some() { checkout } else { folder.starts_with(workspace).then_some(workspace) };
        Self {
            license: package.license.clone(),
            license_file: package.license_file().map(Into::into),
            authors: package.authors.clone(),
            repository: package.repository.clone(),
            folders: [folder].into_iter().chain(top).map(Path::to_owned).collect(),
        }
    }

    fn texts(&self) -> Result<Vec<String>> {
        let mut files = self.folders.iter().map(|it| licence_files(it)).find(|it| !it.is_empty()).unwrap_or_default();
        files.extend(self.license_file.clone().filter(|file| file.is_file()));
        let read = |file: &PathBuf| fs::read(file).with_context(|| format!("cannot read {}", file.display()));
        files.iter().map(|file| Ok(String::from_utf8_lossy(&read(file)?).into_owned())).collect()
    }
}

fn licence_files(folder: &Path) -> Vec<PathBuf> {
    let children = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_licence = |path: &PathBuf| {
        let name = name(path);
        STEMS.iter().any(|stem| name.starts_with(stem))
            && ![".rs", ".toml", ".json"].iter().any(|it| name.ends_with(it))
    };
    let opened = |path: PathBuf| if name(&path) == "licenses" { children(&path).collect() } else { vec![path] };
    children(folder).filter(is_licence).flat_map(opened).filter(|path| path.is_file()).collect()
}

/// The paragraphs of several programs can be joined, and each is then there once.
#[derive(Default)]
pub struct Notices(pub BTreeSet<String>);

impl Notices {
    pub(crate) fn of_standard_library() -> Self {
        let mut notices = Self::default();
        let text = notices.add_text(APACHE);
        let head = "Component: Rust's standard library\nAuthors: The Rust Project Developers";
        notices.0.insert(format!("{head}\nLicense: MIT OR Apache-2.0\nTexts: {text}\n"));
        notices
    }

    pub(crate) fn add_crate(&mut self, name: &str, version: &str, terms: &Terms) -> Result<()> {
        let texts = BTreeSet::from_iter(terms.texts()?.iter().map(|text| self.add_text(text)));
        let fields = [
            ("Crate", name.to_owned()),
            ("Version", version.to_owned()),
            ("Authors", terms.authors.join("; ")),
            // An address with a login stays out.
            ("Repository", terms.repository.clone().filter(|it| !it.contains('@')).unwrap_or_default()),
            ("License", terms.license.clone().unwrap_or_default()),
            ("Texts", Vec::from_iter(texts).join(" ")),
        ];
        let stated = fields.iter().filter(|(_, value)| !value.trim().is_empty());
        let line = |(key, value): &(&str, String)| format!("{key}: {}\n", value.replace(['\r', '\n'], " "));
        self.0.insert(stated.map(line).collect());
        Ok(())
    }

    /// Returns the name by which crates refer to it.
    fn add_text(&mut self, text: &str) -> String {
        let lines = text.trim_start_matches('\u{feff}').trim().lines().map(str::trim);
        let body = String::from_iter(lines.map(|line| format!(" {}\n", if line.is_empty() { "." } else { line })));
        let name = format!("{:016x}", xxh3_64(body.as_bytes()));
        self.0.insert(format!("Text: {name}\n{body}"));
        name
    }

    /// The file's path in an image, and its text. The path depends on the text, so that it never hides, or conflicts
    /// with, the notices of another build of `program` that came in with another image.
    pub fn file(&self, program: &str) -> (String, String) {
        let text = Vec::from_iter(self.0.iter().map(String::as_str)).join("\n");
        (format!("/usr/share/licenses/{program}/crates-{:08x}.txt", xxh3_64(text.as_bytes()) as u32), text)
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_make_no_other_text() {
    let mut notices = Notices::default();
    let name = notices.add_text("Ours\n\n  and yours\n");
    assert_eq!(notices.add_text("\u{feff}Ours\r\n\r\n  and yours\r\n\r\n"), name);
    assert_eq!(notices.file("app").1, format!("Text: {name}\n Ours\n .\n and yours\n"));
}
