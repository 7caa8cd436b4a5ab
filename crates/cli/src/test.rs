//! `scratchkit test`: builds a definition, reads the image back, and runs its `[[test]]` entries.

use crate::definition_flags::InputFlags;
use crate::run::exit_if_interrupted;
use crate::terminal::{self, Terminal, printable};
use crate::{interrupt, junit};
use scratchkit_builder::test::{self, Outcome, Runtime, TestOptions};
use scratchkit_common::{Result, WholeFile};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// Run only the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// crun, runc or bubblewrap [default: the best one on PATH]
    #[arg(long, value_name = "NAME")]
    runtime: Option<Runtime>,
}

pub fn run(Arguments { inputs, filter, junit, runtime }: &Arguments) -> Result<ExitCode> {
    junit.iter().try_for_each(|path| scratchkit_builder::refuse_definition("--junit", path))?;
    let options =
        TestOptions { filter: filter.clone(), runtime: *runtime, report: junit.clone(), ..TestOptions::default() };
    interrupt::forward_signals_to_tests(&options.runner)?;
    let outcomes = match test::run(&inputs.definition(), &options, &Terminal, &mut show) {
        Ok(outcomes) => outcomes,
        Err(error) => return exit_if_interrupted(error),
    };
    let failed = outcomes.iter().filter(|outcome| !outcome.failure.is_empty()).count();
    terminal::print(format!("{} passed, {failed} failed\n", outcomes.len() - failed))?;
    junit.iter().try_for_each(|path| WholeFile::write(path, junit::document(&outcomes).as_bytes()))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn show(outcome: &Outcome) -> Result<()> {
    let verdict = if outcome.failure.is_empty() { "ok  " } else { "FAIL" };
    let platform = if outcome.is_one_of_several { format!(" ({})", outcome.platform) } else { String::new() };
    let details: String = outcome.failure.iter().map(|line| format!("     {}\n", printable(line))).collect();
    terminal::print(format!("{verdict} {}{platform}\n{details}", printable(&outcome.name)))
}
