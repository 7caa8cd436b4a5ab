//! The folders, links and small files that every Linux system has.

use super::accounts::NO_HOME;
use super::put::put;
use scratchkit_common::Result;
use scratchkit_tree::{Accounts, Builtin, Claim, Content, Entry, ImagePath, Kind, OnConflict, Origin, Tree};

const FOLDERS: [(u32, &[&str]); 2] = [
    (0o755, &["dev", "etc", "home", "proc", "run", "sys", "usr", "usr/bin", "usr/lib", "usr/lib64", "usr/sbin", "var"]),
    (0o1777, &["tmp", "var/tmp"]),
];

const LINKS: [(&str, &str); 6] = [
    ("bin", "usr/bin"),
    ("sbin", "usr/sbin"),
    ("lib", "usr/lib"),
    ("lib64", "usr/lib64"),
    ("var/run", "../run"),
    ("etc/os-release", "../usr/lib/os-release"),
];

const FILES: [(&str, &str); 2] = [
    ("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"),
    // It has no version, so that the layer is shared between releases of the builder.
    ("usr/lib/os-release", "ID=scratchkit\nNAME=\"scratchkit\"\nPRETTY_NAME=\"scratchkit distroless\"\n"),
];

pub(crate) fn add_folders(tree: &mut Tree) -> Result<()> {
    let origin = Origin::builtin(Builtin::Skeleton);
    for (mode, paths) in FOLDERS {
        paths.iter().try_for_each(|path| put(tree, path, Entry::folder(Claim::Standard, mode, &origin)))?;
    }
    for (path, target) in LINKS {
        put(tree, path, Entry::symlink(target, &origin))?;
    }
    for (path, text) in FILES {
        put(tree, path, Entry::file(Content::memory(text.as_bytes()), 0o644, &origin))?;
    }
    Ok(())
}

/// Go, Python and several servers take the type of a file from this list.
pub(crate) fn add_media_types(tree: &mut Tree) -> Result<()> {
    let path: ImagePath = "/etc/mime.types".parse()?;
    if tree.real_path(&path).is_none_or(|place| tree.get(&place).is_some()) {
        return Ok(());
    }
    let list = Content::memory(include_bytes!("mime.types").as_slice());
    tree.insert(&path, Entry::file(list, 0o644, &Origin::builtin(Builtin::Skeleton)), OnConflict::Fail).map(drop)
}

pub(crate) fn add_accounts(tree: &mut Tree, accounts: &Accounts) -> Result<()> {
    let origin = Origin::builtin(Builtin::Accounts);
    for (path, text) in [("etc/passwd", accounts.passwd()), ("etc/group", accounts.group())] {
        put(tree, path, Entry::file(Content::memory(text.into_bytes()), 0o644, &origin))?;
    }
    for user in accounts.users.iter().filter(|user| user.home != NO_HOME) {
        let (path, ids): (ImagePath, _) = (user.home.parse()?, user.ids);
        // A home such as /tmp, or one that two users share, stays as it is.
        if tree.resolve(path.relative()).is_ok_and(|found| !matches!(found.entry.kind, Kind::Folder(Claim::Parent))) {
            continue;
        }
        // Others may enter, because platforms such as OpenShift run the image under an arbitrary uid.
        let mut folder = Entry::folder(Claim::Standard, if ids.uid == 0 { 0o700 } else { 0o755 }, &origin);
        (folder.meta.uid, folder.meta.gid) = (ids.uid, ids.gid);
        tree.insert(&path, folder, OnConflict::Fail)?;
    }
    Ok(())
}
