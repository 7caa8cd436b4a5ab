//! Who a container runs as, by the rules of Docker and containerd.

use anyhow::{Context, Result, ensure};
use scratchkit_oci::{Meta, Tree};

const MAX_FILE_SIZE: u64 = 16 << 20;
/// Docker's and Kubernetes' limit.
const MAX_ID: u32 = i32::MAX as u32;

#[derive(Debug, PartialEq)]
pub(crate) struct User {
    pub(crate) uid: u32,
    pub(crate) gid: u32,
    pub(crate) groups: Vec<u32>,
    pub(crate) home: String,
}

impl User {
    pub(crate) fn in_image(text: &str, tree: &Tree) -> Result<Self> {
        let read = |path: &str| -> Result<String> {
            let content = tree.resolve(path).ok().and_then(|found| found.entry.content());
            let bytes = content.map(|content| content.read_at_most(MAX_FILE_SIZE)).transpose();
            let bytes = bytes.with_context(|| format!("cannot read the image's {path}"))?;
            Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
        };
        Self::look_up(text, &read("/etc/passwd")?, &read("/etc/group")?)
    }

    fn look_up(text: &str, passwd: &str, group_file: &str) -> Result<Self> {
        let (user, group) = text.split_once(':').unwrap_or((text, ""));
        let user = if user.is_empty() { "0" } else { user };
        let (account, uid) = find(user, passwd, 6, "user")?;
        let mut found = Self { uid, gid: 0, groups: Vec::new(), home: "/".to_owned() };
        if let Some(account) = &account {
            found.gid = account[3].parse().with_context(|| format!("the image gives {user:?} no valid gid"))?;
            if !account[5].is_empty() {
                found.home = account[5].to_owned();
            }
        }
        if !group.is_empty() {
            found.gid = find(group, group_file, 3, "group")?.1;
        } else if let Some(account) = &account {
            let own = records(group_file, 4).filter(|group| group[3].split(',').any(|member| member == account[0]));
            found.groups = own.filter_map(|group| group[2].parse().ok()).collect();
        }
        Ok(found)
    }

    /// The `rwx` bits that apply to this user.
    pub(crate) fn access(&self, meta: &Meta) -> u32 {
        let in_group = meta.gid == self.gid || self.groups.contains(&meta.gid);
        let shift = match (meta.uid == self.uid, in_group) {
            (true, _) => 6,
            (false, true) => 3,
            (false, false) => 0,
        };
        meta.mode >> shift & 0o7
    }
}

fn records(file: &str, fields: usize) -> impl Iterator<Item = Vec<&str>> {
    file.lines().map(|line| line.split(':').collect::<Vec<_>>()).filter(move |record| record.len() >= fields)
}

/// The record and the number of a user or group. A number needs no record.
fn find<'a>(wanted: &str, file: &'a str, fields: usize, kind: &str) -> Result<(Option<Vec<&'a str>>, u32)> {
    let number = wanted.parse::<u64>().ok();
    let record = records(file, fields).find(|record| match number {
        Some(number) => record[2].parse() == Ok(number),
        None => record[0] == wanted,
    });
    let id = number.or_else(|| record.as_ref()?[2].parse().ok());
    let id = id.with_context(|| format!("the image has no {kind} {wanted:?}\nhint: give a number instead"))?;
    ensure!(id <= MAX_ID.into(), "the number of a {kind} may be at most {MAX_ID}");
    Ok((record, id as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_are_looked_up_as_docker_does() {
        let look_up =
            |text| User::look_up(text, "root:x:0:0::/root:\r\napp:x:7:8::/app:\n", "audio:x:29:other,app\r\nbroken\n");
        for (text, uid, gid, groups, home) in [
            ("", 0, 0, vec![], "/root"),
            ("app", 7, 8, vec![29], "/app"),
            ("7", 7, 8, vec![29], "/app"),
            ("7:audio", 7, 29, vec![], "/app"),
            ("1234", 1234, 0, vec![], "/"),
        ] {
            assert_eq!(look_up(text).unwrap(), User { uid, gid, groups, home: home.to_owned() }, "{text}");
        }
        for text in ["nobody", "app:video", "4294967295", "-1"] {
            assert!(look_up(text).is_err(), "{text}");
        }
    }
}
