//! Results go to stdout; progress and errors to stderr.

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use scratchkit_common::{Context, Error, Observer, Result, Task};
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

/// The one progress bar, and the task that it shows. It is drawn only on a terminal, and any other output removes it.
static BAR: Mutex<Option<(Task, ProgressBar)>> = Mutex::new(None);

fn bar() -> MutexGuard<'static, Option<(Task, ProgressBar)>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

fn clear_bar() {
    bar().take().inspect(|(_, bar)| bar.finish_and_clear());
}

/// A reader that has had enough, such as `head`, is no failure.
pub fn print(result: impl AsRef<[u8]>) -> Result<()> {
    clear_bar();
    let mut stdout = io::stdout().lock();
    match stdout.write_all(result.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(format!("{value:#}\n"))
}

/// The JSON of a command that takes one thing or several.
pub fn one_or_list(values: impl Iterator<Item = serde_json::Value>) -> serde_json::Value {
    let mut values = Vec::from_iter(values);
    if values.len() == 1 { values.remove(0) } else { values.into() }
}

/// A line for people, beside the result.
pub fn note(line: &str) {
    clear_bar();
    write_line(line);
}

fn write_line(line: &str) {
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// A line end in a file's name stays inside its line, where a CI system cannot take what follows for a command.
pub fn report(error: &Error) {
    note(&format!("{ERROR}error:{ERROR:#} {}", printable(&error.message())));
    error.details().iter().for_each(|line| note(&printable(line)));
    error.hint().inspect(|hint| note(&format!("{HINT}hint:{HINT:#} {}", printable(hint))));
}

/// Text from an image or a file name, made safe for one line of a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Shows what the library reports.
pub struct Terminal;

impl Terminal {
    fn show(line: &str) {
        match &*bar() {
            Some((_, bar)) => bar.suspend(|| write_line(line)),
            None => write_line(line),
        }
    }

    fn with_bar(task: Task, update: impl FnOnce(&ProgressBar)) {
        // A hidden bar would still cost time for every file.
        static IS_SHOWN: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());
        if !*IS_SHOWN {
            return;
        }
        let mut bar = bar();
        bar.take_if(|(shown, _)| *shown != task).inspect(|(_, bar)| bar.finish_and_clear());
        update(&bar.get_or_insert_with(|| (task, new_bar(task))).1);
    }
}

fn new_bar(task: Task) -> ProgressBar {
    let template = match task {
        Task::Download => "downloading {bytes} at {bytes_per_sec}",
        Task::Compress => "compressing [{bar:30}] {bytes}/{total_bytes}",
        Task::Upload => "uploading {bytes} at {bytes_per_sec}",
    };
    ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(template).expect("a fixed template").progress_chars("=> "))
}

impl Observer for Terminal {
    fn note(&self, text: &str) {
        Self::show(&format!("{HINT}note:{HINT:#} {}", printable(text)));
    }

    fn warn(&self, text: &str) {
        Self::show(&format!("{WARNING}warning:{WARNING:#} {}", printable(text)));
    }

    fn expect(&self, task: Task, bytes: u64) {
        Self::with_bar(task, |bar| bar.inc_length(bytes));
    }

    fn advance(&self, task: Task, bytes: u64) {
        Self::with_bar(task, |bar| bar.inc(bytes));
    }

    fn compiler_output(&self, line: &str) {
        Self::show(line);
    }
}
