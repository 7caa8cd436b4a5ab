//! Puts a recipe's files into the image, with a package record for it and for each library in it.

use super::cook::{Cooked, Order};
use super::file::{self, Recipe, Source};
use super::pin::{RELEASE, source_role, toolchain_role};
use crate::sources::placement::Placement;
use crate::sources::records::Database;
use crate::sources::{Input, Sources, choose};
use scratchkit_common::{Context, Result};
use scratchkit_debian::{Installed, Root};
use scratchkit_tree::{Content, ImagePath, OnConflict, Spool, Tree};
use std::collections::BTreeMap;
use std::path::Path;

/// Every result has this file, since the compiler links its own library into every program.
const LIBGCC_COPYRIGHT: &str = "/usr/share/doc/libgcc-static/copyright";

type Files = BTreeMap<ImagePath, Option<String>>;

/// One piece of software in the programs.
struct Part {
    package: String,
    source: String,
    version: String,
    license: String,
    files: Files,
}

impl Sources<'_> {
    pub(in crate::sources) fn place_recipe(
        &mut self,
        placement: &mut Placement<'_>,
        reference: &str,
        folder: &Path,
        inputs: &[Input],
    ) -> Result<()> {
        let with_role = |role: &str| -> Vec<&Input> { inputs.iter().filter(|input| input.role == role).collect() };
        let (mut tree, mut results, mut parts) = (Tree::default(), Vec::<Cooked>::new(), Vec::new());
        for recipe in &file::load(reference, folder)? {
            let text = Content::memory(recipe.text.clone().into_bytes());
            self.credits.note_file(format!("{}.toml", recipe.name.as_str()).as_ref(), &text)?;
            let (source, toolchain) = (with_role(&source_role(recipe)), with_role(&toolchain_role(recipe)));
            let needs = recipe.needs.iter().map(|place| &results[*place]).collect();
            let order = Order { recipe, platform: self.platform, source, toolchain, needs };
            let blame = || format!("cannot build the recipe {}", recipe.name.as_str());
            let cooked = self.kitchen.cook(&order, self.observer).with_context(blame)?;
            let mut files = unpack(&cooked, &mut tree, placement).with_context(blame)?;
            let of_libgcc = files.remove_entry(&LIBGCC_COPYRIGHT.parse()?);
            if parts.is_empty() {
                parts.push(libgcc(&order.toolchain, Files::from_iter(of_libgcc))?);
            }
            parts.push(part(recipe, &order.source, files)?);
            results.push(cooked);
        }

        let mut chosen = choose::choose(&tree, placement.add, self.platform, None)?;
        // Whichever programs are taken, scanners must see their libraries, and the licences must come along.
        let is_licence = |path: &ImagePath| {
            let path = path.relative();
            path.starts_with(b"usr/share/common-licenses/")
                || path.starts_with(b"usr/share/doc/") && path.ends_with(b"/copyright")
        };
        chosen.extend(tree.iter().map(|(path, _)| path).filter(is_licence));
        choose::place(placement.or_to("/"), &tree, &chosen)?;

        let release = with_role(RELEASE).into_iter().next().context("the lock names no release")?;
        let release = Root::unpack(&[(&release.wanted.name, release.content())], &placement.origin)?.tree;
        let linked = &parts[..parts.len() - 1];
        let architecture = scratchkit_debian::architecture(self.platform);
        let records = parts.iter().map(|part| {
            let is_library = linked.iter().any(|library| library.package == part.package);
            record(part, architecture, if is_library { &[] } else { linked })
        });
        self.records.add(Database::Dpkg, records.collect(), &chosen, &release, placement)
    }
}

/// Adds to `tree` what a result has for the image. Returns its files, but for the licences that many share.
fn unpack(cooked: &Cooked, tree: &mut Tree, placement: &Placement<'_>) -> Result<Files> {
    let mut own = scratchkit_tree::unpack(&cooked.archive, &placement.origin, &mut Spool::temporary()?)?;
    let md5sums = Installed::text(&own, "/md5sums")?;
    let checksums: BTreeMap<&str, &str> =
        md5sums.lines().filter_map(|line| line.split_once("  ")).map(|(sum, path)| (path, sum)).collect();
    own.remove(&"/md5sums".parse()?);
    own.remove(&"/deps".parse()?);
    let mut files = Files::new();
    for (path, entry) in own.iter() {
        tree.insert(&path, entry.clone(), OnConflict::Fail)?;
        if !entry.is_folder() && !path.relative().starts_with(b"usr/share/common-licenses/") {
            let checksum = checksums.get(&*String::from_utf8_lossy(path.relative())).map(|sum| (*sum).to_owned());
            files.insert(path, checksum);
        }
    }
    Ok(files)
}

fn part(recipe: &Recipe, source: &[&Input], files: Files) -> Result<Part> {
    let version = match &recipe.source {
        Source::Url { version, .. } => Some(version.clone()),
        Source::Debian { .. } => source.first().and_then(|input| input.pinned.version.clone()),
    };
    let version = version.context("the lock gives no version").hint("run `scratchkit lock --update`")?;
    let (source, license) = (recipe.source_name().to_owned(), recipe.license.clone());
    Ok(Part { package: recipe.package_name(), source, version, license, files })
}

fn libgcc(toolchain: &[&Input], files: Files) -> Result<Part> {
    let found = toolchain.iter().find(|input| input.pinned.name == "libgcc-s1");
    let version = found.and_then(|input| input.pinned.version.clone()).context("the toolchain has no libgcc")?;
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
    Installed { name, version, record, files, database: None, skipped_scripts: false }
}
