//! `include` and `exclude`, whose patterns are those of `.gitignore`.

use crate::package_licence;
use scratchkit_common::{Context, Result, error};
use scratchkit_definition::{At, Selection};
use scratchkit_tree::{ImagePath, Patterns, Tree};
use std::cell::OnceCell;
use std::collections::HashMap;

/// What becomes of a path. They are ordered by how much of it is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    /// Excluded, with all below it.
    Drop,
    /// Not asked for, though something below it may be.
    Pass,
    Take,
}

pub(crate) struct Filter<'a> {
    include: Patterns,
    exclude: Patterns,
    has_negations: bool,
    /// Those `include` patterns that have `.git` in them.
    include_git: Patterns,
    /// Everything counts as included.
    takes_all: bool,
    /// The `include` patterns that have matched nothing so far.
    unmatched: Vec<Single<'a>>,
    /// Those `exclude` patterns that may be meant from another top, and have matched nothing so far.
    suspects: Vec<Suspect<'a>>,
    /// The verdict on each folder so far.
    folders: HashMap<Vec<u8>, Verdict>,
    /// What `exclude` has matched so far.
    excluded: Vec<Vec<u8>>,
    links: Vec<ImagePath>,
    /// The source's top in the image, unless `exclude` is meant for licence files too.
    spares_licences_below: Option<String>,
}

struct Single<'a> {
    written: &'a At<String>,
    /// With its symlinks resolved.
    line: String,
    /// Most are never asked on their own, and compiling one takes longer than a thousand matches.
    pattern: OnceCell<Option<Patterns>>,
    /// A pattern for what it would match, if `.dockerignore` did not hide that.
    hidden_as: Option<String>,
}

/// An `exclude` pattern that is refused if it matches nothing while one of its corrections would.
struct Suspect<'a> {
    exclude: Single<'a>,
    /// What it may have been meant to be, and whether a file that it matches was taken.
    corrections: Vec<(String, Patterns, bool)>,
}

impl<'a> Filter<'a> {
    /// A pattern may lead through the symlinks of `source`, as `/bin/ls` does where `/bin` is `/usr/bin`. `other_tops`
    /// are the paths by which a user also knows the source's top, such as `to`.
    pub(crate) fn new(selection: &'a Selection, source: &Tree, other_tops: &[String]) -> Result<Self> {
        let mut links = Vec::new();
        let (include, singles) = compile(&selection.include, source, &mut links)?;
        let (exclude, excludes) = compile(&selection.exclude, source, &mut Vec::new())?;
        let with_git = singles
            .iter()
            .map(|single| single.written.as_str())
            .filter(|text| text.split('/').any(|name| name == ".git"));
        let include_git = Patterns::new(with_git.filter_map(|text| Some(&text[..text.rfind(".git")? + 4])))?;
        let names_licences = excludes.iter().any(|single| package_licence::is_named_by(single.written));
        Ok(Self {
            spares_licences_below: (!names_licences).then(|| other_tops.last().cloned().unwrap_or_default()),
            has_negations: selection.exclude.iter().flat_map(|list| list.iter()).any(|text| text.starts_with('!')),
            takes_all: singles.is_empty(),
            suspects: excludes.into_iter().filter_map(|exclude| Suspect::of(exclude, other_tops)).collect(),
            unmatched: singles,
            folders: HashMap::new(),
            excluded: Vec::new(),
            include,
            include_git,
            exclude,
            links,
        })
    }

    /// Takes everything that is not excluded, and also what is at `kept`.
    pub(crate) fn all_but_excluded(mut self, kept: &[&str]) -> Result<Self> {
        for folder in kept {
            let ends = folder.match_indices('/').map(|(end, _)| end).chain([folder.len()]);
            self.folders.extend(ends.map(|end| (folder.as_bytes()[..end].to_vec(), Verdict::Take)));
        }
        Ok(Self { takes_all: true, unmatched: Vec::new(), include: Patterns::new([])?, ..self })
    }

    /// The symlinks that `include` patterns led through.
    pub(crate) fn links_passed(&self) -> impl Iterator<Item = ImagePath> {
        self.links.iter().cloned()
    }

    /// `path` is relative to the source's top.
    pub(crate) fn judge(&mut self, path: &[u8], is_folder: bool) -> Verdict {
        if self.include.is_empty() && self.exclude.is_empty() {
            return Verdict::Take;
        }
        if let Some(known) = self.folders.get(path).filter(|_| is_folder) {
            return *known;
        }
        let above = match path.iter().rposition(|byte| *byte == b'/') {
            Some(end) => self.judge(&path[..end], true),
            None if self.takes_all => Verdict::Take,
            None => Verdict::Pass,
        };
        self.suspects.retain(|suspect| !suspect.exclude.matches(path, is_folder));
        // As in git, nothing comes back out of a folder that is excluded.
        let verdict = if above == Verdict::Drop || self.excludes(path, is_folder) {
            self.excluded.extend((above != Verdict::Drop).then(|| path.to_vec()));
            Verdict::Drop
        } else {
            let included = self.include.last_match(path, is_folder);
            self.unmatched.retain(|single| included.is_none() || !single.matches(path, is_folder));
            included.map_or(above, |is_included| if is_included { Verdict::Take } else { Verdict::Pass })
        };
        for (_, correction, is_hit) in self.suspects.iter_mut().flat_map(|suspect| &mut suspect.corrections) {
            *is_hit |= verdict == Verdict::Take && correction.cover(path, is_folder);
        }
        if is_folder {
            self.folders.insert(path.to_vec(), verdict);
        }
        verdict
    }

    /// The paths that `exclude` has matched, without what lies below them.
    pub(crate) fn excluded(&self) -> impl Iterator<Item = &[u8]> {
        self.excluded.iter().map(Vec::as_slice)
    }

    /// For a path that `.dockerignore` lists.
    pub(crate) fn ignore(&mut self, path: &[u8], is_folder: bool) -> Verdict {
        for single in &mut self.unmatched {
            let below = single.written.trim_start_matches(['.', '/']).as_bytes().strip_prefix(path);
            if single.matches(path, is_folder) {
                single.hidden_as = Some(single.written.value.clone());
            } else if below.is_some_and(|rest| rest.starts_with(b"/")) {
                single.hidden_as = Some(format!("/{}", String::from_utf8_lossy(path)));
            }
        }
        Verdict::Drop
    }

    /// Whether `exclude` matches this very path.
    pub(crate) fn excludes(&self, path: &[u8], is_folder: bool) -> bool {
        let is_licence = |top: &String| !is_folder && package_licence::is_one(&[top.as_bytes(), b"/", path].concat());
        self.exclude.last_match(path, is_folder) == Some(true) && !self.spares_licences_below.iter().any(is_licence)
    }

    /// Whether `exclude` has a pattern with `!`.
    pub(crate) fn has_negations(&self) -> bool {
        self.has_negations
    }

    /// Whether such a pattern asks for `path`, or for a folder above it.
    pub(crate) fn takes_back(&self, path: &[u8], is_folder: bool) -> bool {
        let ends = path.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(end, _)| (&path[..end], true));
        self.has_negations
            && ends
                .chain([(path, is_folder)])
                .any(|(path, is_folder)| self.exclude.last_match(path, is_folder) == Some(false))
    }

    /// Whether a pattern asks for this very path.
    pub(crate) fn names(&self, path: &[u8], is_folder: bool) -> bool {
        self.include.last_match(path, is_folder) == Some(true)
            || self.exclude.last_match(path, is_folder) == Some(false)
    }

    /// `*` is not enough for a repository's whole history.
    pub(crate) fn asks_for_git(&self, path: &[u8], is_folder: bool) -> bool {
        self.include_git.last_match(path, is_folder) == Some(true)
            || self.exclude.last_match(path, is_folder) == Some(false)
    }

    /// Whether `path` is part of a `.git` that no pattern asks for.
    pub(crate) fn hides_as_git(&self, path: &[u8], is_folder: bool) -> bool {
        let ends = (1..=path.len()).filter(|end| path.get(*end).is_none_or(|byte| *byte == b'/'));
        let mut repositories = ends.map(|end| &path[..end]).filter(|it| *it == b".git" || it.ends_with(b"/.git"));
        repositories.any(|git| !self.asks_for_git(git, is_folder || git != path))
    }

    /// Fails for an `include` that found nothing, and for an `exclude` that missed its file only by where it starts.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(Single { written, hidden_as, .. }) = self.unmatched.first() {
            let hint = if let Some(pattern) = hidden_as {
                format!(".dockerignore lists it; to take it all the same, add exclude = [{:?}]", format!("!{pattern}"))
            } else {
                "patterns are relative to the source's top".to_owned()
            };
            return Err(error!("{:?} matches nothing", written.value, hint = "{hint}").at(written.span));
        }
        for Suspect { exclude: Single { written, .. }, corrections } in &self.suspects {
            if let Some((correction, ..)) = corrections.iter().find(|(.., is_hit)| *is_hit) {
                let error = error!(
                    "{:?} excludes nothing, so its file would be in the image",
                    written.value,
                    hint = "patterns are relative to the source's top: write {correction:?}"
                );
                return Err(error.at(written.span));
            }
        }
        Ok(())
    }
}

impl Single<'_> {
    fn matches(&self, path: &[u8], is_folder: bool) -> bool {
        let pattern = self.pattern.get_or_init(|| Patterns::new([&*self.line]).ok());
        pattern.as_ref().is_some_and(|pattern| pattern.last_match(path, is_folder).is_some())
    }
}

impl<'a> Suspect<'a> {
    /// A pattern may start with the last names of one of `tops`, lack the folders above its file, or be written for Windows.
    fn of(exclude: Single<'a>, tops: &[String]) -> Option<Self> {
        let names = |path: &str| {
            Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | "." | "..")).map(str::to_owned))
        };
        let (written, tops) = (names(exclude.written), Vec::from_iter(tops.iter().map(|top| names(top))));
        let lengths = (1..written.len()).filter(|length| tops.iter().any(|top| top.ends_with(&written[..*length])));
        let shortened = lengths.map(|length| format!("/{}", written[length..].join("/")));
        let text = exclude.written.as_str();
        let at_any_depth = (written.len() > 1 && !text.starts_with(['/', '.', '*'])).then(|| format!("**/{text}"));
        let with_slashes = text.contains('\\').then(|| text.replace('\\', "/"));
        let corrections = shortened.chain(at_any_depth).chain(with_slashes);
        let corrections =
            Vec::from_iter(corrections.filter_map(|text| Some((text.clone(), Patterns::new([&*text]).ok()?, false))));
        (!corrections.is_empty()).then_some(Self { exclude, corrections })
    }
}

/// The whole list, and each of its patterns that is not negated.
fn compile<'a>(
    list: &'a Option<At<Vec<At<String>>>>,
    source: &Tree,
    links: &mut Vec<ImagePath>,
) -> Result<(Patterns, Vec<Single<'a>>)> {
    let (mut lines, mut singles) = (Vec::new(), Vec::new());
    for written in list.iter().flat_map(|list| list.iter()) {
        let negated = written.strip_prefix('!');
        let line = through_links(negated.unwrap_or(written), source, links);
        let single = || Single { written, line: line.clone(), pattern: OnceCell::new(), hidden_as: None };
        singles.extend(negated.is_none().then(single));
        lines.push(if negated.is_some() { format!("!{line}") } else { line });
    }
    let all = Patterns::new(lines.iter().map(String::as_str)).map_err(|error| {
        let mut each = list.iter().flat_map(|list| list.iter()).zip(&lines);
        each.find_map(|(written, line)| Patterns::new([&**line]).at(written.span).err()).unwrap_or(error)
    });
    Ok((all?, singles))
}

/// `pattern` with the symlinks among its leading literal folders resolved.
fn through_links(pattern: &str, source: &Tree, links: &mut Vec<ImagePath>) -> String {
    let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
    let (folder, rest) = pattern.split_at(literal.rfind('/').unwrap_or(0));
    match source.resolve(folder) {
        Ok(found) if !found.links.is_empty() => {
            links.extend(found.links);
            format!("{}{rest}", globset::escape(found.path.to_string().trim_end_matches('/')))
        }
        _ => pattern.to_owned(),
    }
}
