//! The entry that the builder appends for `[system] locales` where no `deb` entry has the C library. It supplies no file
//! itself: it stands for a release of Debian, whose support packages have the locales.

use crate::debian_suite::Suite;
use crate::source::{Add, DebianKeys, Input, Packages, Pinning, Request, Source, SourceTree, Supply};
use scratchkit_common::{Context, Result, Span};
use scratchkit_definition::{At, Definition};
use std::any::Any;

struct Locales(Vec<String>);

impl Source for Locales {
    fn subject(&self) -> String {
        self.0.join(" ")
    }

    fn debian(&self) -> Option<DebianKeys<'_>> {
        Some(DebianKeys { suite: None, without: &[] })
    }

    fn pin(&self, pinning: &mut Pinning<'_>, _: Span) -> Result<Vec<Input>> {
        Suite::of_entry(pinning, None)?.pin_release(pinning, &[])
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        let file = request.downloads.first().context("the lock lists no file for it")?;
        let release = file.unpack_package(request.workplace.shared)?.tree;
        // The version of the C library decides whether the locales fit, and not the name of its distribution.
        let packages = Some(Packages { release, is_release_asked_for: true, ..Packages::default() });
        Ok(Supply::derived(SourceTree { packages, ..SourceTree::default() }.into()).or_to("/"))
    }
}

/// `inputs` are those of `entries`. There is none if an entry with `libs` may have the locales in its own source, unless
/// the definition names a release: only then is it known which one fits, and worth asking a repository.
pub fn locales_entry(keys: &Definition, entries: &[Add], inputs: &[Vec<Input>]) -> Option<Add> {
    let names = Vec::from_iter(keys.system.locales.iter().filter(|name| super::package_with(name).is_some()));
    let span = names.first()?.span;
    let has_glibc = |(add, inputs): (&Add, &Vec<Input>)| {
        add.source.debian().is_some() && inputs.iter().any(|input| input.pinned.name == super::GLIBC_PACKAGE)
    };
    let may_have_them = |add: &Add| add.source.debian().is_none() && add.selection.wants_libraries();
    if entries.iter().zip(inputs).any(has_glibc) || keys.debian.suite.is_none() && entries.iter().any(may_have_them) {
        return None;
    }
    let source = Locales(names.iter().map(|name| name.value.clone()).collect()).into();
    let (selection, placement) = Default::default();
    Some(Add { span, key: At { value: "locales", span }, source, selection, placement })
}

pub(in crate::companions) fn is_locales_entry(add: &Add) -> bool {
    (&*add.source as &dyn Any).is::<Locales>()
}
