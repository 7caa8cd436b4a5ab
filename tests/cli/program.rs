use crate::server::Server;
use crate::support::*;

const SCRIPT: &str = "#!/app";

fn wanting_tool() -> Folder {
    Folder::with("add = [{ program = '{{tool}}', to = '/opt/tool' }]")
}

fn refuses(folder: &Folder, value: &str, expected: &[&str]) {
    assert_mentions(&folder.fail(&["build", "--out", "out", "--var", &format!("tool={value}")]), expected);
}

#[test]
fn a_path_a_url_an_archive_and_an_image_give_one_digest() {
    let (folder, server) = (wanting_tool(), Server::start());
    let archive = tar_of(&["- 0644 linux/tool #!/app", "l 0777 bin/tool ../linux/tool", "- 0644 doc/tool text"]);
    folder.write("any name", SCRIPT).write("release.tar", &archive);
    folder
        .write("upstream.toml", "add = [{ path = 'any name', to = '/opt/tool' }, { text = '#!/b', to = '/srv/tool' }]");
    folder.run(&["build", "upstream.toml", "--out", "upstream"]);
    let url = |path: &str, bytes: &[u8]| format!("{}#{}", server.put(path, bytes), sha256(bytes).replace(':', "="));

    let build = |value: &str| folder.build_with(&["--var", &format!("tool={value}")]);
    let first = build("any name");
    assert_eq!((first.text("/opt/tool"), &*first.get("/opt/tool").summary), (SCRIPT, "- 0755 0:0"));
    for value in ["release.tar", &url("/tool", SCRIPT.as_bytes()), &url("/release.tar", &archive), "oci:upstream"] {
        assert_eq!(build(value).digest, first.digest, "{value}");
    }
}

#[test]
fn what_is_not_one_program_is_refused_with_the_cure() {
    let folder = wanting_tool();
    folder.write("page", "<html>Sign in</html>").write("folder/file", "");
    folder.write("none.tar", tar_of(&["- 0755 other #!/app"]));
    folder.write("two.tar", tar_of(&["- 0755 amd64/tool #!/a", "- 0755 arm64/tool #!/b"]));
    refuses(&folder, "page", &["no Linux program"]);
    refuses(&folder, "folder", &["is a folder", "oci:folder"]);
    refuses(&folder, "none.tar", &["no program named \"tool\""]);
    refuses(&folder, "two.tar", &["/amd64/tool", "/arm64/tool"]);
    refuses(&folder, "registry.example.com/tool:1", &["cannot read", "docker://"]);
    refuses(&folder, "http://127.0.0.1:9/tool", &["#sha256="]);
}
