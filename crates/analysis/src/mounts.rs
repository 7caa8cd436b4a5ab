//! The places of an image that only the running container fills.

use scratchkit_oci::RunConfig;
use scratchkit_tree::{ImagePath, Tree};

/// What a runtime mounts or creates.
const SUPPLIED: [&str; 7] = ["/proc", "/dev", "/sys", "/run", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];

/// Whether `path` is in one of those, or in a volume.
pub(crate) fn covers(tree: &Tree, run: &RunConfig, path: &ImagePath) -> bool {
    let mounts = SUPPLIED.into_iter().chain(run.volumes.keys().map(String::as_str));
    let mounts = mounts.filter_map(|mount| ImagePath::parse(mount).ok());
    let mut tops = mounts.flat_map(|mount| [tree.real_path(&mount), Some(mount)]).flatten();
    tops.any(|top| format!("{path}/").starts_with(&format!("{top}/")))
}
