//! `{{name}}` and `{{tag}}` in the names of output files, which give each image of a call a file of its own.

use scratchkit_common::{Result, bail, ensure};
use scratchkit_definition::Naming;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const NAME: &str = "{{name}}";
const TAG: &str = "{{tag}}";

/// The images of a call.
pub(crate) struct Images {
    count: usize,
    /// The first name of each. It is empty where no file needs them.
    namings: Vec<Naming>,
}

impl Images {
    pub(crate) fn named<'a>(namings: impl IntoIterator<Item = &'a Vec<Naming>>) -> Self {
        let namings = Vec::from_iter(namings.into_iter().map(|all| all[0].clone()));
        Self { count: namings.len(), namings }
    }

    /// For outputs of which none [is a pattern](is_pattern).
    pub(crate) fn unnamed(count: usize) -> Self {
        Self { count, namings: Vec::new() }
    }

    /// The file of each image. Several may have the same one.
    pub(super) fn paths(&self, pattern: &Path) -> Vec<PathBuf> {
        let Some(text) = pattern.to_str().filter(|_| is_pattern(pattern)) else {
            return vec![pattern.to_owned(); self.count];
        };
        let path = |Naming { name, tags }: &Naming| {
            let last_part = name.path().rsplit('/').next().unwrap_or_default();
            let tag = tags.first().map(ToString::to_string).unwrap_or_default();
            PathBuf::from(text.replace(NAME, last_part).replace(TAG, &tag))
        };
        self.namings.iter().map(path).collect()
    }

    /// The same, for a file that holds only one image. Without a pattern, there are none.
    pub(crate) fn own_paths(&self, flag: &str, pattern: Option<&Path>) -> Result<Vec<PathBuf>> {
        let Some(pattern) = pattern else { return Ok(Vec::new()) };
        ensure!(
            self.count == 1 || is_pattern(pattern),
            "{flag} names one file, but there are {} images",
            self.count,
            hint = "put {NAME} and {TAG} into its name, as in 'release/{NAME}-{TAG}/FILE'"
        );
        let (paths, mut owners) = (self.paths(pattern), HashMap::new());
        for (path, naming) in paths.iter().zip(&self.namings) {
            let shown = naming.references().next().unwrap_or_else(|| naming.name.to_string());
            if let Some(other) = owners.insert(path, shown.clone()) {
                bail!(
                    "{flag} names {} for both {other} and {shown}",
                    path.display(),
                    hint = "use both {NAME}, which is the last part of an image's name, and {TAG}"
                );
            }
        }
        Ok(paths)
    }
}

pub(crate) fn is_pattern(path: &Path) -> bool {
    path.to_str().is_some_and(|text| text.contains(NAME) || text.contains(TAG))
}
