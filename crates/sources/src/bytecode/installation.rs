//! The compiler's files in a folder of the build machine, from which its own loader can start it.

use crate::shared::SharedWork;
use crate::source::Download;
use scratchkit_common::{Context, Result, TempFolder};
use scratchkit_oci::Platform;
use scratchkit_packages::Root;
use scratchkit_tree::{Content, Entry, ImagePath, Origin, digest};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

pub(super) const SCRIPT: &str = include_str!("compile.py");
const FILES: &str = "files";
/// It holds what the files' metadata were when they were last compared with the packages.
const SEAL: &str = "verified";

/// Whether `folder` holds the compiler, and no file of it has changed since it was installed.
pub(super) fn is_intact(folder: &Path) -> bool {
    let seal = folder.join(SEAL);
    // Pruning goes by this time.
    let _ = File::open(&seal).and_then(|file| file.set_modified(SystemTime::now()));
    fs::read_to_string(&seal).is_ok_and(|known| state(&folder.join(FILES)) == Some(known))
}

/// Makes `folder` hold the compiler. What is there already stays as far as it is undamaged.
pub(super) fn install(folder: &Path, python: &str, packages: &[Download], shared: &SharedWork) -> Result<()> {
    let top = folder.join(FILES);
    // Another build may be running these files, so none is written in place.
    let staging = TempFolder::new_in(folder)?;
    let partial = staging.path().join("file");
    for (name, content) in files(python, packages, shared)? {
        let path = top.join(name);
        let found = path.metadata().ok().filter(|found| found.permissions().mode() & 0o100 != 0);
        if !found.is_some_and(|found| Content::host(path.clone(), &found).same_bytes(&content).unwrap_or(false)) {
            fs::create_dir_all(path.with_file_name(""))?;
            io::copy(&mut content.open()?, &mut File::create(&partial)?)?;
            fs::set_permissions(&partial, Permissions::from_mode(0o700))?;
            fs::rename(&partial, path)?;
        }
    }
    Ok(fs::write(folder.join(SEAL), state(&top).unwrap_or_default())?)
}

/// Nothing of the machine takes part: no library, no variable and no module.
pub(super) fn command(folder: &Path) -> Result<Command> {
    let top = std::path::absolute(folder.join(FILES))?;
    let mut command = Command::new(top.join("loader"));
    // The paths are relative, since a colon in the folder's would split them.
    command.current_dir(top).args(["--inhibit-cache", "--library-path", "lib", "./python", "-BSs", "compile.py"]);
    // -I would ignore these.
    command.env_clear().envs([("PYTHONHOME", "./"), ("PYTHONHASHSEED", "0"), ("PYTHONUTF8", "1")]);
    Ok(command)
}

/// Each with its path in the folder.
fn files(python: &str, packages: &[Download], shared: &SharedWork) -> Result<Vec<(PathBuf, Content)>> {
    let packages = Vec::from_iter(packages.iter().map(Download::as_package));
    let tree = Root::unpack(&packages, &Origin::named("a package"), &shared.unpacked)?.tree;
    let content = |path: &str| tree.resolve(path).ok()?.entry.content().cloned();
    let names_in = |folder: &str| -> Result<Vec<String>> {
        let children = tree.children(&ImagePath::parse(folder)?).filter(|(_, entry)| !Entry::is_folder(entry));
        Ok(children.filter_map(|(name, _)| String::from_utf8(name.to_vec()).ok()).collect())
    };

    let libraries = format!("/usr/lib/{}", Platform::of_this_machine()?.gnu_triplet());
    let in_libraries = names_in(&libraries)?;
    let is_loader = |name: &&String| name.starts_with("ld-linux") || name.starts_with("ld64.so");
    let loader = in_libraries.iter().find(is_loader).context("libc6 has no loader")?;
    let mut paths = vec![("loader".to_owned(), format!("{libraries}/{loader}"))];
    paths.push(("python".to_owned(), format!("/usr/bin/{python}")));
    let is_soname = |name: &&String| name.rsplit_once(".so.").is_some_and(|(_, number)| !number.contains('.'));
    paths.extend(in_libraries.iter().filter(is_soname).map(|it| (format!("lib/{it}"), format!("{libraries}/{it}"))));
    // A source may declare any encoding.
    for folder in [format!("lib/{python}"), format!("lib/{python}/encodings")] {
        let names = names_in(&format!("/usr/{folder}"))?;
        paths.extend(names.iter().map(|name| (format!("{folder}/{name}"), format!("/usr/{folder}/{name}"))));
    }
    let files = paths.into_iter().filter_map(|(to, from)| Some((to.into(), content(&from)?)));
    Ok(files.chain([("compile.py".into(), Content::memory(SCRIPT.as_bytes()))]).collect())
}

/// It changes when any file does. `None` if one is too new for its times to tell.
fn state(top: &Path) -> Option<String> {
    let (mut hasher, now, mut folders) = (Content::key_hasher(), SystemTime::now(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for found in fs::read_dir(folder).ok()? {
            let (path, metadata) = found.and_then(|found| Ok((found.path(), found.metadata()?))).ok()?;
            if metadata.is_dir() {
                folders.push(path);
            } else if !Content::host(path, &metadata).identify(&mut hasher, now) {
                return None;
            }
        }
    }
    Some(digest::finish(hasher).to_string())
}
