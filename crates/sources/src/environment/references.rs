//! `$NAME`, `${NAME}`, `${NAME:-word}` and `${NAME:+word}` in a value of `env`, as a Dockerfile has them.
//!
//! Unlike Docker, this refuses a variable that has no value: such a `$` is either a slip or meant as text.

use scratchkit_common::{Error, Result, ensure, error};
use std::collections::BTreeMap;

const MAX_DEPTH: usize = 16;
/// Linux starts no program with a longer variable.
const MAX_LENGTH: usize = 128 << 10;
const ESCAPE: &str = r"for a dollar sign, write \$ in single quotes or \\$ in double ones";

/// The dynamic loader replaces these itself, in its own variables.
const LOADER_TOKENS: [&str; 3] = ["ORIGIN", "LIB", "PLATFORM"];
/// How the password hashes of crypt(3), htpasswd and the PHC format begin. Their other `$` only separate fields.
const HASH_PREFIXES: [&str; 12] =
    ["$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$7$", "$y$", "$apr1$", "$argon2", "$pbkdf2", "$scrypt$"];

pub(super) struct Scope<'a> {
    /// The variable that is being set.
    pub(super) name: &'a str,
    pub(super) before: &'a BTreeMap<&'a str, Result<String>>,
    /// `[launch]` has `expand`, which uses the same syntax for the values at each start.
    pub(super) launcher_expands: bool,
}

pub(super) fn expand(mut text: &str, scope: &Scope<'_>) -> Result<String> {
    // A prompt or a regular expression keeps its `\$`.
    let is_plain = !text.split('$').skip(1).any(|after| after.starts_with(|c| is_in_name(c) || c == '{'));
    let is_hash = text.split(':').any(|field| HASH_PREFIXES.iter().any(|prefix| field.starts_with(prefix)));
    if is_plain || is_hash { Ok(text.to_owned()) } else { word(&mut text, Some(scope), 0) }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Reads to the end or, inside a reference, past its `}`. Without a `scope`, the result is not needed.
fn word(rest: &mut &str, scope: Option<&Scope<'_>>, depth: usize) -> Result<String> {
    ensure!(depth <= MAX_DEPTH, "references may be nested {MAX_DEPTH} deep");
    let mut result = String::new();
    while let Some(first) = rest.chars().next() {
        *rest = &rest[first.len_utf8()..];
        match first {
            '}' if depth > 0 => return Ok(result),
            '\\' if take(rest, "$") => result.push('$'),
            '$' => result += &reference(rest, scope, depth)?,
            other => result.push(other),
        }
        ensure!(result.len() <= MAX_LENGTH, "Linux allows a variable at most {} KiB", MAX_LENGTH >> 10);
    }
    ensure!(depth == 0, malformed());
    Ok(result)
}

/// Reads what follows a `$`.
fn reference(rest: &mut &str, scope: Option<&Scope<'_>>, depth: usize) -> Result<String> {
    let (start, is_braced) = (*rest, take(rest, "{"));
    let name;
    (name, *rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
    if name.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        return if is_braced { Err(malformed()) } else { Ok(format!("${name}")) };
    }
    let value = scope.and_then(|scope| scope.before.get(name)).cloned().transpose()?;
    if !is_braced || take(rest, "}") {
        return match (value, scope) {
            (Some(value), _) => Ok(value),
            (None, None) => Ok(String::new()),
            (None, Some(scope)) if scope.name.starts_with("LD_") && LOADER_TOKENS.contains(&name) => {
                Ok(format!("${}", &start[..start.len() - rest.len()]))
            }
            (None, Some(_)) => Err(error!(
                "${name} has no value at this point of the build",
                hint = "set it before this one, or write ${{{name}:-}} for an empty text; {ESCAPE}"
            )),
        };
    }

    let (empty_is_unset, is_default) = (take(rest, ":"), take(rest, "-"));
    ensure!(is_default || take(rest, "+"), malformed());
    ensure!(
        value.is_some() || !scope.is_some_and(|scope| scope.launcher_expands && scope.name != name),
        "${name} has no value at this point of the build, and the launcher's `expand` does not apply to `env`",
        hint = "put the reference into the command, or set the variable before this one; {ESCAPE}"
    );
    let value = value.filter(|value| !(empty_is_unset && value.is_empty()));
    let is_used = value.is_none() == is_default;
    let other = word(rest, scope.filter(|_| is_used), depth + 1)?;
    Ok(if is_used { other } else { value.unwrap_or_default() })
}

fn take(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn malformed() -> Error {
    error!("`${{` must start ${{NAME}}, ${{NAME:-word}} or ${{NAME:+word}}", hint = "{ESCAPE}")
}
