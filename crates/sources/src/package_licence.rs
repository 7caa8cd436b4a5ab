//! The licence files of npm's and Python's packages. A pattern such as `*.md` is not meant for them.

const STEMS: [&str; 4] = ["license", "licence", "copying", "notice"];
const TEXT_ENDINGS: [&str; 4] = ["md", "markdown", "txt", "rst"];

/// For a regular file.
pub(crate) fn is_one(path: &[u8]) -> bool {
    let mut names = path.rsplit(|byte| *byte == b'/');
    let name = String::from_utf8_lossy(names.next().unwrap_or_default()).to_lowercase();
    STEMS.iter().any(|stem| name.starts_with(stem))
        && name.rsplit_once('.').is_none_or(|(_, ending)| TEXT_ENDINGS.contains(&ending))
        && names.any(|folder| folder == b"node_modules" || folder.ends_with(b".dist-info"))
}

pub(crate) fn is_named_by(pattern: &str) -> bool {
    STEMS.iter().any(|stem| pattern.to_lowercase().contains(stem))
}
