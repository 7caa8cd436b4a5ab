//! `url`: a download that its `sha256` pins.

use crate::archive::Extraction;
use crate::download;
use crate::source::{Input, Pinning, Request, Source, Supplied, Supply};
use schemars::JsonSchema;
use scratchkit_common::{Context, Result, Span};
use scratchkit_definition::{At, Checksum};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Url {
    /// Source: a download. It needs `sha256`.
    url: String,
    /// With `url` or `path`: the file's checksum, or a table with one for each platform.
    sha256: Option<At<Checksum>>,
    /// With `url` or `path`: unpack the archive into `to`.
    extract: Option<At<bool>>,
    /// With `extract`: how many folders to drop from the start of each name.
    strip: Option<At<usize>>,
}

impl Source for Url {
    fn subject(&self) -> String {
        download::file_name(&self.url).unwrap_or_default().to_owned()
    }

    fn pin(&self, pinning: &mut Pinning<'_>, _: Span) -> Result<Vec<Input>> {
        let checksum = self
            .sha256
            .as_ref()
            .context("a download needs its checksum")
            .hint("add sha256 = \"...\", from the publisher or from sha256sum")?;
        download::pin(pinning, &self.url, checksum.for_platform(pinning.platform).at(checksum.span)?)
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        let (content, name) = (&request.downloads[0].content, &request.downloads[0].input.pinned.name);
        let extraction = Extraction { extract: &self.extract, strip: &self.strip };
        Ok(Supply::derived(if extraction.is_wanted(name, &request.add.selection)? {
            extraction.files(content, name, download::saved_name(&self.url).as_deref(), request)?
        } else {
            Supplied::File {
                name: download::saved_name(&self.url),
                content: content.clone(),
                mode: download::default_mode(content)?,
            }
        }))
    }
}
