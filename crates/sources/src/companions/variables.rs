//! The image's environment, as far as it is known before the image is configured.

use crate::source::Inherited;
use scratchkit_definition::{At, Config};
use std::collections::BTreeMap;

pub(super) struct Variables(BTreeMap<String, At<String>>);

impl Variables {
    pub(super) fn of(config: &Config, inherited: Option<&Inherited>) -> Self {
        let mut all = config.env.clone();
        for Inherited { run, span, .. } in inherited.into_iter() {
            for (name, value) in run.env.iter().rev().filter_map(|variable| variable.split_once('=')) {
                all.entry(name.to_owned()).or_insert(At { value: value.to_owned(), span: *span });
            }
        }
        Self(all)
    }

    /// C libraries take an empty value for none.
    pub(super) fn get(&self, name: &str) -> Option<&At<String>> {
        self.0.get(name).filter(|value| !value.is_empty())
    }
}
