use crate::bench::{Bench, FILE, MANIFEST, assert_fails, basic, from_windows};
use crate::server::{AUTHORITY, Server, ok, presenting};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use rustls::ServerConnection;
use std::net::TcpListener;

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let server = Server::tls(|_| ok(FILE));
    assert_fails(Bench::new().get(&server.url), &[&server.url, "unknown authority", "SCRATCHKIT_CA_CERTIFICATES"]);
    for bench in [
        Bench::new().trusting(),
        Bench::new().with("ca", from_windows(&AUTHORITY.pem)).naming("SSL_CERT_FILE", "ca"),
        Bench::new().with(".config/scratchkit/ca.der", &AUTHORITY.der).configured("ca-certificates = ['ca.der']"),
    ] {
        bench.get(&server.url).unwrap();
    }
    assert_fails(Bench::new().trusting().with("ca.pem", "text").get(&server.url), &["ca.pem holds no certificate"]);
}

/// `openssl req -x509` makes such a certificate by default.
#[test]
fn a_server_that_presents_an_authority_as_itself_is_told_the_cure() {
    let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::new(["127.0.0.1".to_owned()]).unwrap());
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = params.self_signed(&key).unwrap();
    let mut connection = ServerConnection::new(presenting(&certificate, &key)).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || connection.complete_io(&mut listener.accept()?.0));
    assert_fails(Bench::new().trusting().with("ca.pem", certificate.pem()).get(&url), &["CA:FALSE"]);
}

#[test]
fn other_programs_get_the_private_authority_beside_the_public_ones() {
    let roots = |bench: Bench| bench.remote().unwrap().access("https://files.invalid").unwrap().roots;
    assert_eq!(roots(Bench::new()), None);
    let all = scratchkit_certs::read(roots(Bench::new().trusting()).unwrap().as_bytes()).unwrap();
    let has = |der: &[u8]| all.iter().any(|root| root.der() == der);
    assert!(has(&AUTHORITY.der) && webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().all(|root| has(root)));
}

#[test]
fn tls_goes_through_a_tunnel_and_each_side_sees_only_its_own_credential() {
    let proxy = Server::plain(|_| ok(FILE));
    let bench = Bench::new().trusting().login("files.invalid").set("https_proxy", format!("pro:x%40y@{}", proxy.host));
    bench.get("https://files.invalid/f").unwrap();
    let seen = |index: usize| {
        let request = &proxy.requests()[index];
        [&request.target, request.header("proxy-authorization"), request.authorization()].map(str::to_owned)
    };
    assert_eq!(seen(0), ["files.invalid:443", &basic("pro:x@y"), ""]);
    assert_eq!(seen(1), ["/f", "", &basic("me:secret")]);
}

#[test]
fn plain_http_is_asked_of_the_proxy_without_a_tunnel() {
    for proxy in [Server::plain(|_| ok(FILE)), Server::tls(|_| ok(FILE))] {
        let bench = Bench::new().trusting().set("HTTP_PROXY", proxy.url.replace("//", "//pro:xy@"));
        bench.get("http://files.invalid/f?q=1").unwrap();
        let request = proxy.last();
        assert_eq!([&request.target, request.header("host")], ["http://files.invalid/f?q=1", "files.invalid"]);
        assert_eq!([request.header("proxy-authorization"), request.authorization()], [&basic("pro:xy"), ""]);
    }
    let socks = Bench::new().set("HTTP_PROXY", "socks5://me:secret@127.0.0.1").remote().unwrap();
    assert_fails(socks.access("http://files.invalid"), &["HTTP_PROXY"]);
}

#[test]
fn no_proxy_takes_domains_ports_and_networks() {
    let is_direct = |list: &str, host: &str| {
        let remote = Bench::new().set("NO_PROXY", list).remote().unwrap();
        remote.access(&format!("https://{host}/")).unwrap().proxy.is_none()
    };
    let list = "a.invalid, .B.invalid,*.c.invalid,d.invalid:8443,192.0.2.0/25,2001:db8::1,";
    for host in
        ["a.invalid", "x.a.invalid:1", "b.invalid", "x.c.invalid", "d.invalid:8443", "192.0.2.7", "[2001:db8::1]"]
    {
        assert!(is_direct(list, host), "{host}");
    }
    for host in ["xa.invalid", "d.invalid", "192.0.2.200"] {
        assert!(!is_direct(list, host) && is_direct("*", host), "{host}");
    }
    assert!(is_direct("", "localhost") && is_direct("", "[::1]:5000"));
}

#[test]
fn a_registry_is_plain_only_on_loopback_or_when_listed() {
    let (secure, proxy) = (Server::tls(|_| ok(MANIFEST)), Server::plain(|_| ok(MANIFEST)));
    Bench::new().trusting().resolve(&format!("{}/app", secure.host)).unwrap();
    assert_fails(Bench::new().resolve(&format!("{}/app", secure.host)), &[&secure.url, "unknown authority"]);

    let bench = Bench::new().trusting().set("HTTP_PROXY", &proxy.url).set("HTTPS_PROXY", &proxy.url);
    assert_fails(bench.resolve("plain.invalid/app"), &["https://plain.invalid/v2/app", "TLS failed"]);
    assert!(proxy.requests().iter().all(|request| request.method == "CONNECT"));
    bench.configured("plain-http = ['plain.invalid']").resolve("plain.invalid/app").unwrap();
    assert_eq!(proxy.last().target, "http://plain.invalid/v2/app/manifests/1");
}
