use crate::bench::{Bench, FILE, assert_fails, digest, wanted};
use crate::server::{Answer, Reply, Server, ok, redirect, reply};
use scratchkit_remote::Wanted;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

const PAGE: &str = "\n<!DOCTYPE HTML><html><form>Sign in</form></html>";

fn half() -> String {
    format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", FILE.len(), &FILE[..9])
}

fn without_length(body: &str) -> Reply {
    Reply::Raw(format!("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}"))
}

/// Returns how many requests it took, with one retry allowed.
#[track_caller]
fn refused(bench: Bench, fault: Answer, parts: &[&str]) -> usize {
    let (server, bench) = (Server::plain(move |_| fault()), bench.set("SCRATCHKIT_RETRIES", "1"));
    let result = bench.get(&format!("http://me:secret@{}/tool?key=secret", server.host));
    assert_fails(result, &[parts, &[&format!("{}/tool: ", server.url)]].concat());
    assert!(bench.cached().is_empty());
    server.requests().len()
}

#[test]
fn lasting_faults_name_the_url_and_the_cause_and_are_not_retried() {
    let vanished = ["Mirrors drop old files", "scratchkit vendor", "--offline", "lock --update"];
    let check = |fault, parts: &[&str]| assert_eq!(refused(Bench::new(), fault, parts), 1, "{parts:?}");
    check(|| ok(PAGE), &["login page"]);
    check(|| reply(401, &[], "secret"), &["401 Unauthorized", "your credentials"]);
    check(|| reply(403, &[], PAGE), &["403 Forbidden"]);
    check(|| reply(404, &[], ""), &vanished);
    check(|| reply(410, &[], ""), &vanished);
    check(|| ok(&FILE.to_uppercase()), &["its digest is", digest(FILE).as_ref()]);
    check(|| ok(&FILE.repeat(2)), &["longer than the stated size of 18"]);
    check(|| Reply::Stall(format!("HTTP/1.1 200 OK\r\n\r\n{FILE}and on")), &["longer than the stated size"]);
    check(|| Reply::Stall("HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n".into()), &["limit of 64 GiB"]);
    check(|| reply(429, &[("Retry-After", "3600")], ""), &["429", "pause of 3600 s"]);
    check(|| reply(503, &[("Retry-After", "Fri, 01 Jan 2500 00:00:00 GMT")], ""), &["503", "pause of"]);
    check(|| redirect("file:///secret"), &["no usable Location"]);
    check(|| Reply::Raw("secret nonsense\r\n\r\n".into()), &["not valid HTTP"]);
    assert_eq!(refused(Bench::new(), || redirect("/again?secret"), &["more than 10 times"]), 11);
}

#[test]
fn passing_faults_are_retried_and_then_named() {
    let faults: [(Answer, &str); 6] = [
        (|| reply(502, &[], ""), "502 Bad Gateway"),
        (|| reply(429, &[("Retry-After", "0")], ""), "429 Too Many Requests"),
        (|| Reply::Raw(String::new()), "cut short"),
        (|| Reply::Raw(half()), "cut short"),
        (|| without_length(&FILE[..9]), "cut short after 9 of 18 bytes"),
        (|| Reply::Raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nthe\r\n".into()), "cut short"),
    ];
    for (fault, cause) in faults {
        assert_eq!(refused(Bench::new(), fault, &[cause, "tried 2 times"]), 2);
        let server = Server::plain(move |request| if request.number == 0 { fault() } else { ok(FILE) });
        Bench::new().set("SCRATCHKIT_RETRIES", "1").get(&server.url).unwrap();
    }
}

#[test]
fn a_reset_is_retried() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/tool", listener.local_addr().unwrap());
    // Closing a socket with unread input resets the connection.
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = stream.peek(&mut [0])));
    assert_fails(Bench::new().set("SCRATCHKIT_RETRIES", "1").get(&url), &[&url, "connection broke", "tried 2 times"]);
}

#[test]
fn a_stall_ends_before_the_head_in_the_body_and_under_tls() {
    let impatient = || Bench::new().set("SCRATCHKIT_TIMEOUT", "0.2");
    refused(impatient(), || Reply::Stall(String::new()), &["stalled (tried 2 times)"]);
    refused(impatient(), || Reply::Stall(half()), &["stalled (tried 2 times)"]);
    assert_fails(impatient().trusting().get(&Server::tls(|_| Reply::Stall(half())).url), &["stalled"]);
}

#[test]
fn without_a_size_only_the_digest_decides() {
    let fetch = |answer: Answer| {
        Bench::new().fetch(Wanted { size: None, ..wanted(FILE, &Server::plain(move |_| answer()).url) })
    };
    fetch(|| without_length(FILE)).unwrap();
    assert_fails(fetch(|| without_length(&FILE[..9])), &["cut short or has changed"]);
    assert_fails(fetch(|| ok(PAGE)), &["login page"]);
    Bench::new().fetch(wanted(PAGE, &Server::plain(|_| ok(PAGE)).url)).unwrap();
}

#[test]
fn a_bad_url_is_not_quoted() {
    assert_fails(Bench::new().get("http://me:secret/x@127.0.0.1/tool"), &["not valid", "%2F"]);
    assert_fails(Bench::new().get("secret:x@127.0.0.1/tool"), &["http://"]);
}

#[test]
fn a_password_that_would_be_taken_for_a_path_is_neither_sent_nor_shown() {
    let server = Server::plain(|_| ok(FILE));
    for password in ["/secret", "12/secret", "12?secret", "#secret", "a@secret/b", "12\\secret", "12/a b'secret"] {
        let url = format!("http://localhost:{password}@{}", server.host);
        assert_fails(Bench::new().get(&format!("{url}/tool")), &["%2F"]);
        assert_fails(Bench::new().set("HTTP_PROXY", &url).get("http://files.invalid/tool"), &["HTTP_PROXY", "%2F"]);
        let rule = format!("[mirrors]\n'https://a.invalid' = {url:?}");
        assert_fails(Bench::new().configured(&rule).remote(), &["%2F"]);
        assert_fails(Bench::new().configured(&format!("{url:?} = 1")).remote(), &["unknown field"]);
    }
    assert!(server.requests().is_empty());
    for path in ["@scope/tool", "tool@1.2.3/tool", "tool@latest/tool", "icon@2x.png"] {
        Bench::new().get(&format!("http://me:secret@{}/{path}", server.host)).unwrap();
    }
}

#[test]
fn a_server_that_restarts_is_waited_for() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let serve = |listener: TcpListener, answer: String| {
        let (mut stream, _) = listener.accept().unwrap();
        drop(listener);
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(answer.as_bytes()).unwrap();
    };
    std::thread::spawn(move || {
        serve(listener, half());
        // Longer than the ordinary waits of three retries.
        std::thread::sleep(Duration::from_secs(2));
        serve(TcpListener::bind(address).unwrap(), half() + &FILE[9..]);
    });
    Bench::new().set("SCRATCHKIT_RETRIES", "3").get(&format!("http://{address}/tool")).unwrap();
}
