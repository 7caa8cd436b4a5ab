//! Uploading images to registries, with their SBOMs and provenance.

mod stored;

pub use stored::{PushedImage, push};

use scratchkit_attest::{Documents, SbomFormat};
use scratchkit_common::{Context, Error, Observer, Result, Task, ensure};
use scratchkit_definition::Naming;
use scratchkit_oci::{Attachment, Digest, Repository, Tag};
use scratchkit_remote::{ImageLocation, Options, Push, Pushed, Remote, Upload};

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

/// An image, and where it goes.
pub(crate) struct PushJob {
    pub(crate) source: ImageLocation,
    /// Never empty.
    pub(crate) namings: Vec<Naming>,
    /// The digest that the image must have.
    pub(crate) digest: Option<Digest>,
}

/// A definition without a `name` is `localhost/FOLDER`, where no registry is meant.
pub(crate) fn refuse_default_name(namings: &[Naming], cure: &str) -> Result<()> {
    for Naming { name, .. } in namings {
        ensure!(name.host() != "localhost", "{name} names no registry", hint = "{cure}");
    }
    Ok(())
}

/// No tag moves until every image is whole in each of its repositories. An image's counts are over all of those.
pub(crate) fn push_all(jobs: &[PushJob], options: &PushOptions, observer: &dyn Observer) -> Result<Vec<Pushed>> {
    let targets = Vec::from_iter(jobs.iter().flat_map(|job| job.namings.iter().map(move |naming| (job, naming))));
    let mut remote = Remote::new(Options { offline: false, vendor: Vec::new() })?;
    if options.plain_http {
        targets.iter().try_for_each(|(_, naming)| remote.allow_plain_http(naming.name.host()))?;
    }
    let explain = |error: Error, failed: &Naming, tagged: usize| {
        let lines = targets.iter().enumerate().map(|(number, (job, naming))| outcome(job, naming, number < tagged));
        error.context(format!("cannot push to {}", failed.name)).with_details(lines.filter(|_| targets.len() > 1))
    };
    let upload = |&(job, naming): &(&PushJob, &Naming)| {
        upload(&remote, job, &naming.name, options, observer).map_err(|error| explain(error, naming, 0))
    };
    let uploads = targets.iter().map(upload).collect::<Result<Vec<_>>>()?;
    for (number, (upload, (_, naming))) in uploads.iter().zip(&targets).enumerate() {
        upload.move_tags(&naming.tags).map_err(|error| explain(error, naming, number))?;
    }
    let mut each = uploads.into_iter().map(|upload| upload.pushed);
    Ok(jobs.iter().filter_map(|job| each.by_ref().take(job.namings.len()).reduce(sum)).collect())
}

/// After a failure, those that went out can be signed or withdrawn.
fn outcome(job: &PushJob, Naming { name, tags }: &Naming, is_pushed: bool) -> String {
    let tags = Vec::from_iter(tags.iter().map(Tag::to_string)).join(",");
    let digest = if let ImageLocation::Local(set) = &job.source { set.digest.as_ref() } else { "" };
    format!("  {} {name}:{tags} {digest}", if is_pushed { "pushed:    " } else { "not pushed:" })
}

fn sum(a: Pushed, b: Pushed) -> Pushed {
    Pushed {
        digest: a.digest,
        uploaded: a.uploaded + b.uploaded,
        uploaded_bytes: a.uploaded_bytes + b.uploaded_bytes,
        mounted: a.mounted + b.mounted,
        existing: a.existing + b.existing,
    }
}

fn upload<'a>(
    remote: &'a Remote,
    PushJob { source, digest, .. }: &PushJob,
    repository: &Repository,
    options: &PushOptions,
    observer: &dyn Observer,
) -> Result<Upload<'a>> {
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

    let progress = &|bytes| observer.advance(Task::Upload, bytes);
    let (digest, mount_from) = (digest.as_ref(), &options.mount_from);
    remote.upload(&Push { source, attachments, repository, digest, mount_from, progress }, !options.no_attach, observer)
}
