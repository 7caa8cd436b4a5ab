//! Users and groups: the lines of passwd and group, and the numbers that names stand for.

use crate::definition::{Locate, Problem, System};
use scratchkit_common::{Context, Result, ensure, spelling};
use scratchkit_tree::{ImagePath, Tree};

const NO_SHELL: &str = "/sbin/nologin";
const NO_HOME: &str = "/nonexistent";
/// Kubernetes and runc accept no larger one.
const MAX_ID: u32 = i32::MAX as u32;
const MAX_FILE_SIZE: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ids {
    pub(crate) uid: u32,
    pub(crate) gid: u32,
}

#[derive(Clone)]
struct User {
    name: String,
    ids: Ids,
    home: String,
    shell: String,
}

#[derive(Clone)]
struct Group {
    name: String,
    gid: u32,
    members: Vec<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Accounts {
    users: Vec<User>,
    groups: Vec<Group>,
}

impl Accounts {
    /// The standard accounts and the definition's. One of the definition's replaces a standard one of its name or number.
    pub(crate) fn declared(system: &System) -> Result<Self> {
        let mut accounts = Self::default();
        for group in &system.groups {
            let members = group.members.iter().map(|member| member.value.clone()).collect();
            accounts.add_group(Group { name: group.name.0.0.clone(), gid: group.gid, members }).locate(group.span)?;
        }
        for user in &system.users {
            let name = user.name.0.0.clone();
            let home = user.home.as_ref().map_or_else(|| format!("/home/{name}"), |home| home.to_string());
            let shell = user.shell.as_ref().map_or_else(|| NO_SHELL.to_owned(), |shell| shell.to_string());
            let ids = Ids { uid: user.uid, gid: user.gid.unwrap_or(user.uid) };
            accounts.add_user(User { name, ids, home, shell }).locate(user.span)?;
        }
        for (name, id, home) in [("root", 0, "/root"), ("nonroot", 65532, "/home/nonroot"), ("nobody", 65534, NO_HOME)]
        {
            if !accounts.users.iter().any(|user| user.name == name || user.ids.uid == id) {
                let ids = Ids { uid: id, gid: id };
                accounts.users.push(User { name: name.into(), ids, home: home.into(), shell: NO_SHELL.into() });
            }
        }
        accounts.users.sort_by_key(|user| user.ids.uid);
        // Those whose gid is their own uid choose first, so that group 0 is root's.
        let (own, shared): (Vec<&User>, Vec<&User>) =
            accounts.users.iter().partition(|user| user.ids.uid == user.ids.gid);
        for user in own.into_iter().chain(shared) {
            if !accounts.groups.iter().any(|group| group.gid == user.ids.gid || group.name == user.name) {
                accounts.groups.push(Group { name: user.name.clone(), gid: user.ids.gid, members: Vec::new() });
            }
        }
        accounts.groups.sort_by_key(|group| group.gid);
        for member in system.groups.iter().flat_map(|group| &group.members) {
            accounts.user_named(member).map_err(|error| Problem::new(member.span, error.to_string()))?;
        }
        Ok(accounts)
    }

    fn add_user(&mut self, user: User) -> Result<()> {
        ensure!(user.ids.uid.max(user.ids.gid) <= MAX_ID, "a uid or gid may be at most {MAX_ID}");
        let is_one_field = |text: &str| !text.contains(|c: char| c == ':' || c.is_control());
        ensure!(
            is_one_field(&user.home) && is_one_field(&user.shell),
            "passwd cannot hold a path with `:` or a line end"
        );
        let twin = self.users.iter().find(|other| other.name == user.name || other.ids.uid == user.ids.uid);
        ensure!(
            twin.is_none(),
            "the name {} or the uid {} is taken",
            user.name,
            user.ids.uid,
            hint = "list each user once"
        );
        self.users.push(user);
        Ok(())
    }

    fn add_group(&mut self, group: Group) -> Result<()> {
        ensure!(group.gid <= MAX_ID, "a gid may be at most {MAX_ID}");
        let twin = self.groups.iter().find(|other| other.name == group.name || other.gid == group.gid);
        ensure!(
            twin.is_none(),
            "the name {} or the gid {} is taken",
            group.name,
            group.gid,
            hint = "list each group once"
        );
        self.groups.push(group);
        Ok(())
    }

    /// These accounts, behind those of the tree's own passwd and group, which a source may have supplied.
    pub(crate) fn behind(&self, tree: &Tree) -> Result<Self> {
        let read = |path: &str| -> Result<String> {
            let Some(content) = tree.resolve(path).ok().and_then(|found| found.entry.content()) else {
                return Ok(String::new());
            };
            let bytes = content.read_at_most(MAX_FILE_SIZE).with_context(|| format!("cannot read {path}"))?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let user = |line: &str| match *line.split(':').collect::<Vec<_>>() {
            [name, _, uid, gid, _, home, shell] => {
                let ids = Ids { uid: uid.parse().ok()?, gid: gid.parse().ok()? };
                Some(User { name: name.into(), ids, home: home.into(), shell: shell.into() })
            }
            _ => None,
        };
        let group = |line: &str| match *line.split(':').collect::<Vec<_>>() {
            [name, _, gid, members] => {
                let members = members.split(',').map(str::to_owned).collect();
                Some(Group { name: name.into(), gid: gid.parse().ok()?, members })
            }
            _ => None,
        };
        Ok(Self {
            users: read("/etc/passwd")?.lines().filter_map(user).chain(self.users.clone()).collect(),
            groups: read("/etc/group")?.lines().filter_map(group).chain(self.groups.clone()).collect(),
        })
    }

    /// Reads `USER` or `USER:GROUP`. A number needs no account; without one, its group is the same number.
    pub(crate) fn resolve(&self, text: &str) -> Result<Ids> {
        let (user, group) = text.split_once(':').map_or((text, None), |(user, group)| (user, Some(group)));
        let mut ids = match user.parse::<u32>() {
            Ok(uid) => {
                self.users.iter().find(|user| user.ids.uid == uid).map_or(Ids { uid, gid: uid }, |user| user.ids)
            }
            Err(_) => self.user_named(user)?.ids,
        };
        if let Some(group) = group {
            let named = || self.groups.iter().find(|known| known.name == group).map(|known| known.gid);
            let names = self.groups.iter().map(|known| known.name.as_str());
            ids.gid = group.parse().ok().or_else(named).with_context(|| unknown("group", group, names))?;
        }
        ensure!(ids.uid.max(ids.gid) <= MAX_ID, "a uid or gid may be at most {MAX_ID}");
        Ok(ids)
    }

    /// `nonroot`, or whoever has taken its number.
    pub(crate) fn default_user(&self) -> Result<Ids> {
        self.resolve("nonroot").or_else(|_| self.resolve("65532"))
    }

    fn user_named(&self, name: &str) -> Result<&User> {
        let names = self.users.iter().map(|user| user.name.as_str());
        self.users.iter().find(|user| user.name == name).with_context(|| unknown("user", name, names))
    }

    pub(crate) fn home_of(&self, ids: Ids) -> Option<&str> {
        self.users.iter().find(|user| user.ids.uid == ids.uid).map(|user| user.home.as_str())
    }

    /// The gid, and the groups that list the user as a member.
    pub(crate) fn groups_of(&self, ids: Ids) -> Vec<u32> {
        let user = self.users.iter().find(|user| user.ids.uid == ids.uid);
        let joined = self.groups.iter().filter(|group| user.is_some_and(|user| group.members.contains(&user.name)));
        Vec::from_iter(std::collections::BTreeSet::from_iter(joined.map(|group| group.gid).chain([ids.gid])))
    }

    pub(crate) fn homes(&self) -> impl Iterator<Item = Result<(ImagePath, Ids)>> {
        self.users.iter().filter(|user| user.home != NO_HOME).map(|user| Ok((user.home.parse()?, user.ids)))
    }

    pub(crate) fn passwd(&self) -> String {
        let line = |User { name, ids, home, shell }: &User| {
            format!("{name}:x:{}:{}:{name}:{home}:{shell}\n", ids.uid, ids.gid)
        };
        self.users.iter().map(line).collect()
    }

    pub(crate) fn group(&self) -> String {
        self.groups
            .iter()
            .map(|Group { name, gid, members }| format!("{name}:x:{gid}:{}\n", members.join(",")))
            .collect()
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let guess =
        spelling::closest(name, known).map(|likely| format!("did you mean `{likely}`? If not, ")).unwrap_or_default();
    format!("unknown {kind} {name:?}\nhint: {guess}add it to `{kind}s` under [system], or give a number")
}
