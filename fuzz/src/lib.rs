//! What the fuzz targets share.

use scratchkit_tree::{Content, Entry, OnConflict, Origin, Tree};

/// Divides one input into several, at each line that is `--`.
pub fn parts(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    const DIVIDER: &[u8] = b"\n--\n";
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let all = rest?;
        let end = all.windows(DIVIDER.len()).position(|window| window == DIVIDER);
        rest = end.map(|end| &all[end + DIVIDER.len()..]);
        Some(&all[..end.unwrap_or(all.len())])
    })
}

/// A tree in which each of `paths` holds the next of the input's [`parts`].
pub fn tree_of(paths: &[&str], input: &[u8]) -> Tree {
    let (mut tree, origin) = (Tree::default(), Origin::named("the input"));
    for (path, bytes) in paths.iter().zip(parts(input)) {
        let file = Entry::file(Content::memory(bytes.to_vec()), 0o755, &origin);
        tree.insert(&path.parse().unwrap(), file, OnConflict::Fail).unwrap();
    }
    tree
}

/// Mends the checksum of each 512 bytes that look like a tar header. Otherwise nearly every mutation would end there.
pub fn with_tar_checksums(input: &[u8]) -> Vec<u8> {
    let mut archive = input.to_vec();
    for header in archive.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        header[148..156].fill(b' ');
        let sum: u32 = header.iter().copied().map(u32::from).sum();
        header[148..156].copy_from_slice(format!("{sum:07o}\0").as_bytes());
    }
    archive
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    part.is_empty() || bytes.windows(part.len()).any(|window| window == part)
}
