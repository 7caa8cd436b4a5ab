//! What a build says of each image.

use super::Built;
use crate::terminal;
use indicatif::HumanBytes;
use scratchkit_oci::{Descriptor, Tag, WrittenImage};
use serde_json::{Value, json};

fn size(image: &WrittenImage) -> u64 {
    image.layers.iter().map(|(_, layer)| layer.size()).sum()
}

pub fn note(Built { plan, images, .. }: &Built) {
    for image in images {
        let (name, tag, size) = (&plan.name, &plan.tags[0], HumanBytes(size(image)));
        let reused = match image.reused.len() {
            0 => String::new(),
            reused => format!(", {reused} of {} layers reused", image.layers.len()),
        };
        terminal::note(&format!("built {name}:{tag} for {}, {size} compressed{reused}", image.platform));
    }
}

pub fn describe(Built { plan, top, images }: &Built) -> Value {
    let image = |image: &WrittenImage| {
        let layer = |(name, layer): &(String, Descriptor)| json!({ "name": name, "digest": layer.digest(), "size": layer.size(), "reused": image.reused.contains(name) });
        json!({
            "platform": image.platform.to_string(),
            "digest": image.manifest.digest(),
            "size": size(image),
            "layers": image.layers.iter().map(layer).collect::<Vec<_>>(),
        })
    };
    json!({
        "digest": top.digest(),
        "name": plan.name.to_string(),
        "tags": plan.tags.iter().map(Tag::to_string).collect::<Vec<_>>(),
        "images": images.iter().map(image).collect::<Vec<_>>(),
    })
}
