//! The tool `script-sh`, as the builder installs and checks it.

use crate::support::*;

const SIMPLE: &str = "#!/bin/sh -e\ncase \"$1\" in -*) exec cp \"$@\";; esac\necho done\n";
const LOOP: &str = "#!/bin/sh\nPASSWORD=hunter2\nfor name in a b; do cp $name /tmp; done\n";

fn image(keys: &str, script: &str, path: &str) -> Folder {
    let add = format!("add = [{{ path = 'script', to = '{path}', mode = '0755' }}]");
    let folder = Folder::with(&format!("runtime.tools = ['script-sh', 'cp', 'env']\n{keys}\n{add}"));
    folder.write("script", script);
    folder
}

pub fn has_script_sh(built: &Built, path: &str) -> bool {
    String::from_utf8_lossy(&built.get(path).body).contains("this sh runs only simple scripts")
}

#[test]
fn it_takes_the_place_of_sh() {
    for tools in ["'script-sh'", "'sh', 'script-sh'", "'script-sh', 'sh'"] {
        let built = Folder::with(&format!("runtime.tools = [{tools}]")).build();
        assert!(has_script_sh(&built, "/usr/bin/sh") && !built.has("/usr/bin/script-sh"));
    }
    let child = Folder::with("extends = 'base.toml'\nruntime.tools = ['script-sh']");
    assert!(has_script_sh(&child.write("base.toml", "runtime.tools = ['sh']").build(), "/usr/bin/sh"));

    let apart = Folder::with("runtime = { tools = ['sh', 'script-sh'], tool-paths.script-sh = '/opt/run' }").build();
    assert!(has_script_sh(&apart, "/opt/run") && !has_script_sh(&apart, "/usr/bin/sh"));
}

#[test]
fn it_is_no_shell_but_no_shell_forbids_its_name() {
    let folder = image("", SIMPLE, "/usr/bin/wrapper");
    folder.build();
    assert!(!folder.json(&["check", "out"]).to_string().contains("shell"));
    image("policy.no-shell = true", SIMPLE, "/app").refuse(&["/usr/bin/sh is on PATH", "tool-paths"]);
    let moved = "policy.no-shell = true\nruntime.tool-paths.script-sh = '/opt/run'\nconfig.cmd = ['/app']";
    assert!(image(moved, "#!/opt/run\ncp a b\n", "/app").build().has("/opt/run"));
}

#[test]
fn a_script_that_it_would_refuse_fails_the_build() {
    for (keys, first_line, path) in [
        ("config.cmd = ['/app']", "#!/bin/sh", "/app"),
        ("config.cmd = ['/app']", "#!/usr/bin/env sh", "/app"),
        ("config.cmd = ['sh', '-e', '/app']", "#!/bin/bash", "/app"),
        ("config.cmd = ['env', 'sh', '/app']", "", "/app"),
        ("config.healthcheck.command = ['sh', '-c', '/app || exit 1']", "#!/bin/sh", "/app"),
        ("", "#!/bin/sh", "/usr/bin/on-path"),
    ] {
        let with = |script: &str| {
            image(keys, &script.replacen("#!/bin/sh -e", "#!/bin/sh", 1).replace("#!/bin/sh", first_line), path)
        };
        assert!(with(SIMPLE).build().has(path));
        let refusal = with(LOOP).fail(&["build", "--out", "out"]);
        assert_mentions(&refusal, &[&format!("would refuse {path}: line 3: the loop 'for'"), "write the commands out"]);
        assert!(!refusal.contains("hunter2"));
    }
}

#[test]
fn its_arguments_are_checked() {
    for (command, expected) in [
        ("'sh', '-c', 'cp $(cat a) b'", "line 1: the command substitution '$('"),
        ("'sh', '-c', 'cp a b || echo failed'", "the built-in 'echo'"),
        ("'sh', '-c', 'cp /dev/stdin a <<< text'", "the here-document"),
        ("'sh', '-c', 'pg_isready -U $USER || exit 1'", "\"pg_isready\" is not in the image's PATH"),
        ("'sh', '-ac', 'cp a b'", "the option '-a'"),
        ("'sh', '-i'", "never interactive"),
        ("'sh', '/missing.sh'", "/missing.sh is not in the image"),
    ] {
        image(&format!("config.cmd = [{command}]"), SIMPLE, "/app").refuse(&[expected, "image.toml:2", "hint: "]);
    }
    for command in [
        "'sh', '-euo', 'pipefail', '-c', 'cp \"${A:-a}\" b | cp c d || exit 1'",
        "'sh', '-c', 'missing || cp a b'",
        "'sh', '-c', 'if command -v missing; then exec missing; fi'",
        "'sh', '-c'",
    ] {
        assert!(image(&format!("config.cmd = [{command}]"), SIMPLE, "/app").build().has("/usr/bin/sh"));
    }
}
