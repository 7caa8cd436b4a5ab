//! The one budget of threads. Work for the processor runs on one pool, however many images are being built.

use crate::Result;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::thread;

/// Compression outruns hashing well before this, and each thread costs memory.
const MAX_THREADS: usize = 64;

static BUDGET: OnceLock<usize> = OnceLock::new();

/// Sets how many threads of this process may compress, hash and unpack at once. The default is one for each core, and
/// no image depends on it. Returns false, and changes nothing, once any work has begun.
pub fn limit(threads: NonZeroUsize) -> bool {
    BUDGET.set(threads.get().min(MAX_THREADS)).is_ok()
}

pub fn budget() -> usize {
    *BUDGET.get_or_init(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS))
}

/// Not rayon's global pool: a caller may be running on that one, and we wait for our tasks without helping.
fn pool() -> &'static ThreadPool {
    static POOL: OnceLock<ThreadPool> = OnceLock::new();
    POOL.get_or_init(|| ThreadPoolBuilder::new().num_threads(budget()).build().expect("cannot start threads"))
}

/// Runs `task` on the pool. It must not wait for another task.
pub fn spawn(task: impl FnOnce() + Send + 'static) {
    pool().spawn_fifo(task);
}

/// The results of `work`, in order, made on the pool. Up to `batch` items are not worth waking a thread for.
pub fn map<T: Sync, R: Send>(items: &[T], batch: usize, work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() <= batch {
        return items.iter().map(work).collect();
    }
    pool().install(|| items.par_iter().with_min_len(batch.div_ceil(2)).map(work).collect())
}

/// The results of `work`, in order, for work that mostly waits: for a server, or for the pool. After a failure, no
/// further item is started.
pub fn map_waiting<T: Sync, R: Send>(
    items: &[T],
    at_once: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    if at_once.min(items.len()) <= 1 {
        return items.iter().map(work).collect();
    }
    // A rayon thread that waits for another pool takes up its own pool's next item, which may need a lock that it holds.
    let on_plain_thread = |item| thread::scope(|scope| scope.spawn(|| work(item)).join());
    let dispatcher = ThreadPoolBuilder::new().num_threads(at_once.min(items.len())).build()?;
    let mut results: Vec<(usize, R)> = dispatcher.install(|| {
        let in_order = items.iter().enumerate().par_bridge();
        let run = |(place, item)| {
            Ok((place, on_plain_thread(item).unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
        };
        in_order.map(run).collect::<Result<_>>()
    })?;
    results.sort_by_key(|(place, _)| *place);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Mutex;

    #[test]
    fn waiting_work_may_hold_a_lock_while_it_uses_the_pool() {
        let (lock, items) = (Mutex::new(()), Vec::from_iter(0..200_usize));
        let sums = map_waiting(&items, 4, |item| {
            let _held = lock.lock().unwrap();
            Ok(map(&[1, 2, 3], 1, |factor| factor * item).iter().sum::<usize>())
        });
        assert_eq!(sums.unwrap(), Vec::from_iter(items.iter().map(|item| item * 6)));
    }
}
