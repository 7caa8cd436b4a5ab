//! The audit of a finished image, ours or not.

use super::{Check, Finding, Policy, Subject};
use crate::accounts::{Accounts, Ids};
use crate::checks::Container;
use crate::closure::Loader;
use crate::definition::Files;
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Image, Platform, RunConfig};
use scratchkit_tree::{Spool, Tree};
use std::path::Path;

pub struct Auditor {
    definition: Option<Files>,
}

impl Auditor {
    /// `policy` is a definition, of which only `[policy]` counts.
    pub fn new(policy: Option<&Path>) -> Result<Self> {
        let auditor = Self { definition: policy.map(Files::load).transpose()? };
        // A mistake in it should not wait for a download.
        auditor.policy(None)?;
        Ok(auditor)
    }

    fn policy(&self, platform: Option<Platform>) -> Result<Policy> {
        let Some(files) = &self.definition else { return Ok(Policy::default()) };
        let policy = files.policy(platform.unwrap_or(Platform::Amd64));
        policy.and_then(|policy| policy.validate().map(|()| policy)).map_err(|error| files.explain(error))
    }

    /// Sorted with the gravest first.
    pub fn audit(&self, image: &Image) -> Result<Vec<Finding>> {
        let (run, platform) = (&image.config.config, image.config.platform());
        let tree = &image.flatten(&mut Spool::temporary()?)?;
        let loader = platform.map(|platform| Loader::of_image(tree, platform));
        let (user, mut findings) = (user(tree, &run.user), Vec::new());
        match (&user, &loader) {
            (Err(error), _) => findings.push(Finding::of_error(Check::CannotStart, None, error).fatal()),
            (Ok((user, groups)), Some(loader)) => {
                let platform = loader.platform;
                findings = of_commands(&Container { tree, platform, loader, user: *user, groups, run, launcher: None });
            }
            (Ok(_), None) => {}
        }
        if loader.is_none() {
            let message =
                format!("the programs were not checked: the platform {} is not known", image.config.platform_name());
            findings.push(Finding::new(Check::UnknownPlatform, None, message, "test them by running the image"));
        }
        let subject = Subject { tree, run, user: user.ok().map(|(ids, _)| ids), loader: loader.as_ref() };
        subject.audit(&self.policy(platform)?, true, findings)
    }
}

/// The user and the supplementary groups, as Docker and containerd choose them.
fn user(tree: &Tree, text: &str) -> Result<(Ids, Vec<u32>)> {
    let accounts = Accounts::default().behind(tree)?;
    let (user, group) = text.split_once(':').unwrap_or((text, ""));
    let user = if user.is_empty() { "0" } else { user };
    if !group.is_empty() {
        return Ok((accounts.resolve(&format!("{user}:{group}"))?, Vec::new()));
    }
    let ids = accounts.resolve(user)?;
    Ok(if accounts.home_of(ids).is_some() {
        (ids, accounts.groups_of(ids))
    } else {
        (Ids { gid: 0, ..ids }, Vec::new())
    })
}

fn of_commands(container: &Container<'_>) -> Vec<Finding> {
    let run = container.run;
    let commands = [
        ([&run.entrypoint[..], &run.cmd].concat(), "the image could not start"),
        (health_command(run), "the health check could not run"),
    ];
    let failures = commands.into_iter().filter_map(|(command, outcome)| {
        let error = container.check_command(&command).context(outcome).err()?;
        let program = container.find_program(&command[0]).ok().map(|found| found.path);
        // Behind an init, the first word is not the file at fault.
        let path = program.filter(|_| container.check_program(&command[0]).is_err());
        Some(Finding::of_error(Check::CannotStart, path.as_ref(), &error).fatal())
    });
    failures.collect()
}

fn health_command(run: &RunConfig) -> Vec<String> {
    match run.healthcheck.as_ref().and_then(|check| check.test.split_first()) {
        Some((form, words)) if form == "CMD" => words.to_vec(),
        Some((form, _)) if form == "CMD-SHELL" => vec!["/bin/sh".to_owned()],
        _ => Vec::new(),
    }
}
