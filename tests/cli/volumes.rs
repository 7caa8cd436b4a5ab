//! The folders of `volumes`.

use crate::support::*;

#[track_caller]
fn assert_folders(built: &Built, expected: &[(&str, &str)]) {
    for (path, summary) in expected {
        assert_eq!(built.get(path).summary, format!("d {summary}"), "{path}");
    }
}

#[test]
fn a_volume_is_the_users_unless_the_definition_or_the_system_has_a_say() {
    let built = Folder::with(
        "config.volumes = ['/srv/new', '/a/b', '/a', '/filled', '/mode', '/owner', '/link', '/var/run/app', '/tmp', '/etc']
        add = [
            { text = '', to = '/filled/file', owner = 'nobody' },
            { dir = true, to = '/mode', mode = '0500' },
            { dir = true, to = '/owner', owner = 'root' },
            { link = '/var/target', to = '/link' },
        ]",
    )
    .build();
    for path in ["/srv/new", "/a", "/a/b", "/filled", "/var/target", "/run/app"] {
        assert_folders(&built, &[(path, "0755 65532:65532")]);
    }
    assert_folders(&built, &[("/mode", "0500 65532:65532"), ("/tmp", "1777 0:0")]);
    assert_folders(&built, &[("/srv", "0755 0:0"), ("/owner", "0755 0:0"), ("/etc", "0755 0:0")]);
    assert_eq!(built.get("/filled/file").summary, "- 0644 65534:65534");
    assert_folders(&Folder::with(&format!("{BARE}config.volumes = ['/tmp']")).build(), &[("/tmp", "1777 0:0")]);
}

#[test]
fn inherited_volumes_go_to_whoever_the_program_runs_as() {
    let folder = Folder::empty();
    let base = "config.volumes = ['/db', '/left-out']\nadd = [{ dir = true, to = '/db', owner = '70', mode = '0700' }]";
    folder.write("base.toml", format!("{BARE}{base}")).run(&["build", "base.toml", "--out", "base"]);
    for (keys, db, left_out) in [
        ("config.user = 'nobody'", "0700 65534:65534", "0755 65534:65534"),
        ("config.user = 'root'\nlaunch.user = '9:8'", "0700 9:8", "0755 9:8"),
        ("config.user = 'root'", "0700 70:70", "0755 0:0"),
    ] {
        let add = "add = [{ image = 'oci:base', include = ['/db'], inherit-config = true }]";
        let built = folder.write("image.toml", format!("{keys}\n{add}")).build();
        assert_folders(&built, &[("/db", db), ("/left-out", left_out)]);
    }
}

#[test]
fn a_file_cannot_be_a_volume() {
    Folder::with("config.volumes = ['/etc/passwd']").refuse(&["config.volumes", "/etc/passwd is a file"]);
}
