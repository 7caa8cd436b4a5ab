use crate::interrupt;
use crate::terminal::{self, Terminal};
use indicatif::HumanBytes;
use scratchkit_builder::{PushOptions, Pushed, SbomFormat};
use scratchkit_common::{Result, WholeFile, ensure};
use scratchkit_oci::{ImageSet, Reference, Repository, Tag};
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
    /// REGISTRY/NAME:TAG, or REGISTRY/NAME@DIGEST to move no tag
    #[arg(value_name = "REF")]
    reference: String,
    #[command(flatten)]
    flags: Flags,
    /// On success, also write the digest to this file
    #[arg(long, value_name = "FILE")]
    digest_file: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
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
    // Not by clap, which would quote a password in it.
    let reference: Reference = arguments.reference.parse()?;
    let (repository, digest) = (reference.repository(), reference.digest());
    ensure!(
        arguments.reference.starts_with(&format!("{}/", repository.host())),
        "{} names no registry",
        arguments.reference,
        hint = "for Docker Hub, write {reference}"
    );
    let tags = match (reference.tag(), digest) {
        (None, None) => vec!["latest".parse()?],
        (tag, _) => tag.into_iter().cloned().collect(),
    };
    let _scratch = interrupt::leave_nothing_behind()?;
    let digest_file =
        arguments.digest_file.as_deref().map(|path| open_digest_file(path, &arguments.image)).transpose()?;
    let pushed = scratchkit_builder::push(&arguments.image, &reference, &arguments.flags.options(), &Terminal)?;
    if let Some(file) = digest_file {
        file.fill(|out| Ok(write!(out, "{}", pushed.digest)?))?;
        file.commit()?;
    }
    if arguments.json {
        let tags: Vec<String> = tags.iter().map(Tag::to_string).collect();
        let name = repository.to_string();
        let result = json!({ "digest": pushed.digest, "name": name, "tags": tags, "pushed": describe(&pushed) });
        return terminal::print_json(&result);
    }
    note(&pushed, repository, &tags);
    terminal::print(format!("{}\n", pushed.digest))
}

/// It is opened first, so that a wrong path fails before a tag has moved.
fn open_digest_file(path: &Path, image: &str) -> Result<WholeFile> {
    scratchkit_builder::refuse_definition("--digest-file", path)?;
    let file = WholeFile::create(path)?;
    let image = ImageSet::locate(Path::new(""), image.trim_start_matches("oci:"))
        .and_then(|(image, _)| image.canonicalize().ok());
    let is_of_image =
        |(image, file): (PathBuf, PathBuf)| [image.join("index.json"), image.join("oci-layout"), image].contains(&file);
    ensure!(
        !image.zip(path.canonicalize().ok()).is_some_and(is_of_image),
        "--digest-file would replace the image",
        hint = "give it another name"
    );
    Ok(file)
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

pub fn note(pushed: &Pushed, repository: &Repository, tags: &[Tag]) {
    let Pushed { digest, uploaded, uploaded_bytes, mounted, existing } = pushed;
    let size = HumanBytes(*uploaded_bytes);
    terminal::note(&format!("blobs: {uploaded} uploaded ({size}), {mounted} mounted, {existing} already there"));
    tags.iter().for_each(|tag| terminal::note(&format!("pushed {repository}:{tag}")));
    if tags.is_empty() {
        terminal::note(&format!("pushed {repository}@{digest}"));
    }
}
