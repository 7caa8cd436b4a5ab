//! The remote files of a recipe and of those that it needs: their sources, their compiler, and the release's name.

use super::file::{Recipe, SourceCode};
use crate::debian_suite::{DEFAULT_SUITE, Suite};
use crate::download;
use crate::source::{Input, Pinning};
use scratchkit_common::{Context, Observer, Result, Task};
use scratchkit_definition::{Requirement, Word, parse_sha256};
use scratchkit_oci::Platform;
use scratchkit_packages::{Archive, Index, PoolFile, Request};
use scratchkit_remote::Remote;

/// What `configure` scripts and Debian's patches need, beside the compiler for the platform.
const TOOLCHAIN: &str = "autoconf automake autopoint base-files bash bzip2 coreutils dash debianutils diffutils dpkg-dev \
    findutils gcc gettext grep gzip libc6-dev libtool make mawk patch perl pkgconf sed tar xz-utils";

/// The values of [`Input::role`].
pub(super) const RELEASE: &str = "release";

pub(super) fn source_role(recipe: &Recipe) -> String {
    format!("source of {}", recipe.name.as_str())
}

pub(super) fn toolchain_role(recipe: &Recipe) -> String {
    recipe.tools.iter().fold("toolchain".to_owned(), |role, tool| format!("{role} {tool}"))
}

pub(super) fn pin(pinning: &mut Pinning<'_>, recipes: &[Recipe], suite: Option<&Word>) -> Result<Vec<Input>> {
    // A recipe is written for one release's sources, so `[debian] suite` does not move it.
    let name = suite.map_or_else(|| DEFAULT_SUITE.parse(), |suite| Ok(suite.clone()))?;
    let suite = Suite::new(pinning, name, true)?;
    let mut inputs: Vec<Input> = Vec::new();
    let mut add = |role: String, more: Vec<Input>| {
        if !inputs.iter().any(|input| input.role == role) {
            inputs.extend(more.into_iter().map(|input| Input { role: role.clone(), ..input }));
        }
    };
    for recipe in recipes {
        let blame = || format!("cannot lock the recipe {}", recipe.name.as_str());
        add(toolchain_role(recipe), toolchain(pinning, &suite, recipe).with_context(blame)?);
        add(source_role(recipe), source(pinning, &suite, recipe).with_context(blame)?);
    }
    add(RELEASE.to_owned(), suite.pin_release(pinning, &[])?);
    Ok(inputs)
}

fn toolchain(pinning: &mut Pinning<'_>, suite: &Suite, recipe: &Recipe) -> Result<Vec<Input>> {
    let host = Platform::of_this_machine()?;
    let cross_compiler =
        (pinning.platform != host).then(|| format!("gcc-{}", pinning.platform.gnu_triplet().replace('_', "-")));
    let mut packages: Vec<Requirement> =
        TOOLCHAIN.split(' ').chain(cross_compiler.as_deref()).map(str::parse).collect::<Result<_>>()?;
    packages.retain(|package| recipe.tools.iter().all(|tool| tool.name != package.name));
    packages.extend(recipe.tools.iter().cloned());
    let request = Request { packages: &packages, depends: true, ..Request::default() };
    let key = format!("recipe {} on {host}: {}", suite.scope, toolchain_role(recipe));
    suite.pin(pinning, key, host, |index| index.resolve(&request))
}

fn source(pinning: &mut Pinning<'_>, suite: &Suite, recipe: &Recipe) -> Result<Vec<Input>> {
    match &recipe.source {
        SourceCode::Url { url, sha256, .. } => download::pin(pinning, url, parse_sha256(sha256)?),
        SourceCode::Debian { package, suite: other, oldest } => {
            let other = other.clone().map(|name| Suite::new(pinning, name, true)).transpose()?;
            let suite = other.as_ref().unwrap_or(suite);
            let (key, host) = (format!("recipe {}: source {package}", suite.scope), Platform::of_this_machine()?);
            let mirror = Mirror { archive: &suite.archive, remote: pinning.remote, observer: pinning.observer };
            suite.pin(pinning, key, host, |index| mirror.newest_served(index, package, oldest.as_deref()))
        }
    }
}

struct Mirror<'a> {
    archive: &'a Archive,
    remote: &'a Remote,
    observer: &'a dyn Observer,
}

impl Mirror<'_> {
    /// A mirror may list a revision that it does not serve. An older one lacks fixes, so only `oldest` allows it.
    fn newest_served(&self, index: &Index, package: &Requirement, oldest: Option<&str>) -> Result<Vec<PoolFile>> {
        let revisions = index.source_revisions(package, oldest)?;
        let mut first_failure = None;
        for files in &revisions {
            let wanted = files.iter().map(|file| self.archive.wanted(file)).collect::<Result<Vec<_>>>()?;
            match self.remote.fetch(&wanted, &|bytes| self.observer.advance(Task::Download, bytes)) {
                Ok(_) if first_failure.is_none() => return Ok(files.clone()),
                Ok(_) => {
                    let (name, newest, taken) = (package.name.as_str(), &revisions[0][0].version, &files[0].version);
                    self.observer.warn(&format!(
                        "the mirror does not serve {name} {newest}, so {taken} is used, without its fixes"
                    ));
                    return Ok(files.clone());
                }
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
        }
        let error = first_failure.context("there is no revision")?;
        Err(error.or_hint("let the recipe take an older revision, with `oldest = \"VERSION\"`"))
    }
}
