//! Which Python and which C library the image will have. Wheels are chosen before any file is fetched, so this goes by
//! the versions of the pinned Debian packages, and by the base.

use crate::base;
use crate::python::{Interpreter, Libc, Target};
use crate::source::Pinning;
use scratchkit_common::{Context, Error, Result, error};
use std::str::FromStr;

#[derive(Clone, Copy)]
pub(super) struct PythonVersion {
    minor: u64,
    patch: u64,
}

impl FromStr for PythonVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match Result::<Vec<u64>, _>::from_iter(text.split('.').map(str::parse)).as_deref() {
            Ok(&[3, minor @ 8..100]) => Ok(Self { minor, patch: 0 }),
            Ok(&[3, minor @ 8..100, patch]) => Ok(Self { minor, patch }),
            _ => Err(error!("{text:?} is no version of Python from 3.8 on", hint = "write it as \"3.12.8\"")),
        }
    }
}

/// `python` and `libc` are the entry's keys.
pub(super) fn of(pinning: &Pinning<'_>, python: Option<&PythonVersion>, libc: Option<&Libc>) -> Result<Target> {
    let base = if python.is_some() && libc.is_some() { None } else { base::of_pinning(pinning)? };
    let in_base = base.as_ref().map(|base| base.files.packages()).transpose()?.unwrap_or_default();
    let upstream_version = |is_it: &dyn Fn(&str) -> bool| {
        let pinned = || pinning.lock.pinned(pinning.platform, "deb ").find(|it| is_it(&it.name))?.version.as_deref();
        let version = in_base.iter().find(|(_, it)| is_it(&it.name)).map(|(_, it)| &*it.version).or_else(pinned)?;
        version.split(|it: char| !it.is_ascii_digit() && it != '.').next()
    };
    let debians = || {
        // A release may have several, and `python3-minimal` has the version of the one that `python3` stands for.
        let default = upstream_version(&|name| name == "python3-minimal").and_then(|it| it.rsplit_once('.'));
        let start = format!("python{}", default.map_or("3.", |(minor, _)| minor));
        upstream_version(&|name| name.starts_with(&start) && name.ends_with("-minimal"))?.parse().ok()
    };
    // A base may have a Python of its own making, whose patch level Docker's official images state in a variable.
    let bases = || {
        let (base, debians) = (base.as_ref()?, debians());
        let minor = Interpreter::find(&base.files.tree, None)?.minor;
        let stated = base.image.config.config.var("PYTHON_VERSION").and_then(|version| version.parse().ok());
        let known = [stated, debians].into_iter().flatten().find(|it: &PythonVersion| it.minor == minor);
        known.or_else(|| format!("3.{minor}").parse().ok())
    };
    let PythonVersion { minor, patch } = python.copied().or_else(bases).or_else(debians).with_context(|| {
        error!(
            "no earlier entry adds Debian's Python, whose version decides which wheels fit",
            hint = "set extends = \"builtin:python\", or put an entry with deb = [\"python3\"] first; for another \
                    Python, state its version in this entry, such as python = \"3.12.8\""
        )
    })?;
    let debians = || format!("glibc {}", upstream_version(&|name| name == "libc6")?).parse().ok();
    let musl = || {
        let minor = Vec::from_iter(upstream_version(&|name| name == "musl")?.split('.').take(2));
        format!("musl {}", minor.join(".")).parse().ok()
    };
    let libc = libc.copied().or_else(debians).or_else(musl).with_context(|| {
        error!(
            "no earlier entry adds Debian's libc6, whose version decides which wheels fit",
            hint = "state the image's C library in this entry, such as libc = \"glibc 2.36\" or \"musl 1.2\""
        )
    })?;
    Ok(Target { minor, patch, libc, platform: pinning.platform })
}
