//! `users` and `groups` of `[system]`.

use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::System;
use scratchkit_packages::Installed;
use scratchkit_tree::{Accounts, Builtin, Content, Entry, Group, Ids, Meta, OnConflict, Origin, Tree, User};
use std::collections::HashSet;

const NO_SHELL: &str = "/sbin/nologin";
pub(crate) const NO_HOME: &str = "/nonexistent";

/// The standard accounts and the definition's. One of the definition's replaces a standard one of its name or number.
pub fn declared(system: &System) -> Result<Accounts> {
    declared_beside(system, &Accounts::default())
}

/// The same, where a group may also have users of `base` as its members.
pub fn declared_beside(system: &System, base: &Accounts) -> Result<Accounts> {
    let mut accounts = Accounts::default();
    for group in &system.groups {
        let members = group.members.iter().map(|member| member.value.clone()).collect();
        add_group(&mut accounts, Group { name: group.name.0.0.clone(), gid: group.gid, members }).at(group.span)?;
    }
    for user in &system.users {
        let name = user.name.0.0.clone();
        let home = user.home.as_ref().map_or_else(|| format!("/home/{name}"), |home| home.to_string());
        let shell = user.shell.as_ref().map_or_else(|| NO_SHELL.to_owned(), |shell| shell.to_string());
        let ids = Ids { uid: user.uid, gid: user.gid.unwrap_or(user.uid) };
        add_user(&mut accounts, User { name, ids, home, shell }).at(user.span)?;
    }
    for (name, id, home) in [("root", 0, "/root"), ("nonroot", 65532, "/home/nonroot"), ("nobody", 65534, NO_HOME)] {
        if !accounts.users.iter().any(|user| user.name == name || user.ids.uid == id) {
            let ids = Ids { uid: id, gid: id };
            accounts.users.push(User { name: name.into(), ids, home: home.into(), shell: NO_SHELL.into() });
        }
    }
    accounts.users.sort_by_key(|user| user.ids.uid);
    // Those whose gid is their own uid choose first, so that group 0 is root's.
    let (own, shared): (Vec<&User>, Vec<&User>) = accounts.users.iter().partition(|user| user.ids.uid == user.ids.gid);
    for user in own.into_iter().chain(shared) {
        if !accounts.groups.iter().any(|group| group.gid == user.ids.gid || group.name == user.name) {
            accounts.groups.push(Group { name: user.name.clone(), gid: user.ids.gid, members: Vec::new() });
        }
    }
    accounts.groups.sort_by_key(|group| group.gid);
    for member in system.groups.iter().flat_map(|group| &group.members).filter(|it| base.user_named(it).is_err()) {
        accounts.user_named(member).at(member.span)?;
    }
    Ok(accounts)
}

fn add_user(accounts: &mut Accounts, user: User) -> Result<()> {
    user.ids.checked()?;
    let is_one_field = |text: &str| !text.contains(|c: char| c == ':' || c.is_control());
    ensure!(is_one_field(&user.home) && is_one_field(&user.shell), "passwd cannot hold a path with `:` or a line end");
    let twin = accounts.users.iter().find(|other| other.name == user.name || other.ids.uid == user.ids.uid);
    ensure!(
        twin.is_none(),
        "the name {} or the uid {} is taken",
        user.name,
        user.ids.uid,
        hint = "list each user once"
    );
    accounts.users.push(user);
    Ok(())
}

fn add_group(accounts: &mut Accounts, group: Group) -> Result<()> {
    Ids { uid: 0, gid: group.gid }.checked()?;
    let twin = accounts.groups.iter().find(|other| other.name == group.name || other.gid == group.gid);
    ensure!(twin.is_none(), "the name {} or the gid {} is taken", group.name, group.gid, hint = "list each group once");
    accounts.groups.push(group);
    Ok(())
}

/// Those of `all` that `system` itself lists, with the groups of its users.
pub fn stated(system: &System, all: &Accounts) -> Accounts {
    let users =
        Vec::from_iter(all.users.iter().filter(|user| system.users.iter().any(|it| it.name.0.0 == user.name)).cloned());
    let is_stated = |group: &&Group| {
        system.groups.iter().any(|it| it.name.0.0 == group.name) || users.iter().any(|user| user.name == group.name)
    };
    Accounts { groups: all.groups.iter().filter(is_stated).cloned().collect(), users }
}

/// Makes the tree's passwd and group have `wanted`, also where a source has put its own files there. An account of the
/// same name or number gives way, but a group keeps its members.
pub fn ensure_present(tree: &mut Tree, wanted: &Accounts) -> Result<()> {
    let before = Accounts::of(tree)?;
    let mut after = before.clone();
    for user in &wanted.users {
        let is_rival = |other: &User| other.name == user.name || other.ids.uid == user.ids.uid;
        let place = after.users.iter().position(is_rival).unwrap_or(after.users.len());
        // Groups list names, and the uid keeps its groups under the new one.
        if let Some(former) = after.users.iter().find(|other| other.ids.uid == user.ids.uid) {
            let members = after.groups.iter_mut().flat_map(|group| &mut group.members);
            members.filter(|member| **member == former.name).for_each(|member| member.clone_from(&user.name));
        }
        after.users.retain(|other| !is_rival(other));
        after.users.insert(place, user.clone());
    }
    for group in &wanted.groups {
        let is_rival = |other: &Group| other.name == group.name || other.gid == group.gid;
        let place = after.groups.iter().position(is_rival).unwrap_or(after.groups.len());
        let mut members = after.groups.get(place).map(|other| other.members.clone()).unwrap_or_default();
        members.extend(Vec::from_iter(group.members.iter().filter(|member| !members.contains(member)).cloned()));
        after.groups.retain(|other| !is_rival(other));
        after.groups.insert(place, Group { members, ..group.clone() });
    }
    rewrite(tree, &before, &after)
}

/// Makes the tree's passwd and group say that the uid has this gid, and no other group. If it has no account, it gets
/// the name that `known` has for it.
pub fn ensure_only_group(tree: &mut Tree, ids: Ids, known: &Accounts) -> Result<()> {
    let before = Accounts::of(tree)?;
    let mut after = before.clone();
    if before.user(ids.uid).is_none() {
        let account = known.user(ids.uid).filter(|user| before.user_named(&user.name).is_err());
        let name = account.map_or_else(|| format!("user{}", ids.uid), |user| user.name.clone());
        // Runtimes set HOME to the root for a user without an account, and a home that is not there would be worse.
        let home = account.map(|user| user.home.as_str()).filter(|home| tree.resolve(home).is_ok()).unwrap_or("/");
        after.users.push(User { name, ids, home: home.to_owned(), shell: NO_SHELL.to_owned() });
    }
    let user = after.users.iter_mut().find(|user| user.ids.uid == ids.uid).expect("it has an account now");
    user.ids.gid = ids.gid;
    for group in after.groups.iter_mut().filter(|group| group.gid != ids.gid) {
        group.members.retain(|member| *member != user.name);
    }
    if before.groups.iter().all(|group| group.gid != ids.gid) {
        let is_free = |name: &String| before.groups.iter().all(|group| group.name != *name);
        let name = known.groups.iter().find(|group| group.gid == ids.gid).map(|group| group.name.clone());
        let name = name.filter(is_free).unwrap_or_else(|| format!("group{}", ids.gid));
        after.groups.push(Group { name, gid: ids.gid, members: Vec::new() });
    }
    rewrite(tree, &before, &after)
}

fn rewrite(tree: &mut Tree, before: &Accounts, after: &Accounts) -> Result<()> {
    for (path, old, new) in
        [("/etc/passwd", before.passwd(), after.passwd()), ("/etc/group", before.group(), after.group())]
    {
        if old != new {
            // An account that stays keeps its line, with the fields that we do not read.
            let (text, unchanged) = (Installed::text(tree, path)?, HashSet::<&str>::from_iter(old.lines()));
            let written = |line: &str| text.lines().find(|it| it.split(':').next() == line.split(':').next());
            let lines = new.lines().map(|line| written(line).filter(|_| unchanged.contains(line)).unwrap_or(line));
            let new = String::from_iter(lines.flat_map(|line| [line, "\n"]));
            let mut file = Entry::file(Content::memory(new.into_bytes()), 0o644, &Origin::builtin(Builtin::Accounts));
            if let Some(Meta { mode, uid, gid, .. }) = tree.resolve(path).ok().map(|found| found.entry.meta.clone()) {
                file.meta = Meta { uid, gid, ..Meta::with_mode(mode) };
            }
            tree.insert(&path.parse()?, file, OnConflict::Replace)?;
        }
    }
    Ok(())
}
