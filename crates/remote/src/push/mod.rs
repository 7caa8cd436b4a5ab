//! Publishing an image: blobs, then manifests and referrers by digest, and tags last.

mod attach;
mod history;
mod location;

pub use location::ImageLocation;

use crate::registry::{Arrival, Client};
use crate::remote::{Remote, TRANSFERS};
use attach::Attacher;
use history::PushHistory;
use scratchkit_common::{Context, Observer, Result, ensure, error, threads};
use scratchkit_oci::{Attachment, Blob, Digest, Document, Graph, Referrers, Repository, Tag};
use std::cmp::Reverse;
use std::thread;

pub struct Push<'a> {
    pub source: &'a ImageLocation,
    /// Is called while the image's blobs travel, since it may have to read every file.
    pub attachments: &'a (dyn Fn() -> Result<Vec<Attachment>> + Sync),
    pub repository: &'a Repository,
    /// The digest that the image must have.
    pub digest: Option<&'a Digest>,
    /// Repositories of the same registry that may have some of the blobs.
    pub mount_from: &'a [Repository],
    /// Is told of bytes as they leave.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

/// The counts are of blobs.
pub struct Pushed {
    pub digest: Digest,
    pub uploaded: usize,
    pub uploaded_bytes: u64,
    pub mounted: usize,
    pub existing: usize,
}

/// An image that is whole in its repository, where no tag names it yet.
pub struct Upload<'a> {
    pub pushed: Pushed,
    remote: &'a Remote,
    client: Client<'a>,
    top: Document,
}

impl Upload<'_> {
    pub fn move_tags(&self, tags: &[Tag]) -> Result<()> {
        for (moved, tag) in tags.iter().enumerate() {
            self.remote.retrying(|| self.client.put_tag(tag, &self.top)).with_context(|| {
                let moved: Vec<String> = tags[..moved].iter().map(Tag::to_string).collect();
                let after =
                    if moved.is_empty() { String::new() } else { format!(", after moving {}", moved.join(", ")) };
                format!("cannot move the tag {tag}{after}")
            })?;
        }
        Ok(())
    }
}

impl Remote {
    /// No mirror rule applies to the destination.
    /// `copy_referrers` says whether the signatures and other referrers that the source has go along.
    pub fn upload(&self, push: &Push<'_>, copy_referrers: bool, observer: &dyn Observer) -> Result<Upload<'_>> {
        let host = push.repository.host();
        for other in push.mount_from {
            ensure!(
                other.shares_registry_with(push.repository),
                "{other} is in another registry",
                hint = "blobs are mounted only from {host}/NAME"
            );
        }
        let (digest, graph) = push.source.graph(self)?;
        if let Some(wanted) = push.digest {
            ensure!(*wanted == digest, "the image's digest is {digest}, and not {wanted}");
        }
        let mut warnings = Vec::new();
        if matches!(push.source, ImageLocation::Local(set) if set.digest != digest) {
            warnings
                .push("the image lacks some platforms of its index, so the rest is pushed under a new digest".into());
        }
        let client = self.retrying(|| self.registries.destination(&self.http, push.repository))?;
        let history = PushHistory::open(&self.http.settings, push.repository);
        let pusher = Pusher { remote: self, push, client: &client, history };
        let (arrivals, attached) = thread::scope(|scope| {
            let attached = scope.spawn(|| -> Result<_> {
                let referrers = pusher.referrers(&graph, copy_referrers)?;
                Ok((pusher.send_blobs(&referrers.graph)?, referrers))
            });
            (pusher.send_blobs(&graph), attached.join().expect("making documents does not panic"))
        });
        let (mut arrivals, (more, referrers)) = (arrivals?, attached?);
        arrivals.extend(more);

        let attacher = Attacher { remote: self, client: &client };
        for document in &graph.documents {
            match document.subject() {
                Some(_) => warnings.extend(attacher.attach_to_one(&[document])?),
                None => drop(self.retrying(|| client.put_by_digest(document))?),
            }
        }
        let attached = attacher.attach(&referrers).context("cannot attach a document, so no tag was moved");
        warnings.extend(attached.map_err(|error| error.or_hint("leave the documents out with --no-attach"))?);
        warnings.iter().for_each(|warning| observer.warn(warning));
        let top = graph.documents.into_iter().find(|it| it.digest == digest).expect("a graph holds its top");

        let that = |wanted| arrivals.iter().filter(move |(arrival, _)| *arrival == wanted);
        let pushed = Pushed {
            digest,
            uploaded: that(Arrival::Uploaded).count(),
            uploaded_bytes: that(Arrival::Uploaded).map(|(_, size)| size).sum(),
            mounted: that(Arrival::Mounted).count(),
            existing: that(Arrival::Existing).count(),
        };
        Ok(Upload { pushed, remote: self, client, top })
    }
}

struct Pusher<'a> {
    remote: &'a Remote,
    push: &'a Push<'a>,
    client: &'a Client<'a>,
    history: PushHistory,
}

impl Pusher<'_> {
    /// Those that the source has, and the new attachments.
    fn referrers(&self, image: &Graph, copy_referrers: bool) -> Result<Referrers> {
        let Push { source, repository, attachments, .. } = *self.push;
        let mut referrers = Referrers::default();
        if copy_referrers && source.repository() != Some(repository) {
            let found = source.referrers(self.remote, image).context("cannot read the image's referrers");
            referrers = found.map_err(|error| error.or_hint("leave them out with --no-attach"))?;
        }
        referrers.attach(image, &attachments()?)?;
        Ok(referrers)
    }

    /// How each arrived, and its size.
    fn send_blobs(&self, graph: &Graph) -> Result<Vec<(Arrival, u64)>> {
        let mut blobs: Vec<&Blob> = graph.blobs.values().collect();
        // The largest decides when the push ends.
        blobs.sort_by_key(|blob| Reverse(blob.size));
        let bases = graph.base_repositories();
        threads::map_waiting(&blobs, TRANSFERS, |blob| Ok((self.send_blob(blob, bases.get(&blob.digest))?, blob.size)))
    }

    fn send_blob(&self, blob: &Blob, base: Option<&Repository>) -> Result<Arrival> {
        let Push { source, repository, mount_from, progress, .. } = *self.push;
        let origin = source.repository();
        let last = self.history.last_repository(&blob.digest);
        let mut mounts = Vec::new();
        for other in origin.into_iter().chain(mount_from).chain(base).chain(&last) {
            if other.shares_registry_with(repository)
                && other.path() != repository.path()
                && !mounts.contains(&other.path())
            {
                mounts.push(other.path());
            }
        }
        let content = || match (&blob.content, origin) {
            (None, Some(origin)) => self.remote.blob(origin, &blob.digest, blob.size),
            (content, _) => content.clone().with_context(|| {
                error!("the blob {} is missing", blob.digest, hint = "build or fetch the image again")
            }),
        };
        let arrival = self.remote.retrying(|| self.client.put_blob(blob, &mounts, &content, progress))?;
        self.history.record(&blob.digest);
        Ok(arrival)
    }
}
