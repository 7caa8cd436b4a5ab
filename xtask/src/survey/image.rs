//! Our side: an image whose definition names the package and nothing else.

use super::remove_folder;
use crate::layout::Layout;
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Debian's `sh` is a link to dash, and the builder's own is no shell.
const SHELLS_AND_PACKAGE_MANAGERS: [&str; 5] = ["dash", "bash", "apt", "apt-get", "dpkg"];
/// How the paths start of what an installation generates for one machine.
const MACHINE_SECRETS: [&str; 3] = ["etc/ssh/ssh_host_", "etc/ssl/private/", "var/lib/dbus/machine-id"];

pub struct Image {
    pub root: PathBuf,
    pub env: Vec<String>,
    pub compressed_bytes: u64,
}

impl Image {
    /// Builds and unpacks it in `folder`, with the lock that is there. The inner error is the builder's refusal.
    pub fn build(builder: &Path, cache: &Path, package: &str, folder: &Path) -> Result<Result<Self, String>> {
        let (layout, root) = (folder.join("layout"), folder.join("root"));
        remove_folder(&layout)?;
        remove_folder(&root)?;
        fs::write(folder.join("image.toml"), format!("[[add]]\ndeb = [\"{package}\"]\n"))?;

        let mut log = String::new();
        for arguments in [&["lock"][..], &["build", "--locked", "--out", "layout"]] {
            let mut command = Command::new(builder);
            let output = command.current_dir(folder).env("SCRATCHKIT_CACHE", cache).args(arguments).output()?;
            let said = String::from_utf8_lossy(&output.stderr);
            log += &said;
            fs::write(folder.join("build.log"), &log)?;
            if !output.status.success() {
                // A crash gives no reason, and so is no refusal.
                ensure!(output.status.code() == Some(1), "the builder ended with {}: {said}", output.status);
                let reason = said.lines().skip_while(|line| !line.starts_with("error")).take(3);
                return Ok(Err(reason.map(str::trim).collect::<Vec<_>>().join(" ")));
            }
        }
        let layout = Layout::read(&layout)?;
        layout.unpack(&root)?;
        Ok(Ok(Self { root, compressed_bytes: layout.bytes()?, env: layout.env }))
    }
}

/// Whether no image may have this path, which is relative to the root.
pub fn is_unwanted(path: &Path) -> bool {
    let path = path.to_string_lossy();
    path.strip_prefix("usr/bin/").is_some_and(|name| SHELLS_AND_PACKAGE_MANAGERS.contains(&name))
        || MACHINE_SECRETS.iter().any(|start| path.starts_with(start))
}
