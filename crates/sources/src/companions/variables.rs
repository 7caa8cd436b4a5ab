//! The image's environment, as far as it is known before the image is configured.

use crate::environment;
use crate::source::Inherited;
use scratchkit_definition::{At, Definition};
use std::collections::BTreeMap;

pub(super) struct Variables(BTreeMap<String, At<String>>);

impl Variables {
    pub(super) fn of(keys: &Definition, inherited: Option<&Inherited>) -> Self {
        Self(environment::so_far(keys, inherited))
    }

    /// C libraries take an empty value for none.
    pub(super) fn get(&self, name: &str) -> Option<&At<String>> {
        self.0.get(name).filter(|value| !value.is_empty())
    }
}
