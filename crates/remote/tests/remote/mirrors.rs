use crate::bench::{Bench, FILE, MANIFEST, assert_fails, basic};
use crate::server::{Server, ok};

#[test]
fn the_longest_rule_wins_and_matches_whole_names() {
    let rules = "[mirrors]\n'https://UP.invalid' = 'https://a.invalid/all/'\n\
                 'https://up.invalid/debian/' = 'https://b.invalid/deb'\n'https://up.invalid/x' = 'https://c.invalid'\n";
    let bench = Bench::new().configured(rules).set("SCRATCHKIT_MIRRORS", "https://up.invalid/x=https://d.invalid");
    for (url, expected) in [
        ("https://up.invalid/f?q=1", "https://a.invalid/all/f?q=1"),
        ("https://up.invalid/debian", "https://b.invalid/deb"),
        ("https://up.invalid/debian/pool/a+b_1%3a2~c.deb", "https://b.invalid/deb/pool/a+b_1%3a2~c.deb"),
        ("https://up.invalid/debian-security/", "https://a.invalid/all/debian-security/"),
        ("https://up.invalid/x/f", "https://d.invalid/f"),
        ("https://me:secret@up.invalid.more.invalid/f", "https://up.invalid.more.invalid/f"),
    ] {
        assert_eq!(bench.remote().unwrap().access(url).unwrap().url, expected);
    }
}

#[test]
fn a_mirror_gets_its_own_credentials_and_never_those_of_the_original() {
    let mirror = Server::plain(|_| ok(FILE));
    for (userinfo, expected) in [("", String::new()), ("mirror:key@", basic("mirror:key"))] {
        let rule = format!("https://up.invalid=http://{userinfo}{}/up", mirror.host);
        Bench::new().login("up.invalid").set("SCRATCHKIT_MIRRORS", rule).get("https://me:secret@up.invalid/f").unwrap();
        assert_eq!((&mirror.last().target[..], mirror.last().authorization()), ("/up/f", &expected[..]));
    }
}

#[test]
fn a_registry_mirror_may_have_a_prefix_before_or_after_v2() {
    let mirror = Server::plain(|_| ok(MANIFEST));
    for (rule, path) in [
        (format!("up.invalid={}/remote", mirror.host), "/v2/remote/team/v2/app/manifests/1"),
        (format!("up.invalid={}/api/remote", mirror.url), "/api/remote/v2/team/v2/app/manifests/1"),
        (format!("https://up.invalid/={}/api/", mirror.url), "/api/v2/team/v2/app/manifests/1"),
    ] {
        Bench::new().set("SCRATCHKIT_MIRRORS", rule).resolve("up.invalid/team/v2/app").unwrap();
        assert_eq!(mirror.last().target, path);
    }
}

#[test]
fn the_configuration_is_found_and_variables_override_it() {
    let text = "debian-repositories = ['https://a.invalid/debian']\n";
    let repositories = |bench: Bench| bench.remote().unwrap().debian_repositories().to_vec();
    for bench in [
        Bench::new().configured(text),
        Bench::new().configured(&text.replace('-', "_")),
        Bench::new().with("x/scratchkit/config.toml", text).naming("XDG_CONFIG_HOME", "x"),
        Bench::new().configured("unread").with("my.toml", text).naming("SCRATCHKIT_CONFIG", "my.toml"),
    ] {
        assert_eq!(repositories(bench), ["https://a.invalid/debian"]);
    }
    let bench =
        Bench::new().configured(text).set("SCRATCHKIT_DEBIAN_REPOSITORIES", "http://b.invalid http://c.invalid");
    assert_eq!(repositories(bench), ["http://b.invalid", "http://c.invalid"]);
}

#[test]
fn bad_settings_are_named_and_not_quoted() {
    for (text, part) in [
        ("\nmirror = 1", "config.toml:2: unknown field `mirror`"),
        ("debian-repositories = 'https://me:secret@a.invalid'", "expected a sequence"),
        ("'https://me:secret@a.invalid' = 'x'", "unknown field"),
        ("[mirrors]\n'https://a.invalid' = 'https://me:secret@b.invalid", "config.toml:2"),
        ("[mirrors]\n'https://a.invalid' = 'https://b.invalid/?secret'", "query"),
        ("timeout = 0", "timeout"),
        ("plain-http = ['a b']", "not a host"),
    ] {
        assert_fails(Bench::new().configured(text).remote(), &[part]);
    }
    assert_fails(Bench::new().set("SCRATCHKIT_MIRRORS", "https://me:secret@a.invalid").remote(), &["FROM=TO"]);
    assert_fails(Bench::new().set("SCRATCHKIT_RETRIES", "many").remote(), &["SCRATCHKIT_RETRIES"]);
    assert_fails(Bench::new().naming("SCRATCHKIT_CONFIG", "absent").remote(), &["cannot read"]);
}
