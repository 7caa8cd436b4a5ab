//! The keys of `[launch]`.

use crate::located::{At, Parsed};
use crate::values::Mode;
use schemars::JsonSchema;
use scratchkit_tree::ImagePath;
use serde::Deserialize;

/// What an entrypoint script would do before it starts the program.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Launch {
    /// Files, folders and patterns. Certificates that are mounted there are trusted beside the image's own.
    pub trust: Vec<At<String>>,
    /// Variables to read from the file that NAME_FILE names.
    pub secrets: Vec<At<String>>,
    /// Replace ${VAR}, ${VAR:-default} and ${VAR:?message} in the command. Default: false.
    pub expand: bool,
    /// Folders to create at each start.
    pub folders: Vec<Folder>,
    /// In octal, such as "0027".
    pub umask: Option<At<Parsed<Mode>>>,
    /// "USER" or "USER:GROUP" to become, when the container starts as root.
    pub user: Option<At<String>>,
    /// Put in front of the arguments when there are none, or the first starts with "-".
    pub default_command: Option<At<Vec<String>>>,
    /// Run the entrypoint alone, whatever arguments the container is given. Default: false.
    pub ignore_arguments: Option<At<bool>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    pub path: At<Parsed<ImagePath>>,
    /// In octal. Default: "0755" for a new folder.
    pub mode: Option<Parsed<Mode>>,
    /// "USER" or "USER:GROUP". Default for a new folder: the user that the program runs as.
    pub owner: Option<At<String>>,
}

impl Launch {
    pub const PROGRAM_PATH: &str = "/usr/bin/scratchkit-launch";
}
