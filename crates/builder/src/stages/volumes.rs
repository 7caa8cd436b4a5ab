//! The folders of `volumes`. Docker gives a new volume the owner and mode of the image's folder, or else root's.

use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::{At, Parsed};
use scratchkit_sources::Add;
use scratchkit_tree::{Builtin, Claim, Entry, ImagePath, Kind, OnConflict, Origin, Provider, RunAs, Tree, Unresolved};

type Volume = At<Parsed<ImagePath>>;

/// Every user shares these, so they are root's with the sticky bit.
const SHARED: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// Whoever owns one of these can replace the accounts or the programs, so they stay root's.
const SYSTEM: [&str; 10] =
    ["/etc", "/usr", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/bin", "/sbin", "/lib", "/lib64"];

/// The folder of a volume that was taken away stays, since the program still writes there, unless a file has its place.
pub(super) fn with_former(tree: &Tree, volumes: &[Volume], former: &[Volume]) -> Vec<Volume> {
    let is_free = |path: &&Volume| match tree.resolve(path.relative()) {
        Ok(found) => found.entry.is_folder() && !path.is_root(),
        Err(fault) => matches!(fault, Unresolved::Missing { .. }),
    };
    let is_gone = |path: &&Volume| volumes.iter().all(|kept| kept.value.0 != path.value.0);
    volumes.iter().chain(former.iter().filter(is_gone).filter(is_free)).cloned().collect()
}

/// `user` is who the program ends up running as.
pub(super) fn add(tree: &mut Tree, volumes: &[Volume], user: &RunAs, entries: &[Add]) -> Result<()> {
    // All are made first, since one may be the parent of another.
    let folders = volumes.iter().map(|volume| create(tree, volume).at(volume.span)).collect::<Result<Vec<_>>>()?;
    for path in folders {
        let mut folder = tree.get(&path).expect("it was just made").clone();
        if is_settled(&path, &folder, user, entries) {
            continue;
        }
        // A group through which the user could write is there for other users too, such as OpenShift's.
        if user.access(&folder.meta) != 0o7 {
            folder.meta.gid = user.ids.gid;
        }
        folder.meta.uid = user.ids.uid;
        if !matches!(folder.kind, Kind::Folder(Claim::Stated)) {
            folder.meta.mode |= 0o700;
        }
        if folder.origin.is_base() {
            folder.origin = Origin::builtin(Builtin::Volumes);
        }
        tree.insert(&path, folder, OnConflict::Unpack)?;
    }
    Ok(())
}

/// Returns the folder's real path. A link that leads nowhere gets its target.
fn create(tree: &mut Tree, volume: &ImagePath) -> Result<ImagePath> {
    loop {
        match tree.resolve(volume.relative()) {
            Ok(found) => {
                let noun = found.entry.noun();
                ensure!(found.entry.is_folder(), "{volume} is a {noun} in the image", hint = "a volume is a folder");
                return Ok(found.path);
            }
            Err(Unresolved::Missing { path, .. }) => {
                let mode = if SHARED.contains(&path.to_string().as_str()) { 0o1777 } else { 0o755 };
                let folder = Entry::folder(Claim::Exists, mode, &Origin::builtin(Builtin::Volumes));
                tree.insert(&path, folder, OnConflict::Fail)?;
            }
            Err(other) => return Err(other.into()),
        }
    }
}

/// Whether the folder keeps its owner.
fn is_settled(path: &ImagePath, folder: &Entry, user: &RunAs, entries: &[Add]) -> bool {
    let has_owner =
        matches!(&folder.origin.provider, Provider::Add(add) if entries[add.number].placement.owner.is_some());
    // In a rebase, what a layer states has been settled by its build.
    let is_of_layer = matches!(folder.origin.provider, Provider::Layer { .. });
    let is_stated = has_owner && !matches!(folder.kind, Kind::Folder(Claim::Parent))
        || is_of_layer && matches!(folder.kind, Kind::Folder(Claim::Stated));
    let is_shared = folder.meta.mode & 0o003 == 0o003;
    // Root can write anywhere, and a server that starts as root goes on as the folder's owner.
    let is_usable = is_shared || user.ids.uid == 0 || folder.meta.uid == user.ids.uid;
    is_stated || is_usable || SYSTEM.contains(&path.to_string().as_str())
}
