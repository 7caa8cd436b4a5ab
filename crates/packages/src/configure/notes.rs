//! What could not be worked out of the scripts, in sentences for the user.

use scratchkit_tree::ImagePath;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Notes {
    pub(super) faults: Vec<String>,
    /// By package, the programs that it runs for an effect which is not known.
    pub(super) not_followed: BTreeMap<String, BTreeSet<String>>,
    /// The same, and also those that it asks something.
    pub(super) guessed: BTreeMap<String, BTreeSet<String>>,
    /// Those that hold what only a real program could give, each with its package.
    pub(super) unknown_files: Vec<(ImagePath, String)>,
}

/// A file in `/etc` that is missing for want of a model, and not because it belongs to one machine.
#[derive(Clone)]
pub struct UnknownSetting {
    pub(crate) path: ImagePath,
    pub(crate) package: String,
    pub(crate) programs: String,
}

fn list(names: &BTreeSet<String>) -> String {
    Vec::from_iter(names.iter().map(String::as_str)).join(", ")
}

impl Notes {
    pub(super) fn unknown_settings(&self) -> Vec<UnknownSetting> {
        let settings = self.unknown_files.iter().filter(|(path, _)| path.relative().starts_with(b"etc/"));
        let with_programs = |(path, package): &(ImagePath, String)| {
            let programs = self.guessed.get(package).filter(|programs| !programs.is_empty())?;
            Some(UnknownSetting { path: path.clone(), package: package.clone(), programs: list(programs) })
        };
        settings.filter_map(with_programs).collect()
    }

    pub(super) fn sentences(mut self) -> Vec<String> {
        self.not_followed.retain(|_, programs| !programs.is_empty());
        let calls =
            Vec::from_iter(self.not_followed.iter().map(|(name, programs)| format!("{name}: {}", list(programs))));
        let files =
            self.unknown_files.iter().map(|(path, _)| path.to_string()).filter(|path| !path.starts_with("/var/log/"));
        let lists = [
            ("a real installation also runs programs, whose effects the image lacks", calls.join("; ")),
            ("left out the files that only a real installation can make", Vec::from_iter(files).join(", ")),
        ];
        let lists =
            lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(what, list)| format!("{what} ({list})"));
        self.faults.into_iter().chain(lists).collect()
    }
}
