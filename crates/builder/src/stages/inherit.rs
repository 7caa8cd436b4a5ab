//! `inherit-config`: another image's configuration, wherever `[config]` says nothing. Its variables are left to
//! [`scratchkit_sources::environment`].

use scratchkit_common::{Context, Result, Span};
use scratchkit_definition::{At, Config, Duration, Healthcheck, Parsed};
use scratchkit_sources::Inherited;
use scratchkit_tree::{Accounts, Group, ImagePath, RunAs};

pub(super) fn config(own: &Config, inherited: Option<&Inherited>) -> Result<Config> {
    let mut config = own.clone();
    if let Some(inherited) = inherited {
        fill_in(&mut config, inherited).at(inherited.span)?;
    }
    Ok(config)
}

/// Those of the other image, also the ones that the definition takes away.
pub(super) fn volumes(inherited: Option<&Inherited>) -> Vec<At<Parsed<ImagePath>>> {
    let all = inherited.iter().flat_map(|it| it.run.volumes.keys().map(|path| (path, it.span)));
    all.filter_map(|(path, span)| Some(At { value: Parsed(path.parse().ok()?), span })).collect()
}

/// The lines that the other image's passwd and group have for its user, if the user needs them to keep its groups.
pub(super) fn account(inherited: &Inherited) -> Result<Accounts> {
    let Some(run_as) = run_as(inherited).filter(|run_as| !run_as.groups.is_empty()) else {
        return Ok(Accounts::default());
    };
    let user = inherited.accounts.user(run_as.ids.uid).context("its user has no account")?;
    let own = inherited.accounts.groups.iter().filter(|group| run_as.groups.contains(&group.gid));
    Ok(Accounts {
        groups: own.map(|group| Group { members: vec![user.name.clone()], ..group.clone() }).collect(),
        users: vec![user.clone()],
    })
}

/// Who the other image runs as. One that names no user runs as root, which is not inherited: ours default to nonroot.
fn run_as(Inherited { run, accounts, .. }: &Inherited) -> Option<RunAs> {
    accounts.run_as(&run.user).ok().filter(|_| !run.user.is_empty())
}

/// Every inherited value is placed at the key that asked for it, so that an error can point there.
fn fill_in(config: &mut Config, inherited: &Inherited) -> Result<()> {
    let (from, span) = (inherited.run.clone(), inherited.span);
    fn given<T: Default + PartialEq>(value: T, span: Span) -> Option<At<T>> {
        (value != T::default()).then_some(At { value, span })
    }
    // As in a Dockerfile, the old arguments do not suit a new entrypoint.
    if config.entrypoint.is_none() {
        config.entrypoint = given(from.entrypoint, span);
        config.cmd = config.cmd.take().or(given(from.cmd, span));
    }
    let user = run_as(inherited).map_or(from.user, |RunAs { ids, groups, .. }| {
        if groups.is_empty() { format!("{}:{}", ids.uid, ids.gid) } else { ids.uid.to_string() }
    });
    config.user = config.user.take().or(given(user, span));
    if config.workdir.is_none() && !from.working_dir.is_empty() {
        config.workdir = Some(At { value: Parsed(from.working_dir.parse()?), span });
    }
    for (name, value) in from.labels {
        config.labels.entry(name).or_insert(value);
    }
    for port in from.exposed_ports.keys() {
        config.ports.push(port.parse()?);
    }
    for volume in from.volumes.keys() {
        config.volumes.push(At { value: Parsed(volume.parse()?), span });
    }
    if let Some(signal) = from.stop_signal.filter(|signal| config.stop_signal.is_none() && !signal.is_empty()) {
        config.stop_signal = Some(Parsed(signal.parse()?));
    }
    config.healthcheck = config.healthcheck.take().or_else(|| healthcheck(from.healthcheck?, span));
    Ok(())
}

fn healthcheck(from: scratchkit_oci::Healthcheck, span: Span) -> Option<Healthcheck> {
    let command = match from.test.split_first()? {
        (kind, words) if kind == "CMD" => words.to_vec(),
        (kind, script) if kind == "CMD-SHELL" => [&["/bin/sh".to_owned(), "-c".to_owned()], script].concat(),
        _ => return None,
    };
    let time = |nanoseconds: Option<i64>| nanoseconds.map(|nanoseconds| Parsed(Duration { nanoseconds }));
    Some(Healthcheck {
        command: At { value: command, span },
        interval: time(from.interval),
        timeout: time(from.timeout),
        start_period: time(from.start_period),
        retries: from.retries,
    })
}
