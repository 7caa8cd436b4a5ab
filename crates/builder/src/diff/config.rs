//! An image's settings, under the names that `inspect` shows.

use super::change::Facts;
use scratchkit_oci::Image;
use serde_json::json;

pub(super) fn facts(image: &Image) -> Facts {
    let run = &image.config.config;
    let single = [
        ("platform", platform(image)),
        ("healthcheck", run.healthcheck.as_ref().map(|check| json!(check).to_string()).unwrap_or_default()),
        ("ports", words(&Vec::from_iter(run.exposed_ports.keys().cloned()))),
        ("volumes", words(&Vec::from_iter(run.volumes.keys().cloned()))),
    ];
    let mut facts: Facts = single
        .into_iter()
        .chain(settings(image))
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

/// A list as JSON, and an empty one as nothing.
pub fn words(words: &[String]) -> String {
    if words.is_empty() { String::new() } else { json!(words).to_string() }
}

/// The settings that have one value each. It is empty where the image has none.
pub fn settings(image: &Image) -> Vec<(&'static str, String)> {
    let run = &image.config.config;
    vec![
        ("created", image.config.created.clone().unwrap_or_default()),
        ("user", run.user.clone()),
        ("entrypoint", words(&run.entrypoint)),
        ("cmd", words(&run.cmd)),
        ("workdir", run.working_dir.clone()),
        ("stop-signal", run.stop_signal.clone().unwrap_or_default()),
    ]
}

/// One name for `linux/arm64` and `linux/arm64/v8`.
pub(super) fn platform(image: &Image) -> String {
    image.config.platform().map_or_else(|| image.config.platform_name(), |platform| platform.to_string())
}
