use super::*;
use scratchkit_tests::write_executable;

#[test]
fn tls_needs_the_authority_and_htpasswd_the_password() {
    let (site, image) = (Site::start(Guard::PasswordAndTls), project("1").build());
    let push = || site.push(&image, &format!("{REGISTRY}/app:1"));
    assert_fails(&mut push(), "SCRATCHKIT_CA_CERTIFICATES");
    site.write(".config/scratchkit/config.toml", "ca-certificates = ['../../server.crt']");
    assert_fails(push().env("DOCKER_CONFIG", "nowhere"), "no credentials were sent");
    let wrong = [("HOST", REGISTRY), ("USER", "ci"), ("PASSWORD", "wrong horse")];
    assert_fails(push().envs(wrong.map(|(key, value)| (format!("SCRATCHKIT_AUTH_{key}"), value))), "401");
    assert_eq!(push().succeed(), format!("{}\n", image.digest));
    site.assert_holds("app:1", &image.digest);
}

#[test]
fn a_token_is_shared_and_is_renewed_when_it_expires_mid_push() {
    let (site, image) = (Site::start(Guard::Tokens), project("1").build());
    site.fault("none");
    site.push(&image, &format!("{PROXY}/calm:1")).succeed();
    assert_eq!(site.requests(&["/token"]).len(), 1);
    site.fault("expire");
    site.push(&image, &format!("{PROXY}/app:1")).succeed();
    for kind in ["/blobs/", "/manifests/"] {
        assert!(!site.requests(&["PUT ", kind, " 401"]).is_empty(), "{kind}");
    }
    site.assert_holds("app:1", &image.digest);
}

#[test]
fn a_helper_gets_the_bare_host_and_may_answer_with_a_refresh_token() {
    let (site, image) = (Site::start(Guard::Tokens), project("1").build());
    let helper = format!(
        r#"#!/bin/sh
        [ "$(cat)" = {PROXY} ] || {{ echo credentials not found in native keychain; exit 1; }}
        echo '{{"Username": "<token>", "Secret": "refresh me"}}'"#
    );
    write_executable(&site.0.path().join("docker-credential-test"), helper.as_bytes());
    site.write("helped/config.json", r#"{"credsStore": "test"}"#);
    let path = format!("{}:{}", site.0.path().display(), std::env::var("PATH").unwrap());
    let helped = [("DOCKER_CONFIG", "helped"), ("PATH", &path)];
    assert_fails(site.push(&image, &format!("{REGISTRY}/app:1")).envs(helped), "no credentials were sent");
    site.push(&image, &format!("{PROXY}/app:1")).envs(helped).succeed();
    assert_eq!(site.requests(&["POST /token 200"]).len(), 1);
    site.assert_holds("app:1", &image.digest);
}

#[test]
fn plain_http_beyond_loopback_needs_the_flag_and_no_mirror_rule_applies() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    // An address for documentation, which only this sandbox has.
    site.0.command("ip", "iproute2").args(["address", "add", "192.0.2.1/32", "dev", "lo"]).succeed();
    site.write(".netrc", "machine 192.0.2.1 login ci password \"correct horse\"");
    site.fault("upload-at http://192.0.2.1:5000");
    assert_fails(&mut site.push(&image, &format!("{PROXY}/app:1")), "which has no TLS");
    let mut push = site.push(&image, "192.0.2.1:5000/app:1");
    assert_fails(&mut push, "does not speak TLS");
    push.arg("--plain-http").env("SCRATCHKIT_MIRRORS", format!("192.0.2.1:5000={PROXY}/mirror")).succeed();
    site.assert_holds("app:1", &image.digest);
}

#[test]
fn the_real_registry_takes_a_token_only_for_what_the_token_server_granted() {
    let (site, image) = (Site::start(Guard::Tokens), project("1").build());
    let at = |name: &str| format!("{REGISTRY}/{name}:1");
    let inspect = |name: &str, logins: &str| {
        let mut inspect = site.scratchkit();
        inspect.args(["inspect", "--json", &at(name)]).env("DOCKER_CONFIG", logins);
        inspect
    };
    for name in ["app", "public"] {
        site.release(&image, &at(name)).succeed();
        site.assert_holds(&format!("{name}:1"), &image.digest);
    }
    assert_eq!(inspect("app", ".docker").json()["digest"], image.digest);
    assert_eq!(inspect("public", "nowhere").json()["digest"], image.digest);
    assert_fails(&mut inspect("app", "nowhere"), "no credentials were sent");
    assert_fails(site.push(&image, &at("public")).env("DOCKER_CONFIG", "nowhere"), "no credentials were sent");
    assert_fails(&mut site.push(&image, &at("private")), "your credentials");
}
