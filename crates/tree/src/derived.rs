//! What has been worked out from the files of one unpacked archive, for all the images that take them.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// A file's offset and size, and the type of the result.
type Key = (u64, u64, TypeId);

#[derive(Default)]
pub(crate) struct Derived(Mutex<HashMap<Key, Arc<dyn Any + Send + Sync>>>);

impl Derived {
    /// Two threads may both make a result, and neither waits. A failure is not kept.
    pub(crate) fn get_or_make<T: Any + Send + Sync + Clone, E>(
        &self,
        (offset, size): (u64, u64),
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let (key, results) =
            ((offset, size, TypeId::of::<T>()), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = results().get(&key).and_then(|known| known.downcast_ref::<T>()) {
            return Ok(known.clone());
        }
        make().inspect(|made| drop(results().insert(key, Arc::new(made.clone()))))
    }
}

#[test]
fn a_result_belongs_to_its_file_and_its_type() {
    let derived = Derived::default();
    assert_eq!(derived.get_or_make((0, 1), || Err::<u8, _>("failed")), Err("failed"));
    let files = [(0, 1), (1, 1), (0, 2), (0, 1)];
    let got = files.into_iter().zip(0_u8..).map(|(file, number)| derived.get_or_make(file, || Ok::<_, ()>(number)));
    assert_eq!(Vec::from_iter(got.flatten()), [0, 1, 2, 0]);
    assert_eq!(derived.get_or_make((0, 1), || Ok::<_, ()>('x')), Ok('x'));
}
