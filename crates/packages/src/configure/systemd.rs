//! The accounts and folders that packages declare for systemd: in sysusers.d, in tmpfiles.d, and in their services.

use super::accounts::{NewUser, ensure_group, ensure_user, join};
use scratchkit_shell::{Call, Machine, Options, Status, status};

/// What a service's key makes, and below which folder.
const SERVICE_FOLDERS: [(&str, &str); 4] = [
    ("RuntimeDirectory", "/run"),
    ("StateDirectory", "/var/lib"),
    ("LogsDirectory", "/var/log"),
    ("CacheDirectory", "/var/cache"),
];

/// The fields of each line of the files that a call names, or else of all of that kind. `-` is an empty field.
fn lines(call: &mut Call<'_>, kind: &str) -> Vec<Vec<String>> {
    let in_folder =
        |name: String| if name.contains('/') || name == "-" { name } else { format!("/usr/lib/{kind}.d/{name}") };
    let mut names = Options::parse(call.arguments, "root replace prefix").operands;
    if names.is_empty() {
        names.extend(call.machine.list(&in_folder(String::new())).into_iter().filter(|name| name.ends_with(".conf")));
    }
    let names = Vec::from_iter(names.into_iter().map(in_folder));
    let text = Vec::from_iter(call.inputs(&names).into_iter().filter_map(|(_, text)| text)).join("\n");
    let fields = |line: &str| {
        Some(shlex::split(line)?.into_iter().map(|it| if it == "-" { String::new() } else { it }).collect())
    };
    text.lines().filter_map(fields).collect()
}

fn field(line: &[String], place: usize) -> Option<&str> {
    line.get(place).map(String::as_str).filter(|field| !field.is_empty())
}

pub(super) fn sysusers(call: &mut Call<'_>) -> Status {
    let mut lines = lines(call, "sysusers");
    // Groups come first, and members last.
    lines.sort_by_key(|line| field(line, 0).and_then(|kind| "gum".find(kind.chars().next()?)));
    for line in &lines {
        let (Some(kind), Some(name), id) = (field(line, 0), field(line, 1), field(line, 2).unwrap_or_default()) else {
            continue;
        };
        match kind.trim_end_matches('!') {
            "g" => drop(ensure_group(call.machine, name, id.parse().ok())),
            "m" => drop(ensure_group(call.machine, id, None).map(|_| join(call.machine, name, id))),
            "u" => {
                let (uid, group) = id.split_once(':').unwrap_or((id, name));
                let gid = ensure_group(call.machine, group, uid.parse().ok())?;
                ensure_user(
                    call.machine,
                    NewUser { name, uid: uid.parse().ok(), gid, home: field(line, 4), shell: field(line, 5) },
                );
            }
            _ => {}
        }
    }
    status(true)
}

pub(super) fn tmpfiles(call: &mut Call<'_>) -> Status {
    for line in lines(call, "tmpfiles") {
        let [kind, path, mode, user, group, _, argument] =
            [0, 1, 2, 3, 4, 5, 6].map(|place| field(&line, place).unwrap_or_default());
        let specifiers = [("%t", "/run"), ("%S", "/var/lib"), ("%C", "/var/cache"), ("%L", "/var/log")];
        let path = specifiers.iter().fold(path.to_owned(), |path, (mark, folder)| path.replace(mark, folder));
        if path.contains(['%', '*']) || !path.starts_with('/') {
            continue;
        }
        let (is_there, machine) = (call.machine.find_link(&path).is_some(), &mut *call.machine);
        let is_made = match kind.chars().next() {
            Some('d' | 'D' | 'v' | 'q' | 'Q') => machine.make_folder(&path, 0o755),
            Some('f' | 'F') => is_there || machine.write(&path, argument, 0o644),
            Some('z' | 'Z' | 'e') => is_there,
            Some('L') if !is_there && !argument.is_empty() => {
                machine.link(&path, argument);
                continue;
            }
            _ => false,
        };
        if is_made {
            set_rights(machine, &path, user, group, mode);
        }
    }
    status(true)
}

fn set_rights(machine: &mut Machine, path: &str, user: &str, group: &str, mode: &str) {
    let [user, group, mode] = [user, group, mode].map(|field| field.trim_start_matches([':', '~']));
    machine.set_owner(path, user, group);
    machine.change(path, |meta, _| meta.mode = u32::from_str_radix(mode, 8).map_or(meta.mode, |mode| mode & 0o7777));
}

/// systemd makes these whenever it starts a service, and a container has no systemd.
pub(super) fn make_folders_of_services(machine: &mut Machine, files: &[String]) {
    let is_service = |file: &&String| {
        file.starts_with("/usr/lib/systemd/system/") && file.ends_with(".service") && !file.contains('@')
    };
    for unit in Vec::from_iter(files.iter().filter(is_service).filter_map(|file| machine.read(file))) {
        let value = |key: &str| {
            unit.lines().rev().find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).unwrap_or_default().trim()
        };
        let user = value("User");
        let own_group = machine.user(user).map(|user| user.ids.gid.to_string()).unwrap_or_default();
        let group = Some(value("Group")).filter(|group| !group.is_empty()).unwrap_or(&own_group);
        for (key, top) in SERVICE_FOLDERS {
            for path in value(key)
                .split_whitespace()
                .filter(|name| !name.contains(['%', ':']))
                .map(|name| format!("{top}/{name}"))
            {
                if machine.find(&path).is_none() && machine.make_folder(&path, 0o755) {
                    set_rights(machine, &path, user, group, value(&format!("{key}Mode")));
                }
            }
        }
    }
}
