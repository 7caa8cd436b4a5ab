//! What the calls that take several definitions share.

use crate::definition::Definition;
use scratchkit_common::{Error, Observer, Result, Task, error, threads};
use scratchkit_definition::Files;
use scratchkit_oci::Platform;
use std::collections::BTreeSet;

/// A broken base fails every definition alike.
const EXPLAINED: usize = 5;

/// Takes from each definition the variables that it does not use, unless none of them does: only that is a slip.
pub(crate) fn with_own_vars(definitions: &[Definition]) -> Result<Vec<Definition>> {
    if definitions.len() == 1 || definitions.iter().all(|definition| definition.vars.is_empty()) {
        return Ok(definitions.to_vec());
    }
    let unused = threads::map_waiting(definitions, threads::budget(), |it| Ok(unused_vars(it)))?;
    let both = || definitions.iter().zip(&unused);
    let used =
        BTreeSet::from_iter(both().flat_map(|(it, unused)| it.vars.keys().filter(|name| !unused.contains(name))));
    let trimmed = both().map(|(definition, unused)| {
        let mut definition = definition.clone();
        definition.vars.retain(|name, _| !(unused.contains(name) && used.contains(name)));
        definition
    });
    Ok(trimmed.collect())
}

/// None for a definition that cannot be read, which fails again in its turn.
pub(crate) fn unused_vars(definition: &Definition) -> Vec<String> {
    definition
        .with_files(|files| files.unused_vars(&definition.vars, any_platform(definition, files)?))
        .unwrap_or_default()
}

/// For reading what all platforms have in common.
pub(crate) fn any_platform(definition: &Definition, files: &Files) -> Result<Platform> {
    let listed = || files.platforms(&definition.vars).ok()?.first().copied();
    definition.platforms.first().copied().or_else(listed).map_or_else(Platform::of_this_machine, Ok)
}

/// All values, or an error that names each definition that failed. `verb` is what could not be done.
pub(crate) fn all_or_failures<T>(
    definitions: &[Definition],
    results: Vec<Result<T>>,
    verb: &str,
    consequence: &str,
) -> Result<Vec<T>> {
    let failures = definitions.iter().zip(&results);
    let failures =
        Vec::from_iter(failures.filter_map(|(it, result)| Some((it.path().display(), result.as_ref().err()?))));
    if failures.is_empty() || definitions.len() == 1 {
        return results.into_iter().collect();
    }
    let (count, total) = (failures.len(), definitions.len());
    let names = Vec::from_iter(failures.iter().map(|(path, _)| path.to_string())).join(", ");
    let explained = failures.iter().take(EXPLAINED);
    let explained =
        explained.flat_map(|(path, error)| Error::clone(error).context(format!("cannot {verb} {path}")).lines());
    Err(error!("{count} of {total} definitions failed{consequence}: {names}").with_details(explained))
}

/// Where there are several, starts each line with the definition that it is about.
pub(crate) struct About<'a> {
    start: String,
    observer: &'a dyn Observer,
}

impl<'a> About<'a> {
    pub(crate) fn new(definition: &Definition, among: &[Definition], observer: &'a dyn Observer) -> Self {
        let start = if among.len() > 1 { format!("{}: ", definition.path().display()) } else { String::new() };
        Self { start, observer }
    }
}

impl Observer for About<'_> {
    fn note(&self, text: &str) {
        self.observer.note(&format!("{}{text}", self.start));
    }

    fn warn(&self, text: &str) {
        self.observer.warn(&format!("{}{text}", self.start));
    }

    fn expect(&self, task: Task, bytes: u64) {
        self.observer.expect(task, bytes);
    }

    fn advance(&self, task: Task, bytes: u64) {
        self.observer.advance(task, bytes);
    }

    fn compiler_output(&self, line: &str) {
        self.observer.compiler_output(line);
    }
}
