//! Nearly every image has the C library, but its own choice of that source's other files. So it counts as three sources.

use scratchkit_tree::ImagePath;

pub(super) const CORE: &str = "glibc";
const LIBRARIES: &str = "libc6";
/// How the names of the files start that even `libs = true` takes of that package.
const CORE_FILES: [&str; 6] = ["copyright", "ld-", "ld64.", "libc.so.", "libnss_dns.", "libnss_files."];

pub(super) fn part_of(binary: &str, path: &ImagePath) -> &'static str {
    let is_core = |name: &[u8]| CORE_FILES.iter().any(|start| name.starts_with(start.as_bytes()));
    if path.names().any(|name| name == b"gconv") {
        "glibc converters"
    } else if binary == LIBRARIES && path.name().is_some_and(is_core) {
        CORE
    } else {
        "glibc extras"
    }
}
