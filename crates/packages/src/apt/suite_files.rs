//! The files of one suite, on their way between the store and apt's folder of lists.

use super::release::{Release, SIGNED, stem};
use super::source::Source;
use super::state::{NO_BINARY_CACHE, State};
use super::store::{Store, hash};
use crate::stanza::Stanza;
use crate::url::{base, local_path, mirrors};
use scratchkit_common::{Context, Result};
use scratchkit_oci::Digest;
use scratchkit_tree::Content;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// As the time in a conditional request, it gets the file in any case.
const LONG_AGO: Duration = Duration::from_secs(1);
/// HTTP's times are whole seconds, so a file that was read sooner than this after a change may have changed again unseen.
const SETTLED: Duration = Duration::from_millis(1050);

pub(super) struct SuiteFiles {
    /// What apt's names for them start with. It has no login.
    pub(super) stem: String,
    /// The folder on the server, as [`base`] spells it.
    pub(super) url: String,
    pub(super) sources: Vec<Source>,
    /// For each list that is asked for, its path in the suite and apt's name for it.
    lists: BTreeMap<String, String>,
    folder: PathBuf,
}

/// A list that the suite has.
pub(super) struct List {
    pub(super) name: String,
    pub(super) digest: Digest,
}

/// The last InRelease file that a server sent.
#[derive(Serialize, Deserialize)]
struct Kept {
    text: String,
    /// By the server's clock.
    modified: SystemTime,
    is_settled: bool,
}

/// What apt was given to start from.
pub(super) struct Seed {
    kept: Kept,
    release: Release,
}

impl SuiteFiles {
    /// Sorted by stem. apt's folder of lists must be empty.
    pub(super) fn of(state: &State, sources: &[Source], with_sources: bool) -> Result<Vec<Self>> {
        let texts = Vec::from_iter(sources.iter().map(|source| source.lines(with_sources, false)));
        state.write("sources.list", texts.concat())?;
        let by_line = Vec::from_iter(texts.iter().zip(sources).flat_map(|(text, it)| text.lines().map(move |_| it)));
        let reply = state.run("apt-get", NO_BINARY_CACHE.into_iter().chain(["indextargets", "--no-release-info"]))?;
        let mut suites = BTreeMap::new();
        for target in Stanza::parse_all(&reply.stdout()?) {
            let (path, name) = (target.get("MetaKey"), target.get("Filename").rsplit('/').next().unwrap_or_default());
            let line = target.get("Sourcesentry").rsplit(':').next().and_then(|line| line.parse::<usize>().ok());
            let source = line.and_then(|line| by_line.get(line.checked_sub(1)?));
            let source = *source.context("apt names a list that belongs to none of its sources")?;
            let stem = stem(name, path).to_owned();
            let suite = suites.entry(stem.clone()).or_insert_with(|| Self {
                stem,
                url: base(target.get("URI").trim_end_matches(path)),
                sources: Vec::new(),
                lists: BTreeMap::new(),
                folder: state.path("lists"),
            });
            suite.lists.insert(path.to_owned(), name.to_owned());
            if !suite.sources.iter().any(|known| known.lines(false, true) == source.lines(false, true)) {
                suite.sources.push(source.clone());
            }
        }
        Ok(suites.into_values().collect())
    }

    /// All lists of `release`, if the store has them or knows that there are none.
    pub(super) fn stored(&self, store: &Store, release: &Release) -> Option<Vec<List>> {
        let mut lists = Vec::new();
        for (path, name) in self.lists.iter().filter(|_| !release.files.is_empty()) {
            lists.extend(stored_list(store, release, path, name)?);
        }
        Some(lists)
    }

    /// Gives apt what it has verified earlier in this process.
    pub(super) fn place(&self, store: &Store, release: &Release, lists: &[List]) -> Result<()> {
        for (ending, bytes) in &release.files {
            write_dated(&self.path(ending), bytes, SystemTime::UNIX_EPOCH + LONG_AGO)?;
        }
        lists.iter().for_each(|list| self.link(store, list));
        Ok(())
    }

    /// Gives apt the files of an earlier run, so that it downloads only what has changed. It verifies the InRelease
    /// file again even if that has not.
    pub(super) fn seed(&self, store: &Store) -> Result<Option<Seed>> {
        let Some(kept) = store.read::<Kept>(&self.record()).filter(|_| !self.is_local()) else { return Ok(None) };
        let time = if kept.is_settled { kept.modified } else { SystemTime::UNIX_EPOCH + LONG_AGO };
        write_dated(&self.path(SIGNED), kept.text.as_bytes(), time)?;
        let release = Release::new(vec![(SIGNED, kept.text.clone().into())]);
        let lists = self.lists.iter().filter_map(|(path, name)| stored_list(store, &release, path, name)?);
        lists.for_each(|list| self.link(store, &list));
        // apt discards a download that is no newer than the seed. A second name for it shows what the server sent.
        File::create(self.download())?;
        let _ = fs::hard_link(self.download(), self.folder.join("partial").join(format!("{}{SIGNED}", self.stem)));
        Ok(Some(Seed { kept, release }))
    }

    /// Whether apt has kept the seed although the server sent another file, as a mirror does that was rolled back.
    pub(super) fn overruled_server(&self) -> bool {
        let taken = fs::read(self.path(SIGNED)).ok();
        fs::read(self.download()).is_ok_and(|sent| !sent.is_empty() && Some(sent) != taken)
    }

    /// Removes the seeded lists that apt has left in place although the new Release file speaks otherwise of them.
    /// Returns whether there were any.
    pub(super) fn drop_leftovers(&self, seed: &Seed) -> Result<bool> {
        let (release, mut found) = (self.release(), false);
        for (path, name) in &self.lists {
            if self.folder.join(name).is_symlink() && release.about(path) != seed.release.about(path) {
                fs::remove_file(self.folder.join(name))?;
                found = true;
            }
        }
        Ok(found)
    }

    pub(super) fn release(&self) -> Release {
        Release::read(&self.path(""))
    }

    /// Stores what apt has just verified. It was `started` at that time.
    pub(super) fn keep(
        &self,
        store: &Store,
        release: &Release,
        seed: Option<&Seed>,
        started: SystemTime,
    ) -> Result<Vec<List>> {
        let mut lists = Vec::new();
        for (path, name) in self.lists.iter().filter(|_| !release.files.is_empty()) {
            let file = self.folder.join(name);
            let list = match stored_list(store, release, path, name) {
                Some(list) if list.is_some() == file.exists() => list,
                _ => {
                    let digest = file.exists().then(|| digest_of(&file)).transpose()?;
                    store.retire(&hash(name));
                    let list = digest.clone().map(|digest| List { name: name.clone(), digest });
                    list.iter().for_each(|list| store.copy_in(&list.stored_name(), &file));
                    store.write(&list_record(release, path, name), &digest);
                    list
                }
            };
            lists.extend(list);
        }
        if let Some(text) = release.signed().and_then(|bytes| str::from_utf8(bytes).ok()).filter(|_| !self.is_local()) {
            let sent = self.download().metadata().ok().filter(|file| file.len() > 0);
            let modified = match (sent, seed.filter(|seed| seed.kept.text == text)) {
                (Some(file), _) => file.modified()?,
                (None, Some(seed)) => seed.kept.modified,
                (None, None) => self.path(SIGNED).metadata()?.modified()?,
            };
            let is_settled = started.duration_since(modified).is_ok_and(|age| age >= SETTLED);
            store.write(&self.record(), &Kept { text: text.to_owned(), modified, is_settled });
        } else {
            store.write(&self.record(), &());
        }
        Ok(lists)
    }

    /// Leaves apt nothing to start from.
    pub(super) fn clear(&self) {
        let lists = self.lists.values().map(|name| self.folder.join(name));
        let releases = self.release().files.into_iter().map(|(ending, _)| self.path(ending));
        lists.chain(releases).chain([self.download()]).for_each(|path| drop(fs::remove_file(path)));
    }

    /// A list that has gone meanwhile is downloaded again when it is needed.
    fn link(&self, store: &Store, list: &List) {
        let _ = store.find(&list.stored_name()).map(|path| symlink(path, self.folder.join(&list.name)));
    }

    /// Nothing is saved by not reading a folder of this machine.
    fn is_local(&self) -> bool {
        self.sources.iter().flat_map(|source| mirrors(&source.url)).any(|url| local_path(&url).is_some())
    }

    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}{ending}", self.stem))
    }

    fn download(&self) -> PathBuf {
        self.folder.with_file_name(self.record())
    }

    fn record(&self) -> String {
        format!("{}.release", hash(&self.stem))
    }
}

impl List {
    pub(super) fn stored_name(&self) -> String {
        format!("{}-{}.list", hash(&self.name), self.digest.digest())
    }
}

/// `Some(None)` for a list that apt is known not to take from this release.
fn stored_list(store: &Store, release: &Release, path: &str, name: &str) -> Option<Option<List>> {
    let Some(digest) = store.read::<Option<Digest>>(&list_record(release, path, name))? else { return Some(None) };
    let list = List { name: name.to_owned(), digest };
    store.find(&list.stored_name()).map(|_| Some(list))
}

fn list_record(release: &Release, path: &str, name: &str) -> String {
    format!("{}-{}.digest", hash(name), hash(&release.about(path)))
}

pub(super) fn digest_of(path: &Path) -> Result<Digest> {
    let path = path.canonicalize()?;
    let metadata = path.metadata()?;
    Content::host(path, &metadata).digest()
}

fn write_dated(path: &Path, bytes: &[u8], time: SystemTime) -> Result<()> {
    fs::write(path, bytes).context("cannot write a temporary file").hint("TMPDIR chooses the folder")?;
    Ok(File::open(path)?.set_modified(time)?)
}
