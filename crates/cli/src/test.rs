//! `scratchkit test`: builds a definition, reads the image back, and runs its `[[test]]` entries.

use crate::definition_flags::InputFlags;
use crate::run::exit_if_interrupted;
use crate::terminal::{self, Terminal, printable};
use crate::{interrupt, junit};
use scratchkit_builder::test::{self, Missing, Outcome, Runtime, TestOptions};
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
    /// Also report the files that the programs looked for in vain, and what adds each (needs strace)
    #[arg(long)]
    trace: bool,
}

pub fn run(Arguments { inputs, filter, junit, runtime, trace }: &Arguments) -> Result<ExitCode> {
    junit.iter().try_for_each(|path| scratchkit_builder::refuse_definition("--junit", path))?;
    let options = TestOptions {
        filter: filter.clone(),
        runtime: *runtime,
        report: junit.clone(),
        trace: *trace,
        ..TestOptions::default()
    };
    interrupt::forward_signals(&options.runner)?;
    let outcomes = match test::run(&inputs.definition(), &options, &Terminal, &mut show) {
        Ok(outcomes) => outcomes,
        Err(error) => return exit_if_interrupted(error),
    };
    if *trace {
        terminal::print(missing_files(&outcomes))?;
    }
    let failed = outcomes.iter().filter(|outcome| !outcome.failure.is_empty()).count();
    terminal::print(format!("{} passed, {failed} failed\n", outcomes.len() - failed))?;
    junit.iter().try_for_each(|path| WholeFile::write(path, junit::document(&outcomes).as_bytes()))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn title(outcome: &Outcome) -> String {
    let platform = if outcome.is_one_of_several { format!(" ({})", outcome.platform) } else { String::new() };
    format!("{}{platform}", printable(&outcome.name))
}

fn show(outcome: &Outcome) -> Result<()> {
    let verdict = if outcome.failure.is_empty() { "ok  " } else { "FAIL" };
    let details: String = outcome.failure.iter().map(|line| format!("     {}\n", printable(line))).collect();
    terminal::print(format!("{verdict} {}\n{details}", title(outcome)))
}

fn missing_files(outcomes: &[Outcome]) -> String {
    let mut text = String::new();
    for outcome in outcomes.iter().filter(|outcome| !outcome.missing.is_empty()) {
        text += &format!("\nlooked for in vain by {}:\n", title(outcome));
        // Those with a cure are the likelier causes.
        let (known, unknown): (Vec<_>, Vec<_>) = outcome.missing.iter().partition(|it| !it.cures.is_empty());
        for Missing { paths, cures } in known.into_iter().chain(unknown) {
            let others = Vec::from_iter(paths[1..].iter().map(|path| path.to_string()));
            let others = (!others.is_empty()).then(|| format!("also tried: {}", others.join(", ")));
            text += &format!("  {}\n", printable(&paths[0].to_string()));
            text.extend(others.iter().chain(cures).map(|line| format!("     {}\n", printable(line))));
        }
    }
    if text.is_empty() { "no file was looked for in vain\n".to_owned() } else { text + "\n" }
}
