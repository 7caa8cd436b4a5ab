//! `[system] python-bytecode`, with Debian's real Python as the compiler and as the judge.

use scratchkit_tests::{Image, Project, Sandbox, Succeed, builder, builder_with_kept_cache, required, scratch};
use std::fs;
use std::path::Path;
use std::process::Command;
use walkdir::WalkDir;

const DEFINITION: &str = "
    vars = { level = '', prefix = '' }
    config.env = { PYTHONOPTIMIZE = '{{level}}', PYTHONPYCACHEPREFIX = '{{prefix}}' }
    system.python-bytecode = true
    runtime.init = false
    [[add]]
    deb = ['python3.13-minimal']
    layer = 'packages'
    compression-level = 1
    [[add]]
    path = 'app'
    to = '/app'
    owner = '7:8'";

/// It passes only if no module had to be compiled.
const IMPORT: &str = "
import sys
sys.addaudithook(lambda event, arguments: event == 'compile' and arguments[1].endswith('.py') and sys.exit(arguments[1]))
sys.path.insert(0, '/app')
import json, latin, linked, shop
print(shop.name.__code__.co_filename, shop.name(), shop.name.__doc__, latin.WORD == '\\xe9', linked.WORD == latin.WORD)";

/// The image's own Python, also for another architecture.
fn import_in(image: &Image, variables: &[&str]) -> String {
    let sandbox = Sandbox::start();
    let root = sandbox.untar(&image.layers());
    let emulator = required("qemu-aarch64-static", "qemu-user-static");
    fs::copy(emulator.get_program(), root.join("qemu")).unwrap();
    let is_foreign = image.config()["architecture"] == "arm64" && std::env::consts::ARCH != "aarch64";
    let mut python = required("chroot", "coreutils");
    python.env_clear().envs(variables.iter().filter_map(|pair| pair.split_once('='))).arg(root);
    python.args(is_foreign.then_some("/qemu")).args(["/usr/bin/python3.13", "-Bc", IMPORT]).succeed()
}

fn damage_all(folder: &Path) {
    for found in WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
        let mut bytes = fs::read(found.path()).unwrap();
        let middle = bytes.len() / 2;
        bytes.get_mut(middle).into_iter().for_each(|byte| *byte ^= 1);
        fs::write(found.path(), bytes).unwrap();
    }
}

#[test]
fn bytecode_is_valid_and_depends_only_on_the_sources() {
    let (project, cache) = (Project::new(DEFINITION), scratch());
    let shop = |name: &str| project.write("app/shop.py", format!("def name():\r\n 'Doc'\r\n return '{name}'\r\n"));
    shop("old");
    project.write("app/latin.py", b"# coding: cp1252\nWORD = '\xe9'");
    project.write("app/broken.py", "\nprint 'x'");
    project.write("app/site-packages/template.py", "{% if %}");
    project.write("app/never_run.py", format!("open({:?}, 'w')", project.path().join("ran")));
    std::os::unix::fs::symlink("latin.py", project.path().join("app/linked.py")).unwrap();
    let platforms = "--platform=linux/amd64,linux/arm64";
    builder_with_kept_cache().current_dir(project.path()).args(["vendor", platforms]).succeed();
    let lock = fs::read_to_string(project.path().join("image.lock")).unwrap();
    assert_eq!(lock.matches("deb bytecode").count(), 2, "{lock}");

    let offline = || {
        let mut command = Command::new(builder());
        command.env("SCRATCHKIT_CACHE", cache.path()).current_dir(project.path());
        command
    };
    let build = |flags: &[&str]| project.build_with(offline(), &[&["--locked", "--offline"], flags].concat());
    assert_eq!(import_in(&build(&[]), &[]), "/app/shop.py old Doc True True\n");
    assert!(!project.path().join("ran").exists());

    let said = offline().args(["build", "--offline", "--out", "out"]).output().unwrap().stderr;
    let said = String::from_utf8(said).unwrap();
    assert!(said.contains("cannot compile /app/broken.py (SyntaxError in line 2);"), "{said}");
    let listing = offline().args(["ls", "out"]).succeed();
    assert!(listing.lines().any(|it| it.contains("/shop.cpython-313.pyc") && it.contains(" 7:8 ")), "{listing}");

    shop("new");
    let edited = build(&[]);
    assert_eq!(import_in(&edited, &[]), "/app/shop.py new Doc True True\n");
    for name in ["shop.cpython-313.pyc", "shop.cpython-311.pyc", "gone.cpython-313.pyc"] {
        project.write(&format!("app/__pycache__/{name}"), "the host's");
    }
    assert_eq!(build(&["--no-cache", "--jobs=1"]).digest, edited.digest);

    damage_all(&cache.path().join("unpacked-v1"));
    fs::remove_dir_all(cache.path().join("layers-v1")).unwrap();
    assert_eq!(build(&[]).digest, edited.digest);

    let foreign = build(&["--platform=linux/arm64", "--var=level=2", "--var=prefix=/var/compiled"]);
    let variables = ["PYTHONOPTIMIZE=2", "PYTHONPYCACHEPREFIX=/var/compiled"];
    assert_eq!(import_in(&foreign, &variables), "/app/shop.py new None True True\n");
}
