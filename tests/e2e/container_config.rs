//! Docker sees `[config]` as it was written, and acts on it.

use scratchkit_tests::{DockerLike, Project, Sandbox, Succeed, wait_until};
use serde_json::json;

#[test]
fn docker_inspect_shows_it_and_the_healthcheck_passes() {
    let image = Project::with_busybox(
        r#"name = "localhost/service"
        [config]
        entrypoint = ["/usr/bin/busybox"]
        cmd = ["sleep", "600"]
        workdir = "/tmp"
        env = { MODE = "a b=c" }
        ports = ["8080", "53/udp"]
        volumes = ["/data"]
        stop-signal = "SIGQUIT"
        labels = { "org.example.note" = "naïve \"quoted\"" }
        healthcheck = { command = ["/usr/bin/busybox", "true"], interval = "1s", timeout = "90s", start-period = "2s", retries = 7 }
        [[add]]
        dir = true
        to = "/data""#,
    )
    .build();
    let sandbox = Sandbox::start();
    let docker = DockerLike::docker(&sandbox);
    docker.run_with(&["--detach", "--name=service"], &image, &[]).succeed();
    let inspect = |name: &str| docker.cli().args(["inspect", name]).json()[0].take();

    let config = &inspect(&image.reference())["Config"];
    let second = 1_000_000_000_u64;
    let expected = json!({
        "Entrypoint": ["/usr/bin/scratchkit-init", "--", "/usr/bin/busybox"],
        "Cmd": ["sleep", "600"],
        "User": "65532:65532",
        "WorkingDir": "/tmp",
        "ExposedPorts": { "8080/tcp": {}, "53/udp": {} },
        "Volumes": { "/data": {} },
        "StopSignal": "SIGQUIT",
        "Healthcheck": {
            "Test": ["CMD", "/usr/bin/busybox", "true"],
            "Interval": second,
            "Timeout": 90 * second,
            "StartPeriod": 2 * second,
            "Retries": 7,
        },
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&config[key], value, "{key}");
    }
    assert_eq!(config["Labels"]["org.example.note"], "naïve \"quoted\"");
    assert!(config["Env"].as_array().unwrap().contains(&json!("MODE=a b=c")), "{config}");

    wait_until("the container is healthy", || inspect("service")["State"]["Health"]["Status"] == "healthy");
    docker.cli().args(["rm", "--force", "service"]).succeed();
}

/// `sleep` has no handler, so as PID 1 it would never see the signal, and be killed (137) when Docker's patience ends.
#[test]
fn docker_stop_reaches_the_program_through_the_init() {
    let sandbox = Sandbox::start();
    let docker = DockerLike::docker(&sandbox);
    for (setting, exit_code) in [("", "143\n"), ("config.stop-signal = 'SIGUSR1'", "138\n")] {
        let image = Project::with_busybox(&format!("name = 'localhost/sleeper'\n{setting}")).build();
        let program = ["busybox", "sh", "-c", "echo started; exec busybox sleep 600"];
        docker.run_with(&["--detach", "--name=sleeper"], &image, &program).succeed();
        wait_until("the program runs", || docker.cli().args(["logs", "sleeper"]).succeed() == "started\n");

        docker.cli().args(["stop", "-t", "60", "sleeper"]).succeed();
        assert_eq!(docker.cli().args(["wait", "sleeper"]).succeed(), exit_code);
        docker.cli().args(["rm", "sleeper"]).succeed();
    }
}

/// The manual tells podman's users to pass `--health-cmd`.
#[test]
fn podman_does_not_read_the_healthcheck() {
    let image =
        Project::with_busybox("name = 'localhost/checked'\nconfig.healthcheck.command = ['busybox', 'true']").build();
    let sandbox = Sandbox::start();
    let podman = DockerLike::podman(&sandbox);
    let check_of = |name: &str, flags: &[&str]| {
        podman
            .cli()
            .args(["create", "--pull=never", "--network=none", "--name", name])
            .args(flags)
            .arg(podman.load(&image))
            .succeed();
        podman.cli().args(["inspect", name]).json()[0]["Config"]["Healthcheck"]["Test"].take()
    };
    assert_eq!(check_of("plain", &[]), json!(null));
    assert_eq!(check_of("flagged", &[r#"--health-cmd=["busybox","true"]"#]), json!(["CMD", "busybox", "true"]));
}
