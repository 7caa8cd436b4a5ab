//! Names the packages of the compiler: the image's own Python, as Debian builds it for the build machine.

use crate::debian_suite::{Suite, exactly};
use crate::source::{Input, Pinning};
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_definition::Pinned;
use scratchkit_oci::Platform;
use scratchkit_packages::Request;

/// Every lock serves these build machines, so that its text does not depend on which of them wrote it.
const BUILD_MACHINES: [Platform; 2] = [Platform::Amd64, Platform::Arm64];
const LIBRARIES: [&str; 3] = ["libc6", "libexpat1", "zlib1g"];

#[derive(Default)]
pub struct CompilerInputs {
    /// Those for this machine. There are none if the image gets no bytecode.
    pub wanted: Vec<Input>,
    for_others: Vec<Input>,
}

impl CompilerInputs {
    /// A vendor folder serves every build machine that its lock does.
    pub fn want_all(&mut self) {
        self.wanted.append(&mut self.for_others);
    }
}

/// `inputs` are those of the entries. Other machines' packages are only resolved if `is_locking`.
pub fn pin_compiler(pinning: &mut Pinning<'_>, inputs: &[Vec<Input>], is_locking: bool) -> Result<CompilerInputs> {
    let from_debian = pinning.entries.iter().zip(inputs).filter_map(|(add, its)| Some((add.source.debian()?, its)));
    let packages = Vec::from_iter(from_debian.flat_map(|(keys, its)| its.iter().map(move |it| (keys.suite, it))));
    let (suite, python) = packages.iter().find(|(_, it)| minor_version(&it.pinned).is_some()).with_context(|| {
        error!(
            "`python-bytecode` needs Debian's Python, and no `deb` entry brings it",
            hint = "add deb = [\"python3\"], or set `python-bytecode = false`"
        )
    })?;
    let python = &python.pinned;
    let names = [python.name.clone(), format!("lib{}", python.name)].into_iter().chain(LIBRARIES.map(String::from));
    let mut names = Vec::from_iter(names);
    names.sort();
    let own = names.iter().map(|name| packages.iter().map(|(_, it)| *it).find(|it| it.pinned.name == *name).cloned());
    let own: Option<Vec<Input>> = own.collect();

    let (here, mut compiler) = (Platform::of_this_machine()?, CompilerInputs::default());
    let packages = Packages { suite: Suite::of_entry(pinning, *suite)?, python, names };
    for machine in Platform::ALL {
        let inputs = match &own {
            Some(own) if machine == pinning.platform => own.clone(),
            _ if machine == here || pinning.lock.has(pinning.platform, |key| key == packages.key(machine)) => {
                packages.pin(pinning, machine)?
            }
            // A mirror need not have other architectures than those in use.
            _ if is_locking && BUILD_MACHINES.contains(&machine) => {
                packages.pin(pinning, machine).unwrap_or_else(|why| {
                    pinning.observer.note(&format!("the lock will not serve a build machine that is {machine}: {why}"));
                    Vec::new()
                })
            }
            _ => continue,
        };
        if machine == here { &mut compiler.wanted } else { &mut compiler.for_others }.extend(inputs);
    }
    Ok(compiler)
}

/// The 13 of `python3.13-minimal`, which is the package that has the interpreter.
pub(super) fn minor_version(package: &Pinned) -> Option<u32> {
    package.name.strip_prefix("python3.")?.strip_suffix("-minimal")?.parse().ok()
}

struct Packages<'a> {
    suite: Suite,
    python: &'a Pinned,
    names: Vec<String>,
}

impl Packages<'_> {
    fn key(&self, machine: Platform) -> String {
        let (scope, name, version) = (&self.suite.scope, &self.python.name, source_version(self.python));
        format!("deb bytecode {scope}: {name} {version} on {machine}")
    }

    fn pin(&self, pinning: &mut Pinning<'_>, machine: Platform) -> Result<Vec<Input>> {
        let prefix = format!("deb {}:", self.suite.scope);
        let in_image = pinning.lock.pinned(pinning.platform, &prefix).filter(|it| self.names.contains(&it.name));
        let preferred = Vec::from_iter(in_image.filter_map(exactly));
        let packages = self.names.iter().map(|name| name.parse()).collect::<Result<Vec<_>>>()?;
        let (name, version) = (&self.python.name, source_version(self.python));
        self.suite.pin(pinning, self.key(machine), machine, |index| {
            let files = index.resolve(&Request { packages: &packages, preferred: &preferred, ..Request::default() })?;
            ensure!(
                files.iter().any(|file| file.name == *name && without_rebuild(&file.version) == version),
                "the repository has no {name} {version} for {machine}, which would compile the bytecode there",
                hint = "run `scratchkit lock --update`, or set `python-bytecode = false` under [system]"
            );
            Ok(files)
        })
    }
}

fn source_version(package: &Pinned) -> &str {
    without_rebuild(package.version.as_deref().unwrap_or_default())
}

/// Debian appends `+b1` when it builds the same source again, which it does for each architecture by itself.
fn without_rebuild(version: &str) -> &str {
    version.rsplit_once("+b").filter(|(_, count)| count.parse::<u32>().is_ok()).map_or(version, |(source, _)| source)
}

#[test]
fn a_rebuild_is_the_same_version_and_a_backport_is_not() {
    let versions = ["3.13.5-2+deb13u5+b1", "3.13.5-2", "3.13.5-2+bpo12"];
    assert_eq!(versions.map(without_rebuild), ["3.13.5-2+deb13u5", "3.13.5-2", "3.13.5-2+bpo12"]);
}
