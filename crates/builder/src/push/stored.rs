//! `push`: which images of a layout go to which names.

use super::{PushJob, PushOptions, push_all, refuse_default_name};
use crate::names::{StoredNames, refuse_shared_tags};
use crate::open::{find_image, images_in, local_path};
use crate::outputs::{DigestFiles, DigestPaths, Images};
use scratchkit_common::{Observer, Result, bail, ensure};
use scratchkit_definition::Naming;
use scratchkit_oci::{ImageSet, Reference, Repository, Tag};
use scratchkit_remote::{ImageLocation, Pushed};

pub struct PushedImage {
    /// Never empty.
    pub namings: Vec<Naming>,
    pub pushed: Pushed,
}

/// Uploads `image`: a layout (`DIR` or `DIR:TAG`), an archive, or a reference. If `to` has only a digest, no tag moves.
/// If it is a name alone, the images of a layout go there with their own tags, and without `to` also under their own names.
pub fn push(
    image: &str,
    to: Option<&Reference>,
    options: &PushOptions,
    files: &DigestFiles,
    observer: &dyn Observer,
) -> Result<Vec<PushedImage>> {
    let jobs = match to {
        Some(to) if to.tag().is_some() || to.digest().is_some() => {
            let naming = Naming { name: to.repository().clone(), tags: Vec::from_iter(to.tag().cloned()) };
            vec![PushJob { source: find_image(image)?, namings: vec![naming], digest: to.digest().cloned() }]
        }
        _ => with_own_tags(image, to.map(Reference::repository))?,
    };
    // The files are opened first, so that a wrong path fails before a tag has moved.
    let paths = DigestPaths::of(files, &Images::named(jobs.iter().map(|job| &job.namings)))?;
    let source = local_path(image).and_then(|(path, _)| path.canonicalize().ok());
    for (flag, path) in paths.files().filter(|(_, path)| path.is_file()) {
        ensure!(path.canonicalize().ok() != source, "{flag} would replace the image", hint = "give it another name");
    }
    let files = paths.open_alone()?;

    let pushed = push_all(&jobs, options, observer)?;
    files.fill(&Vec::from_iter(pushed.iter().zip(&jobs).map(|(pushed, job)| (&pushed.digest, &job.namings[..]))))?;
    files.commit()?;
    Ok(jobs.into_iter().zip(pushed).map(|(job, pushed)| PushedImage { namings: job.namings, pushed }).collect())
}

fn with_own_tags(image: &str, to: Option<&Repository>) -> Result<Vec<PushJob>> {
    let mut sets = Vec::new();
    for location in images_in(image)? {
        match (find_image(&location)?, to) {
            (ImageLocation::Local(set), _) => sets.push((location, set)),
            (ImageLocation::Registry(from), Some(to)) => {
                ensure!(
                    from.tag().is_some() || from.digest().is_none(),
                    "{from} names no tag to push it under",
                    hint = "write {to}:TAG, or {to}@DIGEST to move no tag"
                );
                let naming = or_latest(to, Vec::from_iter(from.tag().cloned()))?;
                return Ok(vec![PushJob {
                    source: ImageLocation::Registry(from),
                    namings: vec![naming],
                    digest: None,
                }]);
            }
            (ImageLocation::Registry(from), None) => {
                bail!("{from} is in a registry already", hint = "name the repository to copy it to")
            }
        }
    }
    if let Some((_, Some(chosen))) = local_path(image) {
        keep_only(chosen, &mut sets[0].1);
    }
    if let Some(to) = to {
        choose_for(to, image, &mut sets)?;
    }
    let namings = sets.iter().map(|(location, set)| namings(location, set, to)).collect::<Result<Vec<_>>>()?;
    refuse_shared_tags(sets.iter().zip(&namings).map(|((at, set), namings)| (at.clone(), &set.digest, &namings[..])))?;
    let job = |((_, set), namings)| PushJob { source: ImageLocation::Local(set), namings, digest: None };
    Ok(sets.into_iter().zip(namings).map(job).collect())
}

/// `DIR:TAG` means that tag, and not the others that the same image has. `DIR:DIGEST` means them all.
fn keep_only(chosen: &str, set: &mut ImageSet) {
    let is_chosen = |name: &String| name == chosen || name.ends_with(&format!(":{chosen}"));
    if set.names.iter().any(is_chosen) {
        set.names.retain(is_chosen);
    }
}

/// Images of different names do not go into one repository.
fn choose_for(to: &Repository, image: &str, sets: &mut Vec<(String, ImageSet)>) -> Result<()> {
    let names = |(_, set): &(String, ImageSet)| StoredNames::of(set).names();
    if sets.iter().any(|set| names(set).contains(to)) {
        sets.retain(|set| names(set).contains(to));
    } else if let Some(other) = sets.iter().find(|set| names(set) != names(&sets[0])) {
        bail!(
            "{image} holds images of several names, and none is {to}",
            hint = "choose one, as in {}, or leave out {to} to push each under its own name",
            other.0
        );
    }
    Ok(())
}

fn namings(location: &str, set: &ImageSet, to: Option<&Repository>) -> Result<Vec<Naming>> {
    let (stored, cure) = (StoredNames::of(set), "give REGISTRY/NAME after it");
    let names = to.map_or_else(|| stored.names(), |name| vec![name.clone()]);
    ensure!(!names.is_empty(), "{location} has no name", hint = "{cure}");
    let namings = names.iter().map(|name| or_latest(name, stored.tags(Some(name)))).collect::<Result<Vec<_>>>()?;
    if to.is_none() {
        refuse_default_name(&namings, cure)?;
    }
    Ok(namings)
}

fn or_latest(name: &Repository, tags: Vec<Tag>) -> Result<Naming> {
    Ok(Naming { name: name.clone(), tags: if tags.is_empty() { vec!["latest".parse()?] } else { tags } })
}
