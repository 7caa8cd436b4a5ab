//! Uploading an image to a registry, with its SBOM and provenance.

use crate::open::find_image;
use scratchkit_attest::{Documents, SbomFormat};
use scratchkit_common::{Context, Observer, Result, Task, ensure};
use scratchkit_oci::{Attachment, Digest, Reference, Repository, Tag};
use scratchkit_remote::{ImageLocation, Options, Push, Pushed, Remote};

#[derive(Clone, Debug, Default)]
pub struct PushOptions {
    /// Repositories of the same registry to take blobs from, instead of uploading them.
    pub mount_from: Vec<Repository>,
    /// Uses no TLS.
    pub plain_http: bool,
    /// Attaches no SBOM and no provenance.
    pub no_attach: bool,
    pub sbom_format: SbomFormat,
}

/// Where an image is pushed.
pub(crate) struct Destination<'a> {
    pub(crate) repository: &'a Repository,
    pub(crate) tags: &'a [Tag],
    /// The digest that the image must have.
    pub(crate) digest: Option<&'a Digest>,
}

/// Uploads `image`: a layout (`DIR` or `DIR:TAG`), an archive, or a reference. With only a digest, `to` moves no tag, and
/// with neither a tag nor a digest it moves `latest`.
pub fn push(image: &str, to: &Reference, options: &PushOptions, observer: &dyn Observer) -> Result<Pushed> {
    let tags = Vec::from_iter(to.digest().map_or_else(|| to.selector().parse().map(Some), |_| Ok(to.tag().cloned()))?);
    upload(
        &find_image(image)?,
        &Destination { repository: to.repository(), tags: &tags, digest: to.digest() },
        options,
        observer,
    )
}

/// A definition without a `name` is `localhost/FOLDER`, where no registry is meant.
pub(crate) fn refuse_default_name(name: &Repository, cure: &str) -> Result<()> {
    ensure!(name.host() != "localhost", "{name} names no registry", hint = "{cure}");
    Ok(())
}

pub(crate) fn upload(
    source: &ImageLocation,
    to: &Destination<'_>,
    options: &PushOptions,
    observer: &dyn Observer,
) -> Result<Pushed> {
    let &Destination { repository, tags, digest } = to;
    // This fails before any request, unlike making the documents.
    let documented = match source {
        _ if options.no_attach => None,
        ImageLocation::Local(set) if Documents::exist_for(set).context("cannot make the SBOM")? => Some(set),
        _ => {
            observer.note("no SBOM or provenance is attached: they need the layout or archive that scratchkit wrote");
            None
        }
    };
    let attachments = &|| -> Result<Vec<Attachment>> {
        let documents = documented.map(Documents::of).transpose().context("cannot make the SBOM")?;
        let Some(documents) = documents.flatten() else { return Ok(Vec::new()) };
        documents.keep_inventory();
        documents.warn_of_damage(observer);
        documents.for_repository(repository).attachments(options.sbom_format)
    };

    let mut remote = Remote::new(Options { offline: false, vendor: Vec::new() })?;
    if options.plain_http {
        remote.allow_plain_http(repository.host())?;
    }
    let progress = &|bytes| observer.advance(Task::Upload, bytes);
    let push = Push { source, attachments, repository, tags, digest, mount_from: &options.mount_from, progress };
    remote.push(&push, !options.no_attach, observer).with_context(|| format!("cannot push to {repository}"))
}
