//! `[config]`, with its defaults, as the image's run configuration.

use scratchkit_common::{Result, error};
use scratchkit_definition::{At, Config};
use scratchkit_oci::{Healthcheck, RunConfig};

/// Its entrypoint is the user's own, with neither the init nor the launcher in front.
pub(super) fn run_config(config: &Config, user: String, env: Vec<String>) -> Result<RunConfig> {
    let empty = || serde_json::json!({});
    if let Some(root) = config.volumes.iter().find(|volume| volume.is_root()) {
        return Err(error!("the root cannot be a volume", hint = "name a folder, such as /data").at(root.span));
    }
    Ok(RunConfig {
        user,
        env,
        entrypoint: config.entrypoint.as_ref().map(words).transpose()?.unwrap_or_default(),
        cmd: config.cmd.as_ref().map(words).transpose()?.unwrap_or_default(),
        working_dir: config.workdir.as_ref().map_or_else(|| "/".to_owned(), |folder| folder.to_string()),
        exposed_ports: config.ports.iter().map(|port| (port.0.clone(), empty())).collect(),
        volumes: config.volumes.iter().map(|volume| (volume.to_string(), empty())).collect(),
        labels: config.labels.clone(),
        stop_signal: config.stop_signal.as_ref().map(|signal| signal.0.0.clone()),
        healthcheck: config.healthcheck.as_ref().map(healthcheck).transpose()?,
        other: Default::default(),
    })
}

fn words(list: &At<Vec<String>>) -> Result<Vec<String>> {
    if list.iter().any(|word| word.contains('\0')) {
        return Err(error!("an argument cannot hold a zero byte").at(list.span));
    }
    Ok(list.value.clone())
}

fn healthcheck(check: &scratchkit_definition::Healthcheck) -> Result<Healthcheck> {
    if check.command.first().is_none_or(|first| matches!(first.as_str(), "CMD" | "CMD-SHELL" | "NONE")) {
        return Err(error!(
            "it must start with a program",
            hint = "write the program and its arguments, without Docker's \"CMD\"; `healthcheck = false` has none"
        )
        .at(check.command.span));
    }
    Ok(Healthcheck {
        test: [vec!["CMD".to_owned()], words(&check.command)?].concat(),
        interval: check.interval.as_ref().map(|time| time.nanoseconds),
        timeout: check.timeout.as_ref().map(|time| time.nanoseconds),
        start_period: check.start_period.as_ref().map(|time| time.nanoseconds),
        retries: check.retries,
        other: Default::default(),
    })
}
