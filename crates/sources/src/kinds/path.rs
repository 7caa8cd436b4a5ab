//! `path`: a file or a folder on the host. Only names, contents, links and the executable bit count.

use crate::archive::Extraction;
use crate::host;
use crate::source::{Add, Request, Source, Supplied, Supply};
use schemars::JsonSchema;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_definition::{At, Checksum, Files};
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use std::any::Any;
use std::path::PathBuf;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct HostPath {
    /// Source: a file, or a folder's contents, relative to this definition.
    path: String,
    /// With `url` or `path`: the file's checksum, or a table with one for each platform.
    sha256: Option<At<Checksum>>,
    /// With `url` or `path`: unpack the archive into `to`.
    extract: Option<At<bool>>,
    /// With `extract`: how many folders to drop from the start of each name.
    strip: Option<At<usize>>,
}

impl Source for HostPath {
    fn subject(&self) -> String {
        host::portable(&self.path)
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        let path = request.host_path(&self.path);
        let shown = path.display().to_string();
        let metadata =
            path.metadata().with_context(|| error!("cannot read {shown}", hint = "{}", self.likely_cure()))?;
        request.workplace.own_files.refuse_as_input(&path)?;
        if metadata.is_dir() {
            let is_for_files = At::or_default(&self.extract) || self.strip.is_some() || self.sha256.is_some();
            ensure!(!is_for_files, "{shown} is a folder", hint = "`extract`, `strip` and `sha256` are for a file");
            return Ok(Supply::local(Supplied::HostFolder(path)));
        }

        let (content, mode) = host::file(path.clone(), &metadata)?;
        let content = if request.workplace.files.is_shipped(&path) { content.in_memory()? } else { content };
        if let Some(checksum) = &self.sha256 {
            let (expected, actual) =
                (checksum.for_platform(request.workplace.platform).at(checksum.span)?, content.digest()?);
            ensure!(
                actual == expected,
                "{shown} is {actual}, not {expected}",
                hint = "get the file again, or correct `sha256`"
            );
        }
        let extraction = Extraction { extract: &self.extract, strip: &self.strip };
        if extraction.is_wanted(&shown, &request.add.selection)? {
            let files =
                extraction.files(&content, &shown, path.file_name().map(|name| name.as_encoded_bytes()), request)?;
            return Ok(Supply {
                is_derived: true,
                inputs: vec![host::as_input(&path, &content)?],
                ..Supply::local(files)
            });
        }
        let name = path.file_name().map(|name| name.as_encoded_bytes().to_vec());
        Ok(Supply::local(Supplied::File { name, content, mode }))
    }
}

/// The real path of each folder of the host that an entry adds, with its place in the image.
pub fn added_folders(files: &Files, entries: &[Add]) -> Vec<(PathBuf, ImagePath)> {
    let folder = |add: &Add| {
        let source: &HostPath = (&*add.source as &dyn Any).downcast_ref()?;
        let top = files.host_path(add.key.span, &source.path).canonicalize().ok().filter(|top| top.is_dir())?;
        Some((top, add.placement.to_or(None).ok()?))
    };
    entries.iter().filter_map(folder).collect()
}

impl HostPath {
    fn likely_cure(&self) -> &'static str {
        if self.path.contains('*') {
            "name the folder, and put patterns in `include`"
        } else if self.path.contains("://") {
            "for a download, use `url`"
        } else {
            "`path` is relative to the definition"
        }
    }
}
