use crate::bench::{Bench, FILE, assert_fails, digest, wanted};
use crate::server::{Server, ok, reply};
use scratchkit_remote::{Location, Options, Remote, Wanted};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering};

fn vendored() -> String {
    format!("vendor/blobs/sha256/{}", digest(FILE).digest())
}

#[test]
fn a_build_without_remote_inputs_needs_no_home_and_no_roots() {
    let options = Options { offline: false, vendor: Vec::new() };
    let remote = Remote::with_environment(options, [("SSL_CERT_FILE".into(), "/absent".into())]).unwrap();
    assert!(remote.fetch(&[], &|_| {}).unwrap().is_empty());
    let server = Server::plain(|_| ok(FILE));
    assert_fails(remote.fetch(&[wanted(FILE, &server.url)], &|_| {}), &["hint: set SCRATCHKIT_CACHE"]);
}

#[test]
fn each_digest_is_downloaded_once_and_in_parallel() {
    // Neither file is served until both have been asked for.
    let both = Barrier::new(2);
    let server = Server::plain(move |request| {
        both.wait();
        ok(&request.target[1..])
    });
    let (bench, bytes) = (Bench::new(), AtomicU64::new(0));
    let files = ["a", "bb", "a"].map(|name| wanted(name, &format!("{}/{name}", server.url)));
    for _ in 0..2 {
        let paths = bench.remote().unwrap().fetch(&files, &|count| _ = bytes.fetch_add(count, Ordering::Relaxed));
        let contents: Vec<String> = paths.unwrap().iter().map(|path| fs::read_to_string(path).unwrap()).collect();
        assert_eq!(contents, ["a", "bb", "a"]);
    }
    assert_eq!((server.requests().len(), bytes.into_inner(), bench.cached().len()), (2, 3, 2));
}

#[test]
fn variables_move_the_cache() {
    let server = Server::plain(|_| ok(FILE));
    for (bench, folder) in [
        (Bench::new().set("XDG_CACHE_HOME", "relative"), ".cache/scratchkit"),
        (Bench::new().naming("XDG_CACHE_HOME", "x"), "x/scratchkit"),
        (Bench::new().naming("XDG_CACHE_HOME", "x").naming("SCRATCHKIT_CACHE", "s"), "s"),
    ] {
        let expected = bench.path(folder).join("downloads-v1/sha256").join(digest(FILE).digest());
        assert_eq!(bench.fetch(wanted(FILE, &server.url)).unwrap(), expected);
    }
    let bench = Bench::new().with("file", "").naming("SCRATCHKIT_CACHE", "file");
    assert_fails(bench.get(&server.url), &["cannot write to the cache"]);
}

#[test]
fn a_damaged_entry_is_fetched_again() {
    let (server, bench) = (Server::plain(|_| ok(FILE)), Bench::new());
    let path = bench.fetch(wanted(FILE, &server.url)).unwrap();
    fs::write(&path, FILE.to_uppercase()).unwrap();
    assert_eq!(fs::read_to_string(bench.fetch(wanted(FILE, &server.url)).unwrap()).unwrap(), FILE);
    assert_eq!(bench.cached(), [path]);
}

#[test]
fn any_run_removes_interrupted_downloads_and_makes_an_earlier_cache_private() {
    let part = |name: &str| format!(".cache/scratchkit/downloads-v1/partial/{name}");
    let bench = Bench::new().with(&part("old"), "").with(&part("killed/file"), "").with(&part("running/file"), "");
    let running = fs::File::open(bench.path(&part("running"))).unwrap();
    running.lock().unwrap();
    bench.remote().unwrap();
    assert_eq!(bench.cached(), [bench.path(&part("running/file"))]);
    assert_eq!(bench.path(".cache/scratchkit/downloads-v1").metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn a_checksum_holds_only_for_a_url_that_has_served_it() {
    let server = Server::plain(|it| ok(if it.target.contains("2.0") { "a newer release" } else { FILE }));
    let fetch = |bench: &Bench, url: &str| {
        let url = url.replace("HOST", &server.host);
        bench.fetch(Wanted { size: None, ..wanted(FILE, &url) })
    };
    let mut bench = Bench::new();
    fetch(&bench, "http://me:secret@HOST/1.0/tool?token=secret").unwrap();
    for newer in ["http://HOST/2.0/tool", "http://HOST/1.0/tool?version=2.0"] {
        assert_fails(fetch(&bench, newer), &["its digest is"]);
    }
    fetch(&bench, "http://HOST/moved/tool").unwrap();

    let asked = server.requests().len();
    bench = bench.set("SCRATCHKIT_MIRRORS", format!("{0}={0}/mirror", server.url));
    fetch(&bench, "http://you:other@HOST/1.0/tool?token=rotated&X-Amz-Date=1").unwrap();
    bench.offline = true;
    fetch(&bench, "http://HOST/moved/tool").unwrap();
    fetch(&bench, "https://elsewhere.invalid/1.0/tool").unwrap();
    assert_fails(fetch(&bench, "http://HOST/2.0/tool"), &["only from another URL"]);
    assert_eq!(server.requests().len(), asked);
    let stored: String = bench.cached().iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(["127.0.0.1", "secret", "tool"].iter().all(|word| !stored.contains(word)), "{stored}");
}

#[test]
fn two_urls_with_one_checksum_are_both_checked() {
    let server = Server::plain(|it| ok(if it.target == "/amd64" { FILE } else { "another program" }));
    let files = ["amd64", "arm64"].map(|it| Wanted { size: None, ..wanted(FILE, &format!("{}/{it}", server.url)) });
    assert_fails(Bench::new().remote().unwrap().fetch(&files, &|_| {}), &["/arm64: its digest is"]);
}

#[test]
fn builds_that_race_for_a_file_never_replace_it_under_each_other() {
    let all = Barrier::new(4);
    let server = Server::plain(move |_| {
        all.wait();
        ok(FILE)
    });
    let bench = Bench::new();
    let inode = || bench.fetch(wanted(FILE, &server.url)).unwrap().metadata().unwrap().ino();
    let inodes = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(inode)).map(|it| it.join().unwrap()));
    assert_eq!((inodes, bench.cached().len()), ([inode(); 4], 1));
}

#[test]
fn a_vendor_folder_comes_first_and_is_verified() {
    let server = Server::plain(|_| ok(FILE));
    let bench = Bench::new();
    bench.fetch(wanted(FILE, &server.url)).unwrap();
    let bench = bench.with(&vendored(), FILE);
    assert_eq!(bench.fetch(wanted(FILE, &server.url)).unwrap(), bench.path(&vendored()));
    assert_fails(bench.with(&vendored(), "other").get(&server.url), &[&vendored(), "is damaged"]);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn offline_connects_to_nothing() {
    let server = Server::plain(|_| ok(FILE));
    let mut bench = Bench::new();
    bench.offline = true;
    let (remote, advice) = (bench.remote().unwrap(), ["--offline", "hint: run `scratchkit vendor`"]);
    let pinned = format!("{}/app@{}", server.host, digest(FILE)).parse().unwrap();
    assert_fails(bench.get(&server.url), &advice);
    assert_fails(bench.resolve(&format!("{}/app", server.host)), &advice);
    assert_fails(remote.manifest(&pinned), &advice);
    assert_fails(remote.access(&server.url), &advice);
    let bench = bench.with(&vendored(), FILE);
    assert_eq!(remote.manifest(&pinned).unwrap().1, FILE.as_bytes());
    assert!(server.requests().is_empty() && bench.cached().is_empty());
}

#[test]
fn locations_are_tried_in_order() {
    let server = Server::plain(|request| match &request.target[..] {
        "/gone" => reply(404, &[], ""),
        "/wrong" => ok("other"),
        _ => ok(FILE),
    });
    let from = |names: &[&str]| {
        let from = names.iter().map(|name| Location::Url(format!("{}/{name}", server.url))).collect();
        Bench::new().fetch(Wanted { from, ..wanted(FILE, "") })
    };
    from(&["gone", "wrong", "good", "spare"]).unwrap();
    assert_eq!(Vec::from_iter(server.requests().into_iter().map(|it| it.target)), ["/gone", "/wrong", "/good"]);
    assert_fails(from(&["gone", "wrong"]), &["/gone: the server answered 404", "/wrong: its digest is", "vendor"]);
}
