//! The keys of `[launch]`.

use crate::located::{At, Parsed};
use crate::step::Step;
use crate::values::Mode;
use schemars::JsonSchema;
use scratchkit_tree::ImagePath;
use serde::Deserialize;
use std::collections::BTreeMap;

/// What an entrypoint script would do before it starts the program.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Launch {
    /// Files, folders and patterns. Certificates that are mounted there are trusted beside the image's own.
    pub trust: Vec<At<String>>,
    /// Variables to read from the file that NAME_FILE names.
    pub secrets: Vec<At<String>>,
    /// Remove the variables of `secrets` before the program starts, so that only the steps see them. Default: false.
    pub unset_secrets: bool,
    /// Second names of variables, such as { MARIADB_USER = "MYSQL_USER" }. Both get the value, and the first name wins.
    pub aliases: BTreeMap<String, At<String>>,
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
    /// Endings, such as ".conf". A first argument that has one also gets the default command in front.
    pub default_command_for: Vec<At<String>>,
    /// The names of the programs that the container is prepared for. Any other command just runs. Default: all.
    pub only_for: Vec<At<String>>,
    /// Arguments, such as "--version", with which a command just runs.
    pub not_with: Vec<At<String>>,
    /// Put between the program and its own arguments.
    pub arguments: Option<At<Vec<String>>>,
    /// A user of the image. A uid that has no passwd entry gets one with this user's name and home.
    pub account: Option<At<String>>,
    /// What is done at each start, in order.
    pub steps: Vec<At<Step>>,
    pub data: Option<At<Data>>,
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
    /// The program writes there. Root hands it the contents too, and any other user is refused if it may not write.
    #[serde(default)]
    pub writable: bool,
}

/// A server's data folder, and how it is filled at the first start.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Data {
    /// The variable that names the folder. During the first start, it names the place to fill.
    pub variable: At<String>,
    /// Steps that set that variable, such as by asking the server.
    #[serde(default)]
    pub locate: Vec<At<Step>>,
    /// The folder's mode, in octal.
    pub mode: Option<Parsed<Mode>>,
    /// For a server that must own its folder: the data goes here if the empty folder is another user's.
    pub subfolder: Option<At<String>>,
    /// More folders that the server writes to. They may have ${VAR}, and one that is empty is skipped.
    #[serde(default)]
    pub other_folders: Vec<At<String>>,
    /// Whole data has one of these files. Default: any folder that is not empty is whole data.
    #[serde(default)]
    pub version_files: Vec<At<String>>,
    /// What that file must start with, such as "17". Data of another version is refused.
    pub version: Option<At<String>>,
    /// A folder of the image. Its files are copied into existing data that lacks them.
    pub default_files: Option<At<String>>,
    /// Files that scripts change by their final path. During the first start, that path is a link to the real file.
    #[serde(default)]
    pub linked_files: Vec<At<String>>,
    /// The steps that fill an empty folder. Either all of them take effect, or none does.
    #[serde(default)]
    pub first_start: Vec<At<Step>>,
}

impl Launch {
    pub const PROGRAM_PATH: &str = "/usr/bin/scratchkit-launch";

    pub fn all_steps(&self) -> impl Iterator<Item = &At<Step>> {
        self.steps.iter().chain(self.data.iter().flat_map(|data| data.locate.iter().chain(&data.first_start)))
    }
}
