//! The `#!` line.

/// Linux reads this much of a file to find its format, and so of a `#!` line.
pub(crate) const HEAD: u64 = 256;

pub(crate) struct Script {
    /// Empty if the line names none. A carriage return is part of it, as it is for Linux.
    pub(crate) interpreter: String,
    /// The program that `env` is asked to find.
    pub(crate) behind_env: Option<String>,
    pub(crate) ends_in_crlf: bool,
}

impl Script {
    pub(crate) fn parse(head: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(head.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?);
        let mut words = line.split([' ', '\t']).filter(|word| !word.is_empty());
        let interpreter = words.next().unwrap_or_default().to_owned();
        let word = words.find(|word| *word != "-S" && !word.contains('='));
        let behind_env = word.filter(|word| interpreter.ends_with("/env") && !word.starts_with('-')).map(str::to_owned);
        Some(Self { interpreter, behind_env, ends_in_crlf: line.ends_with('\r') })
    }
}
