//! /etc/ld.so.conf, as ldconfig reads it. The loader itself never does.

use super::files;
use globset::Glob;
use scratchkit_tree::Tree;
use std::collections::BTreeSet;

const TOP: &str = "/etc/ld.so.conf";
/// What the top file says in every distribution. Packages put files there without depending on its owner.
const USUAL: &str = "include /etc/ld.so.conf.d/*.conf";
const MAX_SIZE: u64 = 64 << 10;
const MAX_DEPTH: usize = 16;
/// Of files, of folders, and of what one pattern matches.
const MAX_COUNT: usize = 1000;

pub(crate) struct Folder {
    pub(crate) path: String,
    /// The file that names it, and those that include that one.
    pub(crate) named_in: Vec<String>,
}

pub(crate) fn folders(tree: &Tree) -> Vec<Folder> {
    let mut reader = Reader { tree, folders: Vec::new(), seen: BTreeSet::new() };
    match tree.resolve(TOP) {
        Ok(_) => reader.file(TOP, &[]),
        Err(_) => reader.lines(USUAL, "/etc", &[]),
    }
    reader.folders
}

struct Reader<'a> {
    tree: &'a Tree,
    folders: Vec<Folder>,
    seen: BTreeSet<String>,
}

impl Reader<'_> {
    fn file(&mut self, path: &str, includers: &[String]) {
        let is_new = includers.len() < MAX_DEPTH && self.seen.len() < MAX_COUNT && self.seen.insert(path.to_owned());
        if let Some(text) = is_new.then(|| files::text_of(self.tree, path, MAX_SIZE)).flatten() {
            self.lines(&text, files::folder_of(path), &[includers, &[path.to_owned()]].concat());
        }
    }

    fn lines(&mut self, text: &str, here: &str, files: &[String]) {
        for line in text.lines() {
            let line = line.split('#').next().unwrap_or_default().trim();
            if let Some(("include", patterns)) = line.split_once([' ', '\t']) {
                for pattern in patterns.split_whitespace() {
                    let start = if pattern.starts_with('/') { "" } else { here };
                    self.matches(start, pattern).iter().for_each(|path| self.file(path, files));
                }
            } else if line.starts_with('/') && self.folders.len() < MAX_COUNT {
                // An old form gives the libraries' type after `=`.
                let path = line.split('=').next().unwrap_or_default().trim_end().trim_end_matches('/');
                self.folders.push(Folder { path: path.to_owned(), named_in: files.to_vec() });
            }
        }
    }

    /// Sorted, as by glob(3).
    fn matches(&self, start: &str, pattern: &str) -> Vec<String> {
        let mut paths = vec![start.to_owned()];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            let glob = part.contains(['*', '?', '[']).then(|| Glob::new(part).ok()).flatten();
            let Some(glob) = glob.map(|glob| glob.compile_matcher()) else {
                paths.iter_mut().for_each(|path| *path += &format!("/{part}"));
                continue;
            };
            let fits = |name: &&str| glob.is_match(name) && (part.starts_with('.') || !name.starts_with('.'));
            let inside = paths.iter().flat_map(|folder| {
                files::names_in(self.tree, folder).filter(fits).map(move |name| format!("{folder}/{name}"))
            });
            paths = inside.take(MAX_COUNT).collect();
        }
        paths
    }
}
