//! A suite's signed Release file, and what it says of each list.

use std::fs;
use std::path::Path;

pub(super) const SIGNED: &str = "InRelease";
const DETACHED: [&str; 2] = ["Release", "Release.gpg"];

#[derive(Default)]
pub(super) struct Release {
    /// The ending of each one's name, and its bytes. There are none if the server lacks the suite.
    pub(super) files: Vec<(&'static str, Vec<u8>)>,
    /// It is past its Valid-Until, and was accepted.
    pub(super) is_expired: bool,
    head: String,
    checksums: String,
}

impl Release {
    pub(super) fn new(files: Vec<(&'static str, Vec<u8>)>) -> Self {
        let text = files.first().map(|(_, bytes)| String::from_utf8_lossy(bytes)).unwrap_or_default();
        let (mut head, mut checksums) = (String::new(), String::new());
        let lines = text.lines().take_while(|line| !line.starts_with("-----BEGIN PGP SIGNATURE"));
        for line in lines.filter(|line| !line.starts_with("Date:") && !line.starts_with("Valid-Until:")) {
            if line.starts_with([' ', '\t']) { &mut checksums } else { &mut head }.extend([line, "\n"]);
        }
        Self { files, is_expired: false, head, checksums }
    }

    /// From the files whose paths start with `stem`.
    pub(super) fn read(stem: &Path) -> Self {
        let read = |ending| Some((ending, fs::read(format!("{}{ending}", stem.display())).ok()?));
        Self::new(read(SIGNED).map_or_else(|| DETACHED.into_iter().filter_map(read).collect(), |file| vec![file]))
    }

    pub(super) fn signed(&self) -> Option<&[u8]> {
        self.files.first().filter(|(ending, _)| *ending == SIGNED).map(|(_, bytes)| &bytes[..])
    }

    /// Its fields, without dates and checksums.
    pub(super) fn head(&self) -> &str {
        &self.head
    }

    pub(super) fn origin(&self) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix("Origin:")).map(str::trim)
    }

    /// All that decides whether apt takes the list at `path`, and what is in it. New dates and signatures do not.
    pub(super) fn about(&self, path: &str) -> String {
        self.checksums.lines().filter(|line| line.contains(path)).fold(self.head.clone(), |all, line| all + line)
    }
}

/// What the names of a suite's files start with. `file` is apt's name for the list at `path` in that suite.
pub(super) fn stem<'a>(file: &'a str, path: &str) -> &'a str {
    // apt writes each slash as an underscore, and escapes other underscores.
    file.rmatch_indices('_').nth(path.matches('/').count()).map_or(file, |(at, _)| &file[..=at])
}

#[test]
fn a_list_changes_with_its_checksum_and_the_suites_priority_but_not_with_dates_or_other_lists() {
    let text = "Origin: x\nDate: 1\nSHA256:\n aa 1 main/binary-a/Packages\n bb 1 main/binary-b/Packages\n\
                -----BEGIN PGP SIGNATURE-----\ncc\n";
    let about = |text: &str| Release::new(vec![(SIGNED, text.into())]).about("main/binary-a/Packages");
    let edits = [("Date: 1", "Date: 2"), ("bb", "b"), ("cc", "c"), ("aa", "a"), ("Date", "NotAutomatic: yes\nDate")];
    assert_eq!(edits.map(|(old, new)| about(&text.replace(old, new)) == about(text)), [true, true, true, false, false]);
    assert_eq!(stem("/a_b/m_dists_x_non%5ffree_binary-a_Packages", "non_free/binary-a/Packages"), "/a_b/m_dists_x_");
}
