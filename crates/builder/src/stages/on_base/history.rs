//! The entry of an image's history that says where its base ends, and what the application has set.
//!
//! Unlike an annotation, it survives `docker save` and a change of media types.

use super::Own;
use scratchkit_common::{Context, Result};
use scratchkit_oci::{History, Image, RunConfig};
use scratchkit_tree::digest;
use serde_json::{Value, json};

const CREATED_BY: &str = "scratchkit base ends";
const COMMENT: &str = "comment";

pub(crate) struct Boundary {
    /// How many layers are the base's.
    pub(crate) below: usize,
    /// The names of the others.
    pub(crate) above: Vec<String>,
    pub(crate) own: Own,
}

impl Boundary {
    pub(crate) fn entry(own: &Own, run: &RunConfig, created: Option<String>) -> History {
        let mut note = json!({ "config": seal(run), "own": own });
        drop_defaults(&mut note["own"], &json!(Own::default()));
        note.sort_all_objects();
        let other = [(COMMENT.to_owned(), note.to_string().into())].into();
        History { created, created_by: CREATED_BY.to_owned(), empty_layer: true, other }
    }

    /// `None` unless we built `image` on a base, and no other tool has changed it since.
    pub(crate) fn of(image: &Image) -> Result<Option<Self>> {
        let history = &image.config.history;
        let Some(place) = history.iter().rposition(|step| step.created_by == CREATED_BY) else { return Ok(None) };
        let comment = history[place].other.get(COMMENT).and_then(Value::as_str).unwrap_or_default();
        let mut note: Value = serde_json::from_str(comment).unwrap_or_default();
        let above =
            Option::<Vec<_>>::from_iter(history[place + 1..].iter().map(|it| it.layer_name().map(str::to_owned)));
        let below = history[..place].iter().filter(|step| !step.empty_layer).count();
        let is_whole = |above: &Vec<String>| below + above.len() == image.layers.len();
        let Some(above) = above.filter(is_whole).filter(|_| note["config"] == seal(&image.config.config)) else {
            return Ok(None);
        };
        let own = serde_json::from_value(note["own"].take());
        let own = own.context("cannot read what its history says of its base").hint("upgrade scratchkit")?;
        Ok(Some(Self { below, above, own }))
    }

    /// For an entry that no longer tells the truth.
    pub(crate) fn forget(step: &mut History) {
        if step.created_by == CREATED_BY {
            step.other.remove(COMMENT);
        }
    }
}

/// It tells whether another tool has changed the config. Fields that we do not know come and go in a conversion.
fn seal(run: &RunConfig) -> String {
    let mut known = json!(RunConfig { other: Default::default(), ..run.clone() });
    known.sort_all_objects();
    digest::of(known.to_string().as_bytes()).digest()[..16].to_owned()
}

/// People read the entry in `docker history`.
fn drop_defaults(value: &mut Value, defaults: &Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|key, field| defaults.get(key) != Some(field));
        fields.iter_mut().for_each(|(key, field)| drop_defaults(field, &defaults[key]));
    }
}

/// The image's history, with exactly one entry for each layer. Tools match the two by counting.
pub(crate) fn aligned_history(image: &Image) -> Vec<History> {
    let (mut history, mut left) = (image.config.history.clone(), image.layers.len());
    for step in history.iter_mut().filter(|step| !step.empty_layer) {
        step.empty_layer = left == 0;
        left = left.saturating_sub(1);
    }
    history.extend(vec![History::default(); left]);
    history
}
