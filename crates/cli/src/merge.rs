//! `merge`: the last step of a CI matrix in which each job built one platform.

use crate::interrupt;
use crate::outputs::{self, OutputFlags};
use crate::terminal::Terminal;
use scratchkit_builder::MergeOptions;
use scratchkit_common::Result;
use scratchkit_oci::{Repository, Tag};

#[derive(clap::Args)]
#[command(mut_arg("out", |flag| flag.required_unless_present_any(["archive", "load", "push"])))]
pub struct Arguments {
    /// Layouts (DIR or DIR:TAG), archives, or registry references, in any order
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<String>,
    #[command(flatten)]
    outputs: OutputFlags,

    /// Use this name instead of the one that the images share
    #[arg(long, value_name = "REGISTRY/NAME")]
    name: Option<Repository>,
    /// Use these tags instead of those that the images share
    #[arg(short, long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
}

pub fn run(Arguments { images, outputs: flags, name, tags }: &Arguments) -> Result<()> {
    let _scratch = interrupt::leave_nothing_behind()?;
    let options = MergeOptions { outputs: flags.outputs()?, name: name.clone(), tags: tags.clone() };
    outputs::show(flags, "merged", &scratchkit_builder::merge(images, &options, &Terminal)?)
}
