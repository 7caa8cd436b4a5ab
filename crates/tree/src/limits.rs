//! How large a tree or an archive may be. Each limit is well above real use, and keeps time and memory in bounds.

/// A full desktop system has about half as many.
pub const MAX_ENTRIES: usize = 1_000_000;
/// The largest images in use, for machine learning, unpack to about half of this.
pub const MAX_UNPACKED: u64 = 64 << 30;
/// For one compressed file, whose size is known only when all of it has been decompressed.
pub(crate) const MAX_DECOMPRESSED_FILE: u64 = 8 << 30;
/// The names, link targets and extension headers of an archive, which stay in memory.
pub(crate) const MAX_METADATA: usize = 256 << 20;
/// All paths and link targets of a tree together, with those of folders that no archive lists.
pub(crate) const MAX_PATHS: usize = 512 << 20;
