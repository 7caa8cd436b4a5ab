//! An image's settings, under the names that `inspect` shows.

use super::Facts;
use crate::inspect::{single_settings, words};
use scratchkit_oci::Image;
use serde_json::json;

pub(super) fn facts(image: &Image) -> Facts {
    let run = &image.config.config;
    let single = [
        ("platform", super::platform(image)),
        ("healthcheck", run.healthcheck.as_ref().map(|check| json!(check).to_string()).unwrap_or_default()),
        ("ports", words(&Vec::from_iter(run.exposed_ports.keys().cloned()))),
        ("volumes", words(&Vec::from_iter(run.volumes.keys().cloned()))),
    ];
    let mut facts: Facts = single
        .into_iter()
        .chain(single_settings(image))
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name.into(), value))
        .collect();
    for variable in &run.env {
        let (name, value) = variable.split_once('=').unwrap_or((variable, ""));
        facts.insert(format!("env {name}"), value.to_owned());
    }
    for (kind, pairs) in [("label", &run.labels), ("annotation", &image.annotations)] {
        facts.extend(pairs.iter().map(|(key, value)| (format!("{kind} {key}"), value.clone())));
    }
    facts
}
