use crate::interrupt;
use crate::terminal::{self, Terminal};
use indicatif::HumanBytes;
use scratchkit_builder::{DigestFiles, Naming, PushOptions, Pushed, PushedImage, SbomFormat};
use scratchkit_common::{Result, ensure};
use scratchkit_oci::{Reference, Repository, Tag};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
    /// REGISTRY/NAME:TAG; REGISTRY/NAME to keep the image's tags; REGISTRY/NAME@DIGEST to move no tag [default: the
    /// image's own names and tags]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    digests: DigestFlags,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct DigestFlags {
    /// On success, also write the digest to this file; {{name}} and {{tag}} in any file's name give each image its own
    #[arg(long, value_name = "FILE")]
    pub digest_file: Option<PathBuf>,
    /// On success, also write NAME@DIGEST to this file, on one line for each name of each image
    #[arg(long, value_name = "FILE")]
    pub reference_file: Option<PathBuf>,
}

/// What `push` and `build --push` share.
#[derive(clap::Args)]
#[group(id = "push-flags")]
pub struct Flags {
    /// Take blobs from this repository of the same registry, instead of uploading them
    #[arg(long, value_name = "REGISTRY/NAME")]
    mount_from: Vec<Repository>,
    /// Push without TLS
    #[arg(long)]
    plain_http: bool,
    /// Attach no SBOM and no provenance
    #[arg(long)]
    no_attach: bool,
    /// The SBOM's format: spdx or cyclonedx [default: spdx]
    #[arg(long, value_name = "FORMAT")]
    pub sbom_format: Option<SbomFormat>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let to = arguments.reference.as_deref().map(destination).transpose()?;
    let DigestFlags { digest_file, reference_file } = &arguments.digests;
    let files = DigestFiles { digest: digest_file.clone(), reference: reference_file.clone() };
    let _scratch = interrupt::leave_nothing_behind()?;
    let images =
        scratchkit_builder::push(&arguments.image, to.as_ref(), &arguments.flags.options(), &files, &Terminal)?;
    if arguments.json {
        let describe = |PushedImage { namings, pushed }: &PushedImage| {
            json!({
                "digest": pushed.digest,
                "name": namings[0].name.to_string(),
                "tags": Vec::from_iter(namings[0].tags.iter().map(Tag::to_string)),
                "references": Vec::from_iter(namings.iter().flat_map(Naming::references)),
                "pushed": describe(pushed),
            })
        };
        return terminal::print_json(&terminal::one_or_list(images.iter().map(describe)));
    }
    images.iter().for_each(|image| note(&image.pushed, &image.namings));
    terminal::print(String::from_iter(images.iter().map(|image| format!("{}\n", image.pushed.digest))))
}

/// Not by clap, which would quote a password in it.
fn destination(text: &str) -> Result<Reference> {
    let reference: Reference = text.parse()?;
    let repository = reference.repository();
    let completed = if reference.tag().is_some() || reference.digest().is_some() {
        reference.to_string()
    } else {
        repository.to_string()
    };
    ensure!(
        text.starts_with(&format!("{}/", repository.host())),
        "{text} names no registry",
        hint = "for Docker Hub, write {completed}"
    );
    Ok(reference)
}

impl Flags {
    pub fn options(&self) -> PushOptions {
        let &Self { plain_http, no_attach, .. } = self;
        PushOptions {
            mount_from: self.mount_from.clone(),
            plain_http,
            no_attach,
            sbom_format: self.sbom_format.unwrap_or_default(),
        }
    }
}

pub fn describe(pushed: &Pushed) -> serde_json::Value {
    let Pushed { uploaded, uploaded_bytes, mounted, existing, .. } = pushed;
    json!({ "uploaded": uploaded, "uploaded_bytes": uploaded_bytes, "mounted": mounted, "existing": existing })
}

pub fn note(pushed: &Pushed, namings: &[Naming]) {
    let Pushed { digest, uploaded, uploaded_bytes, mounted, existing } = pushed;
    let size = HumanBytes(*uploaded_bytes);
    terminal::note(&format!("blobs: {uploaded} uploaded ({size}), {mounted} mounted, {existing} already there"));
    for naming in namings {
        naming.references().for_each(|reference| terminal::note(&format!("pushed {reference}")));
        if naming.tags.is_empty() {
            terminal::note(&format!("pushed {}@{digest}", naming.name));
        }
    }
}
