//! `rebase`: an image on another base, without its sources.

use crate::interrupt;
use crate::metadata::NameFlags;
use crate::outputs::{self, OutputFlags};
use crate::terminal::Terminal;
use scratchkit_builder::RebaseOptions;
use scratchkit_common::Result;
use scratchkit_oci::Platform;

#[derive(clap::Args)]
#[command(mut_arg("out", |flag| flag.required_unless_present_any(["archive", "load", "push", "sbom", "provenance"])))]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
    /// The new base, in any of the same forms
    #[arg(long, value_name = "IMAGE")]
    onto: String,
    /// The base that another builder's image is on [default: the one that its annotations name]
    #[arg(long, value_name = "IMAGE")]
    old_base: Option<String>,
    /// Rebase only these platforms, and leave the others out
    #[arg(long = "platform", value_name = "OS/ARCH", value_delimiter = ',')]
    platforms: Vec<Platform>,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    names: NameFlags,
}

pub fn run(Arguments { image, onto, old_base, platforms, outputs: flags, names }: Arguments) -> Result<()> {
    let options = RebaseOptions { outputs: flags.outputs()?, names: names.names(), platforms, old_base };
    let _scratch = interrupt::leave_nothing_behind()?;
    let rebased = scratchkit_builder::rebase(&image, &onto, &options, &Terminal)?;
    outputs::show(&flags, &[rebased], |built| outputs::note_platforms("rebased", built))
}
