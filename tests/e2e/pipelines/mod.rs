//! The pipelines of `docs/examples`, played from their own files.

pub mod github;
mod gitlab;
mod releases;

use scratchkit_tests::{PYTHON_TOOLS, Succeed, required, workspace_root};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

fn path_of(example: &str) -> PathBuf {
    workspace_root().join("docs/examples").join(example)
}

/// An example, with `registry` in the place of the host that its reader has to fill in.
pub fn read(example: &str, registry: &str) -> Value {
    let script = "import json, pathlib, sys, ruamel.yaml
print(json.dumps(ruamel.yaml.YAML().load(pathlib.Path(sys.argv[1]))))";
    let json =
        Command::new(Path::new(PYTHON_TOOLS).join("python")).args(["-c", script]).arg(path_of(example)).succeed();
    serde_json::from_str(&json.replace("registry.example.com", registry)).unwrap()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap())
}

/// Runs a script as both services do, and adds what it said to `log`. Returns whether it passed.
fn run(bash: &mut Command, workspace: &Path, script: &str, log: &mut String) -> bool {
    let script = format!("exec 2>&1; cd \"$1\"\n{script}");
    let output = bash.args(["-eo", "pipefail", "-c", &script, "bash"]).arg(workspace).output().unwrap();
    log.push_str(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    output.status.success()
}

#[test]
fn the_examples_pass_their_services_schemas_and_actionlint() {
    let workflows = ["github-release.yml", "github-updates.yml"].map(path_of);
    required("actionlint", "actionlint").args(&workflows).succeed();
    for (schema, files) in [("github-workflows", &workflows[..]), ("gitlab-ci", &[path_of("gitlab-ci.yml")])] {
        let mut check = Command::new(Path::new(PYTHON_TOOLS).join("check-jsonschema"));
        check.args(["--builtin-schema", schema]).args(files).succeed();
    }
}
