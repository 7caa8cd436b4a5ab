//! The image's variables: the defaults, then those of `inherit-config`, and then each `env`, parents first.

mod references;

use crate::builtin::{runtime, trust};
use crate::source::Inherited;
use references::{Scope, expand};
use scratchkit_common::{Context, Result, Span, ensure};
use scratchkit_definition::{Assignment, At, Definition, Removed};
use scratchkit_oci::DEFAULT_PATH;
use scratchkit_tree::Tree;
use std::collections::BTreeMap;

/// Those of the finished image, each as `NAME=value`.
pub fn of(definition: &Definition, inherited: Option<&Inherited>, tree: &Tree) -> Result<Vec<String>> {
    let (mut env, _) = assign(definition, inherited, defaults(definition, tree.resolve(trust::BUNDLE).is_ok())?);
    for item in definition.removals.variables() {
        item.check(env.remove(item.name.as_str()).map(Result::unwrap_or_default).as_deref())?;
    }
    env.into_iter().map(|(name, value)| Ok(format!("{name}={}", value?))).collect()
}

/// Those of an image on a base, in the order that a Dockerfile gives. `defaults` count where the base has no value, and
/// the values of `assignments` are not expanded yet.
pub fn on_base(
    base: &[String],
    defaults: &[(&str, &str)],
    assignments: &[(String, String)],
    removed: &Removed,
    launcher_expands: bool,
) -> Result<Vec<String>> {
    let inherited = base.iter().filter_map(|variable| variable.split_once('='));
    let values = defaults.iter().copied().chain(inherited.clone());
    let mut env = BTreeMap::from_iter(values.map(|(name, value)| (name, Ok(value.to_owned()))));
    for (name, text) in assignments {
        let value = expand(text, &Scope { name, before: &env, launcher_expands });
        env.insert(name, value.with_context(|| format!("cannot set the variable {name}")));
    }
    env.retain(|name, _| !removed.has_variable(name));
    let mut ordered = Vec::from_iter(inherited.filter_map(|(name, _)| env.remove_entry(name)));
    ordered.extend(env);
    ordered.into_iter().map(|(name, value)| Ok(format!("{name}={}", value?))).collect()
}

/// For the stages before that: those that are not mere defaults, as far as they can be worked out yet.
pub(crate) fn so_far(definition: &Definition, inherited: Option<&Inherited>) -> BTreeMap<String, At<String>> {
    let (mut env, spans) = assign(definition, inherited, defaults(definition, true).unwrap_or_default());
    env.retain(|name, _| !definition.removals.removed.has_variable(name));
    let known = |(name, span): (&str, Span)| Some((name.to_owned(), At { value: env.remove(name)?.ok()?, span }));
    spans.into_iter().filter_map(known).collect()
}

/// Each value, and where it was set. A value that cannot be worked out fails the build only if it is not overridden.
fn assign<'a>(
    definition: &'a Definition,
    inherited: Option<&'a Inherited>,
    defaults: BTreeMap<&'a str, String>,
) -> (BTreeMap<&'a str, Result<String>>, BTreeMap<&'a str, Span>) {
    let mut env = BTreeMap::from_iter(defaults.into_iter().map(|(name, value)| (name, Ok(value))));
    let mut spans = BTreeMap::new();
    if let Some(Inherited { run, span, .. }) = inherited.filter(|_| !definition.removals.removed.has_all_variables()) {
        for (name, value) in run.env.iter().filter_map(|variable| variable.split_once('=')) {
            env.insert(name, checked(name, value.to_owned()).at(*span));
            spans.insert(name, *span);
        }
    }
    let launcher_expands = definition.launch.as_ref().is_some_and(|launch| launch.expand);
    for Assignment { name, value, span } in &definition.assignments {
        let scope = Scope { name, before: &env, launcher_expands };
        let value = value.clone().and_then(|text| checked(name, expand(&text, &scope)?));
        env.insert(name, value.at(*span));
        spans.insert(name, *span);
    }
    (env, spans)
}

fn defaults(definition: &Definition, has_roots: bool) -> Result<BTreeMap<&'static str, String>> {
    let mut env = BTreeMap::from([("PATH", DEFAULT_PATH.to_owned())]);
    if has_roots {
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
