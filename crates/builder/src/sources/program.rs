//! `program`: one executable, from a path, a URL or an image, so that a `--var` can choose among them.

use super::placement::Placement;
use super::{Input, Pinning, Sources, image, local, url};
use scratchkit_common::{Context, Result, bail, ensure, error};
use scratchkit_tree::{Content, ImagePath, Spool, Tree};
use std::path::Path;

#[derive(Clone, Copy)]
pub(super) enum Home<'a> {
    Path(&'a str),
    Url(&'a str),
    Image(&'a str),
}

impl<'a> Home<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        match text.split_once("://") {
            _ if image::on_disk(text).is_some() => Self::Image(text),
            Some(("docker", _)) => Self::Image(text),
            Some(_) => Self::Url(text),
            None => Self::Path(text),
        }
    }
}

pub(super) fn pin(pinning: &mut Pinning<'_>, text: &str) -> Result<Vec<Input>> {
    match Home::of(text) {
        Home::Path(_) => Ok(Vec::new()),
        Home::Image(text) => image::pin(pinning, text),
        Home::Url(text) => {
            let parts = text.rsplit_once("#sha256=");
            let (url, checksum) =
                parts.context("a download needs its checksum").hint("end the URL with #sha256=HEX")?;
            url::pin_file(pinning, url, url::parse_checksum(checksum)?)
        }
    }
}

/// The image that the last entry read, because several programs usually come from one.
#[derive(Default)]
pub(crate) struct LastImage(Option<(String, Tree)>);

impl Sources<'_> {
    pub(super) fn place_program(
        &mut self,
        placement: &mut Placement<'_>,
        text: &str,
        folder: &Path,
        inputs: &[Input],
    ) -> Result<()> {
        let to = placement.to()?;
        let program = match Home::of(text) {
            Home::Path(path) => {
                let path = folder.join(path);
                let metadata = path.metadata().map_err(|error| {
                    error!(
                        "cannot read {}: {error}",
                        path.display(),
                        hint = "a path starts at the definition's folder, and an image with \
                         docker:// or oci:"
                    )
                })?;
                ensure!(!metadata.is_dir(), "{text} is a folder", hint = "name a file, or a layout as oci:{text}");
                local::refuse_output(&path, self.outputs)?;
                itself_or_member(local::file(path, &metadata)?.0, &to, placement)?
            }
            Home::Url(_) => itself_or_member(inputs[0].content().clone(), &to, placement)?,
            Home::Image(text) => {
                let key = format!("{} {text}", folder.display());
                let tree = match self.last_image.0.take().filter(|(last, _)| *last == key) {
                    Some((_, tree)) => tree,
                    None => self
                        .shared
                        .image(&image::open(text, folder, inputs, self.platform)?)
                        .context("cannot read the image")?,
                };
                find(&self.last_image.0.insert((key, tree)).1, &to)?
            }
        };
        placement.single_file(None, program, 0o755)
    }
}

fn is_program(content: &Content) -> Result<bool> {
    Ok(url::default_mode(content)? == 0o755)
}

fn itself_or_member(file: Content, to: &ImagePath, placement: &Placement<'_>) -> Result<Content> {
    if is_program(&file)? {
        return Ok(file);
    }
    let archive = scratchkit_tree::unpack(&file, &placement.origin, &mut Spool::temporary()?);
    find(&archive.context("it is no Linux program, and cannot be read as an archive")?, to)
}

/// The file at `to`, or else the only program of that name.
fn find(source: &Tree, to: &ImagePath) -> Result<Content> {
    let file_at = |path: &ImagePath| source.resolve(path.relative()).ok().and_then(|found| found.entry.content());
    let mut found: Vec<(ImagePath, &Content)> = Vec::new();
    let namesakes = source.iter().map(|(path, _)| path).filter(|path| path.name() == to.name());
    for path in file_at(to).map_or_else(|| namesakes.collect(), |_| vec![to.clone()]) {
        let is_new = |content: &&Content| found.iter().all(|(_, known)| known.identity() != content.identity());
        if let Some(content) = file_at(&path).filter(is_new)
            && is_program(content)?
        {
            found.push((path, content));
        }
    }
    let name = String::from_utf8_lossy(to.name().unwrap_or_default());
    match &found[..] {
        [(_, only)] => Ok((*only).clone()),
        [] => bail!("it holds no program named {name:?}", hint = "the last name of `to` is what is looked for"),
        [(one, _), (other, _), ..] => {
            bail!("both {one} and {other} are named {name:?}", hint = "take one out, and give its path")
        }
    }
}
