use crate::support::*;
use std::os::unix::fs::symlink;

#[test]
fn each_source_gets_its_mode_owner_and_time() {
    let folder = Folder::with(
        r#"add = [
            { path = "tool", to = "/bin/" },
            { path = "data", to = "/srv", owner = "nonroot" },
            { path = "data", to = "/private", mode = "0400", mtime = "2020-01-01T00:00:00Z" },
            { text = "hi", to = "/etc/motd", owner = "3000000:5" },
            { link = "/usr/bin/tool", to = "/usr/local/bin/" },
            { dir = true, to = "/work", mode = "2770", owner = "nobody:root" },
            { dir = true, to = "/tmp", owner = "7" },
        ]"#,
    );
    folder.write_with_mode("tool", "t", 0o700).write_with_mode("data/sub/secret", "s", 0o600);
    symlink("../missing", folder.path("data/link")).unwrap();
    std::fs::create_dir(folder.path("data/empty")).unwrap();
    let built = folder.build();
    for (path, summary) in [
        ("/usr/bin/tool", "- 0755 0:0"),
        ("/srv", "d 0755 65532:65532"),
        ("/srv/empty", "d 0755 65532:65532"),
        ("/srv/sub/secret", "- 0644 65532:65532"),
        ("/srv/link", "l 0777 65532:65532"),
        ("/private/sub", "d 0755 0:0"),
        ("/private/sub/secret", "- 0400 0:0"),
        ("/etc/motd", "- 0644 3000000:5"),
        ("/usr/local/bin/tool", "l 0777 0:0"),
        ("/work", "d 2770 65534:0"),
        ("/tmp", "d 1777 7:7"),
    ] {
        assert_eq!(built.get(path).summary, summary, "{path}");
    }
    assert_eq!(built.text("/srv/link"), "../missing");
    assert_eq!(
        (built.get("/srv/sub/secret").mtime, built.get("/private/sub/secret").mtime),
        (946_684_800, 1_577_836_800)
    );
}

#[test]
fn a_root_folder_merges_with_the_skeleton() {
    let folder = Folder::with("add = [{ path = 'root', to = '/', owner = '5' }]");
    let built = folder.write("root/lib/libx.so", "x").write("root/tmp/t", "t").build();
    assert_eq!(built.top_paths(), ["/tmp", "/tmp/t", "/usr", "/usr/lib", "/usr/lib/libx.so"]);
    assert_eq!((built.text("/lib"), built.get("/tmp").summary.as_str()), ("usr/lib", "d 1777 0:0"));
}

#[test]
fn patterns_choose_as_in_gitignore() {
    let cases: &[(&str, &[&str])] = &[
        ("include = ['*.txt']", &["/a.txt", "/docs", "/docs/deep", "/docs/deep/c.txt"]),
        ("include = ['/*.txt']", &["/a.txt"]),
        ("include = ['docs/'], exclude = ['deep']", &["/docs", "/docs/b.md"]),
        ("include = ['docs/*.md']", &["/docs", "/docs/b.md"]),
        ("exclude = ['*.txt', 'docs/**/*.md']", &["/docs", "/docs/deep"]),
    ];
    for (keys, expected) in cases {
        let folder = Folder::with(&format!("{BARE}add = [{{ path = 'in', to = '/', {keys} }}]"));
        folder.write("in/a.txt", "").write("in/docs/b.md", "").write("in/docs/deep/c.txt", "");
        assert_eq!(folder.build().top_paths(), *expected, "{keys}");
    }
    let folder = Folder::with("add = [{ path = 'in', to = '/', include = ['a', 'b'] }]");
    folder.write("in/a", "").refuse(&["add.include", "\"b\" matches nothing"]);
}

#[test]
fn long_and_unusual_names_survive() {
    let long = format!("/{}/{}", "d".repeat(200), "ü".repeat(100));
    let split = format!("/{}/{}", "p".repeat(150), "n".repeat(100));
    let folder = Folder::with(&format!(
        "add = [{{ text = 'a', to = '{long}' }}, {{ text = 'b', to = '{split}' }}, {{ link = '{long}', to = '/l' }}]"
    ));
    let built = folder.build();
    assert_eq!((built.text(&long), built.text(&split), built.text("/l")), ("a", "b", long.as_str()));
}

#[test]
fn capabilities_with_a_newline_among_their_bytes_can_be_read_back() {
    let folder = Folder::with("add = [{ path = 'image.toml', to = '/f', caps = ['dac_override', 'CAP_FOWNER'] }]");
    folder.run(&["build", "--out", "out"]);
    assert_mentions(&folder.run(&["ls", "out"]), &["/f "]);
}

#[test]
fn a_conflict_names_both_sources_and_overwrite_settles_it() {
    let definition = "[[add]]\ntext = 'a'\nto = '/bin/x'\n[[add]]\ntext = 'b'\nto = '/usr/bin/x'\n";
    Folder::with(definition).refuse(&["/usr/bin/x", "image.toml:2 text", "image.toml:5 text", "overwrite = true"]);
    assert_eq!(Folder::with(&format!("{definition}overwrite = true")).build().text("/usr/bin/x"), "b");
    Folder::with("add = [{ text = '', to = '/etc/passwd' }]").refuse(&["[system] users"]);
    Folder::with("add = [{ path = 'image.toml', to = '/bin', overwrite = true }]").refuse(&["/bin is a folder"]);
}

#[test]
fn inputs_that_cannot_be_in_an_image_are_refused_by_name() {
    let with_folder = || Folder::with("add = [{ path = 'in', to = '/in' }]");
    with_folder().refuse(&["add.path", "cannot read in"]);
    with_folder().write("in/.wh.etc", "").refuse(&["/in/.wh.etc"]);
    let folder = with_folder();
    folder.write("in/file", "");
    let _socket = std::os::unix::net::UnixListener::bind(folder.path("in/socket")).unwrap();
    folder.refuse(&["in/socket", "exclude"]);
}

#[test]
fn layers_are_system_runtime_and_then_the_named_ones() {
    let built = Folder::with(
        "add = [{ text = '', to = '/opt/a', layer = 'deps' }, { text = '', to = '/opt/b' }, \
                { text = '', to = '/opt/c', layer = 'deps' }]",
    )
    .build();
    let is_shown = |path: &&String| !path.starts_with("/usr/share/licenses/");
    let paths: Vec<Vec<&String>> = built.layers.iter().map(|layer| layer.keys().filter(is_shown).collect()).collect();
    assert_eq!(
        paths[1..],
        [
            &["/usr", "/usr/bin", "/usr/bin/scratchkit-init", "/usr/share", "/usr/share/licenses"][..],
            &["/opt", "/opt/a", "/opt/c"],
            &["/opt", "/opt/b"]
        ]
    );
    assert_eq!(built.layer_digests()[..2], Folder::with(DEFAULTS).build().layer_digests()[..]);
}

fn cargo_project(definition: &str) -> Folder {
    let folder = Folder::with(definition);
    folder.write("Cargo.toml", "[package]\nname = 'hello'\nedition = '2021'\n[features]\nloud = []\n[workspace]");
    folder.write(
        "build.rs",
        r#"fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/g.rs", "file!()").unwrap() }"#,
    );
    let main = r#"fn main() { print!("{} {}", cfg!(feature = "loud"), include!(concat!(env!("OUT_DIR"), "/g.rs"))) }"#;
    folder.write("src/main.rs", main);
    folder
}

#[test]
fn a_cargo_source_is_static_and_the_same_from_any_folder() {
    let definition = "config.entrypoint = ['hello']\nadd = [{ cargo = 'hello', features = ['loud'] }]";
    let (folder, elsewhere) = (cargo_project(definition), cargo_project(definition));
    let built = folder.build();
    assert_eq!(built.digest, elsewhere.build().digest);
    scratchkit_tests::write_executable(&folder.path("hello"), &built.get("/usr/bin/hello").body);
    assert!(succeeded(std::process::Command::new(folder.path("hello")).output().unwrap()).starts_with("true "));
    cargo_project("add = [{ cargo = 'helo' }]").refuse(&["add.cargo", "did you mean `hello`?"]);
}
