//! What kind of file this is, by its first bytes: above all, what was put in the place of a program.

use crate::text::without_mark;

/// [`Format::of`] reads no further than this.
pub const HEAD: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    Script,
    /// A byte-order mark hides the `#!` from Linux.
    MarkedScript,
    Windows,
    MacOs,
    LfsPointer,
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Zip,
    Tar,
    /// HTML or XML, which a failed download often leaves.
    Markup,
    Empty,
    Other,
}

impl Format {
    pub fn of(head: &[u8]) -> Self {
        match Self::of_executable(head) {
            Self::Other => Self::of_data(head),
            known => known,
        }
    }

    /// Tells only programs, scripts and empty files apart. The init has no room for the rest.
    #[inline]
    pub fn of_executable(head: &[u8]) -> Self {
        match head {
            [] => Self::Empty,
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            [b'#', b'!', ..] => Self::Script,
            [0xef, 0xbb, 0xbf, b'#', b'!', ..] => Self::MarkedScript,
            [b'M', b'Z', ..] => Self::Windows,
            [0xcf, 0xfa, 0xed, 0xfe, ..] => Self::MacOs,
            _ => Self::Other,
        }
    }

    fn of_data(head: &[u8]) -> Self {
        let text = without_mark(head).trim_ascii_start();
        match head {
            [0xff, 0xfe, b'#', 0, b'!', 0, ..] | [0xfe, 0xff, 0, b'#', 0, b'!', ..] => Self::MarkedScript,
            // A Java class starts as a universal binary does, but its version is above any count of architectures.
            [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, ..45, ..] => Self::MacOs,
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', b'S', b'Y', ..] => Self::Bzip2,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            _ if head.get(257..262) == Some(b"ustar") => Self::Tar,
            _ if text.starts_with(b"version https://git-lfs") => Self::LfsPointer,
            _ if text.starts_with(b"<") => Self::Markup,
            _ => Self::Other,
        }
    }

    /// Why Linux does not run such a file, as the rest of a sentence that starts with its name, and the cure.
    #[inline]
    pub fn why_not_a_program(self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Self::Elf | Self::Script => return None,
            Self::MarkedScript => ("has a byte-order mark before its #! line", "save it without one"),
            Self::Windows => ("is for Windows", "build it for Linux"),
            Self::MacOs => ("is for macOS", "build it for Linux"),
            Self::LfsPointer => ("is a Git LFS pointer", "run `git lfs pull`"),
            Self::Gzip | Self::Zstd | Self::Xz | Self::Bzip2 | Self::Zip | Self::Tar => {
                ("is an archive", "unpack it first")
            }
            Self::Markup => ("is an HTML or XML page", "check the download that made it"),
            Self::Empty => ("is empty", "check the step that made it"),
            Self::Other => {
                ("has neither an ELF header nor a #! line", "a script must start with #! and its interpreter")
            }
        })
    }
}
