//! What every source is: it pins its remote files, and then supplies files for the image.

use crate::base::PinnedBase;
use crate::host::OwnFiles;
use crate::machine::{Linked, Machine};
use crate::shared::SharedWork;
use scratchkit_analysis::closure::Variables;
use scratchkit_common::{Observer, Result, Span};
use scratchkit_definition::{Debian, Files, Lock, PackageName, Parsed, Pinned, Word};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_packages::{Clash, Essentials, Installed, PackageFile, Repositories, Root};
use scratchkit_remote::{Remote, Wanted};
use scratchkit_tree::{Accounts, Content, ImagePath, Origin, Tree};
use std::any::Any;
use std::collections::BTreeSet;
use std::collections::HashMap;
use std::path::PathBuf;

/// An `[[add]]`, with its source.
pub type Add = scratchkit_definition::Add<Box<dyn Source>>;

pub trait Source: Any + Send + Sync {
    /// What it names, spelled the same way wherever the checkout or the mirror is.
    fn subject(&self) -> String;

    /// Names its remote files, and enters them into the lock. `span` is where the source is written.
    fn pin(&self, _pinning: &mut Pinning<'_>, _span: Span) -> Result<Vec<Input>> {
        Ok(Vec::new())
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply>;

    /// Whether its program gets libraries from the machine that builds.
    fn is_linked_here(&self) -> bool {
        false
    }

    /// `Some` if it takes Debian's packages, which the builder may then complete with others.
    fn debian(&self) -> Option<DebianKeys<'_>> {
        None
    }
}

/// What an entry says about the release and the packages that it wants.
pub struct DebianKeys<'a> {
    pub(crate) suite: Option<&'a Word>,
    pub(crate) without: &'a [Parsed<PackageName>],
}

impl<T: Source> From<T> for Box<dyn Source> {
    fn from(source: T) -> Self {
        Box::new(source)
    }
}

/// What the sources of one platform's image need in order to name their remote files.
pub struct Pinning<'a> {
    pub files: &'a Files,
    pub debian: &'a Debian,
    pub entries: &'a [Add],
    pub platform: Platform,
    pub lock: &'a mut Lock,
    pub remote: &'a Remote,
    pub observer: &'a dyn Observer,
    /// With the other definitions of the same call.
    pub repositories: &'a Repositories,
    /// The definition's, once it is pinned.
    pub base: Option<PinnedBase>,
}

impl<'a> Pinning<'a> {
    /// The sources of this type among all entries.
    pub(crate) fn sources<T: Source>(&self) -> impl Iterator<Item = &'a T> + use<'a, T> {
        sources_among(self.entries)
    }
}

pub(crate) fn sources_among<T: Source>(entries: &[Add]) -> impl Iterator<Item = &T> {
    entries.iter().filter_map(|entry| (&*entry.source as &dyn Any).downcast_ref())
}

/// One remote file of an entry.
#[derive(Clone)]
pub struct Input {
    pub pinned: Pinned,
    pub wanted: Wanted,
    /// What it is to its source, if that has several kinds of input.
    pub(crate) role: String,
}

impl Input {
    pub(crate) fn new(pinned: Pinned, wanted: Wanted) -> Self {
        Self { pinned, wanted, role: String::new() }
    }
}

/// An input, and its verified bytes.
pub struct Download {
    pub input: Input,
    pub content: Content,
}

impl Download {
    /// For one that is a `.deb` file.
    pub(crate) fn as_package(&self) -> PackageFile<'_> {
        PackageFile { name: &self.input.wanted.name, digest: &self.input.wanted.digest, content: &self.content }
    }

    pub(crate) fn unpack_package(&self, shared: &SharedWork) -> Result<Root> {
        Root::unpack(&[self.as_package()], &Origin::named("a package"), &shared.unpacked)
    }
}

/// The surroundings that all entries of one image share: its definition, its platform, and the state of the call.
#[derive(Clone, Copy)]
pub struct Workplace<'a> {
    pub files: &'a Files,
    pub platform: Platform,
    pub offline: bool,
    pub own_files: &'a OwnFiles,
    /// With the other images of the same call.
    pub shared: &'a SharedWork,
    pub observer: &'a dyn Observer,
}

/// Asks one source for its files.
pub struct Request<'a> {
    pub(crate) workplace: Workplace<'a>,
    pub(crate) add: &'a Add,
    pub(crate) entries: &'a [Add],
    /// What the image has so far.
    pub(crate) image: &'a Tree,
    /// In the order in which [`Source::pin`] gave them.
    pub(crate) downloads: &'a [Download],
    /// With the other entries of this image only.
    pub(crate) image_work: &'a SharedWork,
}

impl Request<'_> {
    /// A path on the host, which is relative to the file that the entry is written in.
    pub(crate) fn host_path(&self, path: &str) -> PathBuf {
        self.workplace.files.host_path(self.add.key.span, path)
    }
}

pub struct Supply {
    pub(crate) files: Supplied,
    /// Where they go if the entry does not say.
    pub(crate) default_to: Option<&'static str>,
    /// The source has read `to` itself, and its files have their paths in the image.
    pub(crate) has_followed_to: bool,
    /// They are the user's own, and not someone else's release.
    pub(crate) is_local: bool,
    /// They came out of the downloads and `inputs`, so the provenance names those and not the files.
    pub(crate) is_derived: bool,
    /// What went into them beside the downloads, and is not itself in the image.
    pub(crate) inputs: Vec<Pinned>,
    pub(crate) inherited: Option<Inherited>,
    /// The file is a program that needs libraries of this machine.
    pub(crate) linked: Option<Linked>,
    /// The path and text of a file with the licences of what is compiled into it.
    pub(crate) notices: Option<(String, String)>,
}

impl Supply {
    /// The user's own files, as they are.
    pub(crate) fn local(files: Supplied) -> Self {
        Self {
            files,
            default_to: None,
            has_followed_to: false,
            is_local: true,
            is_derived: false,
            inputs: Vec::new(),
            inherited: None,
            linked: None,
            notices: None,
        }
    }

    /// Someone else's files, out of pinned inputs.
    pub(crate) fn derived(files: Supplied) -> Self {
        Self { is_local: false, is_derived: true, ..Self::local(files) }
    }

    pub(crate) fn or_to(self, default: &'static str) -> Self {
        Self { default_to: Some(default), ..self }
    }
}

pub(crate) enum Supplied {
    File {
        name: Option<Vec<u8>>,
        content: Content,
        mode: u32,
    },
    Link {
        target: String,
    },
    EmptyFolder,
    /// A folder on the host, which is read while it is placed, so that its files are not held twice.
    HostFolder(PathBuf),
    /// Files to choose from.
    Tree(Box<SourceTree>),
}

#[derive(Default)]
pub(crate) struct SourceTree {
    pub(crate) tree: Tree,
    /// `None` leaves it to the tree's own databases to say which packages it has.
    pub(crate) packages: Option<Packages>,
    /// What its programs ran with.
    pub(crate) variables: Variables,
    /// What is taken whatever the patterns say, such as licences.
    pub(crate) required: Vec<ImagePath>,
    /// What is not taken until a program turns out to need it.
    pub(crate) on_demand: Vec<ImagePath>,
    /// The paths that its top had before, from which a user may have written a pattern by mistake.
    pub(crate) former_tops: Vec<String>,
    /// Two entries with the same value have the same files, whatever they call them. `None` leaves it to their subjects.
    pub(crate) identity: Option<String>,
    /// Its `.git` stays out, as that of a folder does.
    pub(crate) is_archive: bool,
    /// With one, `tree` has only those of its files that have been looked for.
    pub(crate) machine: Option<Machine>,
}

impl From<SourceTree> for Supplied {
    fn from(tree: SourceTree) -> Self {
        Self::Tree(Box::new(tree))
    }
}

/// Debian packages that a source has just installed into its tree.
#[derive(Default)]
pub(crate) struct Packages {
    pub(crate) installed: Vec<Installed>,
    /// It has the files that name the distribution's release.
    pub(crate) release: Tree,
    /// The names of those that came only because another needs them.
    pub(crate) dependencies: BTreeSet<String>,
    /// Those that the entry names with a version.
    pub(crate) exact: BTreeSet<String>,
    pub(crate) clashes: Vec<Clash>,
    /// For each folder, the names of the packages that list it.
    pub(crate) folders: HashMap<ImagePath, Vec<String>>,
    /// The entry chose their release itself, so it may differ from the image's.
    pub(crate) is_release_asked_for: bool,
    /// Those that they made or use.
    pub(crate) accounts: Accounts,
    /// `None` unless they are taken whole.
    pub(crate) essentials: Option<Essentials>,
}

/// The configuration of another image, for wherever `[config]` says nothing.
#[derive(Clone)]
pub struct Inherited {
    pub run: RunConfig,
    /// That image's users and groups.
    pub accounts: Accounts,
    /// The key that asked for it.
    pub span: Span,
}
