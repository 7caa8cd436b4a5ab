//! `program`: one executable, from a path, a URL or an image, so that a `--var` can choose among them.

use super::image;
use crate::source::{Input, Pinning, Request, Source, Supplied, Supply};
use crate::{download, host};
use schemars::JsonSchema;
use scratchkit_common::{Context, Result, Span, bail, ensure, error};
use scratchkit_definition::parse_sha256;
use scratchkit_tree::{Content, ImagePath, Origin, Spool, Tree};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Program {
    /// Source: one program: a path, "URL#sha256=HEX", "docker://REFERENCE" or "oci:PATH". It may be in an archive.
    program: String,
}

enum Place {
    Path,
    Url,
    Image,
}

/// The files of the image that the last entry read, because several programs usually come from one.
struct LastImage(Tree);

impl Source for Program {
    fn subject(&self) -> String {
        match self.place() {
            Place::Path => host::portable(&self.program),
            Place::Url => download::file_name(&self.program).unwrap_or_default().to_owned(),
            Place::Image => image::subject(&self.program),
        }
    }

    fn pin(&self, pinning: &mut Pinning<'_>, _: Span) -> Result<Vec<Input>> {
        match self.place() {
            Place::Path => Ok(Vec::new()),
            Place::Image => image::pin(pinning, &self.program),
            Place::Url => {
                let parts = self.program.rsplit_once("#sha256=");
                let (url, checksum) =
                    parts.context("a download needs its checksum").hint("end the URL with #sha256=HEX")?;
                download::pin(pinning, url, parse_sha256(checksum)?)
            }
        }
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        let (text, to) = (&self.program, &request.add.placement.to_or(None)?);
        let content = match self.place() {
            Place::Path => itself_or_member(self.host_file(request)?, to)?,
            Place::Url => itself_or_member(request.downloads[0].content.clone(), to)?,
            Place::Image => {
                let key = format!("{} {text}", request.host_path("").display());
                find(&request.image_work.once(1, key, || Ok(LastImage(image::read(text, request)?.1)))?.0, to)?
            }
        };
        Ok(Supply::local(Supplied::File { name: None, content, mode: 0o755 }))
    }
}

impl Program {
    fn place(&self) -> Place {
        match self.program.split_once("://") {
            _ if image::on_disk(&self.program).is_some() => Place::Image,
            Some(("docker", _)) => Place::Image,
            Some(_) => Place::Url,
            None => Place::Path,
        }
    }

    fn host_file(&self, request: &Request<'_>) -> Result<Content> {
        let (text, path) = (&self.program, request.host_path(&self.program));
        let cure = "a path starts at the definition's folder, and an image with docker:// or oci:";
        let metadata = path.metadata().with_context(|| error!("cannot read {}", path.display(), hint = "{cure}"))?;
        ensure!(!metadata.is_dir(), "{text} is a folder", hint = "name a file, or a layout as oci:{text}");
        request.workplace.own_files.refuse_as_input(&path)?;
        Ok(host::file(path, &metadata)?.0)
    }
}

fn is_program(content: &Content) -> Result<bool> {
    Ok(download::default_mode(content)? == 0o755)
}

fn itself_or_member(file: Content, to: &ImagePath) -> Result<Content> {
    if is_program(&file)? {
        return Ok(file);
    }
    if let Some(single) =
        scratchkit_tree::unpack_single(&file, &mut Spool::temporary()?).context("cannot decompress it")?
    {
        ensure!(is_program(&single)?, "it is compressed, but holds neither a Linux program nor a tar archive");
        return Ok(single);
    }
    let archive = scratchkit_tree::unpack(&file, &Origin::named("the archive"), &mut Spool::temporary()?);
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
