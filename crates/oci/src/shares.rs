//! Dividing a list among the cores.

use std::sync::LazyLock;
use std::thread;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// The result of `work` for each share of `items`, in order. Up to `worth_a_thread` items stay on the calling thread.
pub fn in_shares<T: Sync, R: Send>(items: &[T], worth_a_thread: usize, work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let mut shares = items.chunks(items.len().div_ceil(*CORES).max(worth_a_thread));
    let first = shares.next();
    thread::scope(|scope| {
        let others = Vec::from_iter(shares.map(|share| scope.spawn(|| work(share))));
        let others = others.into_iter().map(|other| other.join().expect("the work does not panic"));
        first.map(&work).into_iter().chain(others).collect()
    })
}
