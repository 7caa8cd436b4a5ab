//! Rebasing an image of another builder. Its layers stay, and one more corrects what they repeat of the old base.

use super::fit::{self, BUILD_AGAIN, JAVA_ROOTS, Side};
use super::{Job, foreign_config};
use crate::stages::on_base::{Boundary, aligned_history, layer_of_paths, stack};
use scratchkit_analysis::{CACHE_PATH, Finding, loader_cache};
use scratchkit_common::{Result, ensure};
use scratchkit_oci::{History, Image, WrittenImage};
use scratchkit_packages::Installed;
use scratchkit_sources::base::{Base, BaseFiles, bundles};
use scratchkit_tree::{Builtin, Content, Entry, ImagePath, Kind, Meta, OnConflict, Origin, Spool, Tree};

const LAYER: &str = "corrections for the base";
/// `useradd` rewrites these, and each has a line for each name.
const ACCOUNT_FILES: [&str; 6] = ["passwd", "group", "shadow", "gshadow", "subuid", "subgid"];

impl Job<'_> {
    pub(super) fn rebase_foreign(&self, old_image: &Image, base: Base) -> Result<(WrittenImage, Vec<Finding>)> {
        let (image, below) = (self.image, old_image.layers.len());
        let (old_base, spool) = (BaseFiles::of(image, below, self.shared)?, &mut Spool::temporary()?);
        let upper = below..image.layers.len();
        let old_tree = image.lay_over(old_base.tree.clone(), upper.clone(), spool)?;
        let uncorrected = image.lay_over(base.files.tree.clone(), upper.clone(), spool)?;
        let mut config = foreign_config::merge(&old_image.config, &image.config, &base.image.config)?;

        let run = &config.config.clone();
        let old = Side { base: &old_base, tree: &old_tree, run: &image.config.config };
        let mut corrections = corrections(&old, &Side { base: &base.files, tree: &uncorrected, run })?;
        let mut tree = uncorrected;
        for (path, entry) in &corrections {
            tree.insert(path, entry.clone(), OnConflict::Unpack)?;
        }
        if tree.resolve(CACHE_PATH).is_ok_and(|found| !found.entry.origin.is_base()) {
            let (path, origin) = (CACHE_PATH.parse()?, &Origin::builtin(Builtin::LoaderCache));
            let entry = match loader_cache(&tree, self.platform, run, &[]) {
                Some(bytes) => Entry::file(Content::memory(bytes), 0o644, origin),
                None => Entry { origin: origin.clone(), ..tree.resolve(CACHE_PATH)?.entry.clone() },
            };
            corrections.push((tree.insert(&path, entry.clone(), OnConflict::Replace)?, entry));
        }
        let new = Side { base: &base.files, tree: &tree, run };
        let findings = self.check(&old, &new)?;
        fit::refuse_misfits(&old, &new, self.observer)?;

        config.history = history_above(image, old_image);
        let keep = |index| self.staging.keep_layer(image, index, &format!("layer {}", index + 1 - below), self.memory);
        let mut layers = upper.map(keep).collect::<Result<Vec<_>>>()?;
        if !corrections.is_empty() {
            layers.extend(self.writer.stage(&[layer_of_paths(
                LAYER,
                &tree,
                corrections.into_iter().map(|it| it.0),
            )])?);
            config.history.push(History::of_layer(LAYER, config.created.clone()));
        }
        let output = (self.writer, self.staging, self.memory);
        let written = stack(&base, self.platform, config, layers, &image.annotations, output)?;
        self.record(&written, &tree, &base, None)?;
        Ok((written, findings))
    }
}

fn history_above(image: &Image, old_base: &Image) -> Vec<History> {
    let (mut history, theirs) = (aligned_history(image), aligned_history(old_base));
    let layers = history.iter().enumerate().filter(|(_, step)| !step.empty_layer);
    let end = layers.take(old_base.layers.len()).last().map_or(0, |(place, _)| place + 1);
    // The base's last steps may have made no layer.
    let trailing = &theirs[theirs.iter().rposition(|step| !step.empty_layer).map_or(0, |place| place + 1)..];
    let same = history[end..].iter().zip(trailing).take_while(|(a, b)| a.empty_layer && a.created_by == b.created_by);
    history.drain(..end + same.count());
    history.iter_mut().for_each(Boundary::forget);
    history
}

/// The folders and the accounts as they would be, had the layers been made on the new base.
fn corrections(old: &Side<'_>, new: &Side<'_>) -> Result<Vec<(ImagePath, Entry)>> {
    let (roots, mut corrections) = (bundles(&new.base.tree), Vec::new());
    let rights = |entry: &Entry| Meta { mtime: 0, ..entry.meta.clone() };
    for (path, entry) in new.upper() {
        let (before, Some(after)) = (old.base.tree.get(&path), new.base.tree.get(&path)) else { continue };
        if entry.is_folder() && after.is_folder() {
            let is_repeated = rights(entry) == before.map_or(Meta { mtime: 0, ..Meta::with_mode(0o755) }, rights);
            corrections.extend((is_repeated && rights(entry) != rights(after)).then(|| (path, after.clone())));
        } else if fit::has_changed(old, new, &path)? {
            let name = path.to_string();
            ensure!(
                !roots.contains_key(&path) && name != JAVA_ROOTS,
                "its {path} was made of the old base's CA roots, and would hide the new one's",
                hint = "{BUILD_AGAIN}"
            );
            if name.strip_prefix("/etc/").is_some_and(|name| ACCOUNT_FILES.contains(&name)) {
                let kind = Kind::File(Content::memory(merge_lines(&name, [&old.base.tree, new.tree, &new.base.tree])?));
                let origin = Origin::builtin(Builtin::Accounts);
                corrections.push((path, Entry { kind, meta: entry.meta.clone(), origin }));
            }
        }
    }
    Ok(corrections)
}

/// The new base's lines, with what the application has added, changed or removed.
fn merge_lines(path: &str, trees: [&Tree; 3]) -> Result<Vec<u8>> {
    let texts = trees.iter().map(|tree| Installed::text(tree, path)).collect::<Result<Vec<_>>>()?;
    let field = |line: &str, number| line.split(':').nth(number).map(str::to_owned);
    let [old, own, new] = [0, 1, 2].map(|side| Vec::from_iter(texts[side].lines()));
    let find =
        |lines: &[&str], like: &str| lines.iter().find(|it| field(it, 0) == field(like, 0)).map(|it| it.to_string());
    let has_numbers = path.ends_with("/passwd") || path.ends_with("/group");

    let mut merged = Vec::new();
    for line in &new {
        let (before, ours) = (find(&old, line), find(&own, line));
        let is_settled = ours == before || before.as_deref() == Some(line) || ours.as_deref() == Some(line);
        ensure!(
            is_settled,
            "both it and the new base have changed {:?} in {path}",
            field(line, 0).unwrap_or_default(),
            hint = "{BUILD_AGAIN}"
        );
        merged.extend(if ours == before { Some(line.to_string()) } else { ours });
    }
    for line in own.iter().filter(|line| !old.contains(line) && find(&new, line).is_none()) {
        let rival = new.iter().find(|it| has_numbers && !old.contains(it) && field(it, 2) == field(line, 2));
        ensure!(
            rival.is_none(),
            "the number of {:?} in its {path} is another account's in the new base",
            field(line, 0).unwrap_or_default(),
            hint = "{BUILD_AGAIN}"
        );
        merged.push(line.to_string());
    }
    Ok(merged.into_iter().flat_map(|line| (line + "\n").into_bytes()).collect())
}
