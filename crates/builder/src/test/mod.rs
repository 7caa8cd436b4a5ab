//! Running the `[[test]]` entries of definitions, on an image that is read back from its blobs.

pub(crate) mod cases;
mod compare;
mod existing;
mod session;
mod trace;

pub use scratchkit_sandbox::{Interrupted, Runner, Runtime, SignalSender};
pub use trace::Missing;

use crate::built::Built;
use crate::definition::Definition;
use crate::fleet::{refuse_shared_names, stage_all};
use crate::options::BuildOptions;
use crate::outputs::{OpenOutputs, Staged};
use crate::several::with_own_vars;
use scratchkit_common::{Observer, Result, ensure};
use scratchkit_oci::{ImageSet, Platform};
use scratchkit_tree::Spool;
use session::{Session, Subject};
use std::path::PathBuf;
use std::time::Duration;

/// It is told of each outcome as it comes.
pub type Finished<'a> = &'a mut dyn FnMut(&Outcome) -> Result<()>;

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
    pub definition: PathBuf,
    /// Its name. Where several definitions are tested, also its first tag.
    pub image: String,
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

/// Images that are built and tested, and not yet written. Dropping them leaves all outputs as they were.
pub struct Tested<'a> {
    pub outcomes: Vec<Outcome>,
    outputs: OpenOutputs<'a>,
    staged: Vec<Staged>,
    has_passed: bool,
}

impl Tested<'_> {
    /// Writes and pushes the very images that were tested. It fails, and does neither, unless all tests have passed.
    pub fn publish(self, observer: &dyn Observer) -> Result<Vec<Built>> {
        ensure!(self.has_passed, "a test has failed, so nothing was written or pushed");
        self.outputs.publish(self.staged, observer)
    }
}

/// Builds the definitions from their sources alone, and tests them. A test that fails is an outcome, and no error.
pub fn run(
    definitions: &[Definition],
    options: &TestOptions,
    observer: &dyn Observer,
    finished: Finished<'_>,
) -> Result<Vec<Outcome>> {
    let build = BuildOptions { no_cache: true, ..BuildOptions::default() };
    let mut session = Session::new(options, observer, finished)?;
    let definitions = &with_own_vars(definitions)?;
    let (outputs, staged) = stage_all(definitions, &build, &Vec::from_iter(options.report.as_deref()), observer)?;
    test_staged(definitions, &staged, &outputs, &mut session)?;
    session.finish()
}

/// Does all of [`build_all`](crate::build_all) but its last step, and tests the images.
pub fn build<'a>(
    definitions: &[Definition],
    build: &'a BuildOptions,
    options: &TestOptions,
    observer: &dyn Observer,
    finished: Finished<'_>,
) -> Result<Tested<'a>> {
    let mut session = Session::new(options, observer, finished)?;
    let definitions = &with_own_vars(definitions)?;
    let (outputs, staged) = stage_all(definitions, build, &Vec::from_iter(options.report.as_deref()), observer)?;
    refuse_shared_names(definitions, &staged)?;
    test_staged(definitions, &staged, &outputs, &mut session)?;
    let outcomes = session.finish()?;
    Ok(Tested { has_passed: outcomes.iter().all(|outcome| outcome.failure.is_empty()), outcomes, outputs, staged })
}

/// Tests an image that exists: a layout (`DIR` or `DIR:TAG`), an archive, or a reference. Only the tests are read from the
/// definitions. Of a layout with several images, each definition gets the one that has its name.
pub fn run_on(
    image: &str,
    definitions: &[Definition],
    options: &TestOptions,
    observer: &dyn Observer,
    finished: Finished<'_>,
) -> Result<Vec<Outcome>> {
    let mut session = Session::new(options, observer, finished)?;
    existing::test(image, &with_own_vars(definitions)?, &mut session, observer)?;
    session.finish()
}

fn test_staged(
    definitions: &[Definition],
    staged: &[Staged],
    outputs: &OpenOutputs<'_>,
    session: &mut Session<'_>,
) -> Result<()> {
    for (definition, Staged { namings, top, tests, .. }) in definitions.iter().zip(staged) {
        let set = ImageSet::open_digest(outputs.staging.folder(), top.digest(), Vec::new())?;
        let naming = &namings[0];
        let name = &naming.references().next().filter(|_| staged.len() > 1).unwrap_or_else(|| naming.name.to_string());
        for image in &set.images {
            let tests = Vec::from_iter(tests.iter().filter(|test| Some(test.platform) == image.config.platform()));
            let subject = Subject { definition, name, image, is_one_of_several: set.images.len() > 1 };
            session.test(&subject, &tests, || image.flatten(&mut Spool::temporary()?))?;
        }
    }
    Ok(())
}
