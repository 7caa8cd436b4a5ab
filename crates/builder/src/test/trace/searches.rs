//! From all lookups of a test to the searches that failed.

use super::Missing;
use super::noise::{MODULE_ENDINGS, Noise};
use scratchkit_common::Result;
use scratchkit_sandbox::{Lookup, Purpose};
use scratchkit_syntax::script::{HEAD, Script};
use scratchkit_tree::{ImagePath, Kind, Tree};
use std::collections::{HashMap, HashSet};

/// Two lookups of one name belong to one search if at most this many others lie between them. They need not be of one
/// thread, since a program in Go changes threads at any moment.
const SEARCH_GAP: usize = 256;
const MAX_LINKS: usize = 40;

/// What is missing below `mounted` is not missing from the image.
pub(crate) fn failed(lookups: &[Lookup], image: &Tree, home: &str, mounted: &[ImagePath]) -> Result<Vec<Missing>> {
    let real = |path: &[u8]| real_path(image, path);
    let noise = Noise::new(real(home.as_bytes()), mounted.iter().map(|folder| real(folder.relative())).collect())?;

    // For each name, its search under way and the time of its latest lookup.
    let mut under_way = HashMap::<Vec<u8>, (usize, usize)>::new();
    let (mut searches, mut latest_folder) = (Vec::<Vec<ImagePath>>::new(), HashMap::new());
    for (time, lookup) in lookups.iter().enumerate() {
        let asked = ImagePath::ROOT.link_target(&lookup.path);
        if Noise::is_of_the_kernel(&asked) {
            continue;
        }
        let name = without_ending(asked.name().unwrap_or_default());
        let search = under_way.remove(name).filter(|(_, latest)| time - latest <= SEARCH_GAP).map(|(number, _)| number);
        if !lookup.is_missing {
            search.into_iter().for_each(|number| searches[number].clear());
            continue;
        }
        let number = search.unwrap_or(searches.len());
        searches.extend(search.is_none().then(Vec::new));
        under_way.insert(name.to_vec(), (number, time));

        // After a miss, the loader and others ask whether the folder is there at all.
        let is_follow_up = latest_folder.remove(&lookup.thread).is_some_and(|folder| folder == asked);
        let path = real(&wanted(lookup, image));
        if !noise.covers(&asked) && !noise.covers(&path) && image.get(&path).is_none() {
            latest_folder.insert(lookup.thread, asked.parent());
            searches[number].extend((!is_follow_up).then_some(path));
        }
    }

    let mut seen = HashSet::new();
    searches.iter_mut().for_each(|paths| paths.retain(|path| seen.insert(path.clone())));
    let failed = searches.into_iter().filter(|paths| !paths.is_empty());
    Ok(failed.map(|paths| Missing { paths, cures: Vec::new() }).collect())
}

fn without_ending(name: &[u8]) -> &[u8] {
    MODULE_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending.as_bytes())).unwrap_or(name)
}

/// The path whose absence made the lookup fail.
fn wanted(lookup: &Lookup, image: &Tree) -> Vec<u8> {
    let interpreter = || {
        let head = image.resolve(&lookup.path).ok()?.entry.content()?.head(HEAD as u64).ok()?;
        Some(Script::parse(&head)?.ok()?.interpreter.to_vec())
    };
    match lookup.purpose {
        Purpose::Use => lookup.path.clone(),
        Purpose::Execute => interpreter().unwrap_or_else(|| lookup.path.clone()),
        Purpose::Create => [&lookup.path[..], b"/.."].concat(),
    }
}

/// Follows the image's links as far as they exist, also a last one that leads nowhere.
fn real_path(image: &Tree, path: &[u8]) -> ImagePath {
    let mut remaining = Vec::from_iter(path.rsplit(|byte| *byte == b'/'));
    let (mut real, mut links) = (ImagePath::ROOT, 0);
    while let Some(name) = remaining.pop() {
        let next = if name == b".." { real.parent() } else { real.join(name).unwrap_or_else(|_| real.clone()) };
        match image.get(&next).map(|entry| &entry.kind) {
            Some(Kind::Symlink(target)) if links < MAX_LINKS => {
                links += 1;
                remaining.extend(target.rsplit(|byte| *byte == b'/'));
                real = if target.starts_with(b"/") { ImagePath::ROOT } else { real };
            }
            _ => real = next,
        }
    }
    real
}

#[cfg(test)]
mod tests {
    use super::*;
    use scratchkit_tree::{Entry, OnConflict, Origin};

    /// A path that starts with `+` was found, and one that starts with `>` was to be created.
    fn reported(paths: &[&str]) -> Vec<String> {
        let mut image = Tree::default();
        for (path, target) in [("/lib", "usr/lib"), ("/etc/link", "../opt/target")] {
            image.insert(&path.parse().unwrap(), Entry::symlink(target, &Origin::named("")), OnConflict::Fail).unwrap();
        }
        let lookup = |text: &&str| Lookup {
            thread: 1,
            path: text.trim_start_matches(['+', '>']).into(),
            purpose: if text.starts_with('>') { Purpose::Create } else { Purpose::Use },
            is_missing: !text.starts_with('+'),
        };
        let lookups = Vec::from_iter(paths.iter().map(lookup));
        let failed = failed(&lookups, &image, "/var/me", &["/scratch".parse().unwrap()]).unwrap();
        failed.iter().map(|missing| format!("{:?}", missing.paths)).collect()
    }

    #[test]
    fn a_search_is_reported_once_by_its_real_paths() {
        let library = ["/lib/glibc-hwcaps/v3/libz.so", "/lib/glibc-hwcaps/v3", "/lib/libz.so", "/usr/lib/libz.so"];
        let others = ["/opt/lib/libz.so", "/opt/lib", "/etc/link", ">/var/log/app/out", "/etc/link"];
        let expected = ["[/usr/lib/libz.so, /opt/lib/libz.so]", "[/opt/target]", "[/var/log/app]"];
        assert_eq!(reported(&[&library[..], &others].concat()), expected);
    }

    #[test]
    fn a_search_that_ends_well_and_the_usual_probes_are_not() {
        let searches = ["/a/tool", "/b/tool", "+/c/tool", "/app/util", "/app/util.js", "+/app/util.json"];
        let probes = ["/etc/ld.so.preload", "/var/me/.config/x", "/scratch/state", "/app/__pycache__/m.pyc", "/sys/x"];
        assert_eq!(reported(&[&searches[..], &probes].concat()), [""; 0]);
    }

    #[test]
    fn a_namesake_hides_nothing_if_it_is_earlier_much_later_or_the_kernels() {
        assert_eq!(reported(&["+/a/status", "/b/status", "+/proc/self/status"]), ["[/b/status]"]);
        assert_eq!(reported(&[&["/b/conf"][..], &["+/other"; SEARCH_GAP], &["+/a/conf"]].concat()), ["[/b/conf]"]);
    }
}
