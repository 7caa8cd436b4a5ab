//! The file that the builder leaves for the launcher: `key=value` entries, each ended by a zero byte.
//!
//! No path or argument can hold that byte, so values need no escaping. `mode` and `owner` belong to the `folder` before
//! them, and `group` and `home` to the `user`. Numbers are decimal.

use crate::number::decimal;
use crate::text::join;
use alloc::string::ToString;
use alloc::vec::Vec;

pub const PATH: &str = "/etc/scratchkit/launch";
pub const MAX_SIZE: usize = 1 << 20;

/// A uid and a gid.
pub type Ids = (u32, u32);

#[derive(Default)]
pub struct Settings<'a> {
    pub trust: Vec<&'a [u8]>,
    pub secrets: Vec<&'a [u8]>,
    pub expand: bool,
    pub folders: Vec<Folder<'a>>,
    pub umask: Option<u32>,
    pub user: Option<User<'a>>,
    pub default_command: Vec<&'a [u8]>,
}

pub struct Folder<'a> {
    pub path: &'a [u8],
    pub mode: Option<u32>,
    pub owner: Option<Ids>,
}

pub struct User<'a> {
    pub ids: Ids,
    pub groups: Vec<u32>,
    pub home: &'a [u8],
}

impl<'a> Settings<'a> {
    /// No value may hold a zero byte.
    pub fn encode(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut put = |key: &str, value: &dyn AsRef<[u8]>| file.extend(join!(key, "=", value, "\0"));
        let pair = |(uid, gid): Ids| alloc::format!("{uid}:{gid}");
        self.trust.iter().for_each(|place| put("trust", place));
        self.secrets.iter().for_each(|name| put("secret", name));
        self.default_command.iter().for_each(|word| put("default-command", word));
        self.umask.iter().for_each(|umask| put("umask", &umask.to_string()));
        if self.expand {
            put("expand", &"true");
        }
        for folder in &self.folders {
            put("folder", &folder.path);
            folder.mode.iter().for_each(|mode| put("mode", &mode.to_string()));
            folder.owner.iter().for_each(|owner| put("owner", &pair(*owner)));
        }
        if let Some(user) = &self.user {
            put("user", &pair(user.ids));
            user.groups.iter().for_each(|group| put("group", &group.to_string()));
            put("home", &user.home);
        }
        file
    }

    pub fn decode(file: &'a [u8]) -> Option<Self> {
        let pair = |value| halves(value, b':').and_then(|(uid, gid)| Some((decimal(uid)?, decimal(gid)?)));
        let mut settings = Self::default();
        for entry in file.split_inclusive(|byte| *byte == 0) {
            let (key, value) = halves(entry.strip_suffix(b"\0")?, b'=')?;
            match key {
                b"trust" => settings.trust.push(value),
                b"secret" if crate::expand::is_name(value) => settings.secrets.push(value),
                b"default-command" => settings.default_command.push(value),
                b"umask" => settings.umask = Some(decimal(value)?),
                b"expand" => settings.expand = value == b"true",
                b"folder" => settings.folders.push(Folder { path: value, mode: None, owner: None }),
                b"mode" => settings.folders.last_mut()?.mode = Some(decimal(value)?),
                b"owner" => settings.folders.last_mut()?.owner = Some(pair(value)?),
                b"user" => settings.user = Some(User { ids: pair(value)?, groups: Vec::new(), home: b"/" }),
                b"group" => settings.user.as_mut()?.groups.push(decimal(value)?),
                b"home" => settings.user.as_mut()?.home = value,
                _ => return None,
            }
        }
        Some(settings)
    }
}

fn halves(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|byte| *byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
