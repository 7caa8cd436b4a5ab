//! What could not be worked out of the scripts, in sentences for the user.

use scratchkit_tree::ImagePath;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Notes {
    pub(super) faults: Vec<String>,
    /// By package, the programs that it runs for an effect which is not known.
    pub(super) not_followed: BTreeMap<String, BTreeSet<String>>,
    /// Those that hold what only a real program could give.
    pub(super) unknown_files: Vec<String>,
    /// Those that were to belong to an account which no script made.
    pub(super) unowned: Vec<String>,
    pub(super) unknown_settings: Vec<UnknownSetting>,
}

/// A file in `/etc` that is missing for want of a model, and not because it belongs to one machine.
#[derive(Clone)]
pub struct UnknownSetting {
    pub(crate) path: ImagePath,
    pub(crate) package: String,
    pub(crate) program: String,
}

fn list(names: &BTreeSet<String>) -> String {
    Vec::from_iter(names.iter().map(String::as_str)).join(", ")
}

impl Notes {
    pub(super) fn add_unknown(&mut self, path: &ImagePath, package: &str, program: Option<&str>) {
        self.unknown_files.extend((!path.relative().starts_with(b"var/log/")).then(|| path.to_string()));
        let setting =
            |program: &str| UnknownSetting { path: path.clone(), package: package.into(), program: program.into() };
        self.unknown_settings.extend(program.filter(|_| path.relative().starts_with(b"etc/")).map(setting));
    }

    pub(super) fn sentences(mut self) -> Vec<String> {
        self.not_followed.retain(|_, programs| !programs.is_empty());
        let calls =
            Vec::from_iter(self.not_followed.iter().map(|(name, programs)| format!("{name}: {}", list(programs))));
        let lists = [
            ("a real installation also runs programs, whose effects the image lacks", calls.join("; ")),
            ("left out the files that only a real installation can make", self.unknown_files.join(", ")),
            ("some files stay root's, since their account is missing", self.unowned.join(", ")),
        ];
        let lists =
            lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(what, list)| format!("{what} ({list})"));
        self.faults.into_iter().chain(lists).collect()
    }
}
