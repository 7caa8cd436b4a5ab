//! `test --image`: finding the image of each definition, and its platforms.

use super::cases::{self, Target};
use super::session::{Session, Subject};
use crate::definition::Definition;
use crate::names::StoredNames;
use crate::open::{Need, choose_platforms, declared, images_in, local_path, open_image};
use crate::several::any_platform;
use scratchkit_common::{Observer, Result, bail, ensure};
use scratchkit_definition::Files;
use scratchkit_oci::ImageSet;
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
    let need = if let [only] = first.platforms[..] { Need::Files(Some(only)) } else { Need::Everything };
    let open = |location: String| Ok((open_image(&location, need, observer)?, location));
    let sets = images_in(location)?.into_iter().map(open).collect::<Result<Vec<_>>>()?;

    let mut taken = Vec::new();
    for definition in definitions {
        definition.with_files(|files| {
            let (set, name) = match (&sets[..], definitions) {
                ([only], [_]) => only,
                _ => choose(&sets, definition, files)?,
            };
            ensure!(
                !taken.contains(&name),
                "{name} is the only image for both {} and an earlier definition",
                definition.path().display(),
                hint = "give --image a layout that holds the image of each"
            );
            taken.push(name);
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
    sets: &'a [(ImageSet, String)],
    definition: &Definition,
    files: &Files,
) -> Result<&'a (ImageSet, String)> {
    let keys = files.names(&definition.vars, any_platform(definition, files)?)?;
    let (own, suffix) = (files.naming(&keys, &[])?, keys.tag_suffix.as_deref().cloned().unwrap_or_default());
    let names = |(set, _): &&(ImageSet, String)| StoredNames::of(set).names();
    // `--name` gives one other name to all.
    let has_one_name = sets.iter().all(|set| names(&set) == names(&&sets[0]));
    let mut found = Vec::new();
    for candidate @ (set, location) in sets.iter().filter(|set| has_one_name || names(set).contains(&own.name)) {
        let has_suffix = || StoredNames::of(set).tags(None).iter().all(|tag| tag.to_string().ends_with(&suffix));
        if declared(location, &set.images[0])?.map_or_else(has_suffix, |declared| declared.tag_suffix == suffix) {
            found.push(candidate);
        }
    }
    if found.len() > 1 {
        found.retain(|(set, _)| own.references().any(|name| set.names.contains(&name)));
    }
    let [only] = found[..] else {
        bail!(
            "cannot tell which image is that of {}",
            definition.path().display(),
            hint = "test one definition at a time, as with --image {}",
            sets[0].1
        );
    };
    Ok(only)
}
