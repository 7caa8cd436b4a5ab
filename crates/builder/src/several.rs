//! What the calls that take several definitions share.

use crate::definition::Definition;
use scratchkit_common::{Observer, Result, Task, threads};
use scratchkit_definition::Files;
use scratchkit_oci::Platform;
use std::collections::BTreeSet;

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
