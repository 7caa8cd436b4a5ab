//! Environment markers, such as `sys_platform == 'linux' and 'dev' in dependency_groups`.

use super::{Target, normalized};
use pep440_rs::{Version, VersionSpecifier};
use scratchkit_common::{Context, Result, bail, ensure};
use std::collections::BTreeSet;

const MAX_DEPTH: usize = 100;
/// Each comes before those that it starts with.
const OPERATORS: [&str; 9] = ["===", "==", "!=", "<=", ">=", "~=", "<", ">", "in"];

/// What a marker asks about. The names are normalized.
pub(crate) struct Environment {
    pub(crate) target: Target,
    pub(crate) extras: BTreeSet<String>,
    pub(crate) groups: BTreeSet<String>,
}

enum Value<'a> {
    Text(String),
    Version(String),
    Names(&'a BTreeSet<String>),
    /// The variable `extra`, which is equal to each chosen one.
    Extra,
}

impl Environment {
    pub(crate) fn meets(&self, marker: &str) -> Result<bool> {
        let mut reader = Reader { environment: self, rest: marker };
        let verdict = reader.any(0).and_then(|verdict| {
            ensure!(reader.rest.trim().is_empty(), "expected `and` or `or` before {:?}", reader.rest.trim());
            Ok(verdict)
        });
        verdict.with_context(|| format!("cannot read the marker {marker:?}"))
    }

    fn variable(&self, name: &str) -> Result<Value<'_>> {
        let (text, Target { minor, patch, .. }) = (|text: &str| Value::Text(text.to_owned()), self.target);
        // Older names have dots.
        Ok(match name.replace('.', "_").as_str() {
            "os_name" => text("posix"),
            "sys_platform" => text("linux"),
            "platform_system" => text("Linux"),
            "platform_machine" => text(self.target.machine()),
            "platform_python_implementation" | "python_implementation" => text("CPython"),
            "implementation_name" => text("cpython"),
            "python_version" => Value::Version(format!("3.{minor}")),
            "python_full_version" | "implementation_version" => Value::Version(format!("3.{minor}.{patch}")),
            // They describe the kernel, which is no part of an image.
            "platform_release" | "platform_version" => text(""),
            "extra" => Value::Extra,
            "extras" => Value::Names(&self.extras),
            "dependency_groups" => Value::Names(&self.groups),
            _ => bail!("expected a variable or a text in quotes, found {name:?}"),
        })
    }

    fn compare(&self, left: Value<'_>, operator: &str, right: Value<'_>) -> Result<bool> {
        use Value::{Extra, Names, Text};
        match (&left, operator, &right) {
            (Text(name), "in", Names(names)) => Ok(names.contains(&normalized(name))),
            (Text(name), "==" | "!=", Extra) | (Extra, "==" | "!=", Text(name)) => {
                Ok(self.extras.contains(&normalized(name)) == (operator == "=="))
            }
            (Text(a) | Value::Version(a), _, Text(b) | Value::Version(b)) => {
                if !matches!((&left, &right), (Text(_), Text(_)))
                    && let Ok(version) = a.parse::<Version>()
                    && let Ok(specifier) = format!("{operator}{b}").parse::<VersionSpecifier>()
                {
                    return Ok(specifier.contains(&version));
                }
                // Texts have no order.
                match operator {
                    "in" => Ok(b.contains(a.as_str())),
                    "===" | "==" | "<=" | ">=" => Ok(a == b),
                    "!=" => Ok(a != b),
                    "<" | ">" => Ok(false),
                    _ => bail!("`{operator}` is for versions"),
                }
            }
            _ => bail!("ask for an extra or a group as in `'name' in extras`"),
        }
    }
}

struct Reader<'a> {
    environment: &'a Environment,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn take(&mut self, word: &str) -> bool {
        self.rest.trim_start().strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Result<bool> {
        let mut verdict = self.all(depth)?;
        while self.take("or") {
            verdict |= self.all(depth)?;
        }
        Ok(verdict)
    }

    fn all(&mut self, depth: usize) -> Result<bool> {
        let mut verdict = self.one(depth)?;
        while self.take("and") {
            verdict &= self.one(depth)?;
        }
        Ok(verdict)
    }

    fn one(&mut self, depth: usize) -> Result<bool> {
        if self.take("(") {
            ensure!(depth < MAX_DEPTH, "it has more than {MAX_DEPTH} levels of parentheses");
            let verdict = self.any(depth + 1)?;
            ensure!(self.take(")"), "a `)` is missing");
            return Ok(verdict);
        }
        let (left, is_negated) = (self.value()?, self.take("not"));
        let operator = OPERATORS.into_iter().find(|it| (!is_negated || *it == "in") && self.take(it));
        let operator = operator.context("a comparison is missing")?;
        Ok(self.environment.compare(left, operator, self.value()?)? != is_negated)
    }

    fn value(&mut self) -> Result<Value<'a>> {
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.take(quote)) {
            let text;
            (text, self.rest) = self.rest.split_once(quote).context("a quote is not closed")?;
            return Ok(Value::Text(text.to_owned()));
        }
        let rest = self.rest.trim_start();
        self.rest = rest.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "_.".contains(it));
        self.environment.variable(&rest[..rest.len() - self.rest.len()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::python::Libc;
    use scratchkit_oci::Platform;

    fn meets(marker: &str) -> Result<bool> {
        let target = Target { minor: 13, patch: 5, libc: Libc::Glibc(41), platform: Platform::Arm64 };
        Environment { target, extras: ["a-b".to_owned()].into(), groups: ["dev".to_owned()].into() }.meets(marker)
    }

    #[test]
    fn markers_are_judged_for_the_image() {
        for (marker, verdict) in [
            ("python_version > '3.9'", true),
            ("'3.9' >= python_version", false),
            ("python_full_version == '3.13.*'", true),
            ("python_full_version<\"3.13.5\"", false),
            ("python_version ~= '3.10'", true),
            ("python_version in '3.12 3.13'", true),
            ("platform_machine == 'aarch64' and sys.platform != 'win32'", true),
            ("os_name == 'posix' or os_name == 'nt' and sys_platform == 'win32'", true),
            ("(os_name == 'posix' or os_name == 'nt') and sys_platform == 'win32'", false),
            ("sys_platform == 'darwin' and platform_release >= '20'", false),
            ("'A_B' in extras and 'dev' in dependency_groups", true),
            ("'dev' not in dependency_groups or extra == 'c'", false),
        ] {
            assert_eq!(meets(marker).unwrap(), verdict, "{marker}");
        }
    }

    #[test]
    fn a_broken_marker_is_an_error() {
        let deep = "(".repeat(100_000);
        for marker in ["", "os_name", "os == 'a'", "os_name == 'a", "(os_name == 'a'", "extras == 'a'", &deep] {
            assert!(meets(marker).is_err(), "{marker}");
        }
    }
}
