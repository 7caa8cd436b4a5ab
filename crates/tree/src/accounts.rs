//! Users and groups: the lines of passwd and group, and the numbers that names stand for.

use crate::{Meta, Tree};
use scratchkit_common::{Context, Error, Result, ensure, error, spelling, text};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ids {
    pub uid: u32,
    pub gid: u32,
}

impl Ids {
    /// Docker, Kubernetes and runc accept no larger uid or gid.
    pub const MAX: u32 = i32::MAX as u32;
    pub const ROOT: Self = Self { uid: 0, gid: 0 };

    pub fn checked(self) -> Result<Self> {
        ensure!(self.uid.max(self.gid) <= Self::MAX, "a uid or gid may be at most {}", Self::MAX);
        Ok(self)
    }
}

/// A line of passwd.
#[derive(Clone, PartialEq)]
pub struct User {
    pub name: String,
    pub ids: Ids,
    pub home: String,
    pub shell: String,
}

/// A line of group.
#[derive(Clone)]
pub struct Group {
    pub name: String,
    pub gid: u32,
    pub members: Vec<String>,
}

/// Where two entries have the same name or number, the first counts.
#[derive(Clone, Default)]
pub struct Accounts {
    pub users: Vec<User>,
    pub groups: Vec<Group>,
}

/// Who a process runs as.
#[derive(Clone, Debug, PartialEq)]
pub struct RunAs {
    pub ids: Ids,
    /// Supplementary groups.
    pub groups: Vec<u32>,
    pub home: String,
}

impl RunAs {
    /// With no other groups.
    pub fn only(ids: Ids) -> Self {
        Self { ids, groups: Vec::new(), home: "/".to_owned() }
    }

    /// The `rwx` bits that apply to this user.
    pub fn access(&self, meta: &Meta) -> u32 {
        let in_group = meta.gid == self.ids.gid || self.groups.contains(&meta.gid);
        let shift = match (meta.uid == self.ids.uid, in_group) {
            (true, _) => 6,
            (false, true) => 3,
            (false, false) => 0,
        };
        meta.mode >> shift & 0o7
    }
}

impl Accounts {
    /// Those of the tree's /etc/passwd and /etc/group, which need not exist.
    pub fn of(tree: &Tree) -> Result<Self> {
        let read = |path: &str| -> Result<String> {
            let content = tree.resolve(path).ok().and_then(|found| found.entry.content());
            let bytes = content.map(|content| content.read_at_most(text::MAX_FILE_SIZE)).transpose();
            let bytes = bytes.with_context(|| format!("cannot read the image's {path}"))?;
            Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
        };
        Ok(Self::parse(&read("/etc/passwd")?, &read("/etc/group")?))
    }

    /// Like a runtime, this passes over lines that it does not understand.
    pub fn parse(passwd: &str, group_file: &str) -> Self {
        let user = |line: &str| match *line.split(':').collect::<Vec<_>>() {
            [name, _, uid, gid, _, home, ref rest @ ..] => {
                let ids = Ids { uid: uid.parse().ok()?, gid: gid.parse().ok()? };
                Some(User { name: name.into(), ids, home: home.into(), shell: rest.concat() })
            }
            _ => None,
        };
        let group = |line: &str| match *line.split(':').collect::<Vec<_>>() {
            [name, _, gid, ref rest @ ..] => {
                let members = rest.concat().split_terminator(',').map(str::to_owned).collect();
                Some(Group { name: name.into(), gid: gid.parse().ok()?, members })
            }
            _ => None,
        };
        Self {
            users: passwd.lines().filter_map(user).collect(),
            groups: group_file.lines().filter_map(group).collect(),
        }
    }

    /// Adds `others`, which count only for the names and numbers that these lack.
    pub fn or(mut self, others: &Self) -> Self {
        self.users.extend_from_slice(&others.users);
        self.groups.extend_from_slice(&others.groups);
        self
    }

    /// Reads a definition's `USER` or `USER:GROUP`. A number needs no account; without one, its group is the same number.
    pub fn resolve(&self, text: &str) -> Result<Ids> {
        let (user, group) = text.split_once(':').map_or((text, None), |(user, group)| (user, Some(group)));
        let mut ids = match user.parse::<u32>() {
            Ok(uid) => self.user(uid).map_or(Ids { uid, gid: uid }, |user| user.ids),
            Err(_) => self.user_named(user)?.ids,
        };
        if let Some(group) = group {
            let named = || self.groups.iter().find(|known| known.name == group).map(|known| known.gid);
            let names = self.groups.iter().map(|known| known.name.as_str());
            ids.gid = group.parse().ok().or_else(named).with_context(|| unknown("group", group, names))?;
        }
        ids.checked()
    }

    /// Reads an image's user as Docker and containerd do: none is root, a number without an account has group 0, and
    /// naming a group drops all others.
    pub fn run_as(&self, text: &str) -> Result<RunAs> {
        let (user, group) = text.split_once(':').unwrap_or((text, ""));
        let user = if user.is_empty() { "0" } else { user };
        let lacks = |kind: &str, name: &str| error!("the image has no {kind} {name:?}", hint = "give a number instead");
        let number = user.parse::<u32>().ok();
        let account = number.map_or_else(|| self.user_named(user).ok(), |uid| self.user(uid));
        let ids = account.map(|account| account.ids).or(number.map(|uid| Ids { uid, gid: 0 }));
        let mut found = RunAs::only(ids.with_context(|| lacks("user", user))?);
        if let Some(account) = account.filter(|account| !account.home.is_empty()) {
            found.home = account.home.clone();
        }
        if !group.is_empty() {
            let named = || self.groups.iter().find(|known| known.name == group).map(|known| known.gid);
            found.ids.gid = group.parse().ok().or_else(named).with_context(|| lacks("group", group))?;
        } else if let Some(account) = account {
            found.groups = self.joined_by(account).collect();
        }
        found.ids.checked().map(|_| found)
    }

    /// The user with the groups that a login would give it: its gid, and those that list it as a member.
    pub fn login(&self, ids: Ids) -> RunAs {
        let user = self.user(ids.uid);
        let groups = BTreeSet::from_iter(user.into_iter().flat_map(|user| self.joined_by(user)).chain([ids.gid]));
        RunAs { ids, groups: Vec::from_iter(groups), home: user.map_or("/", |user| &user.home).to_owned() }
    }

    fn joined_by(&self, user: &User) -> impl Iterator<Item = u32> {
        self.groups.iter().filter(|group| group.members.contains(&user.name)).map(|group| group.gid)
    }

    pub fn user(&self, uid: u32) -> Option<&User> {
        self.users.iter().find(|user| user.ids.uid == uid)
    }

    pub fn user_named(&self, name: &str) -> Result<&User> {
        let names = self.users.iter().map(|user| user.name.as_str());
        self.users.iter().find(|user| user.name == name).with_context(|| unknown("user", name, names))
    }

    /// The text of /etc/passwd.
    pub fn passwd(&self) -> String {
        let line = |User { name, ids, home, shell }: &User| {
            format!("{name}:x:{}:{}:{name}:{home}:{shell}\n", ids.uid, ids.gid)
        };
        self.users.iter().map(line).collect()
    }

    /// The text of /etc/group.
    pub fn group(&self) -> String {
        let line = |Group { name, gid, members }: &Group| format!("{name}:x:{gid}:{}\n", members.join(","));
        self.groups.iter().map(line).collect()
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let guess =
        spelling::closest(name, known).map(|likely| format!("did you mean `{likely}`? If not, ")).unwrap_or_default();
    error!("unknown {kind} {name:?}", hint = "{guess}add it to `{kind}s` under [system], or give a number")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_are_looked_up_as_docker_does() {
        let accounts = Accounts::parse("root:x:0:0::/root:\r\napp:x:7:8::/app:\n", "audio:x:29:other,app\r\nbroken\n");
        for (text, uid, gid, groups, home) in [
            ("", 0, 0, vec![], "/root"),
            ("app", 7, 8, vec![29], "/app"),
            ("7", 7, 8, vec![29], "/app"),
            ("7:audio", 7, 29, vec![], "/app"),
            ("1234", 1234, 0, vec![], "/"),
        ] {
            let expected = RunAs { ids: Ids { uid, gid }, groups, home: home.to_owned() };
            assert_eq!(accounts.run_as(text).unwrap(), expected, "{text}");
        }
        for text in ["nobody", "app:video", "4294967295", "-1"] {
            assert!(accounts.run_as(text).is_err(), "{text}");
        }
    }
}
