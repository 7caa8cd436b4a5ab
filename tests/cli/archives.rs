use crate::server::Server;
use crate::support::*;

fn release() -> Vec<u8> {
    tar_of(&[
        "- 0750 tool-1.0/bin/tool x",
        "- 0600 tool-1.0/README y",
        "l 0777 tool-1.0/bin/t tool",
        "h 0750 tool-1.0/twin tool-1.0/bin/tool",
    ])
}

fn extracting(keys: &str, archive: &[u8]) -> Folder {
    let folder = Folder::with(&format!("{BARE}add = [{{ path = 'a.tar', extract = true, to = '/opt', {keys} }}]"));
    folder.write("a.tar", archive);
    folder
}

#[test]
fn extracted_files_lose_their_packers_owner_umask_and_time() {
    let built = extracting("strip = 1", &release()).build();
    let summaries =
        ["/opt/bin/tool", "/opt/README", "/opt/bin/t", "/opt/twin"].map(|path| built.get(path).summary.as_str());
    assert_eq!(summaries, ["- 0755 0:0", "- 0644 0:0", "l 0777 0:0", "h 0755 0:0"]);
    assert_eq!((built.text("/opt/twin"), built.get("/opt/README").mtime), ("opt/bin/tool", 946_684_800));
}

#[test]
fn patterns_apply_after_strip_and_a_hard_link_outlives_its_target() {
    let built = extracting("strip = 1, include = ['/twin']", &release()).build();
    assert_eq!((built.top_paths(), built.text("/opt/twin")), (vec!["/opt", "/opt/twin"], "x"));
    extracting("strip = 3", &release()).refuse(&["add.strip", "nothing is left"]);
}

#[test]
fn nothing_in_an_archive_lands_outside_to() {
    let planted = tar_of(&["l 0777 out /etc", "- 0644 out/passwd evil"]);
    assert_eq!(extracting("", &planted).build().top_paths(), ["/opt", "/opt/etc", "/opt/etc/passwd", "/opt/out"]);
    extracting("", &tar_of(&["- 0644 ../etc/passwd evil"])).refuse(&["cannot extract a.tar", "`..`"]);
    let whiteout = tar_of(&["- 0644 .wh.x", "- 0644 y"]);
    extracting("", &whiteout).refuse(&["/opt/.wh.x"]);
    assert!(extracting("exclude = ['.wh.*']", &whiteout).build().has("/opt/y"));
}

#[test]
fn a_download_is_placed_extracted_or_chosen_by_platform() {
    let server = Server::start();
    let (archive, script) = (server.put("/r.tar", release()), server.put("/run", "#!/opt/bin/tool\n"));
    server.put("/arm64.txt", "arm");
    let folder = Folder::with(&format!(
        "{BARE}add = [
            {{ url = '{archive}', sha256 = '{}', extract = true, strip = 1, to = '/opt' }},
            {{ url = '{script}?token=secret', sha256 = '{}', to = '/opt/' }},
            {{ url = 'http://{}/{{{{arch}}}}.txt', sha256 = {{ 'linux/arm64' = '{}' }}, to = '/arch' }},
        ]",
        sha256(&release()),
        sha256(b"#!/opt/bin/tool\n")[7..].to_uppercase(),
        server.host,
        &sha256(b"arm")[7..],
    ));
    let built = folder.build_with(&["--platform", "linux/arm64"]);
    assert_eq!((built.text("/opt/README"), built.text("/arch")), ("y", "arm"));
    assert_eq!(
        (built.get("/opt/run").summary.as_str(), built.get("/arch").summary.as_str()),
        ("- 0755 0:0", "- 0644 0:0")
    );
    assert_mentions(
        &folder.fail(&["build", "--out", "out", "--platform", "linux/amd64"]),
        &["no checksum for linux/amd64"],
    );
}

#[test]
fn a_checksum_is_required_and_checked() {
    let server = Server::start();
    let (url, wrong) = (server.put("/file", "<html>Log in</html>"), sha256(b"other"));
    let with = |keys: String| Folder::with(&format!("add = [{{ {keys}, to = '/f' }}]"));
    with(format!("url = '{url}'")).refuse(&["needs its checksum"]);
    with(format!("url = '{url}', sha256 = 'abc'")).refuse(&["add.sha256", "64 hexadecimal digits"]);
    with(format!("url = '{url}', sha256 = '{wrong}'")).refuse(&[&url]);
    with(format!("path = 'image.toml', sha256 = '{wrong}'")).refuse(&["image.toml is sha256:", &wrong]);
}

#[test]
fn a_password_in_a_url_is_not_shown_with_the_line() {
    for key in ["url", "path", "image", "program", "recipe"] {
        for value in ["https://me:hunter2@127.0.0.1:1/f?token=hunter2", "me:hunter2@127.0.0.1:1/f"] {
            let folder = Folder::with(&format!("add = [{{ {key} = '{value}', to = '/f' }}]"));
            let message = folder.fail(&["build", "--out", "out"]);
            assert!(message.contains("image.toml:1") && !message.contains("hunter2"), "{message}");
        }
    }
}

#[test]
fn a_download_is_named_without_its_urls_escapes() {
    let (server, checksum) = (Server::start(), sha256(b"x"));
    let named = |path| {
        Folder::with(&format!("add = [{{ url = '{}', sha256 = '{checksum}', to = '/opt/' }}]", server.put(path, "x")))
    };
    assert_eq!(named("/a%20b%2B1").build().text("/opt/a b+1"), "x");
    named("/..%2Fa").refuse(&["add the file's name"]);
}

#[test]
fn one_compressed_file_is_extracted_or_taken_as_the_program() {
    let (program, server) = (elf(THIS_MACHINE, None), Server::start());
    let packed = zstd::encode_all(&program[..], 1).unwrap();
    let download = format!("url = '{}', sha256 = '{}'", server.put("/a%2Bb.zst", &packed), sha256(&packed));
    let with = |keys: &str| {
        let folder = Folder::with(&format!("{BARE}add = [{{ {keys} }}]"));
        folder.write("a+b.zst", &packed).write("text.zst", zstd::encode_all(&b"text"[..], 1).unwrap());
        folder
    };
    for keys in [
        "program = 'a+b.zst', to = '/opt/a+b'",
        "path = 'a+b.zst', extract = true, to = '/opt/'",
        &format!("{download}, extract = true, to = '/opt/'"),
    ] {
        let file = with(keys).build().get("/opt/a+b").clone();
        assert_eq!((file.summary.as_str(), &file.body), ("- 0755 0:0", &program), "{keys}");
    }
    assert_eq!(with("path = 'text.zst', extract = true, to = '/t'").build().get("/t").summary, "- 0644 0:0");
    with("program = 'text.zst', to = '/t'").refuse(&["neither a Linux program"]);
    with("path = 'text.zst', extract = true, strip = 1, to = '/t'").refuse(&["one compressed file"]);
}
