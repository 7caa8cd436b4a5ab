//! From what `cargo tree` prints to cargo-auditable's JSON.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// Build scripts, procedural macros and what they use run in the compiler, and are not in the program.
pub(crate) const TREE_FLAGS: [&str; 4] =
    ["--edges=normal,no-proc-macro", "--prefix=depth", "--format= {p}", "--color=never"];

/// The order of the fields is the order of the list, which the place of a checkout must not decide.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Crate {
    name: String,
    version: String,
    source: &'static str,
    /// A path or a URL. It tells crates apart, and is never written.
    place: String,
}

impl Crate {
    /// As in `name v1.0.0`, with `(PLACE)` unless it is from the default registry, and `(*)` if it was shown before.
    fn parse(text: &str) -> Option<Self> {
        let mut words = text.trim_end_matches(" (*)").splitn(3, ' ');
        let (name, version) = (words.next()?.to_owned(), words.next()?.strip_prefix('v')?.to_owned());
        let place = words.next().unwrap_or_default().to_owned();
        let source = match place.strip_prefix('(') {
            None => "crates.io",
            Some(path) if path.starts_with('/') => "local",
            Some(registry) if registry.starts_with("registry ") => "registry",
            Some(_) => "git",
        };
        Some(Self { name, version, source, place })
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    roots: Vec<Crate>,
    dependencies: BTreeMap<Crate, BTreeSet<Crate>>,
}

impl Graph {
    pub(crate) fn parse(tree: &str) -> Result<Self> {
        let (mut graph, mut ancestors) = (Self::default(), Vec::<Crate>::new());
        for line in tree.lines().filter(|line| !line.is_empty()) {
            let parsed = line.split_once(' ').and_then(|(depth, rest)| depth.parse().ok().zip(Crate::parse(rest)));
            let (depth, found) = parsed.with_context(|| format!("cannot read this line of `cargo tree`: {line}"))?;
            ancestors.truncate(depth);
            match ancestors.last() {
                Some(parent) => _ = graph.dependencies.entry(parent.clone()).or_default().insert(found.clone()),
                None => graph.roots.push(found.clone()),
            }
            ancestors.push(found);
        }
        Ok(graph)
    }

    /// The names and versions of the crates in a program of `package`.
    pub(crate) fn names(&self, package: &str) -> Result<impl Iterator<Item = (&str, &str)>> {
        Ok(self.linked(package)?.1.into_iter().map(|it| (&*it.name, &*it.version)))
    }

    /// The crate of `package`, and all that it reaches with itself, sorted.
    fn linked(&self, package: &str) -> Result<(&Crate, Vec<&Crate>)> {
        let root = self.roots.iter().find(|root| root.name == package);
        let root = root.with_context(|| format!("`cargo tree` did not show {package}"))?;
        let (mut linked, mut unseen) = (BTreeSet::new(), vec![root]);
        while let Some(next) = unseen.pop() {
            if linked.insert(next) {
                unseen.extend(self.dependencies_of(next));
            }
        }
        Ok((root, Vec::from_iter(linked)))
    }

    pub(crate) fn list(&self, package: &str) -> Result<Value> {
        let (root, linked) = self.linked(package)?;
        let describe = |one: &&Crate| {
            let mut entry = json!({ "name": one.name, "version": one.version, "source": one.source });
            let used: Vec<usize> = self.dependencies_of(one).flat_map(|used| linked.binary_search(&used)).collect();
            if !used.is_empty() {
                entry["dependencies"] = used.into();
            }
            if *one == root {
                entry["root"] = true.into();
            }
            entry.sort_all_objects();
            entry
        };
        Ok(json!({ "packages": linked.iter().map(describe).collect::<Vec<_>>() }))
    }

    fn dependencies_of(&self, one: &Crate) -> impl Iterator<Item = &Crate> {
        self.dependencies.get(one).into_iter().flatten()
    }
}

#[test]
fn a_list_has_what_its_root_reaches_and_no_place() {
    let tree = "0 other v0.1.0 (/home/me/other)\n1 only-there v1.0.0\n1 shared v2.0.0 (registry `corp`)\n\
                2 leaf v1.0.0+x\n\n0 app v0.1.0 (/home/me/my app)\n1 shared v2.0.0 (registry `corp`) (*)\n\
                1 leaf v0.9.0 (https://token@example.com/leaf#0123abcd)\n";
    let expected = json!({ "packages": [
        { "name": "app", "version": "0.1.0", "source": "local", "root": true, "dependencies": [1, 3] },
        { "name": "leaf", "version": "0.9.0", "source": "git" },
        { "name": "leaf", "version": "1.0.0+x", "source": "crates.io" },
        { "name": "shared", "version": "2.0.0", "source": "registry", "dependencies": [2] },
    ] });
    assert_eq!(Graph::parse(tree).unwrap().list("app").unwrap(), expected);
}
