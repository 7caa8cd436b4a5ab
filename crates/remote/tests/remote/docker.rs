use crate::bench::{Bench, assert_fails, basic, from_windows};
use crate::registry::{app, challenge, with_tokens};
use crate::server::{Server, ok, redirect};
use serde_json::{Value, json};
use std::os::unix::fs::symlink;

const FORM: &str = "grant_type=refresh_token&refresh_token=secret%26&client_id=scratchkit\
                    &service=the%2C+registry&scope=repository%3Aapp%3Apull";

fn docker(config: Value) -> Bench {
    Bench::new().with("docker/config.json", from_windows(&format!("{config:#}"))).naming("DOCKER_CONFIG", "docker")
}

/// A program that a test has just written may be "busy" while other threads fork, so a committed one reads `script`.
fn with_helper(bench: Bench, script: &str) -> Bench {
    let bench = bench.with("bin/.keep", "").with("script", script).naming("SCRIPT", "script").naming("PATH", "bin");
    symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/remote/helper.sh"), bench.path("bin/docker-credential-x"))
        .unwrap();
    bench
}

#[test]
fn a_stored_login_is_found_under_any_spelling_of_its_host() {
    let (registry, tokens) = with_tokens();
    let auth = &basic("me:se:cret\n")["Basic ".len()..];
    for bench in [
        docker(json!({ "auths": { &registry.host: { "auth": auth } }, "credsStore": "", "credHelpers": null })),
        docker(json!({ "auths": { format!("https://{}/v1/", registry.host): { "auth": auth } } })),
        Bench::new().with(
            ".docker/config.json",
            json!({ "auths": { &registry.host: { "username": "me", "password": "se:cret" } } }).to_string(),
        ),
    ] {
        bench.resolve(&app(&registry)).unwrap();
        assert_eq!(tokens.last().authorization(), basic("me:se:cret"));
        assert_eq!(bench.remote().unwrap().access(&registry.url).unwrap().authorization, None);
    }
    docker(json!({ "auths": { "127.0.0.1": { "auth": auth } } })).resolve(&app(&registry)).unwrap();
    assert_eq!(tokens.last().authorization(), "");
}

#[test]
fn an_identity_token_is_posted_as_a_refresh_token_and_follows_no_redirect_elsewhere() {
    let logged_in =
        |it: &Server| docker(json!({ "auths": { &it.host: { "auth": "MDo=", "identitytoken": "secret&" } } }));
    let (registry, tokens) = with_tokens();
    logged_in(&registry).resolve(&app(&registry)).unwrap();
    assert_eq!([&tokens.last().method, &tokens.last().body, tokens.last().authorization()], ["POST", FORM, ""]);

    let stranger = Server::plain(|_| ok("{}"));
    let target = stranger.url.clone();
    let realm = Server::plain(move |_| redirect(&target)).url;
    let registry = Server::plain(move |_| challenge(&realm));
    assert_fails(logged_in(&registry).resolve(&app(&registry)), &["another origin"]);
    assert!(stranger.requests().is_empty());
}

#[test]
fn a_helper_is_asked_with_the_bare_host() {
    let (registry, tokens) = with_tokens();
    let ask =
        |config: Value, script| with_helper(docker(config), script).resolve(&app(&registry)).map(|()| tokens.last());
    let echo = r#"read -r host; echo "{\"Username\":\"$1\",\"Secret\":\"$host\"}""#;
    let store = || json!({ "credsStore": "x" });
    for config in [store(), json!({ "credsStore": "absent", "credHelpers": { &registry.host: "x" } })] {
        assert_eq!(ask(config, echo).unwrap().authorization(), basic(&format!("get:{}", registry.host)));
    }
    assert_eq!(ask(store(), r#"echo '{"Username":"<token>","Secret":"secret&"}'"#).unwrap().body, FORM);
    assert_eq!(ask(store(), "echo credentials not found in native keychain; exit 1").unwrap().authorization(), "");
    assert_fails(ask(store(), "echo secret; exit 3"), &["docker-credential-x failed"]);
    assert_fails(ask(store(), "echo secret"), &["did not answer with JSON"]);
    assert_fails(ask(json!({ "credsStore": "absent" }), ""), &["cannot run docker-credential-absent"]);
}

#[test]
fn a_damaged_file_is_named_and_not_quoted() {
    let (registry, _) = with_tokens();
    let cut = Bench::new().with(".docker/config.json", r#"{"auths": "secret"#);
    assert_fails(cut.resolve(&app(&registry)), &["config.json is not JSON"]);
    let unencoded = docker(json!({ "auths": { &registry.host: { "auth": "me:secret" } } }));
    assert_fails(unencoded.resolve(&app(&registry)), &["config.json", "base64"]);
}

#[test]
fn the_login_of_the_longest_namespace_wins() {
    let (registry, tokens) = with_tokens();
    let login = |user: &str| json!({ "username": user, "password": "secret" });
    let key = |path: &str| format!("{}{path}", registry.host);
    let auths = json!({ key(""): login("host"), key("/a"): login("a"), key("/a/b/"): login("b"), key("/c"): {} });
    let bench = docker(json!({ "auths": auths }));
    for (name, user) in [("/a/app", "a"), ("/a/b", "b"), ("/a/bb", "a"), ("/ab/app", "host"), ("/c/app", "host")] {
        bench.resolve(&key(name)).unwrap();
        assert_eq!(tokens.last().authorization(), basic(&format!("{user}:secret")), "{name}");
    }
    docker(json!({ "auths": { key("/a"): login("a") } })).resolve(&key("/b/app")).unwrap();
    assert_eq!(tokens.last().authorization(), "");
}

#[test]
fn the_variable_comes_first_and_podman_after_docker() {
    let (registry, tokens) = with_tokens();
    let config = |user| json!({ "auths": { &registry.host: { "username": user, "password": "secret" } } }).to_string();
    let check = |bench: Bench, user: &str| {
        bench.resolve(&app(&registry)).unwrap();
        assert_eq!(tokens.last().authorization(), basic(&format!("{user}:secret")));
        bench
    };
    assert_fails(Bench::new().set("DOCKER_AUTH_CONFIG", "{secret").resolve(&app(&registry)), &["is not JSON"]);
    let bench = check(Bench::new().with(".config/containers/auth.json", config("kept")), "kept");
    let bench = check(bench.with("run/containers/auth.json", config("run")).naming("XDG_RUNTIME_DIR", "run"), "run");
    let bench = check(bench.with(".docker/config.json", config("docker")), "docker");
    let bench = check(bench.with("named", config("named")).naming("REGISTRY_AUTH_FILE", "named"), "named");
    let bench = check(bench.set("DOCKER_AUTH_CONFIG", r#"{"auths": {"other.invalid": {}}}"#), "named");
    check(bench.set("DOCKER_AUTH_CONFIG", config("variable")), "variable");
}

#[test]
fn a_helper_that_waits_is_stopped_and_one_that_leaves_an_agent_is_not_waited_for() {
    let (registry, tokens) = with_tokens();
    let bench = |script| with_helper(docker(json!({ "credsStore": "x" })), script);
    let waiting = bench("printf 'secret? '; exec /bin/sleep 600").set("SCRATCHKIT_TIMEOUT", "1");
    assert_fails(waiting.resolve(&app(&registry)), &["docker-credential-x gave no answer in 1 s"]);
    // The agent lives until the test's home folder is gone.
    let agent = r#"while [ -e "$SCRIPT" ]; do /bin/sleep 0.1; done & echo '{"Username":"me","Secret":"secret"}'"#;
    bench(agent).resolve(&app(&registry)).unwrap();
    assert_eq!(tokens.last().authorization(), basic("me:secret"));
}
