//! Brings the lists of some sources up to date. Each server is asked once in a call, and sends only what has changed.

use super::release::Release;
use super::source::Source;
use super::state::State;
use super::store::{Store, hash};
use super::suite_files::{List, SuiteFiles, digest_of};
use super::update::update;
use scratchkit_common::{Memo, Result, ensure};
use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

/// For each suite, the Release files that apt has accepted in this call, by the terms on which it did.
pub(super) type Verified = Memo<String, Arc<Mutex<HashMap<String, Arc<Release>>>>>;

pub(super) struct Lists {
    /// It changes with all that a resolution can depend on in the repositories.
    pub(super) fingerprint: String,
    /// One is past its Valid-Until.
    pub(super) is_expired: bool,
    files: Vec<List>,
    sources: Vec<Source>,
    with_sources: bool,
}

impl Lists {
    /// Fills apt's folder of lists. `trust` tells apart the keys and the rules for dates that `state` may have.
    pub(super) fn fetch(
        state: &State,
        sources: &[Source],
        with_sources: bool,
        trust: &str,
        store: &Store,
        verified: &Verified,
    ) -> Result<Self> {
        let suites = SuiteFiles::of(state, sources, with_sources)?;
        let slots = suites.iter().map(|suite| verified.get_or_make(suite.stem.clone(), || Ok(Arc::default())));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        // Every thread takes them in the order of their stems.
        let mut turns = Vec::from_iter(slots.iter().map(|slot| slot.lock().unwrap_or_else(PoisonError::into_inner)));
        let terms = |suite: &SuiteFiles| {
            let ways = suite.sources.iter().map(|it| (&it.url, it.may_be_frozen, it.access.is_some()));
            format!("{trust} {:?}", Vec::from_iter(ways))
        };
        let known = Vec::from_iter(suites.iter().zip(&turns).map(|(suite, turn)| {
            let release = turn.get(&terms(suite))?;
            Some((release.clone(), suite.stored(store, release)?))
        }));
        let unknown = Vec::from_iter(suites.iter().zip(&known).filter(|(_, it)| it.is_none()).map(|(suite, _)| suite));
        let mut answers = ask(state, &unknown, with_sources, store)?.into_iter();

        let (mut described, mut is_expired, mut files) = (String::new(), false, Vec::new());
        for ((suite, known), turn) in suites.iter().zip(known).zip(&mut turns) {
            known.iter().try_for_each(|(release, lists)| suite.place(store, release, lists))?;
            let (release, lists) = known.or_else(|| answers.next()).expect("each other suite was asked for");
            described += &format!("{} {}\n{}", suite.stem, release.files.is_empty(), release.head());
            described.extend(lists.iter().map(List::stored_name));
            is_expired |= release.is_expired;
            files.extend(lists);
            turn.insert(terms(suite), release);
        }
        state.write("sources.list", String::from_iter(sources.iter().map(|it| it.lines(with_sources, is_expired))))?;
        Ok(Self { fingerprint: hash(&described), is_expired, files, sources: sources.to_vec(), with_sources })
    }

    /// Checks the lists before apt first reads them, and downloads again what is damaged.
    pub(super) fn verify(&self, state: &State, store: &Store) -> Result<()> {
        let path = |list: &List| state.path("lists").join(&list.name);
        let is_whole = |list: &&List| digest_of(&path(list)).is_ok_and(|digest| digest == list.digest);
        let damaged = Vec::from_iter(self.files.iter().filter(|list| !is_whole(list)));
        if damaged.is_empty() {
            return Ok(());
        }
        for list in &damaged {
            [path(list)].into_iter().chain(store.find(&list.stored_name())).for_each(|it| drop(fs::remove_file(it)));
        }
        update(state, &self.sources, self.with_sources)?.judge()?;
        let is_unchanged = self.files.iter().all(|list| is_whole(&list));
        ensure!(is_unchanged, "the repository changed while it was being read", hint = "run the command again");
        damaged.iter().for_each(|list| store.copy_in(&list.stored_name(), &path(list)));
        Ok(())
    }
}

/// Has apt update these suites. The result is what it would be with an empty store.
fn ask(
    state: &State,
    suites: &[&SuiteFiles],
    with_sources: bool,
    store: &Store,
) -> Result<Vec<(Arc<Release>, Vec<List>)>> {
    if suites.is_empty() {
        return Ok(Vec::new());
    }
    let sources = Vec::from_iter(suites.iter().flat_map(|suite| suite.sources.iter().cloned()));
    let mut seeds = suites.iter().map(|suite| suite.seed(store)).collect::<Result<Vec<_>>>()?;
    let started = SystemTime::now();
    let mut outcome = update(state, &sources, with_sources)?;
    if outcome.misses_earlier_release() || suites.iter().any(|suite| suite.overruled_server()) {
        suites.iter().for_each(|suite| suite.clear());
        seeds.fill_with(|| None);
        outcome = update(state, &sources, with_sources)?;
    }
    outcome.judge()?;
    let dropped = suites.iter().zip(&seeds).filter_map(|(suite, seed)| Some(suite.drop_leftovers(seed.as_ref()?)));
    if dropped.collect::<Result<Vec<_>>>()?.contains(&true) {
        update(state, &sources, with_sources)?.judge()?;
    }
    let answers = suites.iter().zip(&seeds).map(|(suite, seed)| {
        let mut release = suite.release();
        release.is_expired = outcome.found_expired(&suite.url);
        let lists = suite.keep(store, &release, seed.as_ref(), started)?;
        Ok((Arc::new(release), lists))
    });
    answers.collect()
}
