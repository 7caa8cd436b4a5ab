//! Whether a program's libraries load, and the cure if not.

use super::container::{Container, EXECUTE, READ};
use super::symbols::{Unbound, explain_unbound};
use crate::elf::Elf;
use crate::finding::{Checked, Finding};
use crate::loader::{Cause, Fault, Loader, Object, Preload, Process, Start, unbound};
use scratchkit_definition::Check;
use scratchkit_tree::{Entry, ImagePath, Resolved};
use std::sync::Arc;

const SETUID: u32 = 0o4000;
const SETGID: u32 = 0o2000;

/// What gets loaded with a file, which comes first, and what goes wrong.
pub(crate) struct Loaded {
    pub(crate) objects: Vec<Object>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) preloads: Vec<Preload>,
    pub(crate) is_musl: bool,
}

impl Loaded {
    pub(crate) fn unbound(&self) -> Vec<Unbound> {
        let of = |index| unbound(&self.objects, index, self.is_musl).into_iter().map(move |import| (index, import));
        (0..self.objects.len()).flat_map(of).collect()
    }
}

impl Container<'_> {
    pub(crate) fn load(&self, path: &ImagePath, entry: &Entry, elf: Arc<Elf>) -> Loaded {
        let start = Start {
            library_path: self.run.var("LD_LIBRARY_PATH"),
            preload: self.run.var("LD_PRELOAD"),
            working_folder: &self.run.working_dir,
            may_use: &|entry| self.may(if entry.is_folder() { EXECUTE } else { READ }, entry),
            is_privileged: self.gains_privileges(entry),
        };
        let Process { objects, faults, preloads, libc, .. } = Process::new(self.loader, &start, Some((path, elf)));
        Loaded { objects, faults, preloads, is_musl: libc.is_musl }
    }

    pub(crate) fn check_libraries(&self, program: &Resolved<'_>, elf: Arc<Elf>) -> Checked {
        self.started.borrow_mut().insert(program.path.clone());
        let loaded = self.load(&program.path, program.entry, elf);
        let Some(first) = loaded.faults.first() else { return self.check_symbols(&loaded) };
        let name = first.name.as_str();
        match self.loader.anywhere(name).filter(|_| matches!(first.cause, Cause::Missing)) {
            Some(found) if self.resolve(found.path.to_string()).is_err() || !self.may(READ, found.entry) => {
                let cause = self.resolve(found.path.to_string()).err();
                let cause = cause.map_or_else(|| self.denied("read", &found), |closed| self.unreachable(&closed));
                let message = format!("{} needs {name}, and {}", program.path, cause.message);
                Err(Finding::new(Check::MissingLibrary, message, cause.hint).into())
            }
            Some(found) if self.gains_privileges(program.entry) => {
                let message = format!(
                    "{} needs {name}, and gains privileges, so its loader ignores LD_LIBRARY_PATH and $ORIGIN",
                    program.path
                );
                let folder = found.links.first().unwrap_or(&found.path).parent();
                Err(Finding::new(
                    Check::MissingLibrary,
                    message,
                    format!("name {folder} in a file /etc/ld.so.conf.d/NAME.conf"),
                )
                .into())
            }
            _ => Err(explain(self.loader, &program.path, &loaded.faults)),
        }
    }

    /// Only those without which the program does not start. The audit reports the functions that fail when called.
    fn check_symbols(&self, loaded: &Loaded) -> Checked {
        let binds_all = loaded.is_musl || self.run.var("LD_BIND_NOW").is_some_and(|value| !value.is_empty());
        let mut unbound = loaded.unbound();
        unbound.retain(|(_, import)| binds_all || !import.is_lazy);
        explain_unbound(&loaded.objects, &unbound).map_or(Ok(()), |finding| Err(finding.into()))
    }

    fn gains_privileges(&self, program: &Entry) -> bool {
        let meta = &program.meta;
        meta.mode & SETUID != 0 && meta.uid != self.user.ids.uid
            || meta.mode & SETGID != 0 && meta.gid != self.user.ids.gid
            || meta.xattrs.contains_key("security.capability") && self.user.ids.uid != 0
    }
}

/// The first of `faults`, and the names of the other missing libraries, so that one edit can cure them all.
pub(crate) fn explain(loader: &Loader<'_>, program: &ImagePath, faults: &[Fault]) -> Box<Finding> {
    let Fault { needed_by, name, cause } = &faults[0];
    let through = if needed_by == program { String::new() } else { format!(" (through {needed_by})") };
    let (check, text, cure) = match cause {
        Cause::Missing => {
            let mut others: Vec<&str> =
                faults.iter().filter(|it| matches!(it.cause, Cause::Missing)).map(|it| it.name.as_str()).collect();
            others.retain(|other| other != name);
            others.sort_unstable();
            others.dedup();
            let others =
                if others.is_empty() { String::new() } else { format!("; also missing: {}", others.join(", ")) };
            let (place, cure) = whereabouts(loader, name);
            (Check::MissingLibrary, format!("{name}{through}, which {place}{others}"), cure)
        }
        Cause::Unusable(path, cause) => (
            Check::MissingLibrary,
            format!("{name}{through}, and {path} {cause}"),
            "replace it with the library".to_owned(),
        ),
        Cause::Version { wanted, library, defined } => {
            let has = defined.newest_like(wanted).map_or("lacks it".to_owned(), |newest| format!("has up to {newest}"));
            let cure =
                format!("take {name} from the release that the program was built on, or build it on an older one");
            (Check::MissingVersion, format!("the version {wanted} of {name}{through}, and {library} {has}"), cure)
        }
    };
    Finding::new(check, format!("{program} needs {text}"), cure).into()
}

/// Where a library is that was not found, and the cure.
pub(crate) fn whereabouts(loader: &Loader<'_>, name: &str) -> (String, String) {
    let Some(found) = loader.anywhere(name) else {
        let cure = "add its package with `deb`, set `libs = true` on the program's source, or add the library";
        return ("is not in the image".to_owned(), cure.to_owned());
    };
    let named = found.links.first().unwrap_or(&found.path);
    match loader.elf(&found.path, found.entry) {
        Ok(Some(elf)) if !elf.is_for(loader.platform) => {
            (format!("at {named} is built for {}", elf.architecture()), format!("add its {} build", loader.platform))
        }
        _ => (
            format!("is in {}, where its loader does not look", named.parent()),
            "move it to /usr/lib, or name its folder in LD_LIBRARY_PATH or, for glibc, in /etc/ld.so.conf".to_owned(),
        ),
    }
}
