//! `cache info` and `cache prune`.

use crate::terminal;
use indicatif::HumanBytes;
use scratchkit_builder::cache::{self, Bucket, CacheEntry, Limits};
use scratchkit_common::Result;
use serde_json::{Value, json};
use std::time::Duration;

const DEFAULT_AGE: Duration = Duration::from_secs(30 * 86_400);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show where the cache is, and what it holds
    Info,
    /// Remove entries; without a flag, those not used for 30 days
    Prune {
        /// Remove what was not used for this long, such as 12h or 7d
        #[arg(long, value_name = "AGE", value_parser = cache::parse_age)]
        older_than: Option<Duration>,
        /// Remove the least recently used, down to this size, such as 5GB
        #[arg(long, value_name = "SIZE", value_parser = cache::parse_size)]
        max_size: Option<u64>,
        /// Remove everything
        #[arg(long, conflicts_with_all = ["older_than", "max_size"])]
        all: bool,
    },
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let folder = cache::folder()?;
    let (mut result, mut text) = (json!({ "folder": folder.to_string_lossy() }), String::new());
    let mut add = |name: &str, entries: &[CacheEntry]| {
        let bytes: u64 = entries.iter().map(|entry| entry.bytes).sum();
        text += &format!("{name:<10} {:>7} {:>12}\n", entries.len(), HumanBytes(bytes).to_string());
        result[name.replace(' ', "_")] = json!({ "entries": entries.len(), "bytes": bytes });
    };
    match arguments.action {
        Action::Info => {
            let buckets = Bucket::ALL.map(|bucket| bucket.entries(&folder));
            Bucket::ALL.iter().zip(&buckets).for_each(|(bucket, entries)| add(bucket.name(), entries));
            add("total", &Vec::from_iter(buckets.into_iter().flatten()));
        }
        Action::Prune { older_than, max_size, all } => {
            let size = if all { Some(0) } else { max_size };
            let unused_for = older_than.or(size.is_none().then_some(DEFAULT_AGE));
            let pruned = cache::prune(&folder, &Bucket::ALL, Limits { unused_for, size })?;
            add("removed", &pruned.removed);
            add("in use", &pruned.in_use);
        }
    }
    show(arguments.json.then_some(&result), &format!("{}\n{text}", folder.display()))
}

fn show(json: Option<&Value>, text: &str) -> Result<()> {
    json.map_or_else(|| terminal::print(text), terminal::print_json)
}
