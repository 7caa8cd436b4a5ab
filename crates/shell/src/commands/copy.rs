//! The commands that take sources and a destination: `cp`, `mv`, `ln` and `install`.

use super::files::{for_each, relative, set_mode};
use crate::call::{Call, Status, status};
use crate::options::Options;
use crate::text::base_name;
use scratchkit_tree::{Kind, Meta};

/// Does `work` for each source, as it is written, and the path that it goes to.
fn for_each_pair(
    call: &mut Call<'_>,
    options: &Options,
    mut work: impl FnMut(&mut Call<'_>, &str, &str) -> bool,
) -> Status {
    let (destination, sources) = match (options.value("t target-directory"), &options.operands[..]) {
        (Some(folder), sources) => (call.path(folder), sources),
        (None, [_]) if call.name == "ln" => (call.path("."), &options.operands[..]),
        (None, [sources @ .., last]) => (call.path(last), sources),
        (None, []) => return status(false),
    };
    let is_link = call.machine.find_link(&destination).is_some_and(|(_, entry)| !entry.is_folder());
    let stays_outside =
        options.has("T no-target-directory") || call.name == "ln" && is_link && options.has("n no-dereference");
    let is_folder = call.machine.is_folder(&destination) && !stays_outside || destination.ends_with('/');
    status(sources.iter().fold(!sources.is_empty(), |all, source| {
        let to = if is_folder { format!("{destination}/{}", base_name(source)) } else { destination.clone() };
        work(call, source, &to) & all
    }))
}

/// Copies the entry at `from` and all below it.
fn copy_tree(call: &mut Call<'_>, from: &str, to: &str, keeps_metadata: bool) -> bool {
    let entries = call.machine.walk(from);
    let mut is_whole = !entries.is_empty();
    for (path, entry) in entries {
        let place = format!("{to}{}", path.get(from.trim_end_matches('/').len()..).unwrap_or_default());
        let fresh = Meta::with_mode(entry.meta.mode & 0o777 & !call.umask);
        let meta = if keeps_metadata {
            entry.meta
        } else {
            call.machine.find(&place).map_or(fresh, |(_, old)| old.meta.clone())
        };
        is_whole &= match entry.kind {
            Kind::Folder(_) => call.machine.make_folder(&place, 0) && call.machine.change(&place, |old, _| *old = meta),
            // Entries that share one content are hard links.
            Kind::File(content) => {
                let content = call.machine.copy_of(&content);
                call.machine.put(&place, Kind::File(content), meta)
            }
            other => call.machine.put(&place, other, Meta::with_mode(0o777)),
        };
    }
    is_whole
}

fn followed(call: &Call<'_>, path: &str) -> String {
    call.machine.destination(path).map_or_else(|| path.to_owned(), |path| crate::Machine::spell(&path))
}

pub(super) fn cp(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "t target-directory S suffix");
    let is_recursive = options.has("r R a recursive archive");
    let keeps_links = (is_recursive || options.has("d P no-dereference")) && !options.has("L H dereference");
    for_each_pair(call, &options, |call, source, to| {
        let from = if keeps_links { call.path(source) } else { followed(call, &call.path(source)) };
        match () {
            () if options.has("n no-clobber") && call.machine.find_link(to).is_some() => true,
            () if options.has("s symbolic-link") => call.machine.link(to, source),
            () if from.starts_with("/dev/") => {
                call.machine.write(to, &call.machine.read(&from).unwrap_or_default(), 0o644)
            }
            () if !is_recursive && call.machine.find_link(&from).is_some_and(|(_, entry)| entry.is_folder()) => false,
            () => copy_tree(call, &from, &followed(call, to), options.has("p a preserve archive")),
        }
    })
}

pub(super) fn mv(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "t target-directory S suffix");
    for_each_pair(call, &options, |call, source, to| {
        let from = call.path(source);
        let [old, new] = [&*from, to].map(|path| call.machine.find_link(path).map(|(place, _)| place));
        let stays = new.is_some() && (old == new || options.has("n no-clobber"));
        stays || copy_tree(call, &from, to, true) && call.machine.remove(&from)
    })
}

pub(super) fn ln(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "t target-directory S suffix");
    for_each_pair(call, &options, |call, source, to| match () {
        () if call.machine.find_link(to).is_some() && !options.has("f force b backup") => false,
        () if options.has("r relative") => {
            call.machine.link(to, &relative(&followed(call, to), &followed(call, &call.path(source))))
        }
        () if options.has("s symbolic") => call.machine.link(to, source),
        () => {
            let entry = call.machine.find_link(&call.path(source)).map(|(_, entry)| entry.clone());
            entry.is_some_and(|entry| !entry.is_folder() && call.machine.put(to, entry.kind, entry.meta))
        }
    })
}

pub(super) fn install(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "t target-directory m mode o owner g group S suffix");
    let finish = |call: &mut Call<'_>, path: &str| {
        let [user, group] = ["o owner", "g group"].map(|names| options.value(names).unwrap_or_default());
        call.machine.set_owner(path, user, group) && set_mode(call, path, options.value("m mode").unwrap_or("755"))
    };
    if options.has("d directory") {
        return for_each(call, &options.operands, |call, path| {
            call.machine.make_folder(path, 0o755) && finish(call, path)
        });
    }
    for_each_pair(call, &options, |call, source, to| {
        let from = followed(call, &call.path(source));
        (if from == "/dev/null" { call.machine.write(to, "", 0) } else { copy_tree(call, &from, to, false) })
            && finish(call, to)
    })
}
