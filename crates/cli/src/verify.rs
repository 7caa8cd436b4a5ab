//! `scratchkit verify`: builds a definition again, and compares the result with an image.

use crate::definition_flags::InputFlags;
use crate::diff::{change_json, change_line, report_json, report_text};
use crate::interrupt;
use crate::terminal::{self, Terminal, printable};
use scratchkit_builder::diff::Change;
use scratchkit_builder::verify::{self, Causes, Mismatch, Verification};
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use serde_json::{Value, json};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(
    mut_arg("definition", |it| it.index(1).required(true).default_value(None)),
    mut_arg("platforms", |it| it.help("Verify only these platforms [default: all that the image has]"))
)]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    #[arg(index = 2)]
    image: String,
    /// The level that the image was compressed at [default: as its provenance says]
    #[arg(long, value_name = "N")]
    compression_level: Option<u8>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let _scratch = interrupt::leave_nothing_behind()?;
    let Verification { digest, rebuilt, platforms, mismatch } =
        verify::run(&arguments.inputs.definition(), &arguments.image, arguments.compression_level, &Terminal)?;
    let names: Vec<String> = platforms.iter().map(Platform::to_string).collect();
    if mismatch.is_none() {
        terminal::note(&format!("verified: the rebuild for {} has the same digest", names.join(", ")));
    }
    match &mismatch {
        _ if arguments.json => terminal::print_json(&json!({
            "verified": mismatch.is_none(),
            "digest": digest,
            "rebuilt": rebuilt,
            "platforms": names,
            "diff": mismatch.as_ref().map(|it| report_json(&it.report)),
            "causes": mismatch.as_ref().map(|it| causes_json(&it.causes)),
        })),
        None => terminal::print(format!("{rebuilt}\n")),
        Some(Mismatch { report, causes }) => {
            let (image, report, causes) = (printable(&arguments.image), report_text(report), causes_text(causes));
            terminal::print(format!("not verified: A is {image}, and B the rebuild\n{report}\n{causes}"))
        }
    }?;
    Ok(if mismatch.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn sections(causes: &Causes) -> [(&'static str, &[Change]); 3] {
    [("inputs", &causes.inputs), ("builder", &causes.builder), ("compilers", &causes.compilers)]
}

fn causes_text(causes: &Causes) -> String {
    let mut lines = Vec::new();
    for (title, changes) in sections(causes) {
        lines.extend((!changes.is_empty()).then(|| title.to_owned()));
        lines.extend(changes.iter().map(|change| format!("  {}", change_line(change))));
    }
    lines.iter().chain(&causes.findings).map(|line| printable(line) + "\n").collect()
}

fn causes_json(causes: &Causes) -> Value {
    let mut value = json!({ "provenance": causes.is_known, "findings": causes.findings });
    for (title, changes) in sections(causes) {
        value[title] = changes.iter().map(change_json).collect();
    }
    value
}
