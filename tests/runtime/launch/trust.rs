use super::*;
use std::os::unix::fs::symlink;

pub const ONE: &str = include_str!("one.crt");
const TWO: &str = include_str!("two.crt");
const KEY: &str = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";

/// The files that certificates were taken from.
fn sources(place: &Place) -> Vec<String> {
    let bundle = place.shell(r#"cat "${NODE_EXTRA_CA_CERTS:-/dev/null}""#).succeed();
    let mark = format!("# scratchkit-launch added {}", place.path("").display());
    bundle.lines().filter_map(|line| line.strip_prefix(&mark)).map(str::to_owned).collect()
}

#[test]
fn harbors_patterns_take_its_roots_and_not_its_identity() {
    let place = Place::with(&["trust=@/ssl/{,*/}ca.crt", "trust=@/custom/*.{crt,ca,ca-bundle,pem}", "trust=@/absent"]);
    assert_eq!(sources(&place), [""; 0]);
    for name in ["ssl/core/tls.crt", "ssl/a/b/ca.crt", "custom/notes.txt", "custom/.hidden.crt"] {
        place.write(name, include_str!("expired.crt"));
    }
    place.write("ssl/core/ca.crt", ONE);
    place.write("custom/copy.pem", ONE);
    place.write("custom/Corp\n.CA-BUNDLE", format!("\u{feff}{}", TWO.trim_end().replace('\n', "\r\n")));
    assert_eq!(sources(&place), ["ssl/core/ca.crt", "custom/Corp?.CA-BUNDLE"]);
}

#[test]
fn a_tls_secret_gives_its_ca_or_else_its_own_certificate() {
    let place = Place::with(&["trust=@/secret"]);
    place.write("secret/README", "not a certificate");
    symlink("..2026", place.path("secret/..data")).unwrap();
    for (name, text, trusted) in [("tls.key", KEY, None), ("tls.crt", ONE, Some("tls")), ("ca.crt", TWO, Some("ca"))] {
        place.write(&format!("secret/..2026/{name}"), text);
        symlink(format!("..data/{name}"), place.path("secret").join(name)).unwrap();
        assert_eq!(sources(&place), Vec::from_iter(trusted.map(|name| format!("secret/{name}.crt"))));
    }
}

#[test]
fn a_file_that_should_hold_a_certificate_stops_the_start() {
    let place = Place::with(&[]);
    let launch = |more: &str| {
        let mut launch = place.shell("echo started");
        launch.env("SCRATCHKIT_TRUST", format!("/absent::{more}"));
        launch
    };
    let folder = place.path("certs").display().to_string();
    for (text, cause) in
        [("", "no certificate"), ("<html>", "no certificate"), (KEY, "a private key"), (&ONE[..99], "a cert")]
    {
        place.write("certs/ca.crt", text);
        refusal(&mut launch(&folder), 1, &format!("/certs/ca.crt' holds {cause}"));
    }
    fs::remove_file(place.path("certs/ca.crt")).unwrap();
    symlink("gone", place.path("certs/ca.crt")).unwrap();
    refusal(&mut launch(&folder), 1, "dangling link");
    refusal(&mut launch("certs"), 1, "'certs' is not an absolute path");
}

#[test]
fn each_variable_keeps_what_it_trusted() {
    let place = Place::with(&["trust=@/ca.crt"]);
    place.write("ca.crt", ONE);
    let (roots, gits) = (place.write("roots", "roots"), place.write("gits", TWO.trim_end()));
    let others = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"].map(|name| (name, "roots\n#"));
    for (name, start) in others.into_iter().chain([("GIT_SSL_CAINFO", TWO), ("NODE_EXTRA_CA_CERTS", "\n#")]) {
        let mut launch = place.shell(&format!("cat ${name}"));
        let bundle = launch.env("SSL_CERT_FILE", &roots).env("GIT_SSL_CAINFO", &gits).succeed();
        assert!(bundle.starts_with(start) && bundle.ends_with(ONE), "{name}: {bundle}");
    }
}

#[test]
fn restarts_leave_no_pile_and_spare_a_bundle_in_use() {
    let place = Place::with(&["trust=@/ca.crt"]);
    place.write("ca.crt", ONE);
    place.write("two", TWO);
    let renew =
        "cp two ca.crt; env -i TMPDIR=$TMPDIR ./scratchkit-launch --settings settings -- true; cat $SSL_CERT_FILE";
    assert!(place.shell(renew).succeed().ends_with(ONE));
    for text in [include_str!("expired.crt"), ONE, ONE] {
        place.write("ca.crt", text);
        assert!(place.shell("cat $SSL_CERT_FILE").succeed().ends_with(text));
        // One bundle with the roots, Node's without, and a copy of this machine's store for Java if it has one.
        let has_java = std::path::Path::new("/etc/ssl/certs/java/cacerts").exists();
        assert_eq!(fs::read_dir(place.path("tmp")).unwrap().count(), 2 + usize::from(has_java));
    }
}
