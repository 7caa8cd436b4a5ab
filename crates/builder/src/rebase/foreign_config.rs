//! The config of another builder's image on a new base: what differs from the old base's is the application's.

use scratchkit_common::Result;
use scratchkit_oci::{ImageConfig, RunConfig};
use serde_json::{Map, Value, json};

/// Each member of these is set by itself. Any other field is one value.
const COLLECTIONS: [&str; 3] = ["Labels", "ExposedPorts", "Volumes"];

/// Its history and its layers are still those of `image`.
pub(super) fn merge(old: &ImageConfig, image: &ImageConfig, new: &ImageConfig) -> Result<ImageConfig> {
    let mut config = image.clone();
    config.other = serde_json::from_value(fields([old, image, new].map(|it| json!(it.other)).each_ref()))?;
    let (old, own, new) = (&old.config, &image.config, &new.config);
    config.config = serde_json::from_value(fields([old, own, new].map(|run| json!(run)).each_ref()))?;
    config.config.env = variables(old, own, new);
    // The base's arguments do not suit the application's entrypoint.
    if own.entrypoint != old.entrypoint {
        config.config.cmd = own.cmd.clone();
    }
    Ok(config)
}

fn fields(sides: [&Value; 3]) -> Value {
    let mut merged = Map::new();
    for key in sides.iter().filter_map(|side| side.as_object()).flat_map(Map::keys) {
        let values @ [old, own, new] = sides.map(|side| &side[key]);
        let value = if COLLECTIONS.contains(&key.as_str()) {
            fields(values)
        } else {
            if own == old { new } else { own }.clone()
        };
        merged.extend((!value.is_null()).then(|| (key.clone(), value)));
    }
    merged.into()
}

fn variables(old: &RunConfig, own: &RunConfig, new: &RunConfig) -> Vec<String> {
    let mut names = Vec::new();
    for (name, _) in new.env.iter().chain(&own.env).filter_map(|variable| variable.split_once('=')) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let value = |name: &str| match [old, own, new].map(|run| run.var(name)) {
        [old, own, new] if own == old => new.map(str::to_owned),
        // As after `ENV PATH=/app/bin:$PATH`.
        [Some(old), Some(own), Some(new)] if name.ends_with("PATH") && !old.is_empty() => {
            let list = format!(":{own}:").replacen(&format!(":{old}:"), &format!(":{new}:"), 1);
            Some(list[1..list.len() - 1].to_owned())
        }
        [_, own, _] => own.map(str::to_owned),
    };
    names.into_iter().filter_map(|name| Some(format!("{name}={}", value(name)?))).collect()
}
