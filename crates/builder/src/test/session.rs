//! Running tests on images, one after another.

use super::cases::{Test, TestRun};
use super::{Finished, Missing, Outcome, TestOptions, compare, trace};
use crate::definition::Definition;
use crate::stages::resolve::resolve;
use scratchkit_common::{Observer, Result, ensure};
use scratchkit_oci::{Image, ImageConfig};
use scratchkit_sandbox::{Captured, Container, Interrupted, Lookup, Mount, MountSource, ServerTest, Settings, Tracer};
use scratchkit_tree::Tree;
use std::collections::BTreeSet;
use std::time::Instant;

/// One platform of an image, and the definition whose tests it gets.
pub(super) struct Subject<'a> {
    pub(super) definition: &'a Definition,
    /// What reports call the image.
    pub(super) name: &'a str,
    pub(super) image: &'a Image,
    pub(super) is_one_of_several: bool,
}

pub(super) struct Session<'a> {
    options: &'a TestOptions,
    observer: &'a dyn Observer,
    finished: Finished<'a>,
    tracer: Option<Tracer>,
    /// Those that were already reported.
    caveats: BTreeSet<String>,
    outcomes: Vec<Outcome>,
    /// A line for each definition and platform that has no tests.
    untested: Vec<String>,
    has_tests: bool,
}

impl<'a> Session<'a> {
    pub(super) fn new(options: &'a TestOptions, observer: &'a dyn Observer, finished: Finished<'a>) -> Result<Self> {
        let tracer = options.trace.then(Tracer::on_path).transpose()?;
        let (caveats, outcomes, untested, has_tests) = Default::default();
        Ok(Self { options, observer, finished, tracer, caveats, outcomes, untested, has_tests })
    }

    /// `tests` are those of its platform. `files` gives the image's files, if any test is run.
    pub(super) fn test(
        &mut self,
        subject: &Subject<'_>,
        tests: &[&Test],
        files: impl FnOnce() -> Result<Tree>,
    ) -> Result<()> {
        let &Subject { definition, name, image, is_one_of_several } = subject;
        self.has_tests |= !tests.is_empty();
        if tests.is_empty() {
            self.untested.push(format!(
                "{} has no tests for {}",
                definition.path().display(),
                image.config.platform_name()
            ));
        }
        let filter = self.options.filter.as_deref().unwrap_or_default();
        let tests = Vec::from_iter(tests.iter().filter(|test| test.name.contains(filter)));
        let Some(platform) = tests.first().map(|test| test.platform) else { return Ok(()) };

        let (tree, earlier) = (files()?, self.outcomes.len());
        for test in tests {
            self.options.runner.check_interrupted()?;
            let start = Instant::now();
            let (failure, missing) = self.run(test, &image.config, &tree)?;
            let (definition, image) = (definition.path().to_owned(), name.to_owned());
            let (name, time) = (test.name.clone(), start.elapsed());
            let outcome = Outcome { definition, image, platform, is_one_of_several, name, failure, missing, time };
            (self.finished)(&outcome)?;
            self.outcomes.push(outcome);
        }
        // What follows may be long, and a signal must be able to end it.
        self.options.runner.stop_listening()?;

        let missing = Vec::from_iter(self.outcomes[earlier..].iter_mut().flat_map(|outcome| &mut outcome.missing));
        if missing.is_empty() {
            return Ok(());
        }
        let definition = &definition.clone().platforms([platform]);
        definition.with_files(|files| {
            trace::explain(missing, &mut resolve(definition, files, self.observer)?, platform, &tree, self.observer)
        })
    }

    /// It is an error if no test has run.
    pub(super) fn finish(self) -> Result<Vec<Outcome>> {
        let untested = &self.untested;
        ensure!(
            self.has_tests,
            "{}",
            untested.join(", and "),
            hint = "add a [[test]] with run = [\"PROGRAM\", \"--version\"]"
        );
        untested.iter().for_each(|line| self.observer.warn(line));
        ensure!(
            !self.outcomes.is_empty(),
            "no test's name contains {:?}",
            self.options.filter.as_deref().unwrap_or_default(),
            hint = "without --filter, every name is shown"
        );
        Ok(self.outcomes)
    }

    /// Why it failed, and what its programs missed.
    fn run(&mut self, test: &Test, config: &ImageConfig, tree: &Tree) -> Result<(Vec<String>, Vec<Missing>)> {
        let mut missing = Vec::new();
        let mut failure: Vec<String> = test.files.iter().flat_map(|file| compare::file(file, tree)).collect();
        if let Some(run) = &test.run {
            match self.container(run, config, tree).and_then(|it| Ok((self.execute(run, &it)?, it))) {
                Ok(((mismatches, lookups), container)) => {
                    failure.extend(mismatches);
                    missing = trace::searches::failed(&lookups, tree, container.home(), &container.mount_points())?;
                }
                Err(error) if error.downcast_ref::<Interrupted>().is_some() => return Err(error),
                Err(error) => failure.extend(error.context(format!("{}: not run", test.place)).lines()),
            }
        }
        Ok((failure, missing))
    }

    fn container(&mut self, run: &TestRun, config: &ImageConfig, tree: &Tree) -> Result<Container> {
        let writable = run.tmpfs.iter().map(|to| Mount { source: MountSource::Tmpfs, to: to.clone() });
        let fixtures = run.fixtures.iter().cloned();
        let fixtures = fixtures.map(|(path, to)| Mount { source: MountSource::Host { path, writable: false }, to });
        let settings = Settings {
            entrypoint: run.command.clone(),
            arguments: run.arguments.clone(),
            probe: run.server.as_ref().map(|server| server.probe.clone()),
            user: run.user.clone(),
            env: run.env.clone(),
            mounts: writable.chain(fixtures).collect(),
            capabilities: run.capabilities.iter().map(|name| name.parse()).collect::<Result<_>>()?,
            tracer: self.tracer.clone(),
            ..Settings::default()
        };
        let container = Container::new(config, tree, &settings, self.options.runtime)?;
        if let Some(caveat) = container.caveat().filter(|caveat| self.caveats.insert(caveat.clone())) {
            self.observer.note(&caveat);
        }
        Ok(container)
    }

    /// Why it failed, and what its programs looked up.
    fn execute(&self, run: &TestRun, container: &Container) -> Result<(Vec<String>, Vec<Lookup>)> {
        let (runner, input) = (&self.options.runner, run.stdin.as_bytes());
        let Some(server) = &run.server else {
            let captured = runner.capture(container, input.to_vec(), run.timeout)?;
            return Ok((compare::run(run, &captured), captured.lookups));
        };
        let passes = &|captured: &Captured| compare::run(run, captured).is_empty();
        let test = ServerTest { input, passes, limit: run.timeout, stop_signal: server.stop_signal.number() };
        let served = runner.serve(container, &test)?;
        let mismatches = compare::server(run, server, &served);
        let of_last_try = served.last_try.into_iter().flat_map(|captured| captured.lookups);
        Ok((mismatches, served.lookups.into_iter().chain(of_last_try).collect()))
    }
}
