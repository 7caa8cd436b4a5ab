//! A few transfers at once.

use anyhow::Result;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

const PARALLEL: usize = 8;

/// The results, in the order of `items`. After a failure, no further item is started.
pub(crate) fn map<T: Sync, R: Send + Sync>(items: &[T], transfer: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let results: Vec<OnceLock<Result<R>>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return };
            if results[index].get_or_init(|| transfer(item)).is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..PARALLEL.min(items.len()) {
            scope.spawn(work);
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
