//! The variables by which `libs` finds interpreters and libraries in a source: the image's, and the source's own.

use crate::environment;
use crate::source::Inherited;
use scratchkit_analysis::closure::Variables;
use scratchkit_definition::Definition;
use scratchkit_oci::DEFAULT_PATH;
use scratchkit_tree::ImagePath;

/// `source` has those that the source's programs ran with, and `to` is where the source goes.
pub(super) fn for_libraries(
    keys: &Definition,
    inherited: Option<&Inherited>,
    source: &Variables,
    to: &ImagePath,
) -> Variables {
    let known = environment::so_far(keys, inherited);
    let stated = |name: &str| known.get(name).map(|list| within(list, to));
    // What only the source's own list leads to is taken too, so that the start checks can say where it is.
    let joined = |lists: &[Option<&str>]| Vec::from_iter(lists.iter().flatten().copied()).join(":");
    let (path, library_path) = (stated("PATH"), stated("LD_LIBRARY_PATH"));
    Variables {
        path: Some(joined(&[path.as_deref(), source.path.as_deref(), Some(DEFAULT_PATH)])),
        library_path: Some(joined(&[library_path.as_deref(), source.library_path.as_deref()])),
        preload: stated("LD_PRELOAD"),
    }
}

/// A list of the image's paths, as a source that goes to `to` spells them.
fn within(list: &str, to: &ImagePath) -> String {
    let top = format!("{to}/");
    let shorten = |path: &str| path.strip_prefix(&top).map_or(path.to_owned(), |rest| format!("/{rest}"));
    Vec::from_iter(list.split(':').filter(|path| !path.is_empty()).map(shorten)).join(":")
}
