//! Secrets in files that a later layer deletes or replaces. Whoever pulls the image still gets them.

use super::contents;
use super::plain_files::PlainFiles;
use crate::finding::Finding;
use scratchkit_common::Result;
use scratchkit_definition::Check;
use scratchkit_oci::Hidden;
use scratchkit_tree::{Entry, ImagePath};
use std::collections::{BTreeMap, HashMap};

const CURE: &str = "treat it as leaked, and build the image again so that no layer holds it";

pub(crate) fn secrets(hidden: &[Hidden]) -> Result<Vec<Finding>> {
    let mut by_layer: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for file in hidden {
        by_layer.entry(file.by_layer).or_default().push((file.path.clone(), &file.entry));
    }
    let mut secrets = Vec::new();
    for (layer, files) in by_layer {
        secrets.extend(secrets_in(files)?.into_iter().map(|finding| Finding {
            message: format!("{}, which layer {layer} hides but does not take out of the image", finding.message),
            hint: CURE.to_owned(),
            ..finding
        }));
    }
    Ok(secrets)
}

/// The private keys and the credentials among `files`.
pub fn secrets_in(files: Vec<(ImagePath, &Entry)>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    contents::check(files, &HashMap::new(), PlainFiles::default(), &mut findings)?;
    findings.retain(|finding| matches!(finding.check, Check::PrivateKey | Check::Credentials));
    Ok(findings)
}
