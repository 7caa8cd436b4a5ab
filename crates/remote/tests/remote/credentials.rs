use crate::bench::{Bench, FILE, assert_fails, basic, from_windows};
use crate::server::{Server, ok, redirect, reply};

fn sent(bench: &Bench, server: &Server) -> String {
    bench.get(&server.url).unwrap();
    server.last().authorization().to_owned()
}

#[test]
fn variables_give_each_origin_its_own_credential() {
    let [first, second, third] = [(); 3].map(|()| Server::plain(|_| ok(FILE)));
    let bench = Bench::new().login(&first.host).set("SCRATCHKIT_AUTH_B_HOST", format!("{}/path", second.url));
    let bench = bench.set("SCRATCHKIT_AUTH_B_TOKEN", "secret\r\n").set("SCRATCHKIT_AUTH_C_TOKEN", "");
    assert_eq!([first, second, third].map(|it| sent(&bench, &it)), [&basic("me:secret"), "Bearer secret", ""]);
}

#[test]
fn incomplete_variables_are_refused() {
    let server = Server::plain(|_| ok(FILE));
    let bound = || Bench::new().set("SCRATCHKIT_AUTH_HOST", &server.host);
    assert_fails(Bench::new().set("SCRATCHKIT_AUTH_TOKEN", "secret").get(&server.url), &["SCRATCHKIT_AUTH_HOST"]);
    assert_fails(bound().set("SCRATCHKIT_AUTH_PASSWORD", "secret").get(&server.url), &["USER and PASSWORD"]);
    assert_fails(bound().set("SCRATCHKIT_AUTH_TOKEN", "secret\nX: y").get(&server.url), &["character"]);
    assert!(server.requests().is_empty());
}

#[test]
fn netrc_is_read_as_people_write_it() {
    let server = Server::plain(|_| ok(FILE));
    let text = "# machine 127.0.0.1 login a password b\nmacdef init\nmachine 127.0.0.1 login c password d\n\n\
                machine 127.0.0.1:1 login e password machine\n\
                MACHINE 127.0.0.1\n\tpassword \"#se \\\"cret\"\n\tlogin me\ndefault login f password g\n";
    let utf16: Vec<u8> = from_windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bench in [
        Bench::new().with(".netrc", text),
        Bench::new().with(".netrc", from_windows(text)),
        Bench::new().with("other", utf16).naming("NETRC", "other"),
    ] {
        assert_eq!(sent(&bench, &server), basic("me:#se \"cret"));
    }
    assert_eq!(sent(&Bench::new().with(".netrc", "default login me password secret"), &server), "");
    assert_fails(Bench::new().naming("NETRC", "absent").get(&server.url), &["cannot read"]);
}

#[test]
fn userinfo_comes_before_variables_and_those_before_netrc() {
    let server = Server::plain(|_| ok(FILE));
    let bench = Bench::new().login(&server.host).with(".netrc", "machine 127.0.0.1 login n password n");
    assert_eq!(sent(&bench, &server), basic("me:secret"));
    bench.get(&format!("http://a%40b:c%2Fd@{}/", server.host)).unwrap();
    assert_eq!(server.last().authorization(), basic("a@b:c/d"));
}

#[test]
fn stored_credentials_need_tls_or_a_host_that_is_listed_as_plain() {
    let login = |bench: &Bench, url| bench.remote().unwrap().access(url).unwrap().login;
    let (bench, expected) = (Bench::new().login("Files.invalid"), Some(("me".to_owned(), "secret".to_owned())));
    assert_eq!(login(&bench, "https://files.invalid:443/"), expected);
    for other in ["http://files.invalid/", "https://files.invalid:8443/", "https://a.files.invalid/"] {
        assert_eq!(login(&bench, other), None, "{other}");
    }
    assert_eq!(login(&bench.set("SCRATCHKIT_PLAIN_HTTP", "files.invalid"), "http://files.invalid/"), expected);
}

#[test]
fn a_redirect_keeps_credentials_only_within_the_origin() {
    let storage = Server::plain(|request| if request.number == 0 { ok(FILE) } else { reply(403, &[], "") });
    let signed = format!("{}/secret?signature=secret", storage.url);
    let front = Server::plain(move |request| redirect(if request.target == "/" { "moved" } else { &signed }));
    let bench = Bench::new().login(&front.host);
    assert_eq!((sent(&bench, &front), front.last().target), (basic("me:secret"), "/moved".to_owned()));
    assert_eq!((storage.last().authorization(), &storage.last().target[..]), ("", "/secret?signature=secret"));
    assert_fails(bench.get(&front.url), &[&front.url, &format!("(redirected to {})", storage.url), "403"]);
}

#[test]
fn only_a_pinned_file_without_credentials_may_leave_tls() {
    let plain = Server::plain(|_| ok(FILE));
    let target = plain.url.clone();
    let secure = Server::tls(move |it| if it.target == "/v2/" { ok("{}") } else { redirect(&target) });
    assert_fails(Bench::new().trusting().login(&secure.host).get(&secure.url), &["may not leave TLS"]);
    assert_fails(Bench::new().trusting().resolve(&format!("{}/app", secure.host)), &["may not leave TLS"]);
    assert!(plain.requests().is_empty());
    Bench::new().trusting().get(&secure.url).unwrap();
}
