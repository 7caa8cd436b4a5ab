//! `merge`: the last step of a CI matrix in which each job built one platform.

use crate::interrupt;
use crate::metadata::NameFlags;
use crate::outputs::{self, OutputFlags};
use crate::terminal::Terminal;
use scratchkit_builder::MergeOptions;
use scratchkit_common::Result;
use scratchkit_oci::Platform;

#[derive(clap::Args)]
#[command(mut_arg("out", |flag| flag.required_unless_present_any(["archive", "load", "push"])))]
pub struct Arguments {
    /// Layouts (DIR or DIR:TAG), archives, or registry references, in any order
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<String>,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    names: NameFlags,
    /// Expect these platforms, instead of all that the images' definition lists
    #[arg(long = "platform", value_name = "OS/ARCH", value_delimiter = ',')]
    platforms: Vec<Platform>,
}

pub fn run(Arguments { images, outputs: flags, names, platforms }: &Arguments) -> Result<()> {
    let options = MergeOptions { outputs: flags.outputs()?, names: names.names(), platforms: platforms.clone() };
    let _scratch = interrupt::leave_nothing_behind()?;
    let merged = scratchkit_builder::merge(images, &options, &Terminal)?;
    outputs::show(flags, &merged, |built| outputs::note_platforms("merged", built))
}
