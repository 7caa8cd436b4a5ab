//! Which wheels fit a Python, and which of them fits best, by the tags in their names.

use scratchkit_common::{Context, Error, Result, error};
use scratchkit_oci::Platform;
use std::fmt;
use std::str::FromStr;

/// A CPython 3 on Linux.
#[derive(Clone, Copy)]
pub struct Target {
    pub minor: u64,
    pub patch: u64,
    pub libc: Libc,
    pub platform: Platform,
}

/// Each with its minor version, as 41 for glibc 2.41.
#[derive(Clone, Copy)]
pub enum Libc {
    Glibc(u64),
    Musl(u64),
}

/// The lowest is the best. It orders wheels as pip does: by their kind, then by how much older a Python they are for,
/// and then by how much older a C library.
type Rank = (u8, u64, u64);

impl Target {
    /// What `uname -m` prints.
    pub(crate) fn machine(&self) -> &'static str {
        self.platform.machine()
    }

    pub fn release(&self) -> [u64; 3] {
        [3, self.minor, self.patch]
    }

    /// `tags` are as in `py2.py3-none-any`. `None` if they do not fit.
    pub fn rank(&self, tags: &str) -> Option<Rank> {
        let tags = tags.to_ascii_lowercase();
        let [pythons, abis, platforms] = Vec::from_iter(tags.split('-'))[..] else { return None };
        let pairs = pythons.split('.').flat_map(|python| abis.split('.').map(move |abi| (python, abi)));
        pairs.flat_map(|(python, abi)| platforms.split('.').filter_map(move |it| self.rank_one(python, abi, it))).min()
    }

    fn rank_one(&self, python: &str, abi: &str, platform: &str) -> Option<Rank> {
        let (implementation, minor) = python.split_once('3')?;
        // `py3` comes right after this very version, and before every older one.
        let age = if minor.is_empty() { 1 } else { 2 * self.minor.checked_sub(minor.parse().ok()?)? };
        let kind = match (implementation, abi, platform == "any") {
            ("cp", _, false) if age == 0 && abi == python => 0,
            ("cp", "abi3", false) if age == 0 => 1,
            ("cp", "none", false) if age == 0 => 2,
            ("cp", "abi3", false) if age > 1 => 3,
            ("py", "none", false) => 4,
            ("cp", "none", true) if age == 0 => return Some((5, 0, 0)),
            ("py", "none", true) => return Some((6, age, 0)),
            _ => return None,
        };
        Some((kind, age, self.age_of_libc(platform)?))
    }

    fn age_of_libc(&self, platform: &str) -> Option<u64> {
        match (platform.strip_suffix(self.machine())?, self.libc) {
            // It says nothing of what it needs, so it is the last resort.
            ("linux_", _) => Some(u64::MAX),
            ("manylinux1_", Libc::Glibc(minor)) => minor.checked_sub(5),
            ("manylinux2010_", Libc::Glibc(minor)) => minor.checked_sub(12),
            ("manylinux2014_", Libc::Glibc(minor)) => minor.checked_sub(17),
            (name, Libc::Glibc(minor)) => minor.checked_sub(number_after("manylinux_2_", name)?),
            (name, Libc::Musl(minor)) => minor.checked_sub(number_after("musllinux_1_", name)?),
        }
    }
}

fn number_after(prefix: &str, name: &str) -> Option<u64> {
    name.strip_prefix(prefix)?.strip_suffix('_')?.parse().ok()
}

impl FromStr for Libc {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let minor = |prefix| text.strip_prefix(prefix)?.split('.').next()?.parse().ok();
        let parsed = minor("glibc 2.").map(Self::Glibc).or(minor("musl 1.").map(Self::Musl));
        parsed.with_context(|| error!("{text:?} is no C library", hint = "write \"glibc 2.36\" or \"musl 1.2\""))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Python 3.{}.{} on {} with ", self.minor, self.patch, self.platform)?;
        match self.libc {
            Libc::Glibc(minor) => write!(f, "glibc 2.{minor}"),
            Libc::Musl(minor) => write!(f, "musl 1.{minor}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGET: Target = Target { minor: 13, patch: 5, libc: Libc::Glibc(41), platform: Platform::Amd64 };

    #[test]
    fn the_most_specific_wheel_is_the_best() {
        let ranks = [
            "cp313-cp313-manylinux_2_41_x86_64",
            "cp313-cp313-manylinux1_x86_64.manylinux_2_28_x86_64",
            "cp313-cp313-manylinux2014_x86_64",
            "cp313-cp313-manylinux_2_9_x86_64",
            "cp313-cp313-linux_x86_64",
            "cp313-abi3-manylinux_2_28_x86_64",
            "cp313-none-manylinux_2_28_x86_64",
            "cp311-abi3-manylinux2010_x86_64",
            "cp39-abi3-manylinux_2_34_x86_64",
            "py3-none-manylinux_2_17_x86_64",
            "cp313-none-any",
            "py313-none-any",
            "py2.py3-none-any",
            "py312-none-any",
        ]
        .map(|tags| TARGET.rank(tags).expect(tags));
        assert!(ranks.is_sorted_by(|a, b| a < b), "{ranks:?}");
    }

    #[test]
    fn wheels_for_anything_else_do_not_fit() {
        for tags in [
            "cp313-cp313-manylinux_2_42_x86_64",
            "cp313-cp313t-manylinux_2_28_x86_64",
            "cp312-cp312-manylinux_2_28_x86_64",
            "cp314-abi3-manylinux_2_28_x86_64",
            "cp313-cp313-musllinux_1_2_x86_64",
            "cp313-cp313-manylinux_2_28_aarch64",
            "cp313-cp313-macosx_11_0_x86_64",
            "pp311-pypy311_pp73-manylinux_2_28_x86_64",
            "cp312-none-any",
            "py2-none-any",
            "py3-none",
        ] {
            assert_eq!(TARGET.rank(tags), None, "{tags}");
        }
    }

    #[test]
    fn every_platform_has_its_wheels() {
        let machines = ["x86_64", "aarch64", "armv7l", "ppc64le", "riscv64", "s390x"];
        for (platform, machine) in Platform::ALL.into_iter().zip(machines) {
            let fits = |libc, tag| Target { platform, libc, ..TARGET }.rank(&format!("cp39-abi3-{tag}_{machine}"));
            assert!(fits(Libc::Glibc(41), "manylinux_2_31").and(fits(Libc::Musl(2), "musllinux_1_1")).is_some());
        }
    }
}
