//! `scratchkit build`: from definitions to a layout, an archive or a registry.

use crate::annotations::Annotations;
use crate::definition_flags::InputFlags;
use crate::outputs::{self, OutputFlags};
use crate::terminal::{self, Terminal};
use crate::{interrupt, push};
use clap::error::ErrorKind;
use indicatif::HumanBytes;
use scratchkit_builder::{BuildOptions, Built, Definition};
use scratchkit_common::Result;
use scratchkit_oci::{Compression, Tag};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("out", |flag| flag.required_unless_present_any(["archive", "load", "push", "sbom", "provenance"])))]
#[command(mut_arg("push", |flag| flag.conflicts_with("offline")))]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// More definitions, which share work and go into the same layout
    #[arg(value_name = "MORE", conflicts_with_all = ["archive", "digest_file", "sbom", "provenance"])]
    more: Vec<PathBuf>,
    #[command(flatten)]
    outputs: OutputFlags,
    /// Use these tags instead of the definition's
    #[arg(short, long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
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
    annotations: Annotations,
}

/// What the arguments ask of the library.
pub struct Job {
    pub definitions: Vec<Definition>,
    pub options: BuildOptions,
    flags: OutputFlags,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let job = Job::new(arguments)?;
    let _scratch = interrupt::leave_nothing_behind()?;
    job.show(&scratchkit_builder::build_all(&job.definitions, &job.options, &Terminal)?)
}

impl Job {
    pub fn new(arguments: Arguments) -> Result<Self> {
        let Arguments { inputs, more, outputs: flags, tags, jobs, no_cache, annotations, .. } = arguments;
        let compression = Compression::new(&arguments.compression, arguments.compression_level)
            .unwrap_or_else(|error| clap::Error::raw(ErrorKind::InvalidValue, format!("{error}\n")).exit());
        jobs.map(scratchkit_builder::limit_threads);
        let definitions =
            [inputs.path()].into_iter().chain(more.iter().map(PathBuf::as_path)).map(|path| inputs.at(path)).collect();
        let outputs = flags.outputs()?;
        let options =
            BuildOptions { outputs, tags, annotations: annotations.list(), created: None, compression, no_cache };
        Ok(Self { definitions, options, flags })
    }

    pub fn show(&self, built: &[Built]) -> Result<()> {
        let result = match built {
            _ if !self.flags.json => {
                built.iter().inspect(|image| note(image)).map(|image| format!("{}\n", image.digest)).collect()
            }
            [only] => format!("{:#}\n", outputs::describe(only)),
            _ => format!("{:#}\n", built.iter().map(outputs::describe).collect::<serde_json::Value>()),
        };
        self.flags.print(&result)
    }
}

fn note(built @ Built { name, tags, images, pushed, .. }: &Built) {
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
    outputs::note_load(built);
    pushed.iter().for_each(|pushed| push::note(pushed, name, tags));
}
