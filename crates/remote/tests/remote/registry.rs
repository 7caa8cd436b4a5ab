use crate::bench::{Bench, FILE, MANIFEST, assert_fails, basic, digest, wanted};
use crate::server::{Answer, Reply, Request, Server, ok, redirect, reply};
use scratchkit_remote::{Location, Wanted};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn challenge(tokens: &str) -> Reply {
    let offers = format!(r#"Basic realm="x", bearer Realm="{tokens}/token?a=b",service="the, registry""#);
    reply(401, &[("WWW-Authenticate", &offers)], "")
}

/// A registry that takes only the token `secret`, and the service that gives it to anyone.
pub fn with_tokens() -> (Server, Server) {
    let tokens = Server::plain(|it| {
        ok(if it.method == "GET" { r#"{"token":"secret"}"# } else { r#"{"access_token":"secret"}"# })
    });
    let realm = tokens.url.clone();
    (
        Server::plain(move |it| if it.authorization() == "Bearer secret" { ok(MANIFEST) } else { challenge(&realm) }),
        tokens,
    )
}

pub fn app(registry: &Server) -> String {
    format!("{}/app", registry.host)
}

fn blob(content: &str, registry: &Server) -> Wanted {
    Wanted { from: vec![Location::Blob(app(registry).parse().unwrap())], ..wanted(content, "") }
}

#[test]
fn a_tag_gives_the_original_bytes_and_its_digest_needs_no_second_request() {
    let registry = Server::plain(|_| reply(200, &[("Docker-Content-Digest", digest(MANIFEST).as_ref())], MANIFEST));
    let bench = Bench::new();
    bench.resolve(&app(&registry)).unwrap();
    let pinned = format!("{}@{}", app(&registry), digest(MANIFEST)).parse().unwrap();
    assert_eq!(bench.remote().unwrap().manifest(&pinned).unwrap().1, MANIFEST.as_bytes());
    assert_eq!(registry.requests().len(), 1);
    for kind in ["oci.image.index.v1", "oci.image.manifest.v1", "manifest.list.v2", "distribution.manifest.v2"] {
        assert!(registry.last().header("accept").contains(&format!("{kind}+json")));
    }
}

#[test]
fn what_is_not_the_manifest_is_refused() {
    const JSON: &[(&str, &str)] = &[("Content-Type", "application/json")];
    let faults: [(Answer, &str); 7] = [
        (|| ok("<html>Sign in</html>"), "login page"),
        (|| ok(r#"{"message":"sign in"}"#), "not a manifest"),
        (|| ok(r#"{"schemaVersion":1}"#), "schema 1"),
        (|| reply(200, &[("Docker-Content-Digest", digest(FILE).as_ref())], MANIFEST), "the registry states"),
        (|| reply(404, JSON, r#"{"errors":[{"code":"MANIFEST_UNKNOWN","message":"secret"}]}"#), "(MANIFEST_UNKNOWN)"),
        (|| Reply::Stall("HTTP/1.1 200 OK\r\nContent-Length: 16777217\r\n\r\n".into()), "limit of 16 MiB"),
        (|| Reply::Stall(format!("HTTP/1.1 200 OK\r\n\r\n{}", " ".repeat(17 << 20))), "limit of 16 MiB"),
    ];
    for (fault, cause) in faults {
        let (bench, registry) = (Bench::new(), Server::plain(move |_| fault()));
        assert_fails(bench.resolve(&app(&registry)), &[&format!("{}/v2/app/manifests/1: ", registry.url), cause]);
        let pinned = format!("{}@{}", app(&registry), digest("other")).parse().unwrap();
        let cause = if cause.contains("limit") { cause } else { "/v2/app/manifests/sha256:" };
        assert_fails(bench.remote().unwrap().manifest(&pinned), &[cause]);
        assert!(bench.cached().is_empty());
    }
}

#[test]
fn a_token_is_asked_for_with_the_scope_and_the_password() {
    let (registry, tokens) = with_tokens();
    for (bench, expected) in [(Bench::new(), String::new()), (Bench::new().login(&registry.host), basic("me:secret"))] {
        bench.resolve(&app(&registry)).unwrap();
        assert_eq!(tokens.last().target, "/token?a=b&service=the%2C+registry&scope=repository%3Aapp%3Apull");
        assert_eq!(tokens.last().authorization(), expected);
    }
    let bench = Bench::new().set("SCRATCHKIT_AUTH_HOST", &registry.host).set("SCRATCHKIT_AUTH_TOKEN", "secret");
    bench.resolve(&app(&registry)).unwrap();
    assert_eq!(tokens.requests().len(), 2);
}

#[test]
fn basic_authentication_is_answered_once() {
    let registry = Server::plain(|request| match request.authorization() == basic("me:secret") {
        true => ok(MANIFEST),
        false => reply(401, &[("WWW-Authenticate", r#"Basic realm="x""#)], ""),
    });
    let wrong = Bench::new().login(&registry.host).set("SCRATCHKIT_AUTH_USER", "you");
    assert_fails(wrong.resolve(&app(&registry)), &["401", "your credentials"]);
    assert_eq!(registry.requests().len(), 2);
    assert_fails(Bench::new().resolve(&app(&registry)), &["401", "no credentials were sent", "docker login"]);
    Bench::new().login(&registry.host).resolve(&app(&registry)).unwrap();
}

#[test]
fn parallel_downloads_share_a_token_and_renew_it_when_it_expires() {
    let tokens = Server::plain(|request| ok(&format!(r#"{{"token":"{}"}}"#, request.number)));
    let (valid, contents) = (Arc::new(AtomicUsize::new(0)), ["a", "b", "c", "d", "e", "f"]);
    let (realm, current) = (tokens.url.clone(), valid.clone());
    let registry = Server::plain(move |request| {
        let content = contents.iter().find(|content| request.target == format!("/v2/app/blobs/{}", digest(content)));
        let is_valid = request.authorization() == format!("Bearer {}", current.load(Ordering::SeqCst));
        if is_valid { ok(content.unwrap()) } else { challenge(&realm) }
    });
    let bench = Bench::new();
    let remote = bench.remote().unwrap();
    for half in contents.chunks(3) {
        remote.fetch(&Vec::from_iter(half.iter().map(|content| blob(content, &registry))), &|_| {}).unwrap();
        assert_eq!(tokens.requests().len(), valid.fetch_add(1, Ordering::SeqCst) + 1);
    }
}

#[test]
fn faults_of_the_token_service_are_named_or_retried() {
    let resolve = |answer: fn(&Request) -> Reply| {
        let realm = Server::plain(answer).url;
        let registry =
            Server::plain(move |it| if it.authorization() == "Bearer t" { ok(MANIFEST) } else { challenge(&realm) });
        Bench::new().login(&registry.host).set("SCRATCHKIT_RETRIES", "1").resolve(&app(&registry))
    };
    resolve(|request| if request.number == 0 { reply(503, &[], "") } else { ok(r#"{"token":"t"}"#) }).unwrap();
    assert_fails(resolve(|_| reply(401, &[], "")), &["/token: the server answered 401"]);
    assert_fails(resolve(|_| ok(r#"{"token":["secret"]}"#)), &["sent no token"]);
}

#[test]
fn storage_behind_a_redirect_gets_no_token_and_cannot_ask_for_the_password() {
    let (stranger, tokens) = (Server::plain(|_| ok("{}")), Server::plain(|_| ok(r#"{"token":"secret"}"#)));
    let (other, realm) = (stranger.url.clone(), tokens.url.clone());
    let storage = Server::plain(move |request| if request.number == 0 { ok(FILE) } else { challenge(&other) });
    let (first, second) = (storage.url.clone(), storage.url.clone());
    let guarded =
        Server::plain(move |it| if it.authorization().is_empty() { challenge(&realm) } else { redirect(&first) });
    Bench::new().login(&guarded.host).fetch(blob(FILE, &guarded)).unwrap();
    let open = Server::plain(move |_| redirect(&second));
    assert_fails(Bench::new().login(&open.host).fetch(blob(FILE, &open)), &["401", "redirected to"]);
    assert!(stranger.requests().is_empty() && storage.requests().iter().all(|it| it.authorization().is_empty()));
}

#[test]
fn a_tls_registry_cannot_send_the_password_to_a_plain_token_service() {
    let tokens = Server::plain(|_| ok("{}"));
    let realm = tokens.url.clone();
    let registry = Server::tls(move |_| challenge(&realm));
    assert_fails(Bench::new().trusting().login(&registry.host).resolve(&app(&registry)), &["has no TLS"]);
    assert!(tokens.requests().is_empty());
}

#[test]
fn a_vanity_name_leads_to_a_registry_that_gets_only_its_own_login() {
    let (registry, tokens) = with_tokens();
    let target = registry.url.clone();
    let vanity = Server::plain(move |it| redirect(&format!("{target}{}", it.target.replace("/app/", "/real/app/"))));
    for (host, expected) in [(&vanity.host, String::new()), (&registry.host, basic("me:secret"))] {
        Bench::new().login(host).resolve(&app(&vanity)).unwrap();
        assert!(tokens.last().target.ends_with("scope=repository%3Areal%2Fapp%3Apull"));
        assert_eq!(tokens.last().authorization(), expected);
    }
    assert!(vanity.requests().iter().all(|request| request.authorization().is_empty()));
}

#[test]
fn each_name_of_docker_hub_has_the_official_images() {
    let mirror = Server::plain(|_| ok(MANIFEST));
    for hub in ["docker.io", "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"] {
        Bench::new()
            .set("SCRATCHKIT_MIRRORS", format!("docker.io={}", mirror.url))
            .resolve(&format!("{hub}/app"))
            .unwrap();
        assert_eq!(mirror.last().target, "/v2/library/app/manifests/1");
    }
}

#[test]
fn a_refusal_gives_the_reason_without_the_login() {
    let registry = Server::plain(|request| match request.authorization() {
        "" => reply(401, &[("WWW-Authenticate", r#"Basic realm="x""#)], ""),
        sent => {
            let error = serde_json::json!({ "code": "DENIED", "message": format!("not signed\n{sent} me secret") });
            reply(412, &[("Content-Type", "application/json")], &format!(r#"{{"errors":[{error}]}}"#))
        }
    });
    let refused = Bench::new().login(&registry.host).resolve(&app(&registry));
    assert_fails(refused, &["412", "(DENIED: not signed Basic *** me ***)", "policy"]);
}
