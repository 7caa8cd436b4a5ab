//! Results go to stdout; progress and errors to stderr.

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use scratchkit_builder::{Need, Observer};
use scratchkit_common::{Context, Error, Result};
use scratchkit_oci::ImageSet;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

/// A reader that has had enough, such as `head`, is no failure.
pub fn print(result: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(result.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(format!("{value:#}\n"))
}

/// A line for people, beside the result.
pub fn note(line: &str) {
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub fn report(error: &Error) {
    let lines: Vec<String> = format!("{error:#}").lines().map(printable).collect();
    let message = lines.join("\n").replace("\nhint:", &format!("\n{HINT}hint:{HINT:#}"));
    note(&format!("{ERROR}error:{ERROR:#} {message}"));
}

/// Text from an image or a file name, made safe for one line of a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// It is drawn only on a terminal, and leaves nothing behind.
pub fn progress(what: &'static str, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{bar:30}] {bytes}/{total_bytes}").expect("a fixed template");
    ProgressBar::new(bytes)
        .with_style(style.progress_chars("=> "))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}

/// The same, where the total is not known.
pub fn transfer(what: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bytes} at {bytes_per_sec}").expect("a fixed template");
    ProgressBar::no_length().with_style(style).with_message(what).with_finish(ProgressFinish::AndClear)
}

/// Shows notes, and a count of downloaded bytes from the first one on.
#[derive(Default)]
pub struct Watcher {
    downloads: OnceLock<ProgressBar>,
    other_bar: Option<ProgressBar>,
    /// What starts each line.
    subject: String,
}

impl Watcher {
    /// One that keeps clear of `bar`, and names the `definition` that each line is about.
    pub fn beside(bar: &ProgressBar, definition: Option<&Path>) -> Self {
        let subject = definition.map(|path| format!("{}: ", path.display())).unwrap_or_default();
        Self { downloads: OnceLock::new(), other_bar: definition.map(|_| bar.clone()), subject }
    }

    fn show(&self, style: Style, label: &str, text: &str) {
        let show = || note(&format!("{style}{label}:{style:#} {}", printable(&format!("{}{text}", self.subject))));
        self.downloads.get().or(self.other_bar.as_ref()).map_or_else(show, |bar| bar.suspend(show));
    }
}

impl Observer for Watcher {
    fn note(&self, text: &str) {
        self.show(HINT, "note", text);
    }

    fn warn(&self, text: &str) {
        self.show(WARNING, "warning", text);
    }

    fn downloaded(&self, bytes: u64) {
        self.downloads.get_or_init(|| transfer("downloading")).inc(bytes);
    }
}

/// Opens an IMAGE argument.
pub fn open_image(location: &str, need: Need) -> Result<ImageSet> {
    scratchkit_builder::open_image(location, need, &Watcher::default())
}
