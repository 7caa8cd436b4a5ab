//! `scratchkit build`: from definitions to a layout, an archive or a registry.

use crate::definition_flags::InputFlags;
use crate::interrupt;
use crate::metadata::{MetadataFlags, NameFlags, or_wrong_usage};
use crate::outputs::{self, OutputFlags};
use crate::run::exit_if_interrupted;
use crate::terminal::{self, Terminal};
use crate::test::{Report, TestFlags};
use indicatif::HumanBytes;
use scratchkit_builder::test::TestOptions;
use scratchkit_builder::{BuildOptions, Built, Definition};
use scratchkit_common::Result;
use scratchkit_oci::Compression;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(mut_arg("out", |flag| flag.required_unless_present_any(["archive", "load", "push", "sbom", "provenance", "test"])))]
#[command(mut_arg("junit", |flag| flag.requires("test")), mut_arg("runtime", |flag| flag.requires("test")))]
#[command(mut_arg("push", |flag| flag.conflicts_with("offline")))]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// More definitions, which share work and go into the same layout
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    outputs: OutputFlags,
    /// Run the [[test]] entries on the new images, and write and push nothing if one fails
    #[arg(long)]
    test: bool,
    #[command(flatten)]
    test_flags: TestFlags,
    #[command(flatten)]
    names: NameFlags,
    /// Work on this many threads; the result is the same [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Docker before version 23 cannot read zstd
    #[arg(long, value_name = "FORMAT", default_value = "gzip", value_parser = Compression::FORMATS)]
    compression: String,
    /// 1 to 12 for gzip, and 1 to 19 for zstd; a higher one is smaller and slower
    #[arg(long, value_name = "N")]
    compression_level: Option<u8>,
    /// Read and compress every file again, and keep nothing of that in the cache
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    metadata: MetadataFlags,
}

/// What the arguments ask of the library.
struct Job {
    definitions: Vec<Definition>,
    options: BuildOptions,
    flags: OutputFlags,
}

pub(crate) fn run(arguments: Arguments) -> Result<ExitCode> {
    run_all(vec![arguments])
}

/// Several calls, one after another. They have the same flags.
pub fn run_all(calls: Vec<Arguments>) -> Result<ExitCode> {
    let testing = calls.first().filter(|first| first.test).map(|first| first.test_flags.options()).transpose()?;
    let jobs = calls.into_iter().map(Job::new).collect::<Result<Vec<_>>>()?;
    let _scratch = match &testing {
        Some(testing) => interrupt::forward_signals(&testing.runner).map(|()| None),
        None => interrupt::leave_nothing_behind(),
    }?;
    let done = jobs.iter().try_for_each(|job| job.show(&job.build(testing.as_ref())?));
    done.map(|()| ExitCode::SUCCESS).or_else(exit_if_interrupted)
}

impl Job {
    fn new(arguments: Arguments) -> Result<Self> {
        let Arguments { inputs, more, outputs: flags, names, jobs, no_cache, metadata, .. } = arguments;
        let compression = Compression::new(&arguments.compression, arguments.compression_level);
        let compression = or_wrong_usage("--compression-level", compression);
        jobs.map(scratchkit_builder::limit_threads);
        let definitions =
            [inputs.path()].into_iter().chain(more.iter().map(PathBuf::as_path)).map(|path| inputs.at(path)).collect();
        let outputs = flags.outputs()?;
        or_wrong_usage("an output", outputs.check_for(1 + more.len()));
        let (names, labels, annotations) = (names.names(), metadata.labels(), metadata.annotations());
        let options = BuildOptions { outputs, names, labels, annotations, created: None, compression, no_cache };
        Ok(Self { definitions, options, flags })
    }

    fn build(&self, testing: Option<&TestOptions>) -> Result<Vec<Built>> {
        let Self { definitions, options, .. } = self;
        let Some(testing) = testing else { return scratchkit_builder::build_all(definitions, options, &Terminal) };
        // Standard output is for the digests.
        let report = Report::new(definitions, testing, |text| {
            terminal::note(text.trim_end());
            Ok(())
        });
        let tested =
            scratchkit_builder::test::build(definitions, options, testing, &Terminal, &mut |it| report.show(it))?;
        report.finish(&tested.outcomes)?;
        tested.publish(&Terminal)
    }

    fn show(&self, built: &[Built]) -> Result<()> {
        outputs::show(&self.flags, built, note)
    }
}

fn note(Built { name, tags, images, .. }: &Built) {
    for image in images {
        let reused = match image.layers.iter().filter(|layer| layer.reused).count() {
            0 => String::new(),
            reused => format!(", {reused} of {} layers reused", image.layers.len()),
        };
        terminal::note(&format!(
            "built {name}:{} for {}, {} compressed{reused}",
            tags[0],
            image.platform,
            HumanBytes(image.size())
        ));
    }
}
