//! Opening an image wherever it is.

use scratchkit_common::{Context, Observer, Result, Task, bail};
use scratchkit_oci::{Image, ImageSet, Platform};
use scratchkit_remote::{ImageLocation, Options, Remote, Wanted};
use scratchkit_sources::pull;
use scratchkit_tree::Content;
use std::path::{Path, PathBuf};

/// How much of an image in a registry is needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Configs,
    /// Without a platform: the only one, or this machine's.
    Files(Option<Platform>),
    Everything,
}

impl Need {
    /// The files of the platforms that were `asked` for, or of all if none was.
    pub(crate) fn of(asked: &[Platform]) -> Self {
        if let [only] = asked { Self::Files(Some(*only)) } else { Self::Everything }
    }
}

/// The layout or archive that `location` names, and what chooses an image in it.
pub(crate) fn local_path(location: &str) -> Option<(PathBuf, Option<&str>)> {
    ImageSet::locate(Path::new(""), location.strip_prefix("oci:").unwrap_or(location))
}

/// If `location` is a whole layout or archive with several tagged images, the location of each. Otherwise, itself.
pub fn images_in(location: &str) -> Result<Vec<String>> {
    let names = if let Some((path, None)) = local_path(location) { ImageSet::list(&path)? } else { Vec::new() };
    Ok(match &names[..] {
        [] | [_] => vec![location.to_owned()],
        names => names.iter().map(|name| format!("{location}:{name}")).collect(),
    })
}

/// Tells a layout (`DIR` or `DIR:TAG`) or an archive from a reference that names its registry.
pub(crate) fn find_image(location: &str) -> Result<ImageLocation> {
    let local = location.strip_prefix("oci:").unwrap_or(location);
    if let Some((path, tag)) = local_path(location) {
        return ImageSet::open(&path, tag).map(ImageLocation::Local);
    }
    // A mistyped folder must not become a request to Docker Hub.
    let is_host = |first: &str| {
        !first.starts_with('.') && (first.contains(['.', ':']) || first == "localhost") && !Path::new(first).is_dir()
    };
    if local != location || !location.split_once('/').is_some_and(|(first, _)| is_host(first)) {
        bail!(
            "{local} does not exist",
            hint = "an image is a layout (DIR or DIR:TAG), an archive, \
             or a reference with its registry, such as docker.io/library/debian:12"
        );
    }
    location.parse().map(ImageLocation::Registry)
}

/// Opens an image wherever it is, and downloads what is needed of one in a registry.
pub fn open_image(location: &str, need: Need, observer: &dyn Observer) -> Result<ImageSet> {
    let reference = match find_image(location)? {
        ImageLocation::Local(set) => return Ok(set),
        ImageLocation::Registry(reference) => reference,
    };
    let remote = Remote::new(Options { offline: false, vendor: Vec::new() })?;
    let platform = match need {
        Need::Files(platform) => Some(platform.map_or_else(Platform::of_this_machine, Ok)?),
        Need::Configs | Need::Everything => None,
    };
    let mut blobs = pull::resolve(&remote, &reference, platform)?;
    blobs.retain(|blob| need != Need::Configs || !pull::is_layer(blob));
    let wanted: Vec<Wanted> = blobs.iter().map(|blob| pull::wanted(&reference, blob)).collect();
    let mut contents = Vec::new();
    for (blob, path) in blobs.iter().zip(remote.fetch(&wanted, &|bytes| observer.advance(Task::Download, bytes))?) {
        let metadata = path.metadata()?;
        contents.push((blob.digest.clone(), Content::host(path, &metadata)));
    }
    ImageSet::of_blobs(&blobs[0].digest, reference.to_string(), contents)
}

/// Those that were `asked` for, or else all, in the order in which a build lists them.
pub(crate) fn choose_platforms<'a>(set: &'a ImageSet, asked: &[Platform]) -> Result<Vec<(Platform, &'a Image)>> {
    if asked.is_empty() {
        set.check_whole().hint("choose the platforms that it has with --platform")?;
    }
    let mut chosen = Vec::new();
    for image in &set.images {
        match image.config.platform() {
            Some(platform) if asked.is_empty() || asked.contains(&platform) => chosen.push((platform, image)),
            None if asked.is_empty() => {
                bail!(
                    "scratchkit cannot check an image for {}",
                    image.config.platform_name(),
                    hint = "choose the others with --platform"
                )
            }
            _ => {}
        }
    }
    refuse_absent_platforms(set, asked)?;
    chosen.sort_by_key(|(platform, _)| *platform);
    Ok(chosen)
}

pub(crate) fn refuse_absent_platforms(set: &ImageSet, asked: &[Platform]) -> Result<()> {
    let has = |platform: &&Platform| set.images.iter().any(|image| image.config.platform() == Some(**platform));
    let Some(absent) = asked.iter().find(|platform| !has(platform)) else { return Ok(()) };
    let present = Vec::from_iter(set.images.iter().map(|image| image.config.platform_name()));
    bail!("there is no image for {absent}", hint = "it has {}", present.join(", "))
}
