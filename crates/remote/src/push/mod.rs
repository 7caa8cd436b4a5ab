//! Publishing an image: blobs, then manifests and referrers by digest, and tags last.

mod homes;

use crate::registry::{Arrival, Client};
use crate::retry::retrying;
use crate::{Location, Remote, TRANSFERS, Wanted, fetch};
use homes::Homes;
use scratchkit_common::threads;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_oci::{Attachment, Blob, Digest, Document, Graph, ImageSet, Reference, Repository, Tag};
use scratchkit_tree::Content;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::{slice, thread};

/// Where an image is.
pub enum Source {
    Local(ImageSet),
    /// A blob is downloaded only if the destination neither has it nor can mount it.
    Registry(Reference),
}

pub struct Push<'a> {
    pub source: &'a Source,
    /// Is called while the image's blobs travel, since it may have to read every file.
    pub attachments: &'a (dyn Fn() -> Result<Vec<Attachment>> + Sync),
    pub repository: &'a Repository,
    pub tags: &'a [Tag],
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

pub(crate) fn push(remote: &Remote, push: &Push<'_>) -> Result<Pushed> {
    let host = push.repository.host();
    for other in push.mount_from {
        ensure!(
            other.host() == host,
            "{other} is in another registry",
            hint = "blobs are mounted only from {host}/NAME"
        );
    }
    let (digest, graph) = read(remote, push.source)?;
    if let Some(wanted) = push.digest {
        ensure!(*wanted == digest, "the image's digest is {digest}, and not {wanted}");
    }
    let client = remote.registries.destination(&remote.http, push.repository)?;
    let homes = Homes::new(&remote.http.settings, push.repository);
    let send_blobs = |graph: &Graph| {
        let mut blobs: Vec<&Blob> = graph.blobs.values().collect();
        // The largest decides when the push ends.
        blobs.sort_by_key(|blob| Reverse(blob.size));
        threads::map_waiting(&blobs, TRANSFERS, |blob| Ok((send_blob(remote, push, &client, &homes, blob)?, blob.size)))
    };
    let (arrivals, attached) = thread::scope(|scope| {
        let attached = scope.spawn(|| -> Result<_> {
            let referrers = graph.referrers(&(push.attachments)()?)?;
            Ok((send_blobs(&referrers)?, referrers))
        });
        (send_blobs(&graph), attached.join().expect("making documents does not panic"))
    });
    let (mut arrivals, (more, referrers)) = (arrivals?, attached?);
    arrivals.extend(more);

    let retries = remote.http.settings.retries;
    graph.documents.iter().try_for_each(|document| put_documents(&client, retries, slice::from_ref(document)))?;
    put_documents(&client, retries, &referrers.documents)
        .context("cannot attach a document, which --no-attach leaves out")?;
    let top = graph.document(&digest).expect("a graph holds its top");
    for (moved, tag) in push.tags.iter().enumerate() {
        retrying(retries, || client.put_tag(tag, top)).with_context(|| {
            let moved: Vec<String> = push.tags[..moved].iter().map(Tag::to_string).collect();
            let after = if moved.is_empty() { String::new() } else { format!(", after moving {}", moved.join(", ")) };
            format!("cannot move the tag {tag}{after}")
        })?;
    }
    let that = |wanted| arrivals.iter().filter(move |(arrival, _)| *arrival == wanted);
    Ok(Pushed {
        digest,
        uploaded: that(Arrival::Uploaded).count(),
        uploaded_bytes: that(Arrival::Uploaded).map(|(_, size)| size).sum(),
        mounted: that(Arrival::Mounted).count(),
        existing: that(Arrival::Existing).count(),
    })
}

/// All at once, so none may be a child of another. Each subject's list of referrers is written once.
fn put_documents(client: &Client<'_>, retries: u8, documents: &[Document]) -> Result<()> {
    let are_unlisted =
        threads::map_waiting(documents, TRANSFERS, |document| retrying(retries, || client.put_by_digest(document)))?;
    let unlisted = documents.iter().zip(are_unlisted).filter(|(_, is_unlisted)| *is_unlisted);
    let mut lists: HashMap<&Digest, Vec<_>> = HashMap::new();
    for (subject, entry) in unlisted.filter_map(|(document, _)| document.refers_to.as_ref()) {
        lists.entry(subject).or_default().push(entry);
    }
    let lists = Vec::from_iter(lists);
    threads::map_waiting(&lists, TRANSFERS, |(subject, entries)| {
        retrying(retries, || client.list_under_tag(subject, entries))
    })
    .map(drop)
}

fn read(remote: &Remote, source: &Source) -> Result<(Digest, Graph)> {
    match source {
        Source::Local(set) => Ok((set.digest.clone(), set.graph()?)),
        Source::Registry(reference) => {
            let (top, _) = remote.manifest(reference)?;
            let graph = Graph::below(&top, &|digest| Ok(remote.manifest(&reference.with_digest(digest.clone()))?.1))?;
            Ok((top, graph))
        }
    }
}

fn send_blob(remote: &Remote, push: &Push<'_>, client: &Client<'_>, homes: &Homes, blob: &Blob) -> Result<Arrival> {
    let origin = if let Source::Registry(reference) = push.source { Some(reference.repository()) } else { None };
    let remembered = homes.recall(&blob.digest);
    let mut mounts = Vec::new();
    for other in origin.into_iter().chain(push.mount_from).chain(&remembered) {
        if other.host() == push.repository.host() && other != push.repository && !mounts.contains(&other.path()) {
            mounts.push(other.path());
        }
    }
    let content = || match (&blob.content, origin) {
        (None, Some(origin)) => download(remote, origin, blob),
        (content, _) => content
            .clone()
            .with_context(|| error!("the blob {} is missing", blob.digest, hint = "build or fetch the image again")),
    };
    let arrival = retrying(remote.http.settings.retries, || client.put_blob(blob, &mounts, &content, push.progress))?;
    homes.remember(&blob.digest);
    Ok(arrival)
}

fn download(remote: &Remote, origin: &Repository, blob: &Blob) -> Result<Content> {
    let (name, from) = (format!("a blob of {origin}"), vec![Location::Blob(origin.clone())]);
    let path = fetch::one(remote, &Wanted { name, digest: blob.digest.clone(), size: Some(blob.size), from }, &|_| {})?;
    let metadata = path.metadata()?;
    Ok(Content::host(path, &metadata))
}
