//! Whether the application's layers still tell the truth on the new base, and hide none of its fixes.

use scratchkit_common::{Observer, Result, bail, ensure};
use scratchkit_oci::RunConfig;
use scratchkit_packages::{APK_DATABASE, Database, Installed, Unmet};
use scratchkit_sources::base::{BaseFiles, bundles};
use scratchkit_sources::licences_referred_to;
use scratchkit_sources::python::Interpreter;
use scratchkit_tree::{Accounts, Entry, ImagePath, Kind, Provider, Tree};
use std::collections::BTreeSet;

pub(super) const BUILD_AGAIN: &str = "build the image again on the new base";
/// A package manager rewrites these as a whole.
const DATABASES: [&str; 5] =
    ["/var/lib/dpkg/status", APK_DATABASE, "/var/lib/rpm", "/usr/lib/sysimage/rpm", "/usr/share/rpm"];
pub(super) const JAVA_ROOTS: &str = "/etc/ssl/certs/java/cacerts";
const SHOWN: usize = 5;

/// The image on its old base, or on its new one.
pub(super) struct Side<'a> {
    pub(super) base: &'a BaseFiles,
    pub(super) tree: &'a Tree,
    pub(super) run: &'a RunConfig,
}

impl Side<'_> {
    /// What the application's layers have put there.
    pub(super) fn upper(&self) -> impl Iterator<Item = (ImagePath, &Entry)> {
        self.tree.iter().filter(|(_, entry)| is_upper(entry))
    }

    /// The Debian packages whose records are in the application's layers, and then all that the image has.
    fn packages(&self) -> Result<(Vec<Installed>, Vec<Installed>)> {
        let all = Database::Dpkg.read(self.tree)?;
        let is_own = |it: &&Installed| it.database.as_ref().and_then(|path| self.tree.get(path)).is_some_and(is_upper);
        let is_whole_database =
            |it: &&Installed| it.database.as_ref().is_some_and(|path| path.to_string() == DATABASES[0]);
        let is_inherited = |it: &&Installed| is_whole_database(it) && self.base.tree.resolve(DATABASES[0]).is_ok();
        Ok((all.iter().filter(is_own).filter(|it| !is_inherited(it)).cloned().collect(), all))
    }
}

fn is_upper(entry: &Entry) -> bool {
    matches!(entry.origin.provider, Provider::Layer { .. })
}

/// Whether the new base has a file at `path`, and another one than the old base.
pub(super) fn has_changed(old: &Side<'_>, new: &Side<'_>, path: &ImagePath) -> Result<bool> {
    Ok(match [old, new].map(|side| side.base.tree.get(path).map(|entry| &entry.kind)) {
        [_, None | Some(Kind::Folder(_))] => false,
        [Some(Kind::File(old)), Some(Kind::File(new))] => !old.same_bytes(new)?,
        [Some(Kind::Symlink(old)), Some(Kind::Symlink(new))] => old != new,
        _ => true,
    })
}

pub(super) fn refuse_misfits(old: &Side<'_>, new: &Side<'_>, observer: &dyn Observer) -> Result<()> {
    let databases = Vec::from_iter(DATABASES.iter().filter_map(|path| new.tree.resolve(path).ok()).map(|it| it.path));
    let mut hidden = Vec::new();
    for (path, entry) in new.upper() {
        let Some(below) = new.base.tree.get(&path) else { continue };
        let was_meant = || old.base.tree.get(&path).is_some_and(|old| old.is_folder() == below.is_folder());
        ensure!(
            below.is_folder() == entry.is_folder() || was_meant(),
            "its {} {path} would hide a {} of the new base",
            entry.noun(),
            below.noun(),
            hint = "{BUILD_AGAIN}"
        );
        if has_changed(old, new, &path)? {
            ensure!(
                !databases.contains(&path) && !databases.contains(&path.parent()),
                "its {path} lists the old base's packages, and would hide the list of the new one's",
                hint =
                    "{BUILD_AGAIN}; an image that installs packages with the base's package manager cannot be rebased"
            );
            hidden.push(path.to_string());
        }
    }
    refuse_packages(old, new)?;
    refuse_lost_licences(old, new)?;
    refuse_other_python(old, new)?;
    refuse_other_owners(old, new)?;
    if !hidden.is_empty() {
        let more = if hidden.len() > SHOWN { format!(" and {} more", hidden.len() - SHOWN) } else { String::new() };
        hidden.truncate(SHOWN);
        observer.warn(&format!("the application replaces what the new base has changed: {}{more}", hidden.join(", ")));
    }
    Ok(())
}

fn refuse_packages(old: &Side<'_>, new: &Side<'_>) -> Result<()> {
    let (own, all) = new.packages()?;
    if own.is_empty() {
        return Ok(());
    }
    if let (Some(before), Some(after)) = (BaseFiles::release_name(old.tree)?, BaseFiles::release_name(&new.base.tree)?)
    {
        ensure!(before == after, "it adds packages to {before}, and the new base is {after}", hint = "{BUILD_AGAIN}");
    }
    for (_, theirs) in new.base.packages()? {
        if let Some(ours) = own.iter().find(|ours| ours.name == theirs.name && ours.version != theirs.version) {
            let (name, version) = (&ours.name, &ours.version);
            bail!("its {name} {version} would hide the new base's {}", theirs.version, hint = "{BUILD_AGAIN}");
        }
    }
    // A distroless image leaves out some of what its packages depend on.
    let before = Unmet::of(&own, &Vec::from_iter(&old.packages()?.1));
    for Unmet { package, relation, present } in Unmet::of(&own, &Vec::from_iter(&all)) {
        let has = present.map_or("lacks it".to_owned(), |(name, version)| format!("has {name} {version}"));
        ensure!(
            before.iter().any(|it| it.package == package && it.relation == relation),
            "its package {package} needs {relation}, and the new base {has}",
            hint = "{BUILD_AGAIN}"
        );
    }
    Ok(())
}

/// The application's layers lack those of the packages that it `named` which the old base had.
pub(super) fn refuse_lost_packages(named: &BTreeSet<String>, old: &Side<'_>, new: &Side<'_>) -> Result<()> {
    if named.is_empty() {
        return Ok(());
    }
    let names =
        |side: &Side<'_>| side.packages().map(|(_, all)| BTreeSet::from_iter(all.into_iter().map(|it| it.name)));
    let (before, after) = (names(old)?, names(new)?);
    let lost = Vec::from_iter(named.iter().filter(|name| before.contains(*name) && !after.contains(*name)).cloned());
    ensure!(
        lost.is_empty(),
        "it takes {} from its base, and the new base lacks that",
        lost.join(", "),
        hint = "{BUILD_AGAIN}"
    );
    Ok(())
}

fn refuse_lost_licences(old: &Side<'_>, new: &Side<'_>) -> Result<()> {
    for (path, entry) in new.upper().filter(|(path, _)| path.name() == Some(b"copyright")) {
        for text in entry.content().map(licences_referred_to).transpose()?.into_iter().flatten() {
            let has = |side: &Side<'_>| side.tree.resolve(text.relative()).is_ok_and(|it| !it.entry.is_folder());
            ensure!(
                has(new) || !has(old),
                "its {path} refers to {text}, which the new base lacks",
                hint = "{BUILD_AGAIN}"
            );
        }
    }
    Ok(())
}

/// Python looks for packages only in the folder of its own minor version.
fn refuse_other_python(old: &Side<'_>, new: &Side<'_>) -> Result<()> {
    let minor = |path: ImagePath| {
        let is_of_packages = matches!(path.name(), Some(b"site-packages" | b"dist-packages"));
        let name = path.parent().name().filter(|_| is_of_packages)?.strip_prefix(b"python3.")?.to_vec();
        String::from_utf8(name).ok()?.parse::<u64>().ok()
    };
    for minor in BTreeSet::from_iter(new.upper().filter_map(|(path, _)| minor(path.parent()))) {
        let default = |side: &Side<'_>| Interpreter::find(side.tree, None).map(|python| python.minor);
        let has = |side: &Side<'_>| Interpreter::find(side.tree, Some(minor)).is_some();
        ensure!(
            (has(new) || !has(old)) && (default(new) == Some(minor) || default(old) != Some(minor)),
            "it has packages for Python 3.{minor}, which is not the Python of the new base",
            hint = "{BUILD_AGAIN}"
        );
    }
    Ok(())
}

/// Layers have owners only as numbers.
fn refuse_other_owners(old: &Side<'_>, new: &Side<'_>) -> Result<()> {
    let (before, after) = (Accounts::of(old.tree)?, Accounts::of(new.tree)?);
    let mut users = Vec::new();
    if let (Ok(was), Ok(is)) = (before.run_as(&old.run.user), after.run_as(&new.run.user)) {
        users.extend((is.ids.uid != 0).then(|| ("the image's user".to_owned(), was.ids.uid, is.ids.uid)));
    }
    for user in &before.users {
        users.extend(after.user_named(&user.name).ok().map(|now| (user.name.clone(), user.ids.uid, now.ids.uid)));
    }
    let regrouped = |old: &scratchkit_tree::Group| {
        let now = after.groups.iter().find(|now| now.name == old.name)?;
        Some((format!("the group {}", old.name), old.gid, now.gid))
    };
    let mut groups = Vec::from_iter(before.groups.iter().filter_map(regrouped));
    [&mut users, &mut groups].into_iter().for_each(|all| all.retain(|(_, was, is)| was != is && *was != 0));
    // A folder that only repeats the base's has the new numbers already.
    let is_own = |(path, entry): &(ImagePath, &Entry)| new.base.tree.get(path).is_none_or(|it| it.meta != entry.meta);
    for (path, entry) in new.upper().filter(is_own) {
        let user = users.iter().find(|(_, was, _)| *was == entry.meta.uid);
        if let Some((name, was, is)) = user.or_else(|| groups.iter().find(|(_, was, _)| *was == entry.meta.gid)) {
            bail!("{path} belongs to {name} as number {was}, which is {is} on the new base", hint = "{BUILD_AGAIN}");
        }
    }
    Ok(())
}

/// Java's trust store and OpenSSL's hashed names are made of the roots, and would keep one that the new base has withdrawn.
pub(super) fn refuse_stale_copies_of_roots(old: &Side<'_>, new: &Side<'_>) -> Result<()> {
    let is_hashed = |path: &ImagePath| {
        let name = path.name().unwrap_or_default();
        path.parent().relative() == b"etc/ssl/certs" && name.len() == 10 && name[8] == b'.' && name[9].is_ascii_digit()
    };
    let Some((copy, _)) = new.upper().find(|(path, _)| is_hashed(path) || path.to_string() == JAVA_ROOTS) else {
        return Ok(());
    };
    let digests =
        |side: &Side<'_>| Result::<Vec<_>>::from_iter(bundles(&side.base.tree).values().map(|it| it.digest()));
    ensure!(
        digests(old)? == digests(new)?,
        "its {copy} was made of the old base's CA roots, and the new base has others",
        hint = "{BUILD_AGAIN}"
    );
    Ok(())
}
