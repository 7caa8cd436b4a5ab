//! `scratchkit test`: runs the `[[test]]` entries of definitions. `build --test` shares its flags and its report.

use crate::definition_flags::{InputFlags, definition_paths};
use crate::run::exit_if_interrupted;
use crate::terminal::{self, Terminal, printable};
use crate::{interrupt, junit};
use scratchkit_builder::Definition;
use scratchkit_builder::test::{self, Missing, Outcome, Runtime, TestOptions};
use scratchkit_common::{Result, WholeFile};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// More definitions
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    /// Test this layout, archive or registry reference, and build nothing
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,
    /// Run only the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    #[command(flatten)]
    flags: TestFlags,
    /// Also report the files that the programs looked for in vain, and what adds each (needs strace)
    #[arg(long)]
    trace: bool,
}

#[derive(clap::Args)]
pub struct TestFlags {
    /// Also write the tests' results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// crun, runc or bubblewrap [default: the best one on PATH]
    #[arg(long, value_name = "NAME")]
    runtime: Option<Runtime>,
}

impl TestFlags {
    pub fn options(&self) -> Result<TestOptions> {
        self.junit.iter().try_for_each(|path| scratchkit_builder::refuse_definition("--junit", path))?;
        Ok(TestOptions { runtime: self.runtime, report: self.junit.clone(), ..TestOptions::default() })
    }
}

pub fn run(Arguments { inputs, more, image, filter, flags, trace }: &Arguments) -> Result<ExitCode> {
    let options = &TestOptions { filter: filter.clone(), trace: *trace, ..flags.options()? };
    interrupt::forward_signals(&options.runner)?;
    let definitions = &Vec::from_iter(definition_paths(inputs.path(), more).into_iter().map(|path| inputs.at(path)));
    let report = Report::new(definitions, options, terminal::print);
    let outcomes = match image {
        Some(image) => test::run_on(image, definitions, options, &Terminal, &mut |outcome| report.show(outcome)),
        None => test::run(definitions, options, &Terminal, &mut |outcome| report.show(outcome)),
    };
    match outcomes {
        Ok(outcomes) => Ok(if report.finish(&outcomes)? { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
        Err(error) => exit_if_interrupted(error),
    }
}

pub struct Report<'a> {
    names_definitions: bool,
    options: &'a TestOptions,
    print: fn(String) -> Result<()>,
}

impl<'a> Report<'a> {
    pub fn new(definitions: &[Definition], options: &'a TestOptions, print: fn(String) -> Result<()>) -> Self {
        Self { names_definitions: definitions.len() > 1, options, print }
    }

    pub fn show(&self, outcome: &Outcome) -> Result<()> {
        let verdict = if outcome.failure.is_empty() { "ok  " } else { "FAIL" };
        let details: String = outcome.failure.iter().map(|line| format!("     {}\n", printable(line))).collect();
        (self.print)(format!("{verdict} {}\n{details}", self.title(outcome)))
    }

    /// Returns whether all have passed.
    pub fn finish(&self, outcomes: &[Outcome]) -> Result<bool> {
        if self.options.trace {
            (self.print)(missing_files(outcomes, |outcome| self.title(outcome)))?;
        }
        let failed = outcomes.iter().filter(|outcome| !outcome.failure.is_empty()).count();
        (self.print)(format!("{} passed, {failed} failed\n", outcomes.len() - failed))?;
        self.options.report.iter().try_for_each(|path| WholeFile::write(path, junit::document(outcomes).as_bytes()))?;
        Ok(failed == 0)
    }

    fn title(&self, outcome: &Outcome) -> String {
        let start = if self.names_definitions { format!("{}: ", outcome.definition.display()) } else { String::new() };
        let platform = if outcome.is_one_of_several { format!(" ({})", outcome.platform) } else { String::new() };
        printable(&format!("{start}{}{platform}", outcome.name))
    }
}

fn missing_files(outcomes: &[Outcome], title: impl Fn(&Outcome) -> String) -> String {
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
