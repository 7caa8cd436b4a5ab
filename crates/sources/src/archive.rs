//! `extract`: the files of an archive, treated as local files are. Its owners and umask were its packer's.

use crate::download;
use crate::host::plain_mode;
use crate::source::{Request, SourceTree, Supplied};
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_definition::{At, Selection};
use scratchkit_tree::{Claim, Content, Entry, ImagePath, Kind, OnConflict, Origin, Spool};

/// The keys `extract` and `strip` of a source that is one file.
pub(crate) struct Extraction<'a> {
    pub(crate) extract: &'a Option<At<bool>>,
    pub(crate) strip: &'a Option<At<usize>>,
}

impl Extraction<'_> {
    /// Fails if the entry has keys that only an archive could use. `name` is the file's, for messages.
    pub(crate) fn is_wanted(&self, name: &str, selection: &Selection) -> Result<bool> {
        if At::or_default(self.extract) {
            return Ok(true);
        }
        if let Some(strip) = self.strip {
            return Err(error!("it has no effect on {name}", hint = "it goes with `extract = true`").at(strip.span));
        }
        let Some(span) = selection.span() else { return Ok(false) };
        let cure =
            "name a folder, or set `extract = true` for an archive; libraries can also come from `deb` or `image`";
        Err(error!("{name} is one file, so there is nothing to choose from", hint = "{cure}").at(span))
    }

    /// Like `gunzip`, it names the file as the compressed one without its ending.
    fn single_file(
        &self,
        content: Content,
        name: &str,
        saved_name: Option<&[u8]>,
        selection: &Selection,
    ) -> Result<Supplied> {
        let span = self.strip.as_ref().map(|strip| strip.span).or(selection.span());
        if span.is_some() {
            let error = error!("{name} is one compressed file, and no archive", hint = "remove this key");
            return Err(error.at(span));
        }
        let bare =
            [".gz", ".xz", ".zst", ".bz2"].into_iter().find_map(|ending| saved_name?.strip_suffix(ending.as_bytes()));
        let name = bare.filter(|bare| !bare.is_empty()).map(<[u8]>::to_vec);
        Ok(Supplied::File { name, mode: download::default_mode(&content)?, content })
    }

    pub(crate) fn files(
        &self,
        archive: &Content,
        name: &str,
        saved_name: Option<&[u8]>,
        request: &Request<'_>,
    ) -> Result<Supplied> {
        ensure!(
            !archive.head(64)?.starts_with(b"version https://git-lfs"),
            "{name} is a Git LFS pointer, and not the archive that it stands for",
            hint = "run `git lfs pull`"
        );
        let single = scratchkit_tree::unpack_single(archive, &mut Spool::temporary()?);
        if let Some(content) = single.with_context(|| format!("cannot extract {name}"))? {
            return self.single_file(content, name, saved_name, &request.add.selection);
        }
        let origin = &Origin::named("the archive");
        let unpacked = request
            .workplace
            .shared
            .tree(&archive.fingerprint(), |spool| scratchkit_tree::unpack(archive, origin, spool));
        let unpacked = unpacked.with_context(|| format!("cannot extract {name}"))?;
        let (strip, mut source) = (
            At::or_default(self.strip),
            SourceTree { identity: Some(archive.digest()?.to_string()), is_archive: true, ..SourceTree::default() },
        );
        for (path, entry) in unpacked.iter() {
            let kept: Vec<&[u8]> = path.names().skip(strip).collect();
            if kept.is_empty() {
                source.former_tops.push(path.to_string());
                continue;
            }
            let entry = match &entry.kind {
                Kind::Folder(_) => Entry::folder(Claim::Exists, 0o755, origin),
                Kind::File(content) => Entry::file(content.clone(), plain_mode(entry.meta.mode), origin),
                Kind::Symlink(target) => Entry::symlink(target.clone(), origin),
                Kind::Special => entry.clone(),
            };
            source.tree.insert(&ImagePath::parse(kept.join(&b'/'))?, entry, OnConflict::Unpack)?;
        }
        if source.tree.iter().next().is_none() {
            let error = error!("nothing is left of {name}", hint = "`strip` counts the folders to drop from each name");
            return Err(error.at(self.strip.as_ref().map(|strip| strip.span)));
        }
        Ok(source.into())
    }
}
