//! The commands that tell about files and accounts.

use super::files::for_each;
use crate::call::{Call, Status, status};
use crate::machine::Machine;
use crate::options::Options;
use crate::text::{self, UNKNOWN};
use scratchkit_tree::{Accounts, Kind};

pub(super) fn ls(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "").only("1 A a d L v U b l n")?;
    let (here, mut is_whole) = ([".".to_owned()], true);
    for name in if options.operands.is_empty() { &here } else { &options.operands[..] } {
        let path = call.path(name);
        if options.has("l n") {
            // Scripts read the owner from it. The rest is not modelled.
            let meta = call.machine.find(&path).filter(|(_, it)| !it.is_folder() || options.has("d"))?.1.meta.clone();
            let user = call
                .machine
                .user(&meta.uid.to_string())
                .filter(|_| !options.has("n"))
                .map_or(meta.uid.to_string(), |it| it.name);
            let group = call
                .machine
                .group(&meta.gid.to_string())
                .filter(|_| !options.has("n"))
                .map_or(meta.gid.to_string(), |it| it.name);
            call.print_line(format!("- 1 {user} {group} 0 Jan 1 2000 {name}"));
        } else if call.machine.is_folder(&path) && !options.has("d") {
            let names = call.machine.list(&path);
            names
                .iter()
                .filter(|name| !name.starts_with('.') || options.has("A a"))
                .for_each(|name| call.print_line(name));
        } else if call.machine.find(&path).is_some() || call.machine.find_link(&path).is_some() && !options.has("L") {
            call.print_line(name);
        } else {
            is_whole = false;
        }
    }
    status(is_whole)
}

pub(super) fn readlink(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "").only("f e m n q s canonicalize canonicalize-existing")?;
    for_each(call, &options.operands, |call, path| {
        let target = match call.machine.find_link(path).map(|(_, entry)| &entry.kind) {
            _ if options.has("e canonicalize-existing") => {
                call.machine.find(path).map(|(path, _)| Machine::spell(&path))
            }
            _ if call.name == "realpath" || options.has("f m canonicalize") => {
                call.machine.destination(path).as_ref().map(Machine::spell)
            }
            Some(Kind::Symlink(target)) => Some(text::decode(target)),
            _ => None,
        };
        target.map(|target| call.print_line(target)).is_some()
    })
}

pub(super) fn stat(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "c format").only("c format L dereference")?;
    let format = options.value("c format").unwrap_or("%?");
    for_each(call, &options.operands, |call, path| {
        let Some(meta) = call.machine.find(path).map(|(_, entry)| entry.meta.clone()) else { return false };
        let mut pieces = format.split('%');
        let mut line = pieces.next().unwrap_or_default().to_owned();
        for (letter, rest) in pieces.filter_map(|piece| piece.split_at_checked(1)) {
            let value = match letter {
                "a" => Some(format!("{:o}", meta.mode)),
                "u" => Some(meta.uid.to_string()),
                "g" => Some(meta.gid.to_string()),
                "U" => call.machine.user(&meta.uid.to_string()).map(|user| user.name),
                "G" => call.machine.group(&meta.gid.to_string()).map(|group| group.name),
                _ => None,
            };
            line += &(value.unwrap_or(UNKNOWN.into()) + rest);
        }
        call.print_line(line);
        true
    })
}

/// Only its status is modelled.
pub(super) fn cmp(call: &mut Call<'_>) -> Status {
    match &call.inputs(&Options::parse(call.arguments, "").operands)[..] {
        [(_, Some(first)), (_, Some(second))] => status(first == second && !first.contains(UNKNOWN)),
        _ => Some(2),
    }
}

pub(super) fn getent(call: &mut Call<'_>) -> Status {
    let (database, keys) = call.arguments.split_first().filter(|(name, _)| *name == "passwd" || *name == "group")?;
    let found = match &**database {
        _ if keys.is_empty() => call.machine.accounts.clone(),
        "passwd" => {
            Accounts { users: keys.iter().filter_map(|key| call.machine.user(key)).collect(), groups: Vec::new() }
        }
        _ => Accounts { groups: keys.iter().filter_map(|key| call.machine.group(key)).collect(), users: Vec::new() },
    };
    call.output = if database == "passwd" { found.passwd() } else { found.group() };
    Some(if call.output.is_empty() { 2 } else { 0 })
}

pub(super) fn id(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "");
    let Some(user) = call.machine.user(options.operands.first().map_or("0", String::as_str)) else {
        return status(false);
    };
    let gids = if options.has("G groups") { call.machine.accounts.login(user.ids).groups } else { vec![user.ids.gid] };
    let mut show = |gid: &u32| {
        let group = call.machine.group(&gid.to_string()).filter(|_| options.has("n name"));
        group.map_or(gid.to_string(), |group| group.name)
    };
    let line = match () {
        () if options.has("g G group groups") => Vec::from_iter(gids.iter().map(&mut show)).join(" "),
        () if options.has("n name") => user.name,
        () if options.has("u user") => user.ids.uid.to_string(),
        () => format!("uid={}({}) gid={}", user.ids.uid, user.name, user.ids.gid),
    };
    call.print_line(line);
    status(true)
}
