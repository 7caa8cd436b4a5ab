//! `probe` against scripted servers on loopback. TLS and DNS are tested with real servers, in tests/e2e/probe.

use scratchkit_tests::{Succeed, install_runtime_program, scratch};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::thread::{self, JoinHandle};

const OK: &str = "HTTP/1.1 200 OK\r\n\r\n";
const BUSY: &str = "HTTP/1.1 503 Busy\r\n\r\n";

/// Returns the one line that a run printed, after checking its exit code and stream.
#[track_caller]
fn probe(code: i32, arguments: &[&str]) -> String {
    let folder = scratch();
    let mut command = Command::new(install_runtime_program("probe", folder.path()));
    let (_proxy, proxy_url) = listen();
    command.envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &proxy_url)));
    let output = command.arg("--timeout=2m").args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{arguments:?}: {output:?}");
    let (said, silent) = if code == 0 { (output.stdout, output.stderr) } else { (output.stderr, output.stdout) };
    let said = String::from_utf8(said).unwrap();
    assert!(silent.is_empty() && said.lines().count() == 1 && !said.contains("secret"), "{said}");
    said.trim_end().to_owned()
}

/// The kernel accepts connections to it, and nobody answers them.
fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Gives each connection the next answer, and returns the requests. `None` leaves a connection hanging.
fn serve(answers: &[Option<&str>]) -> (String, JoinHandle<Vec<String>>) {
    let (listener, url) = listen();
    let answers: Vec<_> = answers.iter().map(|answer| answer.map(String::from)).collect();
    let server = thread::spawn(move || {
        let (mut requests, mut hanging) = (Vec::new(), Vec::new());
        for answer in answers {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            requests.push(lines.collect::<Vec<_>>().join("\n"));
            match answer {
                // The client may hang up early.
                Some(answer) => drop(stream.write_all(answer.as_bytes())),
                None => hanging.push(stream),
            }
        }
        requests
    });
    (url, server)
}

#[test]
fn the_final_status_decides() {
    let endless = format!("HTTP/1.1 200 OK\r\nX: {}", "x".repeat(100_000));
    for (answer, code, reason) in [
        (OK, 0, "status 200"),
        ("HTTP/1.0 204\n\n", 0, "status 204"),
        ("HTTP/1.1 302 Found\r\nLocation: /secret\r\n\r\n", 0, "status 302"),
        ("HTTP/1.1 400 secret\r\n\r\nsecret", 1, "status 400"),
        ("HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 500 Oops\r\n\r\n", 1, "status 500"),
        ("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\n", 0, "status 200"),
        ("HTTP/1.1 200 OK\r\n", 1, "the server hung up without a whole answer"),
        ("SSH-2.0-secret\r\n", 1, "the answer is not HTTP/1; try https:// or tcp://"),
        (&endless, 1, "the answer has over 64 KiB of headers"),
    ] {
        let (url, _) = serve(&[Some(answer)]);
        assert_eq!(probe(code, &[&url]).trim_start_matches("probe: "), format!("{url}: {reason}"));
    }
}

#[test]
fn credentials_and_headers_reach_the_server_and_not_the_output() {
    let (url, server) = serve(&[Some(BUSY), Some(OK)]);
    let host = url.trim_start_matches("http://");
    probe(1, &[&format!("HTTP://me:secret%2F@{host}/é?token=secret#part"), "-H", "X-Key:  secret\r\n"]);
    probe(0, &[&url, "--header=host: app.example", "-HAccept: text/plain"]);
    let agent = "User-Agent: scratchkit-probe";
    let first = format!(
        "GET /%C3%A9?token=secret HTTP/1.1\nHost: {host}\n{agent}\nAccept: */*\nConnection: close\n\
         Authorization: Basic bWU6c2VjcmV0Lw==\nX-Key: secret"
    );
    let second = format!("GET / HTTP/1.1\n{agent}\nConnection: close\nhost: app.example\nAccept: text/plain");
    assert_eq!(server.join().unwrap(), [first, second]);
}

#[test]
fn one_answer_is_enough_and_a_hanging_url_does_not_hold_it_up() {
    let ((_listener, silent), (good, _)) = (listen(), serve(&[Some(OK)]));
    let lacks_files = silent.replace("http", "https");
    assert_eq!(probe(0, &["--cert=/missing", &silent, &lacks_files, &good]), format!("{good}: status 200"));

    let ((first, _), (second, _)) = (serve(&[Some(BUSY)]), serve(&[Some(BUSY)]));
    assert_eq!(probe(1, &[&first, &second]), format!("probe: {first}: status 503; {second}: status 503"));
}

#[test]
fn tcp_needs_only_a_connection() {
    let (_listener, url) = listen();
    let url = url.replace("http://127.0.0.1", "tcp://LocalHost");
    assert_eq!(probe(0, &[&url]), format!("{url}: connected"));
}

#[test]
fn the_time_limit_ends_a_silent_server_and_a_blocked_file() {
    let (folder, (_listener, url)) = (scratch(), listen());
    let fifo = folder.path().join("fifo");
    Command::new("mkfifo").arg(&fifo).succeed();
    let https = url.replace("http", "https");
    for arguments in [&[url.as_str()][..], &["-k", &https], &["--ca", fifo.to_str().unwrap(), &https], &["-w", &url]] {
        let reason = probe(1, &[arguments, &["-t", "200ms"]].concat());
        assert!(reason.starts_with("probe: timed out after 200ms: http") && reason.contains(": still "), "{reason}");
    }
}

#[test]
fn waiting_outlasts_failures_and_a_connection_that_hangs() {
    let (url, server) = serve(&[Some(BUSY), Some(""), None, Some(OK)]);
    assert_eq!(probe(0, &["--wait", &url]), format!("{url}: status 200"));
    assert_eq!(server.join().unwrap().len(), 4);
}

#[test]
fn sigterm_ends_the_wait() {
    let (folder, (listener, url)) = (scratch(), listen());
    let mut command = Command::new(install_runtime_program("probe", folder.path()));
    let child = command.args(["-w", "-t2m", &url]).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let _connection = listener.accept().unwrap();
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && output.stderr.starts_with(b"probe: stopped by a signal"), "{output:?}");
}

#[test]
fn a_text_is_sent_and_another_expected() {
    let (url, server) = serve(&[Some("VERSION 1.6 secret\r\n"), Some("ERROR secret\r\n"), Some("")]);
    let url = url.replace("http", "tcp");
    let arguments = ["--send", r"secret a\\n\r\nb\n\n", "--expect", r"1.6 secret\r\n", &url];
    assert_eq!(probe(0, &arguments), format!("{url}: got the expected text"));
    assert_eq!(probe(1, &arguments), format!("probe: {url}: the server hung up without the expected text"));
    assert_eq!(probe(0, &[r"--send=quit\n\n", &url]), format!("{url}: connected"));
    assert_eq!(server.join().unwrap(), ["secret a\\n\nb", "secret a\\n\nb", "quit"]);

    let (_silent, url) = listen();
    let reason = probe(1, &["-t1", "--expect=secret", &url.replace("http", "tcp")]);
    assert!(reason.contains("timed out"), "{reason}");
}

#[test]
fn wrong_usage_exits_with_1_and_names_the_cause() {
    let (_listener, url) = listen();
    for (arguments, cause) in [
        (&[][..], "no URL"),
        (&["--user=me:secret", &url], "'--user' is not supported"),
        (&[&url, "--ca"], "needs a value"),
        (&["-t0", &url], "--timeout needs"),
        (&["-H", "Bearer secret", &url], "'Name: value'"),
        (&["-H", "A: secret\r\nB: c", &url], "line break"),
        (&["-H", "Authorization:", &url, "secret"], "URL 2 does not start with"),
        (&["--key=k", &url], "--key needs --cert"),
        (&["-k", "--ca=c", &url], "only one"),
        (&["--server-name=a:1", &url], "no port"),
        (&["--send=secret", &url], "only with tcp://"),
        (&[r"--send=secret\t", &url], "only the escapes"),
        (&["--expect=", &url], "not empty"),
        (&["--expect=a", "--expect=b", &url], "one text"),
        (&["tcp://localhost"], "needs a port"),
        (&[&format!("{}/secret", url.replace("http", "tcp"))], "has a path"),
        (&["http://localhost:secret"], "has a port that"),
        (&["http://localhost:65536"], "has a port that"),
        (&["http://::1:80"], "no valid host"),
        (&["http:///secret"], "no valid host"),
        (&[&format!("{url}/secret@localhost")], "'@' after its host"),
        (&[&format!("{url}/a\r\nX: secret")], "control character"),
    ] {
        let reason = probe(1, arguments);
        assert!(reason.contains(cause), "{arguments:?}: {reason}");
    }
}
