//! The variables by which `libs` finds interpreters and libraries in a source: the image's, and the source's own.

use scratchkit_analysis::closure::Variables;
use scratchkit_definition::Config;
use scratchkit_oci::{DEFAULT_PATH, RunConfig};
use scratchkit_tree::ImagePath;

/// `source` has those that the source's programs ran with, and `to` is where the source goes.
pub(super) fn for_libraries(
    config: &Config,
    inherited: Option<&RunConfig>,
    source: &Variables,
    to: &ImagePath,
) -> Variables {
    let inherited = |name: &str| inherited.and_then(|run| run.var(name));
    let stated = |name: &str, default: &str| {
        let before = inherited(name).unwrap_or(default);
        let Some(value) = config.env.get(name) else { return inherited(name).map(|list| within(list, to)) };
        Some(within(&value.replace(&format!("${{{name}}}"), before).replace(&format!("${name}"), before), to))
    };
    // What only the source's own list leads to is taken too, so that the start checks can say where it is.
    let joined = |lists: &[Option<&str>]| Vec::from_iter(lists.iter().flatten().copied()).join(":");
    let (path, library_path) = (stated("PATH", DEFAULT_PATH), stated("LD_LIBRARY_PATH", ""));
    Variables {
        path: Some(joined(&[path.as_deref(), source.path.as_deref(), Some(DEFAULT_PATH)])),
        library_path: Some(joined(&[library_path.as_deref(), source.library_path.as_deref()])),
        preload: stated("LD_PRELOAD", ""),
    }
}

/// A list of the image's paths, as a source that goes to `to` spells them.
fn within(list: &str, to: &ImagePath) -> String {
    let top = format!("{to}/");
    let shorten = |path: &str| path.strip_prefix(&top).map_or(path.to_owned(), |rest| format!("/{rest}"));
    Vec::from_iter(list.split(':').filter(|path| !path.is_empty()).map(shorten)).join(":")
}
