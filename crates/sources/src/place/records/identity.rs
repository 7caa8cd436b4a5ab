//! The files from which scanners learn whose packages these are, and of which release.

use super::record::put;
use scratchkit_common::{Observer, Result, ensure};
use scratchkit_packages::Installed;
use scratchkit_tree::{Entry, OnConflict, Origin, Tree};
use std::sync::Arc;

const OS_RELEASE: &str = "/usr/lib/os-release";
const OS_RELEASE_LINK: &str = "/etc/os-release";
/// syft reads os-release, and trivy these.
const OTHERS: [&str; 3] = ["/etc/debian_version", "/etc/lsb-release", "/etc/alpine-release"];

/// What a tree says of its distribution.
pub(crate) struct Release {
    /// As `debian 13`.
    pub(crate) name: String,
    /// As `trixie`, if it is Debian's.
    pub(crate) suite: Option<String>,
    files: Vec<(&'static str, String)>,
}

/// The release of one entry's packages.
pub(super) struct Identity {
    pub(super) release: Release,
    pub(super) choice: Choice,
    /// We write records for the packages, so we must also name their release.
    pub(super) is_recorded: bool,
    pub(super) origin: Arc<Origin>,
}

/// How an entry came by its release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// It is that of another image or of a root folder.
    Found,
    /// It is the definition's.
    Default,
    /// The entry names it, or its recipe does, or its program was linked on it.
    Asked,
}

impl Identity {
    pub(super) fn refuse_beside(&self, other: &Self) -> Result<()> {
        match (self.choice, other.choice) {
            (Choice::Default, Choice::Found) => self.release.refuse_in(&other.release),
            (Choice::Found, Choice::Default) => other.release.refuse_in(&self.release),
            _ => Ok(()),
        }
    }
}

impl Release {
    fn refuse_in(&self, image: &Self) -> Result<()> {
        let own = self.suite.as_deref().unwrap_or("SUITE");
        let follow = image.suite.as_ref().map(|suite| format!("write `suite = \"{suite}\"` under `[debian]`; or "));
        ensure!(
            self.name == image.name || image.name.is_empty(),
            "`deb` takes the packages of {}, and the image has files of {}",
            self.name,
            image.name,
            hint = "{}if two releases are meant, write `suite = \"{own}\"` in each `deb` entry",
            follow.unwrap_or_default()
        );
        Ok(())
    }

    pub(crate) fn of(tree: &Tree) -> Result<Option<Self>> {
        let release =
            Installed::text(tree, if tree.resolve(OS_RELEASE_LINK).is_ok() { OS_RELEASE_LINK } else { OS_RELEASE })?;
        let field =
            |key| release.lines().find_map(|line| line.strip_prefix(key)).map(|it| it.trim_matches(['"', '\'']));
        let name = ["ID=", "VERSION_ID="].into_iter().filter_map(field).collect::<Vec<_>>().join(" ");
        let is_debian = field("ID=") == Some("debian");
        let suite = is_debian.then(|| field("VERSION_CODENAME=").unwrap_or("SUITE").to_owned());
        let mut files = vec![(OS_RELEASE, release)];
        for path in OTHERS {
            files.push((path, Installed::text(tree, path)?));
        }
        files.retain(|(_, text)| !text.is_empty());
        Ok((!files.is_empty()).then_some(Self { name, suite, files }))
    }
}

/// An image can name one release: the first that is no entry's exception. What the definition put at these paths stays.
pub(super) fn write(tree: &mut Tree, identities: &[Identity], observer: &dyn Observer) -> Result<()> {
    let recorded = identities.iter().filter(|identity| identity.is_recorded);
    let Some(Identity { release, origin, .. }) = recorded.min_by_key(|it| it.choice == Choice::Asked) else {
        return Ok(());
    };
    for (path, text) in &release.files {
        if tree.resolve(path).ok().is_none_or(|found| found.entry.origin.is_stand_in() || found.entry.origin.is_base())
        {
            put(tree, path, text.clone().into_bytes(), origin)?;
        }
    }
    if tree.resolve(OS_RELEASE_LINK).is_err() && tree.resolve(OS_RELEASE).is_ok() {
        tree.insert(&OS_RELEASE_LINK.parse()?, Entry::symlink(format!("..{OS_RELEASE}"), origin), OnConflict::Replace)?;
    }
    let shown = Release::of(tree)?;
    let shown = shown.as_ref().unwrap_or(release);
    // An os-release of the user's own, for a product, says nothing against Debian's packages.
    for identity in identities.iter().filter(|it| it.choice == Choice::Default && shown.suite.is_some()) {
        identity.release.refuse_in(shown)?;
    }
    if let Some(other) = identities.iter().find(|other| other.release.name != shown.name) {
        let (shown, other) = (&shown.name, &other.release.name);
        observer.note(&format!("the image calls itself {shown}, so scanners will misjudge the packages of {other}"));
    }
    Ok(())
}
