//! The machine that builds, as a source of the libraries that a program was linked with there.
//!
//! It is far too large to walk, so a path enters the source's tree only when something looks for it.

mod glibc;
mod mirror;
mod packages;

pub(crate) use glibc::has_part as is_part_of_glibc;

use mirror::Mirror;
use packages::Lists;
use scratchkit_analysis::closure::{self, Closure, Variables};
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use scratchkit_tree::{Content, ImagePath, Tree};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What tells the loader where to look, and scanners whose packages these are.
const ALWAYS: [&str; 3] =
    ["/etc/ld.so.{cache,conf,conf.d}", "/etc/{os-release,debian_version,lsb-release}", "/usr/lib/os-release"];

/// What a source knows of a program that it has linked on this machine.
pub(crate) struct Linked {
    pub(crate) name: String,
    /// Where the linker was told to look, beside the system's folders.
    pub(crate) folders: Vec<PathBuf>,
}

pub(crate) struct Machine {
    mirror: Mirror,
    platform: Platform,
    /// The program's place in the image, and in the source's tree.
    program: ImagePath,
    link_folders: Vec<PathBuf>,
    /// Where the libraries of `link_folders` go. Every loader of this machine's kind looks there.
    gathered_in: &'static str,
    looked_for: BTreeSet<String>,
    lists: Lists,
}

impl Machine {
    /// Starts `tree` with the program, which the image has at `program`.
    pub(crate) fn new(
        tree: &mut Tree,
        linked: Linked,
        (program, content): (&ImagePath, &Content),
        platform: Platform,
    ) -> Result<Self> {
        let mut mirror = Mirror::default();
        ALWAYS.iter().try_for_each(|pattern| mirror.matching(tree, pattern))?;
        mirror.put(tree, program, content.clone())?;
        let mut link_folders = linked.folders;
        link_folders.retain(|folder| !folder.join(glibc::LIBRARY).exists());
        let gathered_in = if Path::new("/usr/lib64").join(glibc::LIBRARY).exists() { "/usr/lib64" } else { "/usr/lib" };
        let (looked_for, lists) = (BTreeSet::new(), Lists::read()?);
        Ok(Self { mirror, platform, program: program.clone(), link_folders, gathered_in, looked_for, lists })
    }

    /// Adds to `tree` all that is at and below the paths which match `pattern`.
    pub(crate) fn reveal(&mut self, tree: &mut Tree, pattern: &str) -> Result<()> {
        self.mirror.matching(tree, pattern)
    }

    /// Adds to `tree` the records and the licences of the packages that own any of `paths`.
    pub(crate) fn reveal_packages(&mut self, tree: &mut Tree, paths: &BTreeSet<ImagePath>) -> Result<()> {
        self.lists.reveal(&self.mirror, tree, paths)
    }

    /// As [`closure::of`]. What `image` can load already is never read from the machine, so it counts as missing. So
    /// does every part of glibc, if the image has another one.
    pub(crate) fn closure(
        &mut self,
        tree: &mut Tree,
        image: &Tree,
        binaries: &[ImagePath],
        dlopen: &[String],
    ) -> Result<Closure> {
        let library_path = (!self.link_folders.is_empty()).then(|| self.gathered_in.to_owned());
        let variables = Variables { library_path, ..Variables::default() };
        let has_other_glibc = self.other_glibc(image)?.is_some();
        loop {
            let closure = closure::of(tree, self.platform, binaries, dlopen, &variables)?;
            let new = Vec::from_iter(closure.looked_for.difference(&self.looked_for).cloned());
            if new.is_empty() {
                return Ok(closure);
            }
            let lacking = self.lacking(image, new.iter().map(|path| file_name(path)))?;
            for path in &new {
                let name = file_name(path);
                if lacking.contains(name) && !(has_other_glibc && glibc::has_part(name)) {
                    self.reveal_library(tree, path)?;
                }
            }
            self.looked_for.extend(new);
        }
    }

    fn reveal_library(&mut self, tree: &mut Tree, path: &str) -> Result<()> {
        let name = path.strip_prefix(self.gathered_in).and_then(|rest| rest.strip_prefix('/'));
        let in_link_folder = |name| self.link_folders.iter().find_map(|folder| folder.join(name).canonicalize().ok());
        match name.filter(|name| !name.contains('/')).and_then(in_link_folder) {
            Some(real) => self.mirror.stand_in(tree, &path.parse()?, &real),
            None => self.mirror.path(tree, path.as_bytes()).map(drop),
        }
    }

    /// Those of `names` that the program cannot load in `image`.
    pub(crate) fn lacking<'a>(&self, image: &Tree, names: impl Iterator<Item = &'a str>) -> Result<BTreeSet<String>> {
        let names = Vec::from_iter(BTreeSet::from_iter(names.map(str::to_owned)));
        let missing = self.in_image(image, &names)?.missing.into_iter();
        Ok(missing.filter(|it| it.needed_by.is_none()).map(|it| it.name).collect())
    }

    fn in_image(&self, image: &Tree, dlopen: &[String]) -> Result<Closure> {
        closure::of(image, self.platform, std::slice::from_ref(&self.program), dlopen, &Variables::default())
    }

    /// The C library that the program would load in `image`, unless that is this machine's.
    pub(crate) fn other_glibc(&self, image: &Tree) -> Result<Option<ImagePath>> {
        glibc::other_than_ours(image, &self.in_image(image, &[])?.paths)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
