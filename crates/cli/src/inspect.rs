use crate::terminal::{self, Terminal, printable};
use indicatif::HumanBytes;
use scratchkit_builder::diff::{settings, words};
use scratchkit_builder::{Need, open_image};
use scratchkit_common::Result;
use scratchkit_oci::{Image, Layer};
use serde_json::json;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let set = open_image(&arguments.image, Need::Configs, &Terminal)?;
    if arguments.json {
        let images: Vec<_> = set.images.iter().map(describe).collect();
        return terminal::print_json(&json!({ "digest": set.digest, "names": set.names, "images": images }));
    }
    let mut rows = vec![("digest", set.digest.to_string())];
    rows.extend(set.names.iter().map(|name| ("name", name.clone())));
    let sections = [rows].into_iter().chain(set.images.iter().map(rows_of));
    let line = |(key, value): &(&str, String)| format!("{key:<12} {}\n", printable(value));
    terminal::print(sections.map(|rows| rows.iter().map(line).collect()).collect::<Vec<String>>().join("\n"))
}

fn size(image: &Image) -> u64 {
    image.layers.iter().fold(0, |size, layer| layer.descriptor.size().saturating_add(size))
}

fn describe(image: &Image) -> serde_json::Value {
    let layer = |Layer { descriptor, created_by }: &Layer| json!({ "digest": descriptor.digest(), "size": descriptor.size(), "created_by": created_by });
    json!({
        "platform": image.config.platform_name(),
        "digest": image.digest,
        "size": size(image),
        "created": image.config.created,
        "annotations": image.annotations,
        "config": image.config.config,
        "layers": image.layers.iter().map(layer).collect::<Vec<_>>(),
    })
}

fn rows_of(image: &Image) -> Vec<(&'static str, String)> {
    let run = &image.config.config;
    let mut rows = [vec![("platform", image.config.platform_name())], settings(image)].concat();
    if let Some(check) = &run.healthcheck {
        let every = check.interval.map(|time| format!(" every {:?}", Duration::from_nanos(time.unsigned_abs())));
        rows.push(("healthcheck", words(&check.test) + &every.unwrap_or_default()));
    }
    rows.extend(run.env.iter().map(|variable| ("env", variable.clone())));
    rows.extend(run.exposed_ports.keys().map(|port| ("port", port.clone())));
    rows.extend(run.volumes.keys().map(|volume| ("volume", volume.clone())));
    for (kind, pairs) in [("label", &run.labels), ("annotation", &image.annotations)] {
        rows.extend(pairs.iter().map(|(key, value)| (kind, format!("{key}={value}"))));
    }
    rows.extend(image.layers.iter().map(|Layer { descriptor, created_by }| {
        ("layer", format!("{}  {:>10}  {created_by}", descriptor.digest(), HumanBytes(descriptor.size()).to_string()))
    }));
    rows.push(("size", format!("{} compressed", HumanBytes(size(image)))));
    rows.retain(|(_, value)| !value.is_empty());
    rows
}
