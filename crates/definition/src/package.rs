//! `package` of an `[[add]]`: what the SBOM says that its files are.

use crate::located::Parsed;
use schemars::JsonSchema;
use scratchkit_common::{Error, Result, ensure};
use serde::Deserialize;
use std::str::FromStr;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    pub name: Parsed<Line>,
    pub version: Option<Parsed<Line>>,
    /// An SPDX expression, such as "MIT OR Apache-2.0", or any other licence's name.
    pub license: Option<Parsed<Line>>,
    /// The organisation that it comes from, as `NAME` or `NAME <ADDRESS>`. Default: the image's vendor.
    pub supplier: Option<Parsed<Line>>,
    /// The package URL, by which scanners look up vulnerabilities. Default: pkg:generic/NAME@VERSION.
    pub purl: Option<Parsed<Purl>>,
}

pub struct Line(pub String);

impl FromStr for Line {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_line = !text.trim().is_empty() && !text.contains(char::is_control);
        ensure!(is_line, "{text:?} is not one line of text", hint = "give it a value, with no line break");
        Ok(Self(text.trim().to_owned()))
    }
}

pub struct Purl(pub String);

impl FromStr for Purl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let only = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
        let (kind, rest) = text.strip_prefix("pkg:").and_then(|rest| rest.split_once('/')).unwrap_or_default();
        let (path, qualifiers) =
            rest.split('#').next().map(|it| it.split_once('?').unwrap_or((it, ""))).unwrap_or_default();
        let name = path.rsplit('/').next().and_then(|last| last.split('@').next()).unwrap_or_default();
        ensure!(
            kind.starts_with(|c: char| c.is_ascii_alphabetic())
                && only(kind, ".-")
                && !name.is_empty()
                && only(rest, "-._~%:/@?=&#+,")
                && qualifiers.split_terminator('&').all(|pair| pair.find('=').is_some_and(|at| at > 0)),
            "this is not a package URL",
            hint = "write pkg:TYPE/NAME@VERSION, with %XX for other characters"
        );
        Ok(Self(text.to_owned()))
    }
}
