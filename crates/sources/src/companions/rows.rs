//! Applies the table to an image, until nothing more comes along.

use super::binaries::{Binaries, Binary};
use super::hashed_roots;
use super::stock::Stock;
use super::table::{ROWS, Row, completes_its_libraries};
use super::wildcards::find;
use crate::place::Populator;
use scratchkit_common::{Context, Result, text};
use scratchkit_tree::{Entry, ImagePath, Tree};
use std::collections::BTreeSet;

/// The largest opener that is searched for text, Node's library, has about 55 MiB.
const MAX_OPENER: u64 = 512 << 20;
/// A user is told of what adds this much to the image.
const WORTH_A_NOTE: u64 = 1 << 20;

pub(super) fn apply(image: &mut Populator<'_>, stocks: &mut [Stock<'_>], binaries: &mut Binaries) -> Result<()> {
    let mut applied = BTreeSet::new();
    let mut has_grown = stocks.iter().any(|stock| completes_its_libraries(stock.add));
    while std::mem::take(&mut has_grown) {
        binaries.look_at(image.tree());
        for (number, row) in ROWS.iter().enumerate() {
            for opener in binaries.named(image.tree(), &row.opener)? {
                let Some(stock) = Stock::of(stocks, &opener).filter(|stock| may_bring(row, stock)) else { continue };
                if applied.contains(&(number, opener.path.clone())) {
                    continue;
                }
                let user = match row.imports.is_empty() {
                    true => Some(opener.path.clone()),
                    false => binaries.importer(image.tree(), &row.imports, &row.ignored_importers),
                };
                let Some(user) = user else { continue };
                let span = stock.add.key.span;
                let bytes = bring(image, stock, row, &opener, &user).at(span)?;
                has_grown |= bytes > 0;
                applied.insert((number, opener.path));
            }
        }
    }
    Ok(())
}

/// An entry that took its packages whole only lacks what other packages have, and what waits for an import.
fn may_bring(row: &Row, stock: &Stock<'_>) -> bool {
    completes_its_libraries(stock.add)
        && (stock.add.selection.include.is_some()
            || stock.add.source.is_linked_here()
            || row.debian.is_some()
            || !row.imports.is_empty()
            || !row.links.is_empty())
}

/// `user` is the file that needs them. Returns the size of what was added.
fn bring(
    image: &mut Populator<'_>,
    stock: &mut Stock<'_>,
    row: &Row,
    opener: &Binary,
    user: &ImagePath,
) -> Result<u64> {
    let (values, observer) = (Values::of(row, opener, image.tree())?, image.workplace().observer);
    if let Some(debian) = &row.debian {
        stock.open_support(&debian.package, image.workplace().shared)?;
    }
    let mut paths = Vec::new();
    for pattern in row.files.iter().flat_map(|pattern| values.fill(pattern)) {
        stock.reveal(&pattern)?;
        paths.extend(find(stock.tree(), &pattern)?);
    }
    let libraries = Vec::from_iter(row.libraries.iter().flat_map(|name| values.fill(name)));
    let mut chosen = stock.choose(paths, &row.but);
    stock.choose_libraries(image, &mut chosen, &opener.path, &libraries)?;
    if let Some(debian) = row.debian.as_ref().filter(|it| chosen.is_empty() && stock.is_unpinned(&it.package)) {
        let (name, package) = (&row.name, &debian.package);
        observer.note(&format!("the image may lack {name}, because the lock has no {package}; run `scratchkit lock`"));
    }
    let bytes = stock.place(image, chosen)?;
    for (pattern, target) in &row.links {
        if image.tree().resolve(target).is_ok() {
            let mut paths = values.fill(pattern).into_iter().filter_map(|path| ImagePath::parse(path).ok());
            paths.try_for_each(|path| stock.make(image, &path, |origin| Entry::symlink(target.as_str(), origin)))?;
        }
    }
    if row.hashes_roots {
        for (path, root) in hashed_roots::of(image.tree(), image.workplace().shared)? {
            // HAProxy only reads names with this ending, and one certificate from each.
            let file = format!("{path}.pem");
            stock.make(image, &file.parse()?, |origin| Entry::file(root, 0o644, origin))?;
            stock.make(image, &path, |origin| Entry::symlink(file.rsplit('/').next().unwrap_or(&file), origin))?;
        }
    }
    if bytes >= WORTH_A_NOTE {
        let (name, size) = (&row.name, bytes as f64 / f64::from(1 << 20));
        observer.note(&format!("{user} brings {name} ({size:.1} MiB); `exclude` leaves out what you do not need"));
    }
    Ok(bytes)
}

/// What the names with `$` in a row stand for.
struct Values(Vec<(&'static str, BTreeSet<String>)>);

impl Values {
    fn of(row: &Row, opener: &Binary, image: &Tree) -> Result<Self> {
        let folder = opener.path.parent().to_string();
        let ends = ["/bin/", "/sbin/", "/lib/", "/lib64/"].iter().filter_map(|name| format!("{folder}/").rfind(name));
        let prefix = ends.max().map(|end| folder[..end].to_owned());
        let version = version_in(&String::from_utf8_lossy(opener.path.name().unwrap_or_default()));

        let mut texts = BTreeSet::new();
        if let Some(start) = &row.text_after {
            let bytes = opener.content.head(MAX_OPENER)?;
            let rests = memchr::memmem::find_iter(&bytes, start).map(|at| &bytes[at + start.len()..]);
            let strings = rests.filter_map(|rest| rest.split(|byte| matches!(byte, 0 | b'"')).next());
            texts.extend(strings.map(|string| String::from_utf8_lossy(string).into_owned()));
        }
        for path in row.words_of.iter().map(|pattern| find(image, pattern)).collect::<Result<Vec<_>>>()?.concat() {
            let Some(content) = image.resolve(path.relative())?.entry.content() else { continue };
            let bytes = content.head(text::MAX_FILE_SIZE)?;
            let settings = text::decode(&bytes);
            let lines = settings.lines().filter_map(|line| line.split('#').next());
            texts.extend(lines.flat_map(|line| line.split([' ', '\t', ':', '[', ']'])).map(str::to_owned));
        }
        texts.retain(|text| !text.trim_matches(['/', '.']).is_empty());

        let mut all = vec![
            ("$folder", BTreeSet::from([folder])),
            ("$prefix", BTreeSet::from_iter(prefix)),
            ("$version", BTreeSet::from_iter(version)),
            ("$text", texts),
        ];
        // A value must not act as a wildcard.
        all.iter_mut().for_each(|(_, values)| values.retain(|it| !it.contains(['*', '?', '[', '{', '\\', '$'])));
        Ok(Self(all))
    }

    /// `pattern` with each value in turn. There is none if it has a name without a value.
    fn fill(&self, pattern: &str) -> Vec<String> {
        let used = self.0.iter().filter(|(name, _)| pattern.contains(name));
        used.fold(vec![pattern.to_owned()], |patterns, (name, values)| {
            patterns.iter().flat_map(|pattern| values.iter().map(|value| pattern.replace(name, value))).collect()
        })
    }
}

/// As `3.13` in `libpython3.13.so.1.0`.
fn version_in(name: &str) -> Option<String> {
    let (major, rest) = name[name.find(|c: char| c.is_ascii_digit())?..].split_once('.')?;
    let minor = rest.split(|c: char| !c.is_ascii_digit()).next().filter(|digits| !digits.is_empty())?;
    Some(format!("{major}.{minor}"))
}
