//! `scratchkit test`: builds a definition, reads the image back, and runs its `[[test]]` entries.

mod compare;
mod junit;

use crate::build;
use crate::choice::Choice;
use crate::run::{exit_if_interrupted, note};
use crate::terminal::{self, printable};
use scratchkit_builder::{Plan, Test, TestRun};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{ImageConfig, ImageSet, Staging};
use scratchkit_sandbox::{Captured, Container, Interrupted, Mount, Runner, Runtime, Settings, Source};
use scratchkit_tree::{Spool, Tree};
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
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

struct Outcome<'a> {
    test: &'a Test,
    /// Lines for people. A test that passed has none.
    failure: Vec<String>,
    time: Duration,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let plan = arguments.choice.plan(Vec::new(), arguments.junit.iter().cloned().collect())?;
    let tests = choose(&plan, arguments.filter.as_deref())?;
    let mut session = Session { runner: Runner::default(), runtime: arguments.runtime, caveats: BTreeSet::new() };
    crate::interrupt::forward_signals(&session.runner)?;
    let outcomes = match session.run_all(&plan, &tests) {
        Ok(outcomes) => outcomes,
        Err(error) => return exit_if_interrupted(error),
    };
    let failed = outcomes.iter().filter(|outcome| !outcome.failure.is_empty()).count();
    terminal::print(format!("{} passed, {failed} failed\n", outcomes.len() - failed))?;
    if let Some(file) = &arguments.junit {
        let written = file.parent().map_or(Ok(()), fs::create_dir_all);
        written
            .and_then(|()| fs::write(file, junit::document(&plan.name.to_string(), &outcomes)))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn choose<'a>(plan: &'a Plan, filter: Option<&str>) -> Result<Vec<&'a Test>> {
    for platform in plan.images.iter().map(|image| image.platform) {
        ensure!(
            plan.tests.iter().any(|test| test.platform == platform),
            "the definition has no tests for {platform}",
            hint = "add a [[test]] with run = [\"PROGRAM\", \"--version\"]"
        );
    }
    let filter = filter.unwrap_or_default();
    let chosen: Vec<&Test> = plan.tests.iter().filter(|test| test.name.contains(filter)).collect();
    ensure!(!chosen.is_empty(), "no test's name contains {filter:?}", hint = "without --filter, every name is shown");
    Ok(chosen)
}

struct Session {
    runner: Runner,
    runtime: Option<Runtime>,
    /// Those that were already shown.
    caveats: BTreeSet<String>,
}

impl Session {
    fn run_all<'a>(&mut self, plan: &Plan, tests: &[&'a Test]) -> Result<Vec<Outcome<'a>>> {
        let layout = tempfile::tempdir().context("cannot create a temporary folder; TMPDIR chooses the place")?;
        build::write(plan, Staging::open(layout.path())?, Default::default())?;
        let mut outcomes = Vec::new();
        for tests in tests.chunk_by(|a, b| a.platform == b.platform) {
            let image = ImageSet::open(layout.path(), None)?.select(Some(tests[0].platform))?;
            let tree = image.flatten(&mut Spool::temporary()?)?;
            for test in tests {
                self.runner.check_interrupted()?;
                let outcome = self.run_one(test, &image.config, &tree)?;
                let verdict = if outcome.failure.is_empty() { "ok  " } else { "FAIL" };
                let platform = if plan.images.len() > 1 { format!(" ({})", test.platform) } else { String::new() };
                let details: String = outcome.failure.iter().map(|line| format!("     {line}\n")).collect();
                terminal::print(format!("{verdict} {}{platform}\n{details}", printable(&test.name)))?;
                outcomes.push(outcome);
            }
        }
        Ok(outcomes)
    }

    fn run_one<'a>(&mut self, test: &'a Test, config: &ImageConfig, tree: &Tree) -> Result<Outcome<'a>> {
        let start = Instant::now();
        let mut failure: Vec<String> = test.files.iter().flat_map(|file| compare::file(file, tree)).collect();
        if let Some(run) = &test.run {
            match self.capture(run, config, tree) {
                Ok(captured) => failure.extend(compare::run(run, &captured)),
                Err(error) if error.downcast_ref::<Interrupted>().is_some() => return Err(error),
                Err(error) => failure.extend(format!("{}: not run: {error:#}", test.place).lines().map(str::to_owned)),
            }
        }
        Ok(Outcome { test, failure: failure.iter().map(|line| printable(line)).collect(), time: start.elapsed() })
    }

    fn capture(&mut self, run: &TestRun, config: &ImageConfig, tree: &Tree) -> Result<Captured> {
        let writable = run.tmpfs.iter().map(|to| Mount { source: Source::Tmpfs, to: to.clone() });
        let fixtures = run.fixtures.iter().cloned();
        let fixtures = fixtures.map(|(path, to)| Mount { source: Source::Host { path, writable: false }, to });
        let settings = Settings {
            entrypoint: run.command.clone(),
            arguments: run.arguments.clone(),
            user: run.user.clone(),
            env: run.env.clone(),
            mounts: writable.chain(fixtures).collect(),
            capabilities: run.capabilities.iter().map(|name| name.parse()).collect::<Result<_>>()?,
            ..Settings::default()
        };
        let container = Container::new(config, tree, &settings, self.runtime)?;
        if let Some(caveat) = container.caveat().filter(|caveat| self.caveats.insert(caveat.clone())) {
            note(&caveat);
        }
        self.runner.capture(&container, run.stdin.clone().into_bytes(), run.timeout)
    }
}
