//! `[launch]`: the launcher and its settings in the image.

mod check;
mod steps;

use super::put::put;
use super::runtime;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_definition::{At, Config, Data, Launch};
use scratchkit_oci::Platform;
use scratchkit_syntax::settings::{self, Choice, Settings};
use scratchkit_syntax::step::{Action, DECOMPRESSOR};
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
    check::preparations(keys)?;
    check::command(keys, config)?;
    let user = keys.user.as_ref().map(|user| user_to_become(user, accounts, starter)).transpose()?;
    let paths: Vec<String> = keys.folders.iter().map(|folder| folder.path.to_string()).collect();
    let mut folders = Vec::new();
    for (folder, path) in keys.folders.iter().zip(&paths) {
        let owner = folder.owner.as_ref().map(|owner| accounts.resolve(owner).at(owner.span)).transpose()?;
        let (mode, owner) = (folder.mode.as_ref().map(|mode| mode.0.0), owner.map(|ids| (ids.uid, ids.gid)));
        folders.push(settings::Folder { path: path.as_bytes(), mode, owner, is_written: folder.writable });
    }
    let account = keys.account.as_ref().map(|name| account(name, accounts, tree)).transpose()?;
    let settings = Settings {
        choice: Choice {
            default_command: words(keys.default_command.as_ref()),
            default_command_for: texts(&keys.default_command_for),
            only_for: texts(&keys.only_for),
            not_with: texts(&keys.not_with),
            arguments: words(keys.arguments.as_ref()),
        },
        trust: texts(&keys.trust),
        secrets: texts(&keys.secrets),
        unset_secrets: keys.unset_secrets,
        aliases: keys.aliases.iter().map(|(name, alias)| (name.as_bytes(), alias.as_bytes())).collect(),
        expand: keys.expand,
        folders,
        umask: keys.umask.as_ref().map(|umask| umask.value.0.0),
        user: user.as_ref().map(|RunAs { ids, groups, home }| settings::User {
            ids: (ids.uid, ids.gid),
            groups: groups.clone(),
            home: home.as_bytes(),
        }),
        account: account.as_ref().map(|Account { name, home, wrapper }| settings::Account {
            name: name.as_bytes(),
            home: home.as_bytes(),
            wrapper: wrapper.as_deref().map(str::as_bytes),
        }),
        steps: steps::convert(&keys.steps)?,
        data: keys.data.as_ref().map(data).transpose()?,
    };
    let mut programs = vec![NAME];
    if settings.all_steps().any(|step| matches!(&step.action, Action::Scripts(scripts) if !scripts.readers.is_empty()))
    {
        let program = runtime::program("scratchkit-decompress", platform, "remove [launch]")?;
        programs.push("scratchkit-decompress");
        put(tree, DECOMPRESSOR, Entry::file(program, 0o755, &Origin::builtin(Builtin::Launcher)))?;
    }
    let settings = settings.encode();
    ensure!(settings.len() <= settings::MAX_SIZE, "[launch] may hold 1 MiB of text", hint = "use patterns");

    let program = runtime::program(NAME, platform, "remove [launch]")?;
    put(tree, Launch::PROGRAM_PATH, Entry::file(program, 0o755, &Origin::builtin(Builtin::Launcher)))?;
    runtime::add_notices(tree, (NAME, Builtin::Launcher), &programs, platform)?;
    put(
        tree,
        settings::PATH,
        Entry::file(Content::memory(settings), 0o644, &Origin::builtin(Builtin::LaunchSettings)),
    )?;

    let keep =
        At::or_default(&keys.ignore_arguments).then(|| format!("--keep={}", At::or_default(&config.entrypoint).len()));
    Ok([Launch::PROGRAM_PATH.to_owned()].into_iter().chain(keep).chain(["--".to_owned()]).collect())
}

fn user_to_become(user: &At<String>, accounts: &Accounts, starter: Ids) -> Result<RunAs> {
    let ids = accounts.resolve(user).at(user.span)?;
    // The image's own user is for a container that is told to start as root.
    if starter.uid != 0 && starter != ids {
        return Err(error!(
            "only root can become another user",
            hint = "set user = \"root\" under [config], or move this `user` there if nothing needs root"
        )
        .at(user.span));
    }
    Ok(accounts.login(ids))
}

fn texts(list: &[At<String>]) -> Vec<&[u8]> {
    list.iter().map(|text| text.as_bytes()).collect()
}

fn words(list: Option<&At<Vec<String>>>) -> Vec<&[u8]> {
    list.iter().flat_map(|words| words.iter()).map(String::as_bytes).collect()
}

struct Account {
    name: String,
    home: String,
    wrapper: Option<String>,
}

fn account(name: &At<String>, accounts: &Accounts, tree: &Tree) -> Result<Account> {
    let home = accounts.user_named(name).at(name.span)?.home.to_string();
    let library = |name: &str| {
        let ending = format!("/{name}");
        tree.iter().map(|(path, _)| path).find(|path| path.relative().ends_with(ending.as_bytes()))
    };
    let wrapper = library("libnss_wrapper.so").map(|path| path.to_string());
    if wrapper.is_none() && library("libc.so.6").is_some() {
        return Err(error!(
            "glibc only learns of the account through nss_wrapper, which the image lacks",
            hint = "add the package \"libnss-wrapper\" to a `deb` entry"
        )
        .at(name.span));
    }
    Ok(Account { name: name.value.clone(), home, wrapper })
}

fn data(keys: &At<Data>) -> Result<settings::Data<'_>> {
    check::variable(&keys.variable, keys.variable.span)?;
    keys.version_files.iter().chain(&keys.subfolder).chain(&keys.linked_files).try_for_each(check::file_name)?;
    if let Some(name) = keys.linked_files.iter().find(|name| keys.version_files.iter().any(|it| it.value == name.value))
    {
        return Err(error!("unfinished data would look whole", hint = "link no version file").at(name.span));
    }
    if let Some(key) = keys.version.as_ref().or(keys.subfolder.as_ref()).filter(|_| keys.version_files.is_empty()) {
        let hint = "name the file that holds the data's version in `version-files`";
        return Err(error!("this only works where data can be told from other files", hint = "{hint}").at(key.span));
    }
    if keys.first_start.is_empty() {
        let hint = "add [[launch.data.first-start]] steps, or use `folders` for a server that needs none";
        return Err(error!("nothing would fill an empty folder", hint = "{hint}").at(keys.span));
    }
    Ok(settings::Data {
        variable: keys.variable.as_bytes(),
        locate: steps::convert(&keys.locate)?,
        mode: keys.mode.as_ref().map(|mode| mode.0.0),
        subfolder: keys.subfolder.as_ref().map(|name| name.as_bytes()),
        other_folders: keys.other_folders.iter().map(|it| check::expandable(it, it.span)).collect::<Result<_>>()?,
        version_files: texts(&keys.version_files),
        version: keys.version.as_ref().map(|it| check::plain(it, it.span)).transpose()?,
        default_files: keys.default_files.as_ref().map(|it| check::plain(it, it.span)).transpose()?,
        linked_files: texts(&keys.linked_files),
        first_start: steps::convert(&keys.first_start)?,
    })
}
