//! Work that is done once for several entries or images, such as unpacking a download.

use scratchkit_common::{Memo, Result};
use scratchkit_oci::Digest;
use scratchkit_tree::{Spool, Tree, Unpacked};
use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

type Results = Memo<String, Arc<dyn Any + Send + Sync>>;

/// A source keeps values of its own types here, so that this file knows no source.
#[derive(Default)]
pub struct SharedWork {
    by_type: Mutex<HashMap<TypeId, Arc<Results>>>,
    /// Archives that are also shared with earlier and later builds.
    pub unpacked: Unpacked,
}

impl SharedWork {
    /// How many unpacked sources are kept. Each holds temporary files open.
    pub(crate) const UNPACKED: usize = 8;

    pub fn new(unpacked: Unpacked) -> Self {
        Self { unpacked, ..Self::default() }
    }

    /// What `make` gave for this `key`, if that is among the last `kept` of its type. Other threads wait for it.
    pub fn once<T: Any + Send + Sync>(
        &self,
        kept: usize,
        key: String,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut by_type = self.by_type.lock().unwrap_or_else(PoisonError::into_inner);
        let results = by_type.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(Memo::new(kept))).clone();
        drop(by_type);
        let result = results.get_or_make(key, || Ok(Arc::new(make()?)))?;
        Ok(result.downcast().expect("each type has its own results"))
    }

    /// A copy that shares no hard links with any other, so that sharing the work changes no digest.
    pub(crate) fn tree(&self, key: &Digest, unpack: impl FnOnce(&mut Spool) -> Result<Tree>) -> Result<Tree> {
        Ok(self.once(Self::UNPACKED, key.to_string(), || unpack(&mut Spool::temporary()?))?.detached())
    }
}
