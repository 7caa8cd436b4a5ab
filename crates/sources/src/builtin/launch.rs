//! `[launch]`: the launcher and its settings in the image.

use super::put::put;
use super::runtime;
use scratchkit_common::{Context, Error, Result, Span, ensure, error};
use scratchkit_definition::{At, Config, Launch};
use scratchkit_oci::Platform;
use scratchkit_syntax::settings::{self, Settings};
use scratchkit_syntax::{expand, pattern};
use scratchkit_tree::{Accounts, Builtin, Content, Entry, Ids, Origin, RunAs, Tree};

const NAME: &str = "scratchkit-launch";

/// Checks the keys, and adds the launcher and its settings. `starter` is the image's user. Returns the words that go in
/// front of the entrypoint.
pub fn add(
    tree: &mut Tree,
    keys: &Launch,
    config: &Config,
    accounts: &Accounts,
    starter: Ids,
    platform: Platform,
) -> Result<Vec<String>> {
    check_preparations(keys)?;
    check_command(keys, config)?;
    let user = keys.user.as_ref().map(|user| user_to_become(user, accounts, starter)).transpose()?;
    let paths: Vec<String> = keys.folders.iter().map(|folder| folder.path.to_string()).collect();
    let mut folders = Vec::new();
    for (folder, path) in keys.folders.iter().zip(&paths) {
        let owner = folder.owner.as_ref().map(|owner| accounts.resolve(owner).at(owner.span)).transpose()?;
        let (mode, owner) = (folder.mode.as_ref().map(|mode| mode.0.0), owner.map(|ids| (ids.uid, ids.gid)));
        folders.push(settings::Folder { path: path.as_bytes(), mode, owner });
    }
    let settings = Settings {
        trust: keys.trust.iter().map(|place| place.as_bytes()).collect(),
        secrets: keys.secrets.iter().map(|name| name.as_bytes()).collect(),
        expand: keys.expand,
        folders,
        umask: keys.umask.as_ref().map(|umask| umask.value.0.0),
        user: user.as_ref().map(|RunAs { ids, groups, home }| settings::User {
            ids: (ids.uid, ids.gid),
            groups: groups.clone(),
            home: home.as_bytes(),
        }),
        default_command: keys.default_command.iter().flat_map(|words| words.iter()).map(String::as_bytes).collect(),
    }
    .encode();
    ensure!(settings.len() <= settings::MAX_SIZE, "[launch] may hold 1 MiB of text", hint = "use patterns");

    let program = runtime::program(NAME, platform, "remove [launch]")?;
    put(tree, Launch::PROGRAM_PATH, Entry::file(program, 0o755, &Origin::builtin(Builtin::Launcher)))?;
    put(
        tree,
        settings::PATH,
        Entry::file(Content::memory(settings), 0o644, &Origin::builtin(Builtin::LaunchSettings)),
    )?;

    let keep =
        At::or_default(&keys.ignore_arguments).then(|| format!("--keep={}", At::or_default(&config.entrypoint).len()));
    Ok([Launch::PROGRAM_PATH.to_owned()].into_iter().chain(keep).chain(["--".to_owned()]).collect())
}

fn check_preparations(keys: &Launch) -> Result<()> {
    for place in &keys.trust {
        let refused = |cause| explained(&format!("{:?} ", place.value), cause, ": ");
        pattern::alternatives(place.as_bytes()).map_err(refused).at(place.span)?;
    }
    if let Some(name) = keys.secrets.iter().find(|name| !expand::is_name(name.as_bytes())) {
        // It is not quoted back: it may be NAME=value.
        return Err(error!("this is not a variable's name", hint = "write the name alone, in letters, digits and `_`")
            .at(name.span));
    }
    if let Some(umask) = keys.umask.as_ref().filter(|umask| umask.value.0.0 > 0o777) {
        return Err(error!("a umask is at most \"0777\"", hint = "\"0027\" is a usual one").at(umask.span));
    }
    if let Some(folder) = keys.folders.iter().find(|folder| folder.path.is_root()) {
        return Err(error!("the root cannot be created", hint = "name a folder in it").at(folder.path.span));
    }
    Ok(())
}

fn check_command(keys: &Launch, config: &Config) -> Result<()> {
    let refuse = |span: Span, message: &str, hint: &str| Err(error!("{message}", hint = "{hint}").at(span));
    let entrypoint = config.entrypoint.as_ref().filter(|words| !words.is_empty());
    if let Some(words) = &keys.default_command {
        if words.first().is_none_or(|first| first.starts_with('-')) || words.concat().contains('\0') {
            return refuse(words.span, "this is not a command", "start with a program, and use no zero byte");
        }
        if entrypoint.is_some() {
            return refuse(
                words.span,
                "the entrypoint always comes first, so this would never be used",
                "remove `entrypoint` under [config], or set it to []",
            );
        }
    }
    if let Some(flag) = keys.ignore_arguments.as_ref().filter(|flag| flag.value)
        && (entrypoint.is_none() || config.cmd.as_ref().is_some_and(|words| !words.is_empty()))
    {
        return refuse(
            flag.span,
            "only the entrypoint is run",
            "put the whole command into `entrypoint`, and none into `cmd`",
        );
    }
    for words in [&config.entrypoint, &config.cmd, &keys.default_command].into_iter().flatten() {
        if words.iter().any(|word| word == Launch::PROGRAM_PATH || word == NAME) {
            return refuse(words.span, "the launcher would run twice", "leave it out; [launch] puts it in front");
        }
        for word in words.iter().filter(|_| keys.expand) {
            let refused = |cause| explained(&format!("{word:?} cannot be expanded: "), cause, "; ");
            expand::check(word.as_bytes()).map_err(refused).at(words.span)?;
        }
    }
    Ok(())
}

/// The launcher's own messages are one line, in which the cure follows `separator`.
fn explained(subject: &str, message: Vec<u8>, separator: &str) -> Error {
    let message = String::from_utf8_lossy(&message);
    match message.split_once(separator) {
        Some((cause, cure)) => error!("{subject}{cause}", hint = "{cure}"),
        None => error!("{subject}{message}"),
    }
}

fn user_to_become(user: &At<String>, accounts: &Accounts, starter: Ids) -> Result<RunAs> {
    let ids = accounts.resolve(user).at(user.span)?;
    if starter.uid != 0 {
        return Err(error!(
            "only root can become another user",
            hint = "set user = \"root\" under [config], or move this `user` there if nothing needs root"
        )
        .at(user.span));
    }
    Ok(accounts.login(ids))
}
