//! Making and removing files, and changing their modes and owners.

use super::mode;
use crate::call::{Call, Status, status};
use crate::options::Options;
use crate::text::folder_name;
use scratchkit_tree::Kind;

/// Does `work` for each name's path, also after a failure.
pub(super) fn for_each(
    call: &mut Call<'_>,
    names: &[String],
    mut work: impl FnMut(&mut Call<'_>, &str) -> bool,
) -> Status {
    status(names.iter().fold(true, |all, name| work(call, &call.path(name)) & all))
}

pub(super) fn set_mode(call: &mut Call<'_>, path: &str, text: &str) -> bool {
    mode::apply(text, 0, false).is_some()
        && call
            .machine
            .change(path, |meta, is_folder| meta.mode = mode::apply(text, meta.mode, is_folder).unwrap_or(meta.mode))
}

pub(super) fn mkdir(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "m mode");
    for_each(call, &options.operands, |call, path| {
        if call.machine.find_link(path).is_some() {
            return options.has("p parents") && call.machine.is_folder(path);
        }
        call.machine.make_folder(path, 0o777 & !call.umask)
            && options.value("m mode").is_none_or(|it| set_mode(call, path, it))
    })
}

pub(super) fn rmdir(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "");
    for_each(call, &options.operands, |call, path| {
        let is_folder = call.machine.find_link(path).is_some_and(|(_, entry)| entry.is_folder());
        is_folder
            && (call.machine.list(path).is_empty() && call.machine.remove(path)
                || options.has("ignore-fail-on-non-empty"))
    })
}

pub(super) fn rm(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "");
    for_each(call, &options.operands, |call, path| match call.machine.find_link(path) {
        Some((_, entry)) => (!entry.is_folder() || options.has("r R recursive")) && call.machine.remove(path),
        None => options.has("f force"),
    })
}

pub(super) fn touch(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "d date r reference t");
    for_each(call, &options.operands, |call, path| {
        call.machine.find(path).is_some()
            || options.has("c no-create")
            || call.machine.write(path, "", 0o666 & !call.umask)
    })
}

/// The names are counted, so that they are the same in every build.
pub(super) fn mktemp(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "p suffix");
    let template = options.operands.first().filter(|_| !options.has("t tmpdir p")).map_or("/tmp/tmp", String::as_str);
    let name = (0..10_000)
        .map(|it| format!("{template}.{it}"))
        .find(|name| call.machine.find_link(&call.path(name)).is_none())?;
    let path = call.path(&name);
    call.print_line(name);
    status(match () {
        () if options.has("u dry-run") => true,
        () if options.has("d directory") => call.machine.make_folder(&path, 0o700),
        () => call.machine.write(&path, "", 0o600),
    })
}

/// With `-R`, also all below them but links.
fn targets(call: &Call<'_>, options: &Options, names: &[String]) -> Vec<String> {
    let below = |name: &String| match options.has("R recursive") {
        true => call
            .machine
            .walk(&call.path(name))
            .into_iter()
            .skip(1)
            .filter(|(_, it)| !matches!(it.kind, Kind::Symlink(_)))
            .collect(),
        false => Vec::new(),
    };
    names
        .iter()
        .flat_map(|name| [name.clone()].into_iter().chain(below(name).into_iter().map(|(path, _)| path)))
        .collect()
}

pub(super) fn chmod(call: &mut Call<'_>) -> Status {
    // A mode such as `-x` looks like an option.
    let removal = call
        .arguments
        .iter()
        .find(|word| word.starts_with('-') && word.len() > 1 && word[1..].chars().all(|c| "rwxst".contains(c)));
    let options = Options::parse(call.arguments, "reference");
    let reference = options
        .value("reference")
        .map(|name| call.machine.find(&call.path(name)).map(|(_, it)| format!("{:05o}", it.meta.mode)));
    let (text, names) = match reference.or(removal.cloned().map(Some)) {
        Some(None) => return status(false),
        Some(Some(text)) => (text, &options.operands[..]),
        None => options.operands.split_first().map(|(text, names)| (text.clone(), names))?,
    };
    for_each(call, &targets(call, &options, names), |call, path| set_mode(call, path, &text))
}

pub(super) fn chown(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "reference from");
    let (owner, names) = match options.value("reference").map(|name| call.machine.find(&call.path(name))) {
        Some(None) => return status(false),
        Some(Some((_, it))) => (format!("{}:{}", it.meta.uid, it.meta.gid), &options.operands[..]),
        None if call.name == "chgrp" => {
            options.operands.split_first().map(|(group, names)| (format!(":{group}"), names))?
        }
        None => options.operands.split_first().map(|(owner, names)| (owner.clone(), names))?,
    };
    let dotted = owner.split_once('.').filter(|_| call.machine.user(&owner).is_none());
    let (user, group) = match owner.split_once(':').or(dotted) {
        Some((user, "")) => (user, call.machine.user(user).map(|it| it.ids.gid.to_string()).unwrap_or_default()),
        Some((user, group)) => (user, group.to_owned()),
        None => (&*owner, String::new()),
    };
    for_each(call, &targets(call, &options, names), |call, path| {
        let is_link = call.machine.find_link(path).is_some_and(|(_, entry)| matches!(entry.kind, Kind::Symlink(_)));
        is_link && options.has("h no-dereference") || call.machine.set_owner(path, user, &group)
    })
}

/// `target` as a link at `path` must spell it, to be relative.
pub(super) fn relative(path: &str, target: &str) -> String {
    let names = |path| Vec::from_iter(str::split(path, '/').filter(|name| !name.is_empty()));
    let (from, to) = (names(folder_name(path)), names(target));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    [&vec![".."; from.len() - shared], &to[shared..]].concat().join("/")
}
