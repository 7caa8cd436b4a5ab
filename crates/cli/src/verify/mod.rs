//! `scratchkit verify`: builds a definition again, and compares the result with an image.

mod adopt;
mod causes;
mod subject;

use crate::choice::Choice;
use crate::diff::Report;
use crate::terminal::{self, Watcher, printable};
use crate::{build, documents, interrupt};
use causes::Causes;
use scratchkit_builder::{Dossier, Observer, Plan, Request, Shared};
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Platform, Staging};
use serde_json::json;
use std::process::ExitCode;
use subject::Subject;

#[derive(clap::Args)]
#[command(
    mut_arg("definition", |it| it.index(1).required(true).default_value(None)),
    mut_arg("platforms", |it| it.help("Verify only these platforms [default: all that the image has]"))
)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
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
    interrupt::clean_up_on_signal()?;
    let scratch = interrupt::gather_temporary_files()?;
    let (layout, watcher) = (scratch.path().join("layout"), Watcher::default());
    let mut selection = arguments.choice.selection(&watcher);
    let subject = Subject::open(&arguments.image, selection.offline)?;
    let platforms = adopt::platforms(&subject.set, &selection.platforms)?;
    let claims = subject.claims(&platforms).unwrap_or_else(|error| {
        watcher.warn(&format!("cannot tell how the image was built: {error:#}"));
        None
    });

    let level = arguments.compression_level.or(claims.as_ref().and_then(|claims| claims.compression_level));
    let compression = adopt::compression(&subject.set, level)?;

    selection.platforms = platforms.clone();
    let shared = &Shared::default();
    let mut plan = Plan::new(&Request { selection, tags: Vec::new(), source_date: None, outputs: Vec::new(), shared })?;
    adopt::settings(&mut plan, &subject.set, claims.as_ref(), &watcher);
    let (top, _) = build::write(&plan, Staging::open(&layout)?, compression)?;
    let rebuilt = documents::open_built(&layout, top.digest(), &plan.name, &plan.tags[0])?;

    let verified = subject.matches(&rebuilt, &platforms);
    let names: Vec<String> = platforms.iter().map(Platform::to_string).collect();
    let mut result = json!({
        "verified": verified,
        "digest": subject.set.digest,
        "rebuilt": rebuilt.digest,
        "platforms": names,
        "diff": null,
        "causes": null,
    });
    let text = if verified {
        terminal::note(&format!("verified: the rebuild for {} has the same digest", names.join(", ")));
        format!("{}\n", rebuilt.digest)
    } else {
        let report = Report::of(&subject.with_layers(&platforms)?, &rebuilt)?;
        let ours = Dossier::of(&rebuilt)?.context("the rebuild has no record")?.claims(&platforms)?;
        let causes = Causes::between(claims.as_ref(), &ours);
        (result["diff"], result["causes"]) = (report.json(), causes.json());
        let image = printable(&arguments.image);
        format!("not verified: A is {image}, and B the rebuild\n{}\n{}", report.text(), causes.text())
    };
    if arguments.json { terminal::print_json(&result) } else { terminal::print(text) }?;
    Ok(if verified { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
