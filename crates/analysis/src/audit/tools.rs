//! Shells and package managers, known by their names.

use crate::finding::Finding;
use crate::start::{is_script_sh, is_splitter};
use scratchkit_common::Result;
use scratchkit_definition::{Check, Policy};
use scratchkit_tree::{Entry, ImagePath, Kind, Tree};
use std::collections::BTreeSet;

const SHELLS: &str =
    "ash bash bash-static busybox csh dash fish hush ksh ksh93 mksh nu posh pwsh rbash sh tcsh toybox yash zsh";
const PACKAGE_MANAGERS: &str = "apk apt apt-get aptitude conda dnf dnf5 dpkg gem mamba microdnf micromamba npm opkg pacman \
    pip pip3 pnpm rpm tdnf yarn yum zypper";
pub(crate) fn of_entry(
    tree: &Tree,
    path: &ImagePath,
    entry: &Entry,
    policy: &Policy,
    on_path: &BTreeSet<ImagePath>,
) -> Result<Option<Finding>> {
    let name = path.name().unwrap_or_default();
    let is_among = |names: &str| names.split(' ').any(|known| known.as_bytes() == name);
    let is_forbidden_name = policy.no_shell && name == b"sh" && on_path.contains(&path.parent());
    let may_run = entry.meta.mode & 0o111 != 0 && matches!(entry.kind, Kind::File(_) | Kind::Symlink(_));
    if may_run && (is_among(SHELLS) || is_among(PACKAGE_MANAGERS)) {
        let target = tree.resolve(path.relative()).ok().filter(|found| found.entry.meta.mode & 0o111 != 0);
        // Cron jobs and hooks are scripts that are named after the package that they serve.
        let is_in_bin = on_path.contains(&path.parent()) || matches!(path.parent().name(), Some(b"bin" | b"sbin"));
        if let Some(found) = target
            && let Some(content) = found.entry.content()
            && (is_in_bin || content.head(4)? == b"\x7fELF")
        {
            let hint = "leave it out, or keep it for a debug variant";
            if is_among(PACKAGE_MANAGERS) {
                // `python -m venv` puts pip into every environment, unasked.
                let is_in_venv = tree.get(&path.parent().parent().join("pyvenv.cfg")?).is_some();
                if name.starts_with(b"pip") && is_in_venv && policy.level(Check::PackageManager).is_none() {
                    return Ok(None);
                }
                return Ok(Some(Finding::about(Check::PackageManager, path, "is a package manager", hint)));
            }
            if !is_splitter(found.entry) && !is_script_sh(found.entry) {
                return Ok(Some(Finding::about(Check::Shell, path, "is a shell", hint)));
            }
        }
    }
    let hint = "leave it out; `tool-paths` under [runtime] gives the tools `sh` and `script-sh` another name";
    Ok(is_forbidden_name.then(|| Finding::about(Check::Shell, path, "is on PATH, which `no-shell` forbids", hint)))
}
