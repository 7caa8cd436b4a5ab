//! The image's variables: the defaults, then those of `inherit-config`, and then each `env`, parents first.

use super::references::{Scope, expand};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::{Assignment, Definition};
use scratchkit_oci::DEFAULT_PATH;
use scratchkit_sources::Inherited;
use scratchkit_sources::builtin::{runtime, trust};
use scratchkit_tree::Tree;
use std::collections::BTreeMap;

/// Each as `NAME=value`.
pub(super) fn of(definition: &Definition, inherited: Option<&Inherited>, tree: &Tree) -> Result<Vec<String>> {
    // A value that cannot be worked out fails the build only if it is not overridden.
    let mut env = BTreeMap::from_iter(defaults(definition, tree)?.into_iter().map(|(name, value)| (name, Ok(value))));
    if let Some(Inherited { run, span, .. }) = inherited {
        for (name, value) in run.env.iter().filter_map(|variable| variable.split_once('=')) {
            env.insert(name, checked(name, value.to_owned()).at(*span));
        }
    }
    let launcher_expands = definition.launch.as_ref().is_some_and(|launch| launch.expand);
    for Assignment { name, value, span } in &definition.assignments {
        let scope = Scope { name, before: &env, launcher_expands };
        let value = value.clone().and_then(|text| checked(name, expand(&text, &scope)?));
        env.insert(name, value.at(*span));
    }
    env.into_iter().map(|(name, value)| Ok(format!("{name}={}", value?))).collect()
}

fn defaults(definition: &Definition, tree: &Tree) -> Result<BTreeMap<&'static str, String>> {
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
    Ok(env)
}

fn checked(name: &str, value: String) -> Result<String> {
    ensure!(
        !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0'),
        "a variable needs a name without `=`, and cannot hold a zero byte"
    );
    Ok(value)
}
