use crate::Result;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Results that threads share. One thread makes each, and others that want it wait. A failure is not kept.
pub struct Memo<K, V> {
    capacity: usize,
    /// The most recently used comes first.
    slots: Mutex<VecDeque<(K, Slot<V>)>>,
}

type Slot<V> = Arc<Mutex<Option<V>>>;

impl<K: PartialEq, V: Clone> Memo<K, V> {
    /// Keeps the `capacity` results that were used last.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, slots: Mutex::default() }
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = self.slot(key);
        let mut slot = lock(&slot);
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(make()?).clone()),
        }
    }

    fn slot(&self, key: K) -> Slot<V> {
        let mut slots = lock(&self.slots);
        let known = slots.iter().position(|(known, _)| *known == key).and_then(|at| slots.remove(at));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        slots.push_front((key, slot.clone()));
        slots.truncate(self.capacity);
        slot
    }
}

/// For values that a panic cannot leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_last_used_results_and_no_failure() {
        let memo = Memo::new(2);
        assert!(memo.get_or_make('a', || crate::bail!("failed")).is_err());
        let got: Vec<_> = "abacab".chars().zip(0..).map(|(key, n)| memo.get_or_make(key, || Ok(n)).unwrap()).collect();
        assert_eq!(got, [0, 1, 0, 3, 0, 5]);
    }
}
