//! What apt has said about one state of the lists. Each question is put to it once, in this process or an earlier one.

use super::store::{Store, hash};
use scratchkit_common::{Memo, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// Raise it with any change to how a question is put to apt, or to how its reply is read.
const REVISION: u32 = 1;

pub(super) struct Answers {
    store: Arc<Store>,
    /// What the names of the answers about these repositories start with, whatever their state.
    group: String,
    state: String,
    /// As JSON. A refusal is kept only here, since its cause may pass.
    given: Memo<String, Result<Arc<str>>>,
}

impl Answers {
    pub(super) fn new(store: Arc<Store>, repositories: &str, state: &str) -> Self {
        let state = format!("{} {REVISION} {state}", env!("CARGO_PKG_VERSION"));
        Self { store, group: hash(repositories), state, given: Memo::new(usize::MAX) }
    }

    /// `question` must hold all that `ask` depends on, beside the lists.
    pub(super) fn get<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let name = format!("{}-{}.answer", self.group, hash(&format!("{} {question}", self.state)));
        let mut own = None;
        let json = self.given.get_or_make(name.clone(), || {
            let answer = self.store.read(&name).map_or_else(|| ask().inspect(|it| self.store.write(&name, it)), Ok);
            Ok(answer.and_then(|answer| Ok(serde_json::to_string(own.insert(answer))?.into())))
        })??;
        own.map_or_else(|| Ok(serde_json::from_str(&json)?), Ok)
    }

    /// Removes the answers about earlier states.
    pub(super) fn retire(&self) {
        self.store.retire(&self.group);
    }
}
