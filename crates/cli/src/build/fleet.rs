//! Building several definitions side by side.

use super::Built;
use crate::terminal;
use scratchkit_common::{Result, bail, error};
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Each holds its tree in memory, and its unpacked sources open.
const AT_ONCE: usize = 8;
/// A broken base fails every definition alike.
const EXPLAINED: usize = 5;

/// The results are in the order of `definitions`. `build` is told how many threads it may use.
pub fn build_all(
    definitions: &[&Path],
    jobs: NonZeroUsize,
    build: impl Fn(&Path, NonZeroUsize) -> Result<Built> + Sync,
) -> Result<Vec<Built>> {
    // The first has every thread to itself, since it fetches and compresses what the others share.
    let first = build(definitions[0], jobs);
    let Some(workers) = NonZeroUsize::new(jobs.get().min(AT_ONCE).min(definitions.len() - 1)) else {
        return Ok(vec![first?]);
    };
    let (next, mut results) = (AtomicUsize::new(1), vec![(0, first)]);
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let taken = numbers.map_while(|number| Some((number, *definitions.get(number)?)));
        Vec::from_iter(taken.map(|(number, definition)| (number, build(definition, jobs.div_ceil(workers)))))
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..workers.get()).map(|_| scope.spawn(work)).collect();
        results.extend(workers.into_iter().flat_map(|worker| worker.join().expect("a build does not panic")));
    });
    results.sort_by_key(|(number, _)| *number);

    let (mut built, mut failed) = (Vec::new(), Vec::new());
    for ((_, result), definition) in results.into_iter().zip(definitions) {
        match result {
            Ok(image) => built.push(image),
            Err(error) => {
                if failed.len() < EXPLAINED {
                    terminal::report(&error!("cannot build {}: {error:#}", definition.display()));
                }
                failed.push(definition.display().to_string());
            }
        }
    }
    if !failed.is_empty() {
        let (count, total) = (failed.len(), definitions.len());
        bail!("{count} of {total} definitions failed, so nothing was written: {}", failed.join(", "));
    }
    refuse_shared_names(definitions, &built).map(|()| built)
}

fn refuse_shared_names(definitions: &[&Path], built: &[Built]) -> Result<()> {
    let mut owners = HashMap::new();
    for (definition, Built { plan, top, .. }) in definitions.iter().zip(built) {
        for name in plan.tags.iter().map(|tag| format!("{}:{tag}", plan.name)) {
            let (first, digest) = *owners.entry(name.clone()).or_insert((definition, top.digest()));
            if digest != top.digest() {
                let (first, second) = (first.display(), definition.display());
                bail!("both {first} and {second} are {name}", hint = "give each its own `name` or `tags`");
            }
        }
    }
    Ok(())
}
