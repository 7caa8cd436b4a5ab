//! The programs that make accounts, and the accounts that Debian always has.

use scratchkit_shell::{Call, Machine, Options, Status, status};
use scratchkit_tree::{Accounts, Group, Ids, User};
use sha2::{Digest, Sha256};

/// Debian's range for the accounts of packages.
const SYSTEM_IDS: std::ops::Range<u32> = 101..1000;
const NO_GROUP: u32 = 65534;
const NO_HOME: &str = "/nonexistent";
const NO_SHELL: &str = "/usr/sbin/nologin";
const WITH_VALUES: &str =
    "home home-dir shell ingroup gecos comment uid gid groups firstuid lastuid conf root d s c u g G K k e p";

/// The words of each line.
fn standard() -> impl Iterator<Item = Vec<&'static str>> {
    let lines = include_str!("../../data/accounts.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split(' ').collect())
}

pub(super) fn use_standard(machine: &mut Machine) {
    for words in standard() {
        machine.user(words[0]);
        machine.group(words[0]);
    }
}

/// `image`, and those of Debian's own accounts whose names and numbers it leaves free.
pub(super) fn standard_beside(mut image: Accounts) -> Accounts {
    for words in standard() {
        let (name, id) =
            (words[0].to_owned(), |place: usize| words[place].parse().expect("the list has numbers there"));
        // The builder's own name for that group is `nobody`.
        let is_taken = |group: &Group| group.name == name || group.gid == id(1) && group.gid != NO_GROUP;
        match words.get(3) {
            Some(home) if !image.users.iter().any(|user| user.name == name || user.ids.uid == id(1)) => {
                image.users.push(User {
                    name,
                    ids: Ids { uid: id(1), gid: id(2) },
                    home: (*home).into(),
                    shell: NO_SHELL.into(),
                });
            }
            None if !image.groups.iter().any(is_taken) => {
                image.groups.push(Group { name, gid: id(1), members: Vec::new() })
            }
            _ => {}
        }
    }
    image
}

/// The number follows from the name. Counting up, as adduser does, would give a volume's files to another account
/// whenever an update changes the order of the packages.
fn free_id(accounts: &Accounts, name: &str) -> Option<u32> {
    let start = usize::from(u16::from_be_bytes([0, 1].map(|place| Sha256::digest(name)[place]))) % SYSTEM_IDS.len();
    let is_free = |id: &u32| {
        let is_others = |owner: &str, its_id: u32| its_id == *id && owner != name;
        !accounts.users.iter().any(|it| is_others(&it.name, it.ids.uid))
            && !accounts.groups.iter().any(|it| is_others(&it.name, it.gid))
    };
    SYSTEM_IDS.cycle().skip(start).take(SYSTEM_IDS.len()).find(is_free)
}

/// It must stay one field of one line.
fn is_field(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_graphic() && c != ':' && c != ',')
}

/// Returns its gid. One that exists stays as it is, and a number that is taken is not used.
pub(super) fn ensure_group(machine: &mut Machine, name: &str, gid: Option<u32>) -> Option<u32> {
    if machine.group(name).is_none() && is_field(name) && !name.is_empty() {
        let gid = gid.filter(|gid| machine.accounts.groups.iter().all(|group| group.gid != *gid));
        let gid = gid.or_else(|| free_id(&machine.accounts, name))?;
        machine.accounts.groups.push(Group { name: name.to_owned(), gid, members: Vec::new() });
    }
    machine.group(name).map(|group| group.gid)
}

pub(super) struct NewUser<'a> {
    pub(super) name: &'a str,
    pub(super) uid: Option<u32>,
    pub(super) gid: u32,
    pub(super) home: Option<&'a str>,
    pub(super) shell: Option<&'a str>,
}

/// One that exists stays as it is.
pub(super) fn ensure_user(machine: &mut Machine, NewUser { name, uid, gid, home, shell }: NewUser<'_>) -> Option<User> {
    let (home, shell) = (home.unwrap_or(NO_HOME), shell.unwrap_or(NO_SHELL));
    if machine.user(name).is_none() && [name, home, shell].into_iter().all(is_field) && !name.is_empty() {
        let uid =
            uid.filter(|uid| machine.accounts.user(*uid).is_none()).or_else(|| free_id(&machine.accounts, name))?;
        machine.accounts.users.push(User {
            name: name.into(),
            ids: Ids { uid, gid },
            home: home.into(),
            shell: shell.into(),
        });
    }
    machine.user(name)
}

pub(super) fn join(machine: &mut Machine, user: &str, group: &str) -> bool {
    let Some((user, group)) = machine.user(user).zip(machine.group(group)) else { return false };
    for group in machine.accounts.groups.iter_mut().filter(|it| it.name == group.name && it.gid != user.ids.gid) {
        group.members.retain(|member| *member != user.name);
        group.members.push(user.name.clone());
    }
    true
}

/// `addgroup` and `groupadd`.
pub(super) fn add_group(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, WITH_VALUES);
    let gid = options.value("g gid").and_then(|gid| gid.parse().ok());
    match &options.operands[..] {
        [name] => status(ensure_group(call.machine, name, gid).is_some()),
        [user, group] => status(join(call.machine, user, group)),
        _ => None,
    }
}

/// `adduser` and `useradd`.
pub(super) fn add_user(call: &mut Call<'_>) -> Status {
    let (options, is_adduser) = (Options::parse(call.arguments, WITH_VALUES), call.name == "adduser");
    let ([name], false) = (&options.operands[..], options.has("group") && !options.has("system")) else {
        return add_group(call);
    };
    let has_own_group =
        if is_adduser { options.has("group") || !options.has("system") } else { !options.has("N no-user-group") };
    let gid = match options.value("ingroup g gid") {
        Some(group) => call.machine.group(group).map(|group| group.gid),
        None if has_own_group => ensure_group(call.machine, name, None),
        None => call.machine.group("nogroup").map(|group| group.gid),
    };
    let (uid, home) = (options.value("u uid").and_then(|uid| uid.parse().ok()), options.value("d home home-dir"));
    let new = gid.map(|gid| NewUser { name, uid, gid, home, shell: options.value("s shell") });
    let Some(user) = new.and_then(|new| ensure_user(call.machine, new)) else { return status(false) };
    for group in options.value("G groups").unwrap_or_default().split_terminator(',') {
        join(call.machine, name, group);
    }
    let makes_home = if is_adduser { !options.has("no-create-home") } else { options.has("m create-home") };
    if let Some(home) = home.filter(|home| makes_home && *home != NO_HOME && call.machine.find(home).is_none()) {
        call.machine.make_folder(home, 0o755);
        call.machine.set_owner(home, name, &user.ids.gid.to_string());
    }
    status(true)
}

/// `usermod` and `gpasswd`. Only the groups that they add matter to an image.
pub(super) fn change_user(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, WITH_VALUES);
    let (user, groups) = match &options.operands[..] {
        [user, group] if options.has("a add") => (user, &**group),
        [user] => (user, options.value("G groups").unwrap_or_default()),
        _ => return None,
    };
    status(groups.split_terminator(',').all(|group| join(call.machine, user, group)))
}
