//! As much of a GitHub Actions runner as the examples use. Whatever else it meets fails the test.

use super::run;
use scratchkit_tests::scratch;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

/// These prepare the workspace or the machine, which the caller and `.ci/install` have done.
const PREPARATIONS: [&str; 4] =
    ["actions/checkout", "actions/cache", "docker/setup-qemu-action", "sigstore/cosign-installer"];

pub struct Run {
    pub has_passed: bool,
    pub summary: String,
    pub log: String,
}

/// What expressions can name, such as `secrets.REGISTRY_USER`.
struct Contexts(BTreeMap<String, String>);

impl Contexts {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).unwrap_or_else(|| panic!("the test gives no value for {name}"))
    }

    fn expand(&self, value: &Value) -> String {
        let text = value.as_str().unwrap();
        let name = text.strip_prefix("${{ ").and_then(|rest| rest.strip_suffix(" }}"));
        assert!(name.is_some() || !text.contains("${{"), "cannot expand {text}");
        name.map_or(text, |name| self.get(name)).to_owned()
    }

    fn variables(&self, table: &Value) -> Vec<(String, String)> {
        table.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), self.expand(value))).collect()
    }

    fn holds(&self, condition: &str) -> bool {
        let (name, other) = condition.split_once(" != ").unwrap_or_else(|| panic!("cannot evaluate {condition}"));
        self.get(name) != other.trim_matches('\'')
    }
}

fn pairs(lines: &str) -> impl Iterator<Item = (String, String)> {
    lines.lines().map(|line| line.split_once('=').unwrap()).map(|(name, value)| (name.into(), value.into()))
}

/// A step's script, unless it only prepares the machine. The inputs of an action are variables for it.
fn script(step: &Value) -> Option<&str> {
    match step["uses"].as_str().map(|action| action.split_once('@').unwrap().0) {
        None => Some(step["run"].as_str().unwrap()).filter(|script| !script.contains("apt-get install")),
        Some("docker/login-action") => {
            Some(r#"echo "$password" | docker login "$registry" --username "$username" --password-stdin"#)
        }
        Some(action) if PREPARATIONS.contains(&action) => None,
        Some(action) => panic!("nothing stands in for {action}"),
    }
}

/// Plays the only job of `workflow` in a checkout. The variables that `bash` comes with win over the workflow's.
pub fn play(workflow: &Value, contexts: &[(&str, &str)], workspace: &Path, bash: impl Fn() -> Command) -> Run {
    let [job] = Vec::from_iter(workflow["jobs"].as_object().unwrap().values())[..] else { panic!("not one job") };
    assert_eq!(workflow["defaults"]["run"]["shell"], "bash", "only that shell has pipefail");
    let mut contexts = Contexts(contexts.iter().map(|&(name, value)| (name.into(), value.into())).collect());
    let (temp, mut log) = (scratch(), String::new());
    let read = |name: &str| fs::read_to_string(temp.path().join(name)).unwrap_or_default();
    let has_passed = job["steps"].as_array().unwrap().iter().all(|step| {
        let is_due = step["if"].as_str().is_none_or(|condition| contexts.holds(condition));
        let Some(script) = script(step).filter(|_| is_due) else { return true };
        let mut variables = BTreeMap::from_iter([workflow, job].iter().flat_map(|it| contexts.variables(&it["env"])));
        variables.extend(pairs(&read("ENV")));
        variables.extend([&step["env"], &step["with"]].into_iter().flat_map(|table| contexts.variables(table)));
        let mut bash = bash();
        variables.retain(|name, _| bash.get_envs().all(|(own, _)| own != name.as_str()));
        bash.envs(variables).env("RUNNER_TEMP", temp.path());
        bash.envs(["ENV", "OUTPUT", "PATH", "STEP_SUMMARY"].map(|it| (format!("GITHUB_{it}"), temp.path().join(it))));
        fs::write(temp.path().join("OUTPUT"), "").unwrap();
        let script = format!("PATH={}$PATH\n{script}", read("PATH").replace('\n', ":"));
        let has_passed = run(&mut bash, workspace, &script, &mut log);
        let id = step["id"].as_str().unwrap_or_default();
        contexts.0.extend(pairs(&read("OUTPUT")).map(|(name, value)| (format!("steps.{id}.outputs.{name}"), value)));
        has_passed
    });
    Run { has_passed, summary: read("STEP_SUMMARY"), log }
}
