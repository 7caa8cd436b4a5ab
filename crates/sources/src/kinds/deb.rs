//! `deb`: Debian packages. Its inputs are those, and last the one that names the release.

use crate::debian_suite::{Suite, exactly, sorted};
use crate::shared::SharedWork;
use crate::source::{self, Download, Input, Packages, Pinning, Source, SourceTree, Supply};
use schemars::JsonSchema;
use scratchkit_common::{Context, Result, Span, bail, ensure};
use scratchkit_definition::{PackageName, Parsed, Pinned, Requirement, Word};
use scratchkit_packages::{Configured, Installation, Request, Root, architecture};
use scratchkit_tree::{Accounts, Origin};
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Deb {
    /// Source: Debian packages, as "NAME" or "NAME=VERSION".
    deb: Vec<Parsed<Requirement>>,
    /// With `deb`: also take the packages that these depend on. Default: true.
    depends: Option<bool>,
    /// With `deb`: dependencies to leave out, with what only they need.
    #[serde(default)]
    without: Vec<Parsed<PackageName>>,
    /// With `deb`: keep manuals and documentation. Copyright files are always kept.
    #[serde(default)]
    docs: bool,
    /// With `deb` or `recipe`: another suite than the usual one.
    suite: Option<Parsed<Word>>,
}

impl Source for Deb {
    fn subject(&self) -> String {
        let shown = self.deb.iter().take(3).map(|package| package.name.as_str());
        shown.chain(self.deb.get(3).map(|_| "...")).collect::<Vec<_>>().join(" ")
    }

    fn debian(&self) -> Option<source::DebianKeys<'_>> {
        Some(source::DebianKeys { suite: self.suite.as_deref(), without: &self.without })
    }

    fn pin(&self, pinning: &mut Pinning<'_>, _: Span) -> Result<Vec<Input>> {
        let (packages, without, depends) = (sorted(&self.deb), sorted(&self.without), self.depends.unwrap_or(true));
        check(&packages, &without, depends)?;
        let suite = Suite::of_entry(pinning, self.suite.as_deref())?;

        // Entries agree on a shared package where each follows the versions that the others name or have locked.
        let mut preferred: Vec<Requirement> = pinning.sources::<Self>().flat_map(|entry| sorted(&entry.deb)).collect();
        let prefix = format!("deb {}:", suite.scope);
        let locked = pinning.lock.known(pinning.platform, &prefix);
        preferred.extend(locked.filter_map(exactly));
        let earlier = Vec::from_iter(pinning.lock.pinned(pinning.platform, &prefix).cloned());

        let request = Request { packages: &packages, depends, without: &without, preferred: &preferred };
        let (source, named) = (format!("{prefix} {}", describe(&request)), names(pinning.sources::<Self>()));
        let mut inputs =
            suite.pin(pinning, source, pinning.platform, |index| index.resolve_for_running(&request, &named))?;
        refuse_other_versions(&earlier, &inputs)?;
        inputs.extend(suite.pin_release(pinning, &preferred)?);
        Ok(inputs)
    }

    fn supply(&self, request: &source::Request<'_>) -> Result<Supply> {
        let (release, packages) = request.downloads.split_last().context("the lock lists no file for it")?;
        let release = unpack(std::slice::from_ref(release), request.workplace.shared)?.tree;
        let mut root = unpack(packages, request.workplace.shared)?;
        let Configured { accounts, notes, unknown_settings } = self.configure(&mut root, request)?;
        notes.iter().for_each(|note| request.workplace.observer.note(note));
        // `include` may ask for any file of any dependency.
        let is_whole = request.add.selection.include.is_none();
        let (named, all_named) = (names([self]), names(source::sources_among::<Self>(request.entries)));
        let essentials = is_whole.then(|| root.keep_to_purpose(&named, &all_named, unknown_settings)).transpose()?;
        let on_demand = if is_whole { root.on_demand(&all_named) } else { Vec::new() };
        if !self.docs {
            root.drop_docs();
        }
        let dependencies = root
            .packages
            .iter()
            .map(|package| package.name.clone())
            .filter(|name| self.deb.iter().all(|named| named.name.as_str() != name))
            .collect();
        let packages = Some(Packages {
            installed: root.packages,
            release,
            dependencies,
            exact: self.deb.iter().filter(|it| it.version.is_some()).map(|it| it.name.0.clone()).collect(),
            clashes: root.clashes,
            folders: root.folders,
            is_release_asked_for: self.suite.is_some(),
            accounts,
            essentials,
        });
        Ok(Supply::derived(SourceTree { tree: root.tree, packages, on_demand, ..SourceTree::default() }.into())
            .or_to("/"))
    }
}

impl Deb {
    fn configure(&self, root: &mut Root, request: &source::Request<'_>) -> Result<Configured> {
        let platform = request.workplace.platform;
        // Entries share a system unless they differ in their release or their place.
        let system = format!(
            "{:?} {}",
            self.suite.as_ref().map(|suite| suite.as_str()),
            request.add.placement.to_or(Some("/"))?
        );
        let installation = request
            .image_work
            .once(usize::MAX, system, || Ok(Mutex::new(Installation::new(architecture(platform)))))?;
        let mut installation = installation.lock().unwrap_or_else(PoisonError::into_inner);
        installation.configure(root, &Accounts::of(request.image)?)
    }
}

/// The packages that these entries name.
pub fn named_packages(entries: &[source::Add]) -> Vec<&str> {
    names(source::sources_among::<Deb>(entries))
}

fn names<'a>(entries: impl IntoIterator<Item = &'a Deb>) -> Vec<&'a str> {
    entries.into_iter().flat_map(|entry| &entry.deb).map(|package| package.name.as_str()).collect()
}

fn unpack(packages: &[Download], shared: &SharedWork) -> Result<Root> {
    let key = packages.iter().map(|package| package.input.pinned.digest.digest()).collect();
    let root = shared.once(SharedWork::UNPACKED, key, || {
        let files = Vec::from_iter(packages.iter().map(Download::as_package));
        Root::unpack(&files, &Origin::named("a package"), &shared.unpacked)
    })?;
    Ok(root.detached())
}

fn check(packages: &[Requirement], without: &[PackageName], depends: bool) -> Result<()> {
    ensure!(!packages.is_empty(), "it names no package", hint = "write deb = [\"libpq5\"]");
    ensure!(depends || without.is_empty(), "`without` has no effect with `depends = false`", hint = "remove one");
    if let Some([first, second]) = packages.array_windows().find(|[first, second]| first.name == second.name) {
        bail!("it names both {first} and {second}", hint = "keep one");
    }
    match packages.iter().find(|package| without.contains(&package.name)) {
        Some(package) => bail!("{} is in both `deb` and `without`", package.name.as_str(), hint = "keep one"),
        None => Ok(()),
    }
}

fn describe(request: &Request<'_>) -> String {
    let packages = request.packages.iter().map(Requirement::to_string);
    let without = request.without.iter().map(|name| format!("-{}", name.as_str()));
    packages.chain(without).chain((!request.depends).then(|| "(alone)".to_owned())).collect::<Vec<_>>().join(" ")
}

fn refuse_other_versions(earlier: &[Pinned], inputs: &[Input]) -> Result<()> {
    let earlier: HashMap<&str, &str> =
        earlier.iter().filter_map(|file| Some((&*file.name, file.version.as_deref()?))).collect();
    for Pinned { name, version, .. } in inputs.iter().map(|input| &input.pinned) {
        let version = version.as_deref().unwrap_or_default();
        if let Some(other) = earlier.get(name.as_str()).filter(|other| **other != version) {
            bail!(
                "this entry has {name} {version}, and an earlier one has {other}",
                hint = "run `scratchkit lock --update`, and let no two entries name different versions"
            );
        }
    }
    Ok(())
}
