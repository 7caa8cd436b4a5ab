//! A package's control archive: what it says of itself, and its maintainer scripts.

use crate::stanza::Stanza;
use scratchkit_common::{Context, Result};
use scratchkit_tree::Tree;
use std::collections::BTreeMap;

const FILES: [&str; 5] = ["config", "preinst", "postinst", "templates", "triggers"];
/// The longest in Debian, the templates of its installer, have about a tenth of this.
const MAX_FILE: u64 = 8 << 20;

pub struct Control {
    pub(crate) fields: Stanza,
    /// In the shell's text.
    files: BTreeMap<&'static str, String>,
}

impl Control {
    pub(crate) fn new(fields: Stanza, archive: &Tree) -> Result<Self> {
        let mut files = BTreeMap::new();
        for (name, content) in
            FILES.into_iter().filter_map(|name| Some((name, archive.resolve(name).ok()?.entry.content()?)))
        {
            let bytes = content.read_at_most(MAX_FILE).with_context(|| format!("cannot read its {name}"))?;
            files.insert(name, scratchkit_shell::decode(&bytes));
        }
        Ok(Self { fields, files })
    }

    pub(crate) fn name(&self) -> &str {
        self.fields.get("Package")
    }

    pub(crate) fn source(&self) -> &str {
        self.fields.get("Source").split(' ').next().filter(|name| !name.is_empty()).unwrap_or(self.name())
    }

    pub(crate) fn file(&self, name: &str) -> Option<&str> {
        self.files.get(name).map(String::as_str)
    }

    /// The names in a field of relations, with those of all alternatives.
    pub(crate) fn related(&self, field: &str) -> impl Iterator<Item = &str> {
        self.fields.get(field).split([',', '|']).filter_map(|relation| relation.trim().split([' ', '(', ':']).next())
    }
}

/// For each package, the places of those that it depends on.
pub(crate) fn dependencies(packages: &[impl AsRef<Control>]) -> Vec<Vec<usize>> {
    let mut providers = BTreeMap::<&str, Vec<usize>>::new();
    for (place, package) in packages.iter().map(AsRef::as_ref).enumerate() {
        for name in package.related("Provides").chain([package.name()]).filter(|name| !name.is_empty()) {
            providers.entry(name).or_default().push(place);
        }
    }
    let of = |package: &Control| {
        let names = package.related("Pre-Depends").chain(package.related("Depends"));
        names.filter_map(|name| providers.get(name)).flatten().copied().collect()
    };
    packages.iter().map(|package| of(package.as_ref())).collect()
}

/// `starts` and all that they lead to, each after its dependencies as far as circles allow.
pub(crate) fn in_order(
    dependencies: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    is_followed: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; dependencies.len()]);
    for start in starts {
        let mut path = Vec::from_iter((!std::mem::replace(&mut is_seen[start], true)).then_some(start));
        while let Some(&last) = path.last() {
            match dependencies[last].iter().copied().find(|next| !is_seen[*next] && is_followed(*next)) {
                Some(next) => {
                    is_seen[next] = true;
                    path.push(next);
                }
                None => order.extend(path.pop()),
            }
        }
    }
    order
}
