//! Reading a folder on the host.

use super::dockerignore::DockerIgnore;
use super::file::file;
use super::own_files::{Identity, OwnFiles, identity, is_left_by_a_build};
use crate::filter::{Filter, Verdict};
use crate::package_licence;
use scratchkit_common::{Context, Observer, Result, threads};
use scratchkit_oci::Sidecar;
use scratchkit_packages::Database;
use scratchkit_tree::{Claim, Content, Entry, HostFolder, HostPath, ImagePath, Kind, Meta, Origin};
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const ENTRIES_WORTH_A_THREAD: usize = 128;
/// Outputs lie at a project's top or in a folder such as `dist`. Looking deeper would open files that a rebuild need not.
const DEPTH_OF_OUTPUTS: usize = 2;

/// Whether the folder is a system's root, with a database of its packages.
pub(crate) fn is_root_file_system(top: &Path) -> bool {
    Database::FOLDERS.iter().any(|folder| top.join(folder).is_dir())
}

pub(crate) struct Walk<'a> {
    pub(crate) top: &'a Path,
    /// The folder of the definition that names `top`.
    pub(crate) project: &'a Path,
    /// The files' times say nothing about earlier builds, and their bytes are few.
    pub(crate) is_shipped: bool,
    pub(crate) own_files: &'a OwnFiles,
    pub(crate) observer: &'a dyn Observer,
    pub(crate) origin: &'a Arc<Origin>,
}

impl Walk<'_> {
    /// Gives `put` each entry that is taken, below `to` and after its folders. `.git`, what `.dockerignore` lists and
    /// the builder's own files are taken only where `filter` insists on them.
    pub(crate) fn run(
        &self,
        to: &ImagePath,
        filter: &mut Filter<'_>,
        put: &mut dyn FnMut(&ImagePath, Entry) -> Result<()>,
    ) -> Result<()> {
        let (own, projects) = (DockerIgnore::of(self.top)?, DockerIgnore::above(self.project, self.top)?);
        let has_exceptions = own.has_exceptions() || projects.has_exceptions();
        let mut left_out = Vec::new();
        let folder = || Entry::folder(Claim::Exists, 0o755, self.origin);
        let mut hard_links = HashMap::new();
        // The folders above the current entry that are added only if something in them is.
        let mut passed = vec![Some(to.clone())];
        let mut levels = vec![Level::read(self.top.to_owned(), Vec::new())?];
        while let Some(level) = levels.last_mut() {
            let Some((name, metadata)) = level.entries.pop() else {
                levels.pop();
                continue;
            };
            let (host, relative) = (level.host.path().join(&name), [&level.prefix, name.as_bytes()].concat());
            let leaf = HostPath::within(&level.host, &name);
            let is_folder = matches!(&*metadata, Ok(found) if found.is_dir());
            let ignores = |path: &[u8]| own.ignores(path) || projects.ignores(path);
            let is_spared = || {
                let parent = level.prefix.strip_suffix(b"/").unwrap_or_default();
                !is_folder && package_licence::is_one(host.as_os_str().as_bytes()) && !ignores(parent)
            };
            let is_ignored = ignores(&relative) && !filter.takes_back(&relative, is_folder) && !is_spared();
            let is_news = is_ignored && !filter.excludes(&relative, is_folder);
            left_out.extend((is_news && !(is_folder && has_exceptions)).then(|| relative.clone()));
            let verdict = match () {
                () if name == ".git" && !filter.asks_for_git(&relative, is_folder) => Verdict::Drop,
                () if is_ignored && !(is_news && is_folder && (has_exceptions || filter.has_negations())) => {
                    filter.ignore(&relative, is_folder)
                }
                () if is_ignored => filter.ignore(&relative, is_folder).max(Verdict::Pass),
                () => filter.judge(&relative, is_folder),
            };
            let is_gone = || matches!(&*metadata, Err(error) if error.kind() == io::ErrorKind::NotFound);
            if verdict == Verdict::Drop || verdict == Verdict::Pass && (is_gone() || metadata.is_ok() && !is_folder) {
                continue;
            }
            let metadata = metadata.with_context(|| format!("cannot read {}", host.display()))?;
            if self.own_files.has(&host, &metadata)? && !filter.takes_back(&relative, is_folder) {
                continue;
            }
            if levels.len() <= DEPTH_OF_OUTPUTS
                && is_left_by_a_build(&host, &metadata)
                && !filter.names(&relative, false)
            {
                left_out.push(relative);
                continue;
            }
            let path = to.join(&relative)?;
            passed.truncate(levels.len());
            if is_folder {
                let inside = Level::read(host.clone(), [&relative[..], b"/"].concat())?;
                if inside.is_our_layout() && !filter.names(&relative, true) {
                    continue;
                }
                levels.push(inside);
            }
            if verdict == Verdict::Pass {
                passed.push(Some(path));
                continue;
            }
            for parent in passed.iter_mut().filter_map(Option::take) {
                put(&parent, folder())?;
            }
            passed.push(None);
            put(&path, if is_folder { folder() } else { self.leaf(leaf, &metadata, &mut hard_links)? })?;
        }
        if let Some(first) = left_out.first().map(|path| String::from_utf8_lossy(path)) {
            let others = if left_out.len() > 1 { format!(" and {} more", left_out.len() - 1) } else { String::new() };
            self.observer.note(&format!(
                "{}: left out /{first}{others}, listed in .dockerignore or written by a build; exclude = [{:?}] takes it",
                self.top.display(),
                format!("!/{first}")
            ));
        }
        put(to, folder())
    }

    /// `hard_links` has the files so far that have more than one name.
    fn leaf(&self, host: HostPath, metadata: &Metadata, hard_links: &mut HashMap<Identity, Content>) -> Result<Entry> {
        if metadata.is_symlink() {
            return Ok(Entry::symlink(fs::read_link(host.whole())?.into_os_string().into_vec(), self.origin));
        }
        if !metadata.is_file() {
            return Ok(Entry { kind: Kind::Special, meta: Meta::with_mode(0), origin: self.origin.clone() });
        }
        let (mut content, mode) = file(host, metadata)?;
        if self.is_shipped {
            content = content.in_memory()?;
        } else if metadata.nlink() > 1 {
            content = hard_links.entry(identity(metadata)).or_insert(content).clone();
        }
        Ok(Entry::file(content, mode, self.origin))
    }
}

/// One folder of a walk. Unlike walkdir, this asks for metadata relative to the open folder, and a rebuild of many files
/// consists mostly of those calls.
struct Level {
    host: Arc<HostFolder>,
    /// What precedes a name in its path from the top.
    prefix: Vec<u8>,
    /// The first name comes last.
    entries: Vec<(OsString, Box<io::Result<Metadata>>)>,
}

impl Level {
    fn read(host: PathBuf, prefix: Vec<u8>) -> Result<Self> {
        let listed = fs::read_dir(&host).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let listed = listed.with_context(|| format!("cannot read the folder {}", host.display()))?;
        let mut entries =
            threads::map(&listed, ENTRIES_WORTH_A_THREAD, |entry| (entry.file_name(), Box::new(entry.metadata())));
        entries.sort_unstable_by(|(a, _), (b, _)| b.cmp(a));
        Ok(Self { host: HostFolder::new(host, entries.len()), prefix, entries })
    }

    /// Whether an earlier build wrote its image here.
    fn is_our_layout(&self) -> bool {
        ["oci-layout", Sidecar::Record.folder()]
            .iter()
            .all(|wanted| self.entries.iter().any(|(name, _)| name == wanted))
    }
}
