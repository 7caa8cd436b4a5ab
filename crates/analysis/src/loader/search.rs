//! Where a loader looks for one library, in the order of glibc's `_dl_map_object` and musl's `load_library`.

use super::process::{Object, Process};
use super::{cache, files, libc};
use scratchkit_tree::Resolved;

pub(crate) struct Hit<'a> {
    pub(crate) spelling: String,
    pub(crate) found: Resolved<'a>,
    /// Files without which it would not have been found.
    pub(crate) settings: Vec<String>,
    /// ldconfig would not have entered it into the cache.
    pub(crate) is_disregarded: bool,
}

impl<'a> Process<'a> {
    pub(crate) fn search(&self, name: &str, needed_by: Option<usize>) -> Option<Hit<'a>> {
        let object = needed_by.map(|index| &self.objects[index]);
        if name.contains('/') {
            return if self.libc.is_musl { self.open(name) } else { self.open(&self.expand(name, object)?) };
        }
        if self.libc.is_musl { self.search_as_musl(name, object) } else { self.search_as_glibc(name, object) }
    }

    fn search_as_glibc(&self, name: &str, object: Option<&Object>) -> Option<Hit<'a>> {
        let in_list = |list: Option<&str>, separators: &[char], owner| {
            let folders = list.filter(|list| !list.is_empty())?.split(separators);
            self.in_folders(name, folders.filter_map(|folder| self.expand(folder, owner)))
        };
        let runpath = object.and_then(|object| object.elf.dynamic.runpath.as_deref());
        // A RUNPATH turns off its own file's RPATH, and for that file's needs also the inherited ones.
        let mut owners = self.ancestors(object.filter(|_| runpath.is_none()));
        let by_rpath = owners.find_map(|owner| {
            let dynamic = &owner.elf.dynamic;
            in_list(dynamic.rpath.as_deref().filter(|_| dynamic.runpath.is_none()), &[':'], Some(owner))
        });
        by_rpath
            .or_else(|| in_list(self.library_path(), &[':', ';'], self.objects.first()))
            .or_else(|| in_list(runpath, &[':'], object))
            .or_else(|| self.in_system(name, object.is_some_and(|object| object.elf.dynamic.shuns_default_folders)))
    }

    /// The cache, and then the default folders.
    fn in_system(&self, name: &str, shuns_default_folders: bool) -> Option<Hit<'a>> {
        let is_default = |path: &str| self.libc.folders.iter().any(|folder| path.starts_with(&format!("{folder}/")));
        let open = |path: &str| self.open(path).filter(|_| !(shuns_default_folders && is_default(path)));
        let plain = self.in_folders(name, &self.libc.folders).filter(|_| !shuns_default_folders);
        let listed_in = |cache: &cache::Cache| open(cache.get(name)?.first()?);
        let cached = listed_in(self.loader.cache());
        if !self.loader.is_unfinished {
            return cached.or(plain);
        }

        let conf = self.loader.conf();
        let mut configured = Vec::from_iter(conf.iter().filter_map(|folder| open(&format!("{}/{name}", folder.path))));
        let is_cached = cached.is_some();
        let is_plain = |hit: &Hit<'_>| plain.as_ref().is_some_and(|plain| plain.found.path == hit.found.path);
        let has_rival = !configured.iter().all(is_plain);
        let chosen = cached.or_else(|| (has_rival || plain.is_none()).then(|| listed_in(self.loader.index()))?);
        let chosen = match chosen {
            Some(chosen) if has_rival || !is_plain(&chosen) => chosen,
            None if plain.is_none() => Hit { is_disregarded: true, ..configured.drain(..).next()? },
            _ => return plain,
        };
        // The image makes its own cache, so it needs what gives this file's folder its place in the order.
        let real = |folder: &str| self.loader.tree.resolve(folder).ok().map(|found| found.path);
        let folder = real(files::folder_of(&chosen.spelling));
        let settings = match conf.iter().find(|named| real(&named.path) == folder) {
            Some(named) => named.named_in.clone(),
            None => Vec::from_iter((is_cached && !is_default(&chosen.spelling)).then(|| cache::PATH.to_owned())),
        };
        Some(Hit { settings, ..chosen })
    }

    fn search_as_musl(&self, name: &str, object: Option<&Object>) -> Option<Hit<'a>> {
        let in_list = |list: &str| self.in_folders(name, list.split([':', '\n']).filter(|folder| !folder.is_empty()));
        let own_list = |owner: &Object| {
            let list = owner.elf.dynamic.runpath.as_ref().or(owner.elf.dynamic.rpath.as_ref())?;
            let Some(origin) = self.origin(owner) else { return Some(list.clone()).filter(|it| !it.contains('$')) };
            // Any other variable voids the whole list.
            let is_known =
                list.split('$').skip(1).all(|rest| rest.starts_with("ORIGIN") || rest.starts_with("{ORIGIN}"));
            is_known.then(|| list.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", origin))
        };
        let by_default = || {
            let hit = self.in_folders(name, &self.libc.folders)?;
            Some(Hit { settings: Vec::from_iter(self.libc.path_file.clone()), ..hit })
        };
        let by_own_lists = || self.ancestors(object).find_map(|owner| in_list(&own_list(owner)?));
        self.library_path().and_then(in_list).or_else(by_own_lists).or_else(by_default)
    }

    fn library_path(&self) -> Option<&str> {
        self.start.library_path.filter(|_| !self.start.is_privileged)
    }

    fn origin<'o>(&self, object: &'o Object) -> Option<&'o str> {
        (object.needed_by.is_some() || !self.start.is_privileged).then_some(&object.origin)
    }

    fn ancestors<'s>(&'s self, object: Option<&'s Object>) -> impl Iterator<Item = &'s Object> {
        std::iter::successors(object, |object| object.needed_by.map(|index| &self.objects[index]))
    }

    /// Replaces glibc's variables. `None` if the value of one is not known.
    fn expand(&self, text: &str, owner: Option<&Object>) -> Option<String> {
        let variables = [
            ("ORIGIN", owner.and_then(|owner| self.origin(owner))),
            ("LIB", Some(self.libc.lib())),
            ("PLATFORM", libc::names(self.loader.platform).platform),
        ];
        let mut pieces = text.split('$');
        let mut expanded = pieces.next()?.to_owned();
        for piece in pieces {
            let (name, rest) = piece.strip_prefix('{').and_then(|inner| inner.split_once('}')).unwrap_or_else(|| {
                piece.split_at(piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len()))
            });
            match variables.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => expanded.extend([(*value)?, rest]),
                None => expanded.extend(["$", piece]),
            }
            if expanded.len() > crate::elf::MAX_PATH {
                return None;
            }
        }
        Some(expanded)
    }

    fn in_folders(&self, name: &str, folders: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Hit<'a>> {
        folders.into_iter().find_map(|folder| match folder.as_ref() {
            "" => self.open(name),
            folder => self.open(&format!("{folder}/{name}")),
        })
    }

    fn open(&self, path: &str) -> Option<Hit<'a>> {
        let spelling =
            if path.starts_with('/') { path.to_owned() } else { format!("{}/{path}", self.start.working_folder) };
        let may_use = self.start.may_use;
        let found = self.loader.tree.resolve_as(&spelling, may_use).ok().filter(|found| may_use(found.entry));
        let found = found.or_else(|| self.loader.miss(&spelling))?;
        // glibc passes over a library for another machine. Any other fault ends the search.
        let elf = self.loader.elf(&found.path, found.entry);
        let is_foreign = matches!(elf, Ok(Some(elf)) if !elf.is_for(self.loader.platform));
        (self.libc.is_musl || !is_foreign).then_some(Hit {
            spelling,
            found,
            settings: Vec::new(),
            is_disregarded: false,
        })
    }
}
