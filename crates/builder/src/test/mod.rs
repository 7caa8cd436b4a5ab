//! Building a definition, reading the image back, and running its `[[test]]` entries.

pub(crate) mod cases;
mod compare;
mod trace;

pub use scratchkit_sandbox::{Interrupted, Runner, Runtime, SignalSender};
pub use trace::Missing;

use crate::built::Built;
use crate::definition::Definition;
use crate::pipeline::build_afresh;
use crate::stages::metadata::{Metadata, creation_time};
use crate::stages::resolve::{Resolved, resolve};
use cases::{Test, TestRun};
use scratchkit_common::{Observer, Result, ensure};
use scratchkit_oci::{Compression, ImageConfig, Platform, Repository};
use scratchkit_sandbox::{Captured, Container, Lookup, Mount, MountSource, ServerTest, Settings, Tracer};
use scratchkit_tree::{Spool, Tree};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct TestOptions {
    /// Only the tests whose names contain this are run.
    pub filter: Option<String>,
    /// Default: the best one on PATH.
    pub runtime: Option<Runtime>,
    /// To let a signal stop the tests, pass it to this runner's [`SignalSender`].
    pub runner: Runner,
    /// Where the caller will write its report, which must not be one of the image's inputs.
    pub report: Option<PathBuf>,
    /// Also find the files that the programs look for in vain. It needs strace on this machine.
    pub trace: bool,
}

pub struct Outcome {
    pub image: Repository,
    pub platform: Platform,
    /// The image is for other platforms too.
    pub is_one_of_several: bool,
    pub name: String,
    /// Lines for people. A test that passed has none.
    pub failure: Vec<String>,
    /// With [`TestOptions::trace`]. Their cures are looked up after the last test, so only the returned outcomes have them.
    pub missing: Vec<Missing>,
    pub time: Duration,
}

/// `finished` is told of each outcome as it comes. A test that fails is an outcome, and no error.
pub fn run(
    definition: &Definition,
    options: &TestOptions,
    observer: &dyn Observer,
    finished: &mut dyn FnMut(&Outcome) -> Result<()>,
) -> Result<Vec<Outcome>> {
    let tracer = options.trace.then(Tracer::on_path).transpose()?;
    definition.with_files(|files| {
        let mut resolved = resolve(definition, files, observer)?;
        let (built, tests) = build(&resolved, options, observer)?;
        let (mut session, mut outcomes) = (Session { options, observer, tracer, caveats: BTreeSet::new() }, Vec::new());
        for tests in tests.chunk_by(|a, b| a.platform == b.platform) {
            let (platform, earlier) = (tests[0].platform, outcomes.len());
            let image = built.open()?.select(Some(platform))?;
            let tree = image.flatten(&mut Spool::temporary()?)?;
            for test in tests {
                options.runner.check_interrupted()?;
                let start = Instant::now();
                let (failure, missing) = session.run(test, &image.config, &tree)?;
                let (image, is_one_of_several) = (built.name.clone(), built.images.len() > 1);
                let (name, time) = (test.name.clone(), start.elapsed());
                let outcome = Outcome { image, platform, is_one_of_several, name, failure, missing, time };
                finished(&outcome)?;
                outcomes.push(outcome);
            }
            let missing = outcomes[earlier..].iter_mut().flat_map(|outcome| &mut outcome.missing).collect();
            trace::explain(missing, &mut resolved, platform, &tree, observer)?;
            options.runner.check_interrupted()?;
        }
        Ok(outcomes)
    })
}

/// The image, and the tests to run on it.
fn build(resolved: &Resolved<'_>, options: &TestOptions, observer: &dyn Observer) -> Result<(Built, Vec<Test>)> {
    let (mut tests, created) = (Vec::new(), creation_time(None)?);
    let built =
        build_afresh(Compression::default(), &Vec::from_iter(options.report.as_deref()), observer, |pipeline| {
            let checked =
                pipeline.prepare(resolved, &|variant| Metadata::new(variant, true, created, &[]), observer)?;
            for image in checked.iter().map(|checked| &checked.image) {
                let (own, platform) = (cases::of(image)?, image.variant.platform);
                ensure!(
                    !own.is_empty(),
                    "the definition has no tests for {platform}",
                    hint = "add a [[test]] with run = [\"PROGRAM\", \"--version\"]"
                );
                tests.extend(own);
            }
            let filter = options.filter.as_deref().unwrap_or_default();
            tests.retain(|test| test.name.contains(filter));
            ensure!(
                !tests.is_empty(),
                "no test's name contains {filter:?}",
                hint = "without --filter, every name is shown"
            );
            pipeline.stage(resolved.naming(&[])?, checked, observer)
        })?;
    Ok((built, tests))
}

struct Session<'a> {
    options: &'a TestOptions,
    observer: &'a dyn Observer,
    tracer: Option<Tracer>,
    /// Those that were already reported.
    caveats: BTreeSet<String>,
}

impl Session<'_> {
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
