//! `new`, `run DEFINITION` and `build --load`, with real runtimes and engines.

use scratchkit_tests::{
    DockerLike, Project, Sandbox, Succeed, builder, builder_with_kept_cache, required, write_executable,
};
use std::fs;

fn greeter(name: &str) -> Project {
    Project::with_busybox(&format!(
        "name = 'localhost/{name}'\nvars.who = '{name}'\nconfig.entrypoint = ['/usr/bin/busybox', 'echo', '{{{{who}}}}']"
    ))
}

#[test]
fn a_definition_runs_and_leaves_no_file() {
    let project = greeter("one");
    let run = |words: &[&str]| builder_with_kept_cache().current_dir(project.path()).arg("run").args(words).succeed();
    assert_eq!(run(&[]), "one\n");
    assert_eq!(run(&["--", "a", "--b"]), "one a --b\n");
    assert_eq!(run(&["--var", "who=you", ".", "a"]), "you a\n");
    assert_eq!(run(&["image.toml", "--", "a"]), "one a\n");
    assert_eq!(fs::read_dir(project.path()).unwrap().count(), 2);
}

#[test]
fn several_images_load_into_docker_and_podman() {
    let (sandbox, projects) = (Sandbox::start(), ["one", "two"].map(greeter));
    for (name, engine) in [("docker", DockerLike::docker(&sandbox)), ("podman", DockerLike::podman(&sandbox))] {
        // The builder finds only this command, which is aimed at the test's own engine.
        let (folder, cli) = (sandbox.new_folder("bin"), engine.cli());
        let words = [cli.get_program()].into_iter().chain(cli.get_args()).map(|word| format!("'{}'", word.display()));
        let (path, home) = (std::env::var("PATH").unwrap(), sandbox.path().display());
        let script = format!(
            "#!/bin/sh\nexec /usr/bin/env -i PATH='{path}' HOME='{home}' {} \"$@\"",
            Vec::from_iter(words).join(" ")
        );
        write_executable(&folder.join(name), script.as_bytes());

        let mut build = std::process::Command::new(builder());
        build.env("PATH", &folder).env("SCRATCHKIT_CACHE", folder.join("cache"));
        build.args(["build", "--load"]).args(projects.iter().map(Project::path)).succeed();
        for image in ["one", "two"] {
            let run = ["run", "--rm", "--pull=never", "--network=none", &format!("localhost/{image}")];
            assert_eq!(engine.cli().args(run).succeed(), format!("{image}\n"));
        }
    }
}

#[test]
fn what_new_writes_for_a_go_module_runs_after_the_command_that_it_prints() {
    let project = Project::new("");
    fs::remove_file(project.path().join("image.toml")).unwrap();
    project.write("go.mod", "module example.com/shop\ngo 1.19");
    project.write("cmd/shop/main.go", "package main\nimport \"os\"\nfunc main() { os.Stdout.WriteString(\"open\") }");
    let said = builder_with_kept_cache().arg("new").arg(project.path()).output().unwrap().stderr;
    let said = String::from_utf8(said).unwrap();
    let step = said.lines().find_map(|line| line.strip_prefix("first ")?.split_once(": ")).unwrap().1;
    required("sh", "dash").current_dir(project.path()).args(["-c", step]).succeed();
    assert_eq!(builder_with_kept_cache().arg("run").arg(project.path()).succeed(), "open");
}
