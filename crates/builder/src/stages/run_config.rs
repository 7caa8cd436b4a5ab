//! `[config]`, with its defaults, as the image's run configuration.

use scratchkit_common::{Result, error};
use scratchkit_definition::{At, Config, Definition};
use scratchkit_oci::{DEFAULT_PATH, Healthcheck, RunConfig};
use scratchkit_sources::builtin::{runtime, trust};
use scratchkit_tree::Tree;
use std::collections::BTreeMap;

/// Its entrypoint is the user's own, with neither the init nor the launcher in front.
pub(super) fn run_config(definition: &Definition, config: &Config, user: String, tree: &Tree) -> Result<RunConfig> {
    let empty = || serde_json::json!({});
    if let Some(root) = config.volumes.iter().find(|volume| volume.is_root()) {
        return Err(error!("the root cannot be a volume", hint = "name a folder, such as /data").at(root.span));
    }
    Ok(RunConfig {
        user,
        env: environment(definition, config, tree)?,
        entrypoint: config.entrypoint.as_ref().map(words).transpose()?.unwrap_or_default(),
        cmd: config.cmd.as_ref().map(words).transpose()?.unwrap_or_default(),
        working_dir: config.workdir.as_ref().map_or_else(|| "/".to_owned(), |folder| folder.to_string()),
        exposed_ports: config.ports.iter().map(|port| (port.0.clone(), empty())).collect(),
        volumes: config.volumes.iter().map(|volume| (volume.to_string(), empty())).collect(),
        labels: config.labels.clone(),
        stop_signal: config.stop_signal.as_ref().map(|signal| signal.0.0.clone()),
        healthcheck: config.healthcheck.as_ref().map(healthcheck).transpose()?,
    })
}

fn words(list: &At<Vec<String>>) -> Result<Vec<String>> {
    if list.iter().any(|word| word.contains('\0')) {
        return Err(error!("an argument cannot hold a zero byte").at(list.span));
    }
    Ok(list.value.clone())
}

fn environment(definition: &Definition, config: &Config, tree: &Tree) -> Result<Vec<String>> {
    let mut env = BTreeMap::from([("PATH", DEFAULT_PATH.to_owned())]);
    if tree.resolve(trust::BUNDLE).is_ok() {
        env.insert("SSL_CERT_FILE", trust::BUNDLE.to_owned());
    }
    if !definition.system.extra_ca.is_empty() {
        // Node and Python's requests bring roots of their own, and ignore SSL_CERT_FILE.
        env.insert("NODE_EXTRA_CA_CERTS", trust::EXTRA_BUNDLE.to_owned());
        env.insert("REQUESTS_CA_BUNDLE", trust::BUNDLE.to_owned());
    }
    env.extend(runtime::init_settings(&definition.runtime)?);
    for (name, value) in &config.env {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(error!("a variable needs a name without `=`, and cannot hold a zero byte").at(value.span));
        }
        env.insert(name, value.value.clone());
    }
    Ok(env.iter().map(|(name, value)| format!("{name}={value}")).collect())
}

fn healthcheck(check: &scratchkit_definition::Healthcheck) -> Result<Healthcheck> {
    if check.command.first().is_none_or(|first| matches!(first.as_str(), "CMD" | "CMD-SHELL" | "NONE")) {
        return Err(error!(
            "it must start with a program",
            hint = "write the program and its arguments, without Docker's \"CMD\""
        )
        .at(check.command.span));
    }
    Ok(Healthcheck {
        test: [vec!["CMD".to_owned()], words(&check.command)?].concat(),
        interval: check.interval.as_ref().map(|time| time.nanoseconds),
        timeout: check.timeout.as_ref().map(|time| time.nanoseconds),
        start_period: check.start_period.as_ref().map(|time| time.nanoseconds),
        retries: check.retries,
    })
}
