//! `test --image`: finding the image of each definition, and its platforms.

use super::cases::{self, Target};
use super::session::{Session, Subject};
use crate::definition::Definition;
use crate::names::{StoredNames, tag_suffix};
use crate::open::{Need, choose_platforms, images_in, local_path, open_image};
use crate::several::any_platform;
use scratchkit_common::{Observer, Result, bail, ensure};
use scratchkit_definition::{At, Files};
use scratchkit_oci::{ImageSet, Repository};
use scratchkit_tree::{Accounts, Spool};

pub(super) fn test(
    location: &str,
    definitions: &[Definition],
    session: &mut Session<'_>,
    observer: &dyn Observer,
) -> Result<()> {
    let Some(first) = definitions.first() else { return Ok(()) };
    let is_local = local_path(location).is_some();
    ensure!(
        is_local || !first.offline,
        "--offline forbids asking a registry for the image",
        hint = "test a layout or an archive"
    );
    // A mistake in a definition should not wait for a download.
    definitions
        .iter()
        .try_for_each(|it| it.with_files(|files| files.tests(&it.vars, any_platform(it, files)?)).map(drop))?;
    let open = |location: String| Ok((open_image(&location, Need::of(&first.platforms), observer)?, location));
    let sets = images_in(location)?.into_iter().map(open).collect::<Result<Vec<_>>>()?;

    for definition in definitions {
        definition.with_files(|files| {
            let (set, name) = match (&sets[..], definitions) {
                ([only], [_]) => only,
                _ => choose(location, &sets, definition, files, definitions)?,
            };
            let images = choose_platforms(set, &definition.platforms)?;
            for &(platform, image) in &images {
                let tree = image.flatten(&mut Spool::temporary()?)?;
                let target = Target { platform, accounts: &Accounts::of(&tree)?, config: &image.config.config };
                let tests = cases::of(files, &files.tests(&definition.vars, platform)?, &target)?;
                let subject = Subject { definition, name, image, is_one_of_several: images.len() > 1 };
                session.test(&subject, &Vec::from_iter(&tests), || Ok(tree))?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// A release's tags are not the definition's, so a variant is told from its parent by its `tag-suffix`.
fn choose<'a>(
    location: &str,
    sets: &'a [(ImageSet, String)],
    definition: &Definition,
    files: &Files,
    all: &[Definition],
) -> Result<&'a (ImageSet, String)> {
    let (own, suffix) = identity(definition, files)?;
    let names = |(set, _): &&(ImageSet, String)| StoredNames::of(set).names();
    // `--name` gives another name to a parent and its variants.
    let is_renamed = || {
        let has_own_name = |other: &Definition| other.with_files(|it| identity(other, it)).is_ok_and(|it| it.0 == own);
        sets.iter().all(|set| names(&set) == names(&&sets[0])) && all.iter().all(has_own_name)
    };
    let mut found = Vec::from_iter(sets.iter().filter(|set| names(set).contains(&own)));
    if found.is_empty() && is_renamed() {
        found.extend(sets);
    }
    found.retain(|(set, _)| tag_suffix(&set.images[0]) == suffix);
    let (path, hint) = (definition.path().display(), "test one definition at a time, as with --image");
    match found[..] {
        [only] => Ok(only),
        [] => {
            bail!("{location} has no image with the name and the `tag-suffix` of {path}", hint = "{hint} {}", sets[0].1)
        }
        [(_, a), (_, b), ..] => bail!("both {a} and {b} may be the image of {path}", hint = "{hint} {b}"),
    }
}

/// Its name, and its `tag-suffix`.
fn identity(definition: &Definition, files: &Files) -> Result<(Repository, String)> {
    let keys = files.names(&definition.vars, any_platform(definition, files)?)?;
    Ok((files.naming(&keys, &[])?.name, At::or_default(&keys.tag_suffix)))
}
