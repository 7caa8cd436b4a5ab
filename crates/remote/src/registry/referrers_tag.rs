//! The tag `sha256-HEX`, under which clients keep the list of referrers for a registry that has no API for it.
//!
//! A registry has no locks, so two clients that change the list at once may undo each other's change. Pushes on one
//! machine take turns. Beyond it, the write is conditional, for registries that support that, and is checked after a pause.

use super::client::{Client, NO_REPOSITORY};
use super::manifests::{BLOCKED, MAX_MANIFEST_SIZE};
use crate::fault::Fault;
use scratchkit_common::{Result, bail};
use scratchkit_oci::{Digest, Document, Referrers};
use scratchkit_tree::digest;
use serde_json::{Value, json};
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::thread::sleep;
use std::time::{Duration, Instant};

const INDEX: &str = "application/vnd.oci.image.index.v1+json";
const ROUNDS: u32 = 12;
/// The last rounds go without a condition, in case a proxy has changed the `ETag`.
const CONDITIONAL_ROUNDS: u32 = 8;
const LONGEST_TURN: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

pub(super) enum TagState {
    List(List),
    /// Someone has given this tag to an image.
    Image,
    /// The registry's policy forbids reading it.
    Blocked(Fault),
}

/// It stays JSON, so that what others wrote survives.
pub(super) struct List {
    index: Value,
    pub(super) entries: Vec<Value>,
    /// The header that makes a write fail if the list has changed since.
    condition: Option<(&'static str, String)>,
}

impl List {
    fn empty(condition: Option<(&'static str, String)>) -> TagState {
        TagState::List(Self {
            index: json!({ "schemaVersion": 2, "mediaType": INDEX }),
            entries: Vec::new(),
            condition,
        })
    }

    /// `None` if it needs no change.
    fn changed(&self, added: &[&Value], removed: &[Digest]) -> Option<Value> {
        let stays = |entry: &&Value| removed.iter().all(|digest| entry["digest"] != digest.as_ref());
        let is_new = |entry: &&Value| self.entries.iter().all(|other| other["digest"] != entry["digest"]);
        let kept = self.entries.iter().filter(stays);
        let entries = Vec::from_iter(kept.chain(added.iter().copied().filter(is_new)).cloned());
        let mut index = (entries != self.entries).then(|| self.index.clone())?;
        index["manifests"] = entries.into();
        Some(index)
    }
}

impl Client<'_> {
    pub(super) fn read_referrers_tag(&self, subject: &Digest) -> Result<TagState> {
        let tag = Referrers::tag(subject);
        let mut response = match self.manifest(&tag)?.success(NO_REPOSITORY) {
            Err(fault) if fault.status == Some(404) => return Ok(List::empty(Some(("if-none-match", "*".into())))),
            Err(fault) if matches!(fault.status, Some(403 | BLOCKED)) => return Ok(TagState::Blocked(fault)),
            response => response?,
        };
        let bytes = response.read_all(MAX_MANIFEST_SIZE)?;
        // Some registries answer for this tag with the subject itself, as long as there is no such tag.
        if digest::of(&bytes) == *subject {
            let is_real = self.list(self.url("tags/list"), "tags")?.is_some_and(|tags| tags.contains(&tag.into()));
            return Ok(if is_real { TagState::Image } else { List::empty(None) });
        }
        let index: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let entries = index["manifests"].as_array().cloned().unwrap_or_default();
        let is_image = |entry: &Value| entry["platform"].is_object() && entry["artifactType"].is_null();
        let is_index = index.get("manifests").is_some() && index.get("mediaType").is_none_or(|kind| kind == INDEX);
        if !is_index || entries.iter().any(is_image) {
            return Ok(TagState::Image);
        }
        let condition = response.header("etag").filter(|it| it.starts_with('"')).map(|it| ("if-match", it.to_owned()));
        Ok(TagState::List(List { index, entries, condition }))
    }

    /// Adds entries and removes others. Returns the refusal if the registry forbids reading the list.
    pub(crate) fn change_referrers_tag(
        &self,
        subject: &Digest,
        added: &[&Value],
        removed: &[Digest],
    ) -> Result<Option<Fault>> {
        let tag = Referrers::tag(subject);
        let fault = |cause| Fault::new(&self.url(&format!("manifests/{tag}")), cause);
        for round in 0..ROUNDS {
            let turn = take_turn(subject);
            let start = Instant::now();
            let list = match self.read_referrers_tag(subject)? {
                TagState::List(list) => list,
                TagState::Image => bail!(fault("it is not an index of referrers").hint("give that image another tag")),
                TagState::Blocked(refusal) => return Ok(Some(refusal).filter(|_| round == 0)),
            };
            let Some(index) = list.changed(added, removed) else { return Ok(None) };
            let condition = list.condition.as_ref().filter(|_| round < CONDITIONAL_ROUNDS);
            match self.put(&tag, &Document::new(serde_json::to_vec(&index)?)?, condition.map(|(a, b)| (*a, &b[..]))) {
                Err(error) if condition.is_none() || Fault::status_of(&error) != Some(412) => return Err(error),
                _ => drop(turn),
            }
            // Whoever read the list before this write takes about as long to write. Chance separates the next tries.
            let chance = if round == 0 { 0 } else { RandomState::new().hash_one(round) % 100 };
            sleep(LONGEST_PAUSE.min(start.elapsed() * 2) + Duration::from_millis(chance));
        }
        bail!(fault("other clients keep overwriting it").passing())
    }
}

/// A lock for this machine, whatever the user and the cache. The name of an abstract socket ends with its process.
fn take_turn(subject: &Digest) -> Option<UnixListener> {
    let name = SocketAddr::from_abstract_name(format!("scratchkit-{:.64}", subject.digest())).ok()?;
    let start = Instant::now();
    loop {
        match UnixListener::bind_addr(&name) {
            Err(error) if error.kind() == ErrorKind::AddrInUse && start.elapsed() < LONGEST_TURN => {
                sleep(Duration::from_millis(10));
            }
            bound => return bound.ok(),
        }
    }
}
