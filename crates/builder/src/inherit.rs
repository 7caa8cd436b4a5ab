//! `inherit-config`: another image's configuration, wherever `[config]` says nothing.

use crate::definition::{At, Config, Duration, Healthcheck, Parsed, Span};
use scratchkit_common::Result;
use scratchkit_oci::RunConfig;

/// Every inherited value is placed at `span`, so that the checks can point at the key that brought it.
pub(crate) fn fill_in(config: &mut Config, from: RunConfig, span: Span) -> Result<()> {
    fn given<T: Default + PartialEq>(value: T, span: Span) -> Option<At<T>> {
        (value != T::default()).then_some(At { value, span })
    }
    // As in a Dockerfile, the old arguments do not suit a new entrypoint.
    if config.entrypoint.is_none() {
        config.entrypoint = given(from.entrypoint, span);
        config.cmd = config.cmd.take().or(given(from.cmd, span));
    }
    // An image that names no user runs as root. That silence is not inherited.
    config.user = config.user.take().or(given(from.user, span));
    if config.workdir.is_none() && !from.working_dir.is_empty() {
        config.workdir = Some(At { value: Parsed(from.working_dir.parse()?), span });
    }
    for (name, value) in from.env.iter().rev().filter_map(|variable| variable.split_once('=')) {
        config.env.entry(name.to_owned()).or_insert(At { value: value.to_owned(), span });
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
