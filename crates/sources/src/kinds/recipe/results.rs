//! The files that a recipe gives an image, with a package record for it and for each library in it.

use super::compile::{Compiled, Job};
use super::file::{Recipe, SourceCode};
use super::pin::{RELEASE, source_role, toolchain_role};
use crate::source::{Download, Packages, Request, SourceTree, Supply};
use scratchkit_common::{Context, Result};
use scratchkit_definition::Pinned;
use scratchkit_packages::Installed;
use scratchkit_tree::{Content, ImagePath, OnConflict, Origin, Spool, Tree};
use std::collections::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Every result has this file, since the compiler links its own library into every program.
const LIBGCC_COPYRIGHT: &str = "/usr/share/doc/libgcc-static/copyright";

type Checksums = BTreeMap<ImagePath, Option<String>>;

/// One piece of software in the programs.
struct Part {
    package: String,
    source: String,
    version: String,
    license: String,
    files: Checksums,
}

/// The last of `recipes` is the one that the entry names.
pub(super) fn supply(recipes: &[Recipe], request: &Request<'_>) -> Result<Supply> {
    let with_role = |role: &str| Vec::from_iter(request.downloads.iter().filter(|file| file.input.role == role));
    let platform = request.workplace.platform;
    let (mut tree, mut results, mut parts, mut inputs) =
        (Tree::default(), Vec::<Arc<Compiled>>::new(), Vec::new(), Vec::new());
    for recipe in recipes {
        let text = Content::memory(recipe.text.clone().into_bytes());
        inputs.push(Pinned::new(format!("{}.toml", recipe.name.as_str()), text.digest()?, None));
        let (source, toolchain) = (with_role(&source_role(recipe)), with_role(&toolchain_role(recipe)));
        let needs = recipe.needs.iter().map(|place| &*results[*place]).collect();
        let job = Job { recipe, platform, source, toolchain, needs };
        let blame = || format!("cannot build the recipe {}", recipe.name.as_str());
        let compiled = job.result(request).with_context(blame)?;

        let mut files = unpack(&compiled, &mut tree, recipe).with_context(blame)?;
        let of_libgcc = files.remove_entry(&LIBGCC_COPYRIGHT.parse()?);
        if parts.is_empty() {
            parts.push(libgcc(&job.toolchain, Checksums::from_iter(of_libgcc))?);
        }
        parts.push(part(recipe, &job.source, files)?);
        results.push(compiled);
    }

    let release = with_role(RELEASE).into_iter().next().context("the lock names no release")?;
    let release = release.unpack_package(request.workplace.shared)?.tree;
    let (linked, architecture) = (&parts[..parts.len() - 1], scratchkit_packages::architecture(platform));
    let installed = parts.iter().map(|part| {
        let is_library = linked.iter().any(|library| library.package == part.package);
        record(part, architecture, if is_library { &[] } else { linked })
    });
    let packages = Some(Packages {
        installed: installed.collect(),
        release,
        dependencies: BTreeSet::new(),
        exact: BTreeSet::new(),
        clashes: Vec::new(),
        folders: HashMap::new(),
        is_release_asked_for: true,
        accounts: Default::default(),
        essentials: None,
    });
    // Whichever programs are taken, scanners must see their libraries, and the licences must come along.
    let required = tree.iter().map(|(path, _)| path).filter(is_licence).collect();
    let source = SourceTree { tree, packages, required, ..SourceTree::default() };
    Ok(Supply { inputs, ..Supply::derived(source.into()).or_to("/") })
}

fn is_licence(path: &ImagePath) -> bool {
    let path = path.relative();
    path.starts_with(b"usr/share/common-licenses/")
        || path.starts_with(b"usr/share/doc/") && path.ends_with(b"/copyright")
}

/// Adds to `tree` what a result has for the image. Returns its files, but for the licences that many share.
fn unpack(compiled: &Compiled, tree: &mut Tree, recipe: &Recipe) -> Result<Checksums> {
    let mut own = scratchkit_tree::unpack(
        &compiled.archive,
        &Origin::named(format!("the recipe {}", recipe.name.as_str())),
        &mut Spool::temporary()?,
    )?;
    let md5sums = Installed::text(&own, "/md5sums")?;
    let checksums: BTreeMap<&str, &str> =
        md5sums.lines().filter_map(|line| line.split_once("  ")).map(|(sum, path)| (path, sum)).collect();
    own.remove(&"/md5sums".parse()?);
    own.remove(&"/deps".parse()?);
    let mut files = Checksums::new();
    for (path, entry) in own.iter() {
        tree.insert(&path, entry.clone(), OnConflict::Fail)?;
        if !entry.is_folder() && !path.relative().starts_with(b"usr/share/common-licenses/") {
            let checksum = checksums.get(&*String::from_utf8_lossy(path.relative())).map(|sum| (*sum).to_owned());
            files.insert(path, checksum);
        }
    }
    Ok(files)
}

fn part(recipe: &Recipe, source: &[&Download], files: Checksums) -> Result<Part> {
    let version = match &recipe.source {
        SourceCode::Url { version, .. } => Some(version.clone()),
        SourceCode::Debian { .. } => source.first().and_then(|file| file.input.pinned.version.clone()),
    };
    let version = version.context("the lock gives no version").hint("run `scratchkit lock --update`")?;
    let (source, license) = (recipe.source_name().to_owned(), recipe.license.clone());
    Ok(Part { package: recipe.package_name(), source, version, license, files })
}

fn libgcc(toolchain: &[&Download], files: Checksums) -> Result<Part> {
    let found = toolchain.iter().find(|file| file.input.pinned.name == "libgcc-s1");
    let version = found.and_then(|file| file.input.pinned.version.clone()).context("the toolchain has no libgcc")?;
    let source = format!("gcc-{}", version.split('.').next().unwrap_or_default());
    let license = "GPL-3.0-or-later WITH GCC-exception-3.1".to_owned();
    Ok(Part { package: "libgcc-static".to_owned(), source, version, license, files })
}

/// Scanners look up vulnerabilities by `Source`.
fn record(Part { package, source, version, license, files }: &Part, architecture: &str, linked: &[Part]) -> Installed {
    let mut record = format!(
        "Package: {package}\nStatus: install ok installed\nArchitecture: {architecture}\nSource: {source}\n\
         Version: {version}\nLicense: {license}\nDescription: {source}, linked statically by a scratchkit recipe\n"
    );
    if !linked.is_empty() {
        let mut sources: Vec<String> = linked.iter().map(|it| format!("{} (= {})", it.source, it.version)).collect();
        sources.sort();
        record += &format!("Static-Built-Using: {}\n", sources.join(", "));
    }
    let (name, version, files) = (package.clone(), version.clone(), files.clone());
    Installed { name, version, record, files, database: None, generated: BTreeSet::new(), owner: None }
}
