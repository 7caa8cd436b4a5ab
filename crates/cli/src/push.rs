use crate::digest_file::DigestFile;
use crate::{documents, terminal};
use indicatif::HumanBytes;
use scratchkit_builder::{Dossier, SbomFormat};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{Attachment, Digest, ImageSet, Reference, Repository, Tag};
use scratchkit_remote::{Options, Push, Pushed, Remote, Source};
use serde_json::json;
use std::path::Path;

#[derive(clap::Args)]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
    /// REGISTRY/NAME:TAG, or REGISTRY/NAME@DIGEST to move no tag
    #[arg(value_name = "REF")]
    reference: String,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    digest_file: DigestFile,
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
    arguments.digest_file.prepare()?;
    let pushed = arguments.flags.push(&scratchkit_builder::find_image(&arguments.image)?, repository, &tags, digest)?;
    arguments.digest_file.write(&pushed.digest)?;
    if arguments.json {
        let tags: Vec<String> = tags.iter().map(Tag::to_string).collect();
        let name = repository.to_string();
        let result = json!({ "digest": pushed.digest, "name": name, "tags": tags, "pushed": describe(&pushed) });
        return terminal::print_json(&result);
    }
    note(&pushed, repository, &tags);
    terminal::print(format!("{}\n", pushed.digest))
}

/// A definition without a `name` is `localhost/FOLDER`, where no registry is meant.
pub fn check_name(name: &Repository) -> Result<()> {
    ensure!(
        name.host() != "localhost",
        "{name} names no registry",
        hint = "set `name` in the definition to REGISTRY/NAME"
    );
    Ok(())
}

impl Flags {
    /// Pushes what a build has just written to `layout`, under all its tags.
    pub fn push_built(&self, layout: &Path, top: &Digest, name: &Repository, tags: &[Tag]) -> Result<Pushed> {
        self.push(&Source::Local(documents::open_built(layout, top, name, &tags[0])?), name, tags, None)
    }

    pub fn attaches(&self) -> bool {
        !self.no_attach
    }

    /// The image to make attachments of. It fails before any request, unlike making them.
    fn documented<'a>(&self, source: &'a Source) -> Result<Option<&'a ImageSet>> {
        match source {
            _ if self.no_attach => {}
            Source::Local(set) if Dossier::exists_for(set).context("cannot make the SBOM")? => return Ok(Some(set)),
            _ => terminal::note("no SBOM or provenance is attached: they need the layout that scratchkit built into"),
        }
        Ok(None)
    }

    fn attachments(&self, set: Option<&ImageSet>) -> Result<Vec<Attachment>> {
        let dossier = set.map(Dossier::of).transpose().context("cannot make the SBOM")?;
        let Some(dossier) = dossier.flatten() else { return Ok(Vec::new()) };
        dossier.keep();
        Ok(dossier.attachments(self.sbom_format.unwrap_or_default()))
    }

    fn push(&self, source: &Source, repository: &Repository, tags: &[Tag], digest: Option<&Digest>) -> Result<Pushed> {
        let documented = self.documented(source)?;
        let mut remote = Remote::new(Options { offline: false, vendor: Vec::new() })?;
        if self.plain_http {
            remote.allow_plain_http(repository.host())?;
        }
        let bar = terminal::transfer("uploading");
        let (attachments, progress) = (&|| self.attachments(documented), &|bytes| bar.inc(bytes));
        let push = Push { source, attachments, repository, tags, digest, mount_from: &self.mount_from, progress };
        remote.push(&push).with_context(|| format!("cannot push to {repository}"))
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
