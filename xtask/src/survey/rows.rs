//! The packages of the survey and their commands, from `xtask/survey.toml`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rows {
    /// Input files that several rows name.
    files: BTreeMap<String, String>,
    /// Steps that start a server for several rows.
    peers: BTreeMap<String, Vec<Step>>,
    packages: BTreeMap<String, Row>,
}

#[derive(Clone, Debug, Deserialize, Hash)]
#[serde(deny_unknown_fields)]
pub struct Row {
    peer: Option<String>,
    #[serde(default)]
    inputs: Vec<String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    pub steps: Vec<Step>,
}

/// `survey.toml` describes the keys.
#[derive(Clone, Debug, Deserialize, Hash)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub run: String,
    pub on: Option<String>,
    pub user: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub stdin: String,
    pub port: Option<u16>,
    #[serde(default)]
    pub retry: bool,
    pub expect: Option<String>,
}

impl Step {
    pub fn words(&self) -> Result<Vec<String>> {
        shlex::split(&self.run)
            .filter(|words| !words.is_empty())
            .with_context(|| format!("cannot split `{}`", self.run))
    }
}

impl Rows {
    pub fn read(file: &Path) -> Result<Self> {
        toml::from_str(&fs::read_to_string(file)?).with_context(|| format!("cannot read {}", file.display()))
    }

    /// The named rows, or else all, each with its peer's steps and its shared files filled in.
    pub fn select(&self, names: &[String]) -> Result<Vec<(String, Row)>> {
        let names = if names.is_empty() { self.packages.keys().cloned().collect() } else { names.to_vec() };
        names.into_iter().map(|name| self.complete(&name).map(|row| (name, row))).collect()
    }

    fn complete(&self, name: &str) -> Result<Row> {
        let mut row = self.packages.get(name).with_context(|| format!("the survey has no row for `{name}`"))?.clone();
        ensure!(row.steps.iter().any(|step| step.on.is_none()), "{name}: no step runs in the package's own root");
        if let Some(peer) = &row.peer {
            let steps = self.peers.get(peer).with_context(|| format!("{name}: there is no peer `{peer}`"))?;
            row.steps.splice(..0, steps.iter().cloned());
        }
        for input in &row.inputs {
            let text = self.files.get(input).with_context(|| format!("{name}: there is no file `{input}`"))?;
            row.files.insert(input.clone(), text.clone());
        }
        Ok(row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_complete_and_does_more_than_print_a_version() {
        let rows = Rows::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("survey.toml")).unwrap().select(&[]).unwrap();
        assert!(rows.len() >= 100, "{}", rows.len());
        for (name, row) in rows {
            for step in row.steps {
                assert!(!step.words().unwrap().iter().any(|word| word == "--version" || word == "--help"), "{name}");
            }
        }
    }
}
