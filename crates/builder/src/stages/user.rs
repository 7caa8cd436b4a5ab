//! The image's user, with the same groups under every engine.
//!
//! Docker reads `UID:GID` as that group and no other. The kubelet passes on only the uid, so a pod has the groups that
//! passwd and group give the uid, or root's group if it has no account.

use scratchkit_common::{Context, Result, error};
use scratchkit_definition::{At, Config, Definition, System};
use scratchkit_sources::Inherited;
use scratchkit_sources::builtin::accounts::ensure_only_group;
use scratchkit_tree::{Accounts, Ids, Tree};

/// Its numbers, and how the configuration spells it: in numbers, since Kubernetes' runAsNonRoot refuses a name.
pub(super) fn settle(
    tree: &mut Tree,
    keys: &Definition,
    config: &Config,
    accounts: &Accounts,
    inherited: Option<&Inherited>,
) -> Result<(Ids, String)> {
    let ids = match &config.user {
        Some(user) => accounts.resolve(user).at(user.span)?,
        // Another account may have taken nonroot's number.
        None => accounts.resolve("nonroot").or_else(|_| accounts.resolve("65532"))?,
    };
    match config.user.as_ref().filter(|user| user.contains(':')) {
        Some(user) => refuse_other_groups(user, ids, &keys.system, accounts)?,
        // Without a gid, Docker reads passwd and group too.
        None if accounts.login(ids).groups != [ids.gid] => return Ok((ids, ids.uid.to_string())),
        None => {}
    }

    let in_pod = Accounts::of(tree)?.run_as(&ids.uid.to_string())?;
    let differs = in_pod.ids != ids || in_pod.groups.iter().any(|gid| *gid != ids.gid);
    // A definition that turns the skeleton off and names no user has asked for no accounts at all.
    let is_bare = config.user.is_none() && tree.resolve("/etc/passwd").is_err();
    if differs && !is_bare {
        let known = inherited.iter().fold(accounts.clone(), |known, other| known.or(&other.accounts));
        ensure_only_group(tree, ids, &known)?;
    }
    Ok((ids, format!("{}:{}", ids.uid, ids.gid)))
}

/// The definition would say both that the user has one group only, and that it has another.
fn refuse_other_groups(user: &At<String>, ids: Ids, system: &System, accounts: &Accounts) -> Result<()> {
    let Some(name) = accounts.user(ids.uid).map(|account| &account.name) else { return Ok(()) };
    let mut others = system.groups.iter().filter(|group| group.gid != ids.gid);
    let Some(other) = others.find(|group| group.members.iter().any(|member| member.value == *name)) else {
        return Ok(());
    };
    let (group, gid) = (&other.name.0.0, ids.gid);
    Err(error!(
        "{name} would be in the group {group} under Kubernetes, but not under Docker, which gives {:?} one group only",
        user.value,
        hint = "write user = {name:?}, and give it gid = {gid} in `users`; or take it out of the `members` of {group}"
    )
    .at(user.span))
}
