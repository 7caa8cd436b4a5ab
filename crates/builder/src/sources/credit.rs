//! What the record of a build says of one `[[add]]`.

use super::kind::Source;
use super::{Input, layer};
use crate::definition::{Add, Files, Line, Parsed, Span};
use crate::dossier::{Ingredient, Package, Role, SourceRecord, purl};
use scratchkit_common::{Context, Result};
use scratchkit_tree::{Content, Origin};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

/// The entries so far. The last one is being placed.
#[derive(Default)]
pub(crate) struct Credits {
    pub(crate) sources: Vec<SourceRecord>,
    seen: HashMap<String, usize>,
}

impl Credits {
    /// Starts an entry's record, and returns the origin that ties its files to it.
    pub(super) fn open(&mut self, add: &Add, source: Source<'_>, span: Span, files: &Files) -> Arc<Origin> {
        let label = self.unique(format!("{} {}", files.short_place(span), source.describe()));
        let to = add.to.as_ref().map(|to| format!(" to {}", to.value)).unwrap_or_default();
        let name = self.unique(format!("{}{to}", source.describe()));
        let role = match source {
            Source::Deb(_) | Source::Image(_) | Source::Recipe(_) | Source::Url(_) => Role::Pinned,
            _ if add.extracts() => Role::Pinned,
            _ => Role::Local,
        };
        let origin = Origin::new(&label, layer(add));
        self.sources.push(SourceRecord { label, name, role, package: declared(add), inputs: Default::default() });
        origin
    }

    /// Entries can share a line, and a description.
    fn unique(&mut self, text: String) -> String {
        match *self.seen.entry(text.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => text,
            count => format!("{text} #{count}"),
        }
    }

    pub(super) fn note(&mut self, ingredient: Ingredient) {
        self.sources.last_mut().expect("an entry is open").inputs.insert(ingredient);
    }

    pub(super) fn note_remote(&mut self, inputs: &[Input]) {
        for Input { pinned, .. } in inputs {
            self.note(Ingredient { version: pinned.version.clone(), ..Ingredient::new(&pinned.name, &pinned.digest) });
        }
    }

    /// A local file whose own bytes are not in the image.
    pub(super) fn note_file(&mut self, path: &Path, content: &Content) -> Result<()> {
        self.note(Ingredient::new(path.file_name().unwrap_or_default().to_string_lossy(), &content.digest()?));
        Ok(())
    }

    pub(super) fn note_cargo_lock(&mut self, folder: &Path) -> Result<()> {
        let folder = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
        let mut places = folder.ancestors().map(|folder| folder.join("Cargo.lock"));
        let Some((metadata, path)) = places.find_map(|path| Some((path.metadata().ok()?, path))) else { return Ok(()) };
        self.note_file(&path, &Content::host(path.clone(), &metadata))
    }
}

fn declared(add: &Add) -> Option<Package> {
    let declared = add.package.as_ref()?;
    let text = |line: &Option<Parsed<Line>>| line.as_ref().map(|line| line.0.0.clone());
    let (name, version) = (declared.name.0.0.clone(), text(&declared.version));
    let generic = || purl("generic", &[&name], version.as_deref(), &[]);
    let purl = Some(declared.purl.as_ref().map_or_else(generic, |purl| purl.0.0.clone()));
    Some(Package { name, version, license: text(&declared.license), purl, source: None })
}
