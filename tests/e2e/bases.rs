//! `base` and `rebase` with the real registry, on bases that `docker build` makes, and beside crane.

use scratchkit_tests::{DockerLike, Registry, Sandbox, Succeed, builder, required};
use serde_json::{Value, json};
use std::fs;

const BASE: &str = r#"FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "--install", "-s", "/bin"]
ARG RELEASE
ENV RELEASE=$RELEASE
RUN echo $RELEASE > /release && touch /gone && mkdir -m 1777 /tmp && echo web:x:33:33::/:/bin/false > /etc/passwd
RUN rm /gone && if [ $RELEASE = broken ]; then rm /bin/sh; fi
SHELL ["/bin/ash", "-c"]
USER web
"#;
const SCRIPT: &str = "#!/bin/sh\necho $RELEASE $(cat /release) $(id -u) $(ls /gone 2>/dev/null)\n";

#[test]
fn an_image_on_dockers_base_is_pushed_by_mounts_and_rebased_in_the_registry() {
    let sandbox = Sandbox::start();
    let (docker, host) = (DockerLike::docker(&sandbox), Registry::start(&sandbox, 5000).host);
    let write = |name: &str, text: &str| fs::write(sandbox.path().join(name), text).unwrap();
    let context = sandbox.new_folder("context");
    fs::copy(required("busybox", "busybox-static").get_program(), context.join("busybox")).unwrap();
    let docker_build = |dockerfile: &str, name: &str, release: &str| {
        fs::write(context.join("Dockerfile"), dockerfile).unwrap();
        let flags = ["build", "--network=none", "--build-arg", &format!("RELEASE={release}"), "--tag", name];
        docker.cli().args(flags).arg(&context).succeed();
        docker.cli().args(["push", name]).succeed();
    };
    let [one, two, broken] = ["1", "2", "broken"].map(|release| {
        let name = format!("{host}/os:{release}");
        docker_build(BASE, &name, release);
        name
    });
    // Each has a cache of its own, so that it knows of no earlier push.
    let scratchkit = |arguments: &[&str]| {
        let mut command = sandbox.command(builder().to_str().unwrap(), "scratchkit");
        command.env("SCRATCHKIT_CACHE", sandbox.new_folder("cache")).args(arguments);
        command
    };
    let run = |image: &str| docker.cli().args(["run", "--rm", "--network=none", image]).succeed();
    let crane = |arguments: &[&str]| sandbox.command("crane", "crane").args(arguments).succeed();
    let define = |base: &str| {
        let add = format!("add = [{{ text = {SCRIPT:?}, to = '/tmp/start', mode = '0755' }}]");
        write("image.toml", &format!("name = '{host}/app'\nbase = '{base}'\nconfig.cmd = ['/tmp/start']\n{add}"));
    };
    let mounted = |result: &Value| result["pushed"]["mounted"].as_u64().unwrap();

    define(&one);
    let built = scratchkit(&["build", "--push", "--tag", "1", "--archive", "app.tar", "--json"]).json();
    assert_eq!(mounted(&built), 4);
    assert_eq!(mounted(&scratchkit(&["push", "app.tar", &format!("{host}/copy:1"), "--json"]).json()), 4);
    let app = format!("{host}/app:1");
    crane(&["validate", "--remote", &app]);
    let config: Value = serde_json::from_str(&crane(&["config", &app])).unwrap();
    assert_eq!(config["config"]["Shell"], json!(["/bin/ash", "-c"]));
    docker.cli().args(["load", "--input", "app.tar"]).succeed();
    assert_eq!(run(&app), "1 1 33\n");
    assert_eq!(scratchkit(&["run", &app]).succeed(), "1 1 33\n");

    let rebased = scratchkit(&["rebase", &app, "--onto", &two, "--push", "--tag", "2", "--json"]).json();
    assert_eq!(mounted(&rebased), 2);
    assert_eq!(run(&format!("{host}/app:2")), "2 2 33\n");
    define(&two);
    scratchkit(&["verify", "image.toml", &format!("{host}/app:2")]).succeed();

    let refused = scratchkit(&["rebase", &app, "--onto", &broken, "--push", "--tag", "3"]).output().unwrap();
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("/bin/sh"), "{refused:?}");
    assert!(!crane(&["ls", &format!("{host}/app")]).lines().any(|tag| tag == "3"));
    let cranes = format!("{host}/app:crane");
    crane(&["rebase", &app, "--old_base", &one, "--new_base", &broken, "--tag", &cranes]);
    docker.cli().args(["pull", &cranes]).succeed();
    assert!(!docker.cli().args(["run", "--rm", "--network=none", &cranes]).works());

    // Docker's own image names no base. After one rebase, its annotations do.
    let theirs = format!("{host}/theirs:1");
    docker_build(&format!("FROM {one}\nRUN touch /tmp/x\nCMD cat /release; echo $RELEASE; ls /tmp"), &theirs, "1");
    scratchkit(&["rebase", &theirs, "--old-base", &one, "--onto", &two, "--push", "--tag", "2"]).succeed();
    assert_eq!(run(&format!("{host}/theirs:2")), "2\n2\nx\n");
    scratchkit(&["rebase", &format!("{host}/theirs:2"), "--onto", &one, "--push", "--tag", "3"]).succeed();
    assert_eq!(run(&format!("{host}/theirs:3")), "1\n1\nx\n");
}
