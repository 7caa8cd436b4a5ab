//! `[[add]]`, in two steps: [`pin`] names an entry's remote files, and [`Sources::add`] puts its files into the tree.

mod archive;
mod cargo;
mod choose;
mod credit;
mod deb;
mod filter;
mod image;
mod kind;
mod local;
mod packaged;
mod placement;
mod program;
mod recipe;
mod records;
mod url;

pub(crate) use recipe::BUCKET as RECIPES_BUCKET;
pub(crate) use records::{Database, Unlisted};

use crate::Shared;
use crate::accounts::Accounts;
use crate::definition::{Add, Definition, Files, Locate, Span};
use crate::dossier::Ingredient;
use crate::lock::{Lock, Pinned};
use crate::project::Observer;
use kind::Source;
pub(crate) use local::refuse_output;
use placement::Placement;
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_remote::{Remote, Wanted};
use scratchkit_tree::{Content, Tree};
use std::path::PathBuf;

const DEFAULT_LAYER: &str = "app";

pub(crate) fn layer(add: &Add) -> &str {
    add.layer.as_ref().map_or(DEFAULT_LAYER, |name| &name.value.0.0)
}

/// One remote file of an entry.
pub(crate) struct Input {
    pub(crate) pinned: Pinned,
    pub(crate) wanted: Wanted,
    pub(crate) fetched: Option<Content>,
    /// What it is to its entry, where that has several kinds.
    role: String,
}

impl Input {
    fn new(pinned: Pinned, wanted: Wanted) -> Self {
        Self { pinned, wanted, fetched: None, role: String::new() }
    }

    pub(crate) fn content(&self) -> &Content {
        self.fetched.as_ref().expect("inputs are fetched before they are used")
    }
}

/// What a source needs in order to name its remote files.
pub(crate) struct Pinning<'a> {
    pub(crate) files: &'a Files,
    pub(crate) definition: &'a Definition,
    pub(crate) platform: Platform,
    pub(crate) lock: &'a mut Lock,
    pub(crate) remote: &'a Remote,
    pub(crate) observer: &'a dyn Observer,
    pub(crate) debian: deb::Shared,
}

pub(crate) fn pin(pinning: &mut Pinning<'_>, add: &Add) -> Result<Vec<Input>> {
    let (source, span) = Source::of(add)?;
    match source {
        Source::Url(url) => url::pin(pinning, url, add),
        Source::Image(text) => image::pin(pinning, text),
        Source::Deb(packages) => deb::pin(pinning, packages, add),
        Source::Recipe(reference) => recipe::pin(pinning, reference, span, add),
        Source::Program(text) => program::pin(pinning, text),
        Source::Path(_) | Source::Text(_) | Source::Link(_) | Source::Dir | Source::Cargo(_) => Ok(Vec::new()),
    }
    .locate(span)
}

/// Gathers the sources of one platform's image.
pub(crate) struct Sources<'a> {
    pub(crate) files: &'a Files,
    pub(crate) platform: Platform,
    pub(crate) accounts: &'a Accounts,
    pub(crate) outputs: &'a [PathBuf],
    pub(crate) shared: &'a Shared,
    pub(crate) offline: bool,
    pub(crate) observer: &'a dyn Observer,
    /// The configuration that `inherit-config` took from an image.
    pub(crate) inherited: Option<(RunConfig, Span)>,
    pub(crate) records: records::Records,
    pub(crate) kitchen: recipe::Kitchen,
    pub(crate) credits: credit::Credits,
    pub(crate) last_image: program::LastImage,
}

impl Sources<'_> {
    pub(crate) fn add(&mut self, tree: &mut Tree, add: &Add, inputs: &[Input]) -> Result<()> {
        let (source, span) = Source::of(add)?;
        let origin = self.credits.open(add, source, span, self.files);
        self.credits.note_remote(inputs);
        let mut placement = Placement::new(tree, add, origin, self.accounts)?;
        self.place(&mut placement, source, span, inputs).locate(span)
    }

    /// After the last entry.
    pub(crate) fn write_records(&mut self, tree: &mut Tree) -> Result<Unlisted> {
        std::mem::take(&mut self.records).write(tree, self.platform, self.observer)
    }

    fn place(&mut self, placement: &mut Placement<'_>, source: Source<'_>, span: Span, inputs: &[Input]) -> Result<()> {
        let (add, folder) = (placement.add, self.files.host_path(span, ""));
        match source {
            Source::Path(path) => self.place_path(placement, self.files.host_path(span, path)),
            Source::Text(text) => placement.single_file(None, Content::memory(text.as_bytes().to_vec()), 0o644),
            Source::Link(target) => placement.link(target),
            Source::Dir => placement.empty_folder(),
            Source::Cargo(package) => {
                let _turn = self.shared.cargo.lock();
                let (name, program) = cargo::build(&folder, package, add, self.platform, self.offline)?;
                self.credits.note_cargo_lock(&folder)?;
                // Open from now on, so that a later build of it with other features cannot take its place.
                let program = program.slice(0, program.size())?;
                placement.or_to("/usr/bin/").single_file(Some(name.as_bytes()), program, 0o755)
            }
            Source::Url(_) if add.extracts() => {
                self.place_archive(placement, inputs[0].content(), &inputs[0].pinned.name)
            }
            Source::Url(url) => {
                let content = inputs[0].content();
                placement.single_file(url::saved_name(url).as_deref(), content.clone(), url::default_mode(content)?)
            }
            Source::Recipe(reference) => self.place_recipe(placement, reference, &folder, inputs),
            Source::Program(text) => self.place_program(placement, text, &folder, inputs),
            Source::Deb(_) => self.place_debs(placement, inputs),
            Source::Image(text) => {
                let image = image::open(text, &folder, inputs, self.platform)?;
                self.credits.note(Ingredient::new("manifest", &image.digest));
                self.place_image(placement, &image)
            }
        }
    }

    fn place_path(&mut self, placement: &mut Placement<'_>, path: PathBuf) -> Result<()> {
        let add = placement.add;
        let metadata = local::metadata(&path)?;
        refuse_output(&path, self.outputs)?;
        if metadata.is_dir() {
            let is_for_files = add.extracts() || add.sha256.is_some();
            ensure!(!is_for_files, "{} is a folder", path.display(), hint = "`extract` and `sha256` are for a file");
            if add.libs.is_none() && add.dlopen.is_none() {
                return local::add_folder(placement, &path, self.outputs);
            }
            return self.place_tree(placement, &local::whole_folder(&path, placement, self.outputs)?);
        }
        let (content, mode) = local::file(path.clone(), &metadata)?;
        if let Some(expected) = url::checksum(add, self.platform)? {
            let (shown, actual) = (path.display(), content.digest()?);
            ensure!(
                actual == expected,
                "{shown} is {actual}, not {expected}",
                hint = "get the file again, or correct `sha256`"
            );
        }
        if add.extracts() {
            self.credits.note_file(&path, &content)?;
            return self.place_archive(placement, &content, &path.display().to_string());
        }
        local::refuse_choosing(&path, add)?;
        placement.single_file(path.file_name().map(|name| name.as_encoded_bytes()), content, mode)
    }

    fn place_archive(&self, placement: &mut Placement<'_>, content: &Content, name: &str) -> Result<()> {
        self.place_tree(placement, &archive::tree(content, name, placement.add, &placement.origin, self.shared)?)
    }

    fn place_tree(&self, placement: &mut Placement<'_>, source: &Tree) -> Result<()> {
        choose::place(placement, source, &choose::choose(source, placement.add, self.platform, None)?)
    }

    fn place_image(&mut self, placement: &mut Placement<'_>, image: &scratchkit_oci::Image) -> Result<()> {
        let (add, run) = (placement.add, &image.config.config);
        let source = self.shared.image(image).context("cannot read the image")?;
        let chosen = choose::choose(&source, add, self.platform, run.var("LD_LIBRARY_PATH"))?;
        self.place_with_records(placement, &source, chosen)?;
        if let Some(inherit) = add.inherit_config.as_ref().filter(|inherit| inherit.value) {
            let earlier = self.inherited.replace((run.clone(), inherit.span));
            ensure!(
                earlier.is_none(),
                "a config is inherited already",
                hint = "set `inherit-config` on one entry only"
            );
        }
        Ok(())
    }
}
