//! Builds of one file for several platforms, which packages ship side by side and choose from when they run.

use regex::bytes::Regex;
use scratchkit_tree::ImagePath;
use std::collections::HashSet;
use std::sync::LazyLock;

/// A word that only names a system, a C library, a processor or an ABI, as npm, Python, NuGet and Java spell them.
static PLATFORM: LazyLock<Regex> = LazyLock::new(|| {
    let systems = "linux|alpine|android|freebsd|openbsd|netbsd|dragonflybsd|sunos|solaris|darwin|win|msvc|universal|openharmony|ohos|unknown|pc|many";
    let libraries = "gnu|glibc|musl|bionic|libc|eabi|hf";
    let processors = "x|amd|ia|i|arm|aarch|ppc|powerpc|riscv|s390|loong|arch|mips|sparc|le|el|gc|l";
    let interfaces = "node|electron|napi|abi|v|[0-9]";
    Regex::new(&format!("(?i-u)^({systems}|{libraries}|{processors}|{interfaces})*$")).expect("the pattern is valid")
});

/// A set of files, which also stands for their builds for other platforms.
pub(super) struct Variants(HashSet<Vec<u8>>);

impl Variants {
    pub(super) fn of<'a>(paths: impl Iterator<Item = &'a ImagePath>) -> Self {
        Self(paths.flat_map(keys).collect())
    }

    pub(super) fn include(&self, path: &ImagePath) -> bool {
        keys(path).any(|key| self.0.contains(&key))
    }
}

/// The path without its platform. For an add-on there is also its npm package, which may name its builds in any way.
fn keys(path: &ImagePath) -> impl Iterator<Item = Vec<u8>> {
    let words = path.relative().split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !PLATFORM.is_match(word));
    let names = Vec::from_iter(path.names());
    let top = names.iter().rposition(|name| *name == b"node_modules").filter(|_| path.relative().ends_with(b".node"));
    let end = top.map(|top| top + if names[top + 1].starts_with(b"@") { 3 } else { 2 });
    let package = end.and_then(|end| names.get(..end)).map(|names| names.join(&b'/'));
    [Vec::from_iter(words).join(&b' ')].into_iter().chain(package)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_of_one_file_differ_only_in_words_for_platforms() {
        let pairs = [
            ("/a/prebuilds/linux-x64/node.napi.glibc.node", "/a/prebuilds/android-arm/node.napi.armv7.node", true),
            ("/@img/vips-linux-x64/lib/libvips.so.42", "/@img/vips-linuxmusl-x64/lib/libvips.so.42", true),
            ("/r/r.linux-x64-gnu.node", "/r/r.linux-arm-musleabihf.node", true),
            ("/native/Linux/x86_64/libdb.so", "/native/Linux-Musl/aarch64/libdb.so", true),
            ("/m.cpython-311-x86_64-linux-gnu.so", "/m.cpython-312-ppc64le-linux-musl.so", true),
            ("/node_modules/@s/a/usual.node", "/node_modules/@s/a/bin/other.node", true),
            ("/node_modules/@s/a/addon.node", "/node_modules/@s/b/addon.node", false),
            ("/p/one.cpython-311-x86_64-linux-gnu.so", "/p/two.cpython-311-x86_64-linux-musl.so", false),
        ];
        for (one, other, are_variants) in pairs {
            let variants = Variants::of([&one.parse().unwrap()].into_iter());
            assert_eq!(variants.include(&other.parse().unwrap()), are_variants, "{other}");
        }
    }
}
