//! `scratchkit diff`: how two images differ, for people and for programs.

use crate::terminal::{self, Terminal, printable};
use indicatif::HumanBytes;
use scratchkit_builder::diff::{self, Change, Comparison, Report};
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use serde_json::{Value, json};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// The older image: a layout (DIR or DIR:TAG), an archive, or a registry reference
    a: String,
    /// The newer image
    b: String,
    /// Compare only this platform [default: all]
    #[arg(long, value_name = "OS/ARCH")]
    platform: Option<Platform>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// As for GNU's diff, whose 1 says that they differ.
const FAILED: u8 = 2;

pub fn run(arguments: &Arguments) -> ExitCode {
    compare(arguments).unwrap_or_else(|error| {
        terminal::report(&error);
        FAILED.into()
    })
}

fn compare(arguments: &Arguments) -> Result<ExitCode> {
    let report = diff::compare(&arguments.a, &arguments.b, arguments.platform, &Terminal)?;
    if arguments.json { terminal::print_json(&report_json(&report)) } else { terminal::print(report_text(&report)) }?;
    Ok(if report.differs() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub fn report_text(report: &Report) -> String {
    if !report.differs() {
        return format!("both are {}\n", report.a);
    }
    let mut lines = vec![format!("A {}", report.a), format!("B {}", report.b)];
    for image in &report.images {
        lines.extend([String::new(), image.platform.clone()]);
        lines.extend(image_lines(image).iter().map(|line| format!("  {line}")));
    }
    if report.images.iter().all(|image| image.a == image.b) {
        lines.extend([String::new(), "only the index differs".to_owned()]);
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

pub fn report_json(report: &Report) -> Value {
    let images: Vec<Value> = report.images.iter().map(image_json).collect();
    json!({ "same": !report.differs(), "a": report.a, "b": report.b, "images": images })
}

fn pull_size(image: &Comparison) -> u64 {
    image.to_pull.iter().fold(0, |sum, size| size.saturating_add(sum))
}

fn image_lines(image: &Comparison) -> Vec<String> {
    let mut lines = match (&image.a, &image.b) {
        (_, None) => return vec!["only in A".to_owned()],
        (a, b) if a == b => return vec!["the same".to_owned()],
        (None, _) => vec!["only in B".to_owned()],
        _ => image_changes(image),
    };
    let (size, count) = (HumanBytes(pull_size(image)), image.to_pull.len());
    lines.push(format!("a node that holds A pulls {size} in {count} layer{}", if count == 1 { "" } else { "s" }));
    lines
}

fn image_changes(image: &Comparison) -> Vec<String> {
    let files = &image.files;
    let mut paths: Vec<String> = files.added.iter().map(|path| format!("+ {path}")).collect();
    paths.extend(files.removed.iter().map(|path| format!("- {path}")));
    paths.extend(files.changed.iter().map(|(path, changes)| {
        format!("~ {path}: {}", changes.iter().map(file_change).collect::<Vec<_>>().join(", "))
    }));
    paths.extend(files.retimed.first().map(|first| match files.retimed.len() - 1 {
        0 => format!("~ {first}: only the time"),
        more => format!("~ {first} and {more} more: only the time"),
    }));
    let listed = |changes: &[Change]| changes.iter().map(change_line).collect::<Vec<_>>();
    let mut lines = Vec::new();
    for (title, rows) in [("config", listed(&image.config)), ("packages", listed(&image.packages)), ("files", paths)] {
        lines.extend((!rows.is_empty()).then(|| title.to_owned()));
        lines.extend(rows.iter().map(|row| format!("  {row}")));
    }
    if lines.is_empty() {
        lines.push("the same settings and files, with other layers, history or encoding".to_owned());
    }
    lines
}

fn image_json(image: &Comparison) -> Value {
    let listed = |changes: &[Change]| changes.iter().map(change_json).collect::<Value>();
    let files = &image.files;
    let changed: Value =
        files.changed.iter().map(|(path, changes)| json!({ "path": path, "changes": listed(changes) })).collect();
    json!({
        "platform": image.platform,
        "a": image.a,
        "b": image.b,
        "config": listed(&image.config),
        "packages": listed(&image.packages),
        "files": { "added": files.added, "removed": files.removed, "changed": changed, "retimed": files.retimed },
        "pull": { "size": pull_size(image), "layers": image.to_pull.len() },
    })
}

pub fn change_json(change: &Change) -> Value {
    json!({ "name": change.name, "a": change.a, "b": change.b })
}

pub fn change_line(change: &Change) -> String {
    match change {
        Change { name, a: Some(a), b: Some(b) } => format!("~ {name}: {a} -> {b}"),
        Change { name, a: Some(a), b: None } => format!("- {name}: {a}"),
        Change { name, b, .. } => format!("+ {name}: {}", b.as_deref().unwrap_or_default()),
    }
}

/// Two digests would tell a person nothing.
fn file_change(change: &Change) -> String {
    let [a, b] = [&change.a, &change.b].map(|side| side.as_deref().unwrap_or("none"));
    if change.name == "content" { change.name.clone() } else { format!("{} {a} -> {b}", change.name) }
}
