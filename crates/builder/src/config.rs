//! `[config]`, with its defaults, as the image's run configuration.

use crate::accounts::Ids;
use crate::definition::{At, Definition, Problem};
use crate::{definition, runtime, system};
use scratchkit_common::Result;
use scratchkit_oci::{Healthcheck, RunConfig};
use scratchkit_tree::Tree;
use std::collections::BTreeMap;

pub(crate) const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The entrypoint is still the user's own; the init is put in front after the checks.
pub(crate) fn run_config(definition: &Definition, user: Ids, tree: &Tree) -> Result<RunConfig> {
    let config = &definition.config;
    let empty = || serde_json::json!({});
    if let Some(root) = config.volumes.iter().find(|volume| volume.is_root()) {
        return Err(Problem::new(root.span, "the root cannot be a volume\nhint: name a folder, such as /data").into());
    }
    Ok(RunConfig {
        // Kubernetes' runAsNonRoot refuses a name.
        user: format!("{}:{}", user.uid, user.gid),
        env: environment(definition, tree)?,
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

fn words(list: &At<Vec<String>>) -> Result<Vec<String>, Problem> {
    if list.iter().any(|word| word.contains('\0')) {
        return Err(Problem::new(list.span, "an argument cannot hold a zero byte"));
    }
    Ok(list.value.clone())
}

fn environment(definition: &Definition, tree: &Tree) -> Result<Vec<String>> {
    let mut env = BTreeMap::from([("PATH", DEFAULT_PATH.to_owned())]);
    if tree.resolve(system::BUNDLE).is_ok() {
        env.insert("SSL_CERT_FILE", system::BUNDLE.to_owned());
    }
    if !definition.system.extra_ca.is_empty() {
        // Node and Python's requests bring roots of their own, and ignore SSL_CERT_FILE.
        env.insert("NODE_EXTRA_CA_CERTS", system::EXTRA_BUNDLE.to_owned());
        env.insert("REQUESTS_CA_BUNDLE", system::BUNDLE.to_owned());
    }
    env.extend(runtime::init_settings(&definition.runtime)?);
    for (name, value) in &definition.config.env {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            let message = "a variable needs a name without `=`, and cannot hold a zero byte";
            return Err(Problem::new(value.span, message).into());
        }
        env.insert(name, value.value.clone());
    }
    Ok(env.iter().map(|(name, value)| format!("{name}={value}")).collect())
}

fn healthcheck(check: &definition::Healthcheck) -> Result<Healthcheck, Problem> {
    if check.command.first().is_none_or(|first| matches!(first.as_str(), "CMD" | "CMD-SHELL" | "NONE")) {
        let message =
            "it must start with a program\nhint: write the program and its arguments, without Docker's \"CMD\"";
        return Err(Problem::new(check.command.span, message));
    }
    Ok(Healthcheck {
        test: [vec!["CMD".to_owned()], words(&check.command)?].concat(),
        interval: check.interval.as_ref().map(|time| time.nanoseconds),
        timeout: check.timeout.as_ref().map(|time| time.nanoseconds),
        start_period: check.start_period.as_ref().map(|time| time.nanoseconds),
        retries: check.retries,
    })
}
