//! What one call has learned of Debian's repositories. All its definitions share it.

use super::index::{Index, Query, read_keyring};
use super::lists::Verified;
use super::machine::Machine;
use super::run::run;
use super::source::Source;
use super::store::Store;
use scratchkit_common::{Memo, Observer, Result};
use scratchkit_tree::digest;
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// It never asks a server the same thing twice, so a later call needs a new one.
pub struct Repositories {
    pub(crate) machine: Arc<Machine>,
    pub(super) verified: Verified,
    cache: Option<PathBuf>,
    store: OnceLock<Result<Arc<Store>>>,
    apt_version: OnceLock<Result<String>>,
    /// Failures too, or every definition would wait for a dead mirror in turn.
    indexes: Memo<String, Result<Arc<Index>>>,
    notes: Mutex<HashSet<String>>,
}

impl Repositories {
    /// `cache` is the folder that keeps lists and resolutions for later calls. Nothing is done until an index is needed.
    pub fn new(cache: Option<PathBuf>) -> Self {
        let (machine, store, apt_version, notes) = Default::default();
        Self {
            machine,
            verified: Memo::new(usize::MAX),
            cache,
            store,
            apt_version,
            notes,
            indexes: Memo::new(usize::MAX),
        }
    }

    pub(crate) fn index(&self, sources: &[Source], query: Query<'_>) -> Result<Arc<Index>> {
        let Query { required, platform, with_sources, insists_on_dates, .. } = query;
        let keyring = query.keyring.map(read_keyring).transpose()?;
        let trust = format!("{:?} {insists_on_dates}", keyring.as_ref().map(|(_, bytes)| digest::of(bytes)));
        let lines = Vec::from_iter(sources.iter().map(|it| (it.lines(with_sources, true), it.access.is_some())));
        let key = format!("{trust} {required:?} {platform} {lines:?}");
        self.indexes.get_or_make(key, || Ok(Index::open(self, sources, query, keyring, &trust).map(Arc::new)))?
    }

    pub(crate) fn note_once(&self, text: String, observer: &dyn Observer) {
        if self.notes.lock().unwrap_or_else(PoisonError::into_inner).insert(text.clone()) {
            observer.note(&text);
        }
    }

    pub(super) fn store(&self) -> Result<Arc<Store>> {
        self.store.get_or_init(|| Store::open(self.cache.as_deref()).map(Arc::new)).clone()
    }

    /// Another version may resolve otherwise.
    pub(super) fn apt_version(&self) -> Result<String> {
        let ask = || Ok(run(Command::new("apt-get").arg("--version"))?.stdout()?.lines().take(1).collect());
        self.apt_version.get_or_init(ask).clone()
    }
}
