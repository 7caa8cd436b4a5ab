//! Says which symbols a program or a plug-in lacks.

use crate::elf::imports::Import;
use crate::finding::Finding;
use crate::loader::Object;
use scratchkit_definition::Check;

/// How many further names a message lists.
const SHOWN: usize = 5;

/// An import that nothing defines, and the index of the object that has it.
pub(crate) type Unbound = (usize, Import);

/// `None` if nothing is unbound. The first of `objects` is the file that the finding is about.
pub(crate) fn explain_unbound(objects: &[Object], unbound: &[Unbound]) -> Option<Finding> {
    let ((index, first), others) = unbound.split_first()?;
    let (object, name) = (&objects[*index], |import: &Import| match &import.version {
        Some(version) => format!("{}@{version}", import.name),
        None => import.name.clone(),
    });
    let through = if *index == 0 { String::new() } else { format!(" (through {})", object.path) };
    let needs = &object.elf.dynamic.needed_versions;
    let expected = needs.iter().find(|(_, versions)| first.version.as_ref().is_some_and(|it| versions.contains(it)));
    let libraries = expected.map_or_else(|| object.elf.dynamic.needed.join(", "), |(library, _)| library.clone());
    let libraries = if libraries.is_empty() { libraries } else { format!(" (it is linked with {libraries})") };

    let mut message = format!(
        "{} needs the symbol {}{through}, which no file that is loaded with it defines{libraries}",
        objects[0].path,
        name(first)
    );
    if !others.is_empty() {
        let shown = Vec::from_iter(others.iter().take(SHOWN).map(|(_, import)| name(import)));
        let rest = if others.len() > SHOWN { format!(" and {} more", others.len() - SHOWN) } else { String::new() };
        message += &format!("; also missing: {}{rest}", shown.join(", "));
    }
    let hint = format!("use the libraries that {} was built with, or build it with those of the image", object.path);
    Some(Finding::new(Check::MissingSymbol, message, hint))
}
