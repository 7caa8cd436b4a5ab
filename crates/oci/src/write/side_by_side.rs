//! Stages the layers of one image, several at a time.

use super::layer::Lookup;
use crate::{Digest, Layers, NewLayer};
use oci_spec::image::Descriptor;
use scratchkit_common::{Result, threads};
use std::cell::Cell;
use std::sync::Mutex;

/// A layer of this many bytes keeps the pool busy by itself. Such layers take turns, which bounds the memory.
const LARGE: u64 = 8 << 20;
const MAX_AT_ONCE: usize = 8;

/// For each layer, what [`Layers::stage`] returns.
pub(super) fn stage_all(
    stager: &Layers<'_>,
    layers: &[NewLayer<'_>],
    advance: &(dyn Fn(u64) + Sync),
) -> Result<Vec<(Descriptor, Digest, bool)>> {
    let (mut found, mut large, mut small) = (Vec::new(), Vec::new(), Vec::new());
    let lookups = threads::map(layers, 1, |layer| stager.look_up(&layer.entries, layer.compression));
    for (place, lookup) in lookups.into_iter().enumerate() {
        match lookup? {
            lookup if lookup.is_found() => found.push((place, lookup)),
            lookup if layers[place].content_size() >= LARGE => large.push((place, lookup)),
            lookup => small.push(vec![(place, lookup)]),
        }
    }

    let stage = |(place, lookup): (usize, Lookup)| -> Result<_> {
        let unread = Cell::new(layers[place].content_size());
        let staged = stager.stage(&layers[place].entries, lookup, &|bytes| {
            unread.update(|unread| unread - bytes);
            advance(bytes);
        })?;
        advance(unread.get());
        Ok((place, staged))
    };
    let mut staged = found.into_iter().map(stage).collect::<Result<Vec<_>>>()?;
    let queues = Vec::from_iter([large].into_iter().chain(small).filter(|queue| !queue.is_empty()).map(Mutex::new));
    let made = threads::map_waiting(&queues, (threads::budget() + 1).min(MAX_AT_ONCE), |queue| {
        queue.lock().expect("one thread takes it").drain(..).map(stage).collect::<Result<Vec<_>>>()
    })?;
    staged.extend(made.into_iter().flatten());
    staged.sort_by_key(|(place, _)| *place);
    Ok(staged.into_iter().map(|(_, staged)| staged).collect())
}
