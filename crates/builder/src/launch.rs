//! `[launch]`: its keys, the launcher and its settings in the image, and its place in the entrypoint.

use crate::accounts::{Accounts, Ids};
use crate::definition::{At, Config, Locate, Mode, Parsed, Problem};
use crate::runtime;
use crate::system::put;
use schemars::JsonSchema;
use scratchkit_common::{Error, Result, ensure, error};
use scratchkit_launch::settings::{self, Settings};
use scratchkit_launch::{expand, pattern};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{Content, Entry, ImagePath, Origin, Tree};
use serde::Deserialize;

pub(crate) const PROGRAM: &str = "/usr/bin/scratchkit-launch";
const NAME: &str = "scratchkit-launch";
/// The settings have a layer of their own, so that images with different ones share the `runtime` layer.
pub(crate) const LABEL: &str = "[launch]";
pub(crate) const LAYER: &str = "launch";

/// What an entrypoint script would do before it starts the program.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct Launch {
    /// Files, folders and patterns. Certificates that are mounted there are trusted beside the image's own.
    trust: Vec<At<String>>,
    /// Variables to read from the file that NAME_FILE names.
    secrets: Vec<At<String>>,
    /// Replace ${VAR}, ${VAR:-default} and ${VAR:?message} in the command. Default: false.
    expand: bool,
    /// Folders to create at each start.
    folders: Vec<Folder>,
    /// In octal, such as "0027".
    umask: Option<At<Parsed<Mode>>>,
    /// "USER" or "USER:GROUP" to become, when the container starts as root.
    user: Option<At<String>>,
    /// Put in front of the arguments when there are none, or the first starts with "-".
    default_command: Option<At<Vec<String>>>,
    /// Run the entrypoint alone, whatever arguments the container is given. Default: false.
    ignore_arguments: Option<At<bool>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Folder {
    path: At<Parsed<ImagePath>>,
    /// In octal. Default: "0755" for a new folder.
    mode: Option<Parsed<Mode>>,
    /// "USER" or "USER:GROUP". Default for a new folder: the user that the program runs as.
    owner: Option<At<String>>,
}

/// An installed launcher, as the start checks need to know it.
pub(crate) struct Launcher<'a> {
    keys: &'a Launch,
    /// The user that it becomes, with the supplementary groups.
    pub(crate) user: Option<(Ids, Vec<u32>)>,
}

impl Launch {
    /// Checks the keys, and adds the launcher and its settings. `starter` is the image's user.
    pub(crate) fn install(
        &self,
        tree: &mut Tree,
        config: &Config,
        accounts: &Accounts,
        starter: Ids,
        platform: Platform,
    ) -> Result<Launcher<'_>> {
        self.check_preparations()?;
        self.check_command(config)?;
        let user = self.user.as_ref().map(|user| user_to_become(user, accounts, starter)).transpose()?;
        let paths: Vec<String> = self.folders.iter().map(|folder| folder.path.to_string()).collect();
        let mut folders = Vec::new();
        for (folder, path) in self.folders.iter().zip(&paths) {
            let owner = folder.owner.as_ref().map(|owner| accounts.resolve(owner).locate(owner.span)).transpose()?;
            let (mode, owner) = (folder.mode.as_ref().map(|mode| mode.0.0), owner.map(|ids| (ids.uid, ids.gid)));
            folders.push(settings::Folder { path: path.as_bytes(), mode, owner });
        }
        let settings = Settings {
            trust: self.trust.iter().map(|place| place.as_bytes()).collect(),
            secrets: self.secrets.iter().map(|name| name.as_bytes()).collect(),
            expand: self.expand,
            folders,
            umask: self.umask.as_ref().map(|umask| umask.value.0.0),
            user: user.as_ref().map(|(ids, groups)| settings::User {
                ids: (ids.uid, ids.gid),
                groups: groups.clone(),
                home: accounts.home_of(*ids).unwrap_or("/").as_bytes(),
            }),
            default_command: self.default_command().iter().map(String::as_bytes).collect(),
        }
        .encode();
        ensure!(settings.len() <= settings::MAX_SIZE, "[launch] may hold 1 MiB of text", hint = "use patterns");

        let program = runtime::program(NAME, platform, "remove [launch]")?;
        let origin = |layer| Origin::new(LABEL, layer);
        put(tree, PROGRAM, Entry::file(program, 0o755, &origin(runtime::LAYER)))?;
        put(tree, settings::PATH, Entry::file(Content::memory(settings), 0o644, &origin(LAYER)))?;
        Ok(Launcher { keys: self, user })
    }

    fn default_command(&self) -> &[String] {
        self.default_command.as_ref().map_or(&[], |words| words)
    }

    fn ignores_arguments(&self) -> Option<&At<bool>> {
        self.ignore_arguments.as_ref().filter(|flag| flag.value)
    }

    fn check_preparations(&self) -> Result<()> {
        for place in &self.trust {
            let refused = |cause| explained(&format!("{:?} ", place.value), cause, ": ");
            pattern::alternatives(place.as_bytes()).map_err(refused).locate(place.span)?;
        }
        if let Some(name) = self.secrets.iter().find(|name| !expand::is_name(name.as_bytes())) {
            // It is not quoted back: it may be NAME=value.
            let message = "this is not a variable's name\nhint: write the name alone, in letters, digits and `_`";
            return Err(Problem::new(name.span, message).into());
        }
        if let Some(umask) = self.umask.as_ref().filter(|umask| umask.value.0.0 > 0o777) {
            return Err(Problem::new(umask.span, "a umask is at most \"0777\"\nhint: \"0027\" is a usual one").into());
        }
        if let Some(folder) = self.folders.iter().find(|folder| folder.path.is_root()) {
            return Err(Problem::new(folder.path.span, "the root cannot be created\nhint: name a folder in it").into());
        }
        Ok(())
    }

    fn check_command(&self, config: &Config) -> Result<()> {
        let refuse = |span, message: &str| Err(Problem::new(span, message).into());
        let entrypoint = config.entrypoint.as_ref().filter(|words| !words.is_empty());
        if let Some(words) = &self.default_command {
            if words.first().is_none_or(|first| first.starts_with('-')) || words.concat().contains('\0') {
                return refuse(words.span, "this is not a command\nhint: start with a program, and use no zero byte");
            }
            if entrypoint.is_some() {
                let message = "the entrypoint always comes first, so this would never be used\n\
                               hint: remove `entrypoint` under [config], or set it to []";
                return refuse(words.span, message);
            }
        }
        if let Some(flag) = self.ignores_arguments()
            && (entrypoint.is_none() || config.cmd.as_ref().is_some_and(|words| !words.is_empty()))
        {
            let message =
                "only the entrypoint is run\nhint: put the whole command into `entrypoint`, and none into `cmd`";
            return refuse(flag.span, message);
        }
        for words in [&config.entrypoint, &config.cmd, &self.default_command].into_iter().flatten() {
            if words.iter().any(|word| word == PROGRAM || word == NAME) {
                return refuse(
                    words.span,
                    "the launcher would run twice\nhint: leave it out; [launch] puts it in front",
                );
            }
            for word in words.iter().filter(|_| self.expand) {
                let refused = |cause| explained(&format!("{word:?} cannot be expanded: "), cause, "; ");
                expand::check(word.as_bytes()).map_err(refused).locate(words.span)?;
            }
        }
        Ok(())
    }
}

/// One of the launcher's own messages, whose cure follows `separator`, in the builder's form.
fn explained(subject: &str, message: Vec<u8>, separator: &str) -> Error {
    error!("{subject}{}", String::from_utf8_lossy(&message).replacen(separator, "\nhint: ", 1))
}

fn user_to_become(user: &At<String>, accounts: &Accounts, starter: Ids) -> Result<(Ids, Vec<u32>)> {
    let ids = accounts.resolve(user).locate(user.span)?;
    if starter.uid != 0 {
        let message = "only root can become another user\n\
                       hint: set user = \"root\" under [config], or move this `user` there if nothing needs root";
        return Err(Problem::new(user.span, message).into());
    }
    Ok((ids, accounts.groups_of(ids)))
}

impl Launcher<'_> {
    /// Puts the launcher in front of the user's entrypoint.
    pub(crate) fn wrap(&self, run: &mut RunConfig) {
        let keep = self.keys.ignores_arguments().map(|_| format!("--keep={}", run.entrypoint.len()));
        run.entrypoint.splice(0..0, [Some(PROGRAM.to_owned()), keep, Some("--".to_owned())].into_iter().flatten());
    }

    /// What the launcher runs when given `arguments`, up to the first word that only the container can know.
    pub(crate) fn command(&self, arguments: &[String]) -> Vec<String> {
        let is_flag = |word: &String| word.starts_with('-');
        let mut words = arguments;
        if words.first().is_some_and(is_flag) {
            words = words.splitn(2, |word| word == "--").nth(1).unwrap_or_default();
        }
        let default = if words.first().is_none_or(is_flag) { self.keys.default_command() } else { &[] };
        default.iter().chain(words).take_while(|word| !(self.keys.expand && word.contains("${"))).cloned().collect()
    }

    /// It must be able to run even where `cmd` names another program.
    pub(crate) fn default_command(&self) -> Option<&At<Vec<String>>> {
        self.keys.default_command.as_ref()
    }
}
