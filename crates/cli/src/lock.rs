//! `lock` and `vendor`.

use crate::definition_flags::{DefinitionFlags, InputFlags, definition_paths};
use crate::terminal::{self, Terminal, printable};
use crate::{interrupt, lock_report};
use indicatif::HumanBytes;
use scratchkit_builder::{
    Definition, LockReport, LockState, LockUse, SourceChange, Unwanted, Vendored, check_locks, drop_streams, lock_all,
    vendor_all,
};
use scratchkit_common::{Error, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Of `--check`, whose 1 says that there are updates.
const CHECK_FAILED: u8 = 3;

#[derive(clap::Args)]
pub struct LockArguments {
    #[command(flatten)]
    definition: DefinitionFlags,
    /// More definitions; each server is asked once for all
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    /// Resolve every source again, and not only those that the lock lacks
    #[arg(long)]
    update: bool,
    /// Write nothing, and name what --update would change; exit with 1 if there is any, and with 3 on a failure
    #[arg(long)]
    check: bool,
    /// Take the stream of these --var out of the lock, and resolve nothing
    #[arg(long, conflicts_with_all = ["update", "check", "json", "platforms"])]
    drop: bool,
    /// Lock the stream of these --var, and take all others out
    #[arg(long, conflicts_with_all = ["drop", "check", "json"])]
    drop_others: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn lock(arguments: &LockArguments) -> Result<ExitCode> {
    match run(arguments) {
        Err(error) if arguments.check => {
            terminal::report(&error);
            Ok(CHECK_FAILED.into())
        }
        other => other,
    }
}

fn run(arguments: &LockArguments) -> Result<ExitCode> {
    let _scratch = interrupt::leave_nothing_behind()?;
    let paths = definition_paths(arguments.definition.path(), &arguments.more);
    let usage = if arguments.update { LockUse::Update } else { LockUse::Prefer };
    let definitions = Vec::from_iter(paths.iter().map(|path| arguments.definition.at(path).lock_use(usage)));
    if arguments.drop {
        let hint = "give the --var that it was locked with, which the lock has under `vars`";
        ensure!(drop_from(&definitions, Unwanted::These)? > 0, "the lock has no such stream", hint = "{hint}");
        return Ok(ExitCode::SUCCESS);
    }
    let reports = if arguments.check { check_locks } else { lock_all }(&definitions, &Terminal)?;
    if arguments.drop_others && reports.iter().all(Result::is_ok) {
        drop_from(&definitions, Unwanted::Others)?;
    }
    let results = Vec::from_iter(paths.into_iter().zip(reports));

    for (path, result) in &results {
        match result {
            Ok(_) if arguments.json => {}
            Ok(report) if arguments.check => terminal::print(lock_report::text(path, report))?,
            Ok(report) => show_written(report, results.len() > 1)?,
            Err(error) => show_failure(error, path, results.len() > 1),
        }
    }
    if arguments.json {
        terminal::print_json(&lock_report::json(&results))?;
    }
    if arguments.check {
        terminal::note(&lock_report::summary(&results));
    }
    let has_updates = results.iter().flat_map(|(_, result)| result).any(|report| report.state != LockState::Current);
    Ok(match (arguments.check, results.iter().any(|(_, result)| result.is_err())) {
        (true, true) => CHECK_FAILED.into(),
        (true, false) => u8::from(has_updates).into(),
        (false, has_failed) => u8::from(has_failed).into(),
    })
}

/// Returns how many streams have gone.
fn drop_from(definitions: &[Definition], unwanted: Unwanted) -> Result<usize> {
    let mut count = 0;
    for definition in definitions {
        for flags in drop_streams(definition, unwanted)? {
            terminal::print(
                printable(&format!("{}: dropped the stream of {flags}", definition.path().display())) + "\n",
            )?;
            count += 1;
        }
    }
    Ok(count)
}

fn show_failure(error: &Error, definition: &Path, is_one_of_many: bool) {
    let start = is_one_of_many.then(|| definition.display().to_string());
    terminal::report(&start.into_iter().fold(error.clone(), Error::context));
}

fn show_written(LockReport { path, changes, .. }: &LockReport, is_one_of_many: bool) -> Result<()> {
    let start = if is_one_of_many { format!("{}: ", path.display()) } else { String::new() };
    let lines = changes.iter().flat_map(SourceChange::lines);
    terminal::print(String::from_iter(lines.map(|line| printable(&format!("{start}{line}")) + "\n")))?;
    terminal::note(&format!("{} {}", path.display(), if changes.is_empty() { "is up to date" } else { "is written" }));
    Ok(())
}

#[derive(clap::Args)]
pub struct VendorArguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// More definitions
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    /// The folder to fill [default: image.vendor, beside each definition]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn vendor(VendorArguments { inputs, more, out }: &VendorArguments) -> Result<ExitCode> {
    let paths = definition_paths(inputs.path(), more);
    let definitions = Vec::from_iter(paths.iter().map(|path| inputs.at(path)));
    let results = vendor_all(&definitions, out.as_deref(), &Terminal)?;
    for (path, result) in paths.iter().zip(&results) {
        let start = if paths.len() > 1 { printable(&format!("{}: ", path.display())) } else { String::new() };
        match result {
            Ok(Vendored { folder, files, bytes, lock }) => {
                lock.changes.iter().for_each(|line| terminal::note(&format!("{start}lock: {}", printable(line))));
                terminal::note(&format!("{start}vendored {files} files, {}", HumanBytes(*bytes)));
                terminal::print(format!("{}\n", folder.display()))?;
            }
            Err(error) => show_failure(error, path, paths.len() > 1),
        }
    }
    Ok(if results.iter().all(Result::is_ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
