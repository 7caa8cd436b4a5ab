use super::*;
use crate::server::Server;

fn on_system(keys: &str) -> Folder {
    let folder = Folder::empty();
    foreign(&folder, "os", json!({}), &[SYSTEM, &[&format!("- 0644 {BUNDLE} {ONE}"), "- 4755 usr/bin/su x"]]);
    define(&folder, "os", keys);
    folder
}

#[test]
fn the_layers_stay_and_the_config_is_inherited_with_what_we_do_not_know() {
    let folder = Folder::empty();
    let history = json!([{ "created_by": "ADD", "author": "A" }, { "created_by": "ENV", "empty_layer": true }, {}]);
    let run = json!({
        "User": "web", "Env": ["Z=1", "PATH=/bin", "A=1"], "Labels": { "a": "1", "b": "1" }, "Shell": ["ash"],
        "ExposedPorts": { "80/tcp": {} }, "Volumes": { "/srv": {} }, "WorkingDir": "/work", "StopSignal": "SIGQUIT",
        "Healthcheck": { "Test": ["NONE"], "StartInterval": 5 },
    });
    let layers: &[&[&str]] = &[&[SYSTEM, &["- 0644 gone"]].concat(), &["- 0644 .wh.gone"]];
    let digest = foreign(&folder, "os", json!({ "config": run, "history": history, "x-team": [1] }), layers);
    let keys =
        "config = { env = { PATH = '/app:$PATH', B = '$Z' }, labels.b = '2', ports = [81] }\nsystem.ca-roots = false";
    let built = build(define(&folder, "os", keys), "app");

    assert_eq!([0, 1].map(|number| built.layer_digest(number).clone()), [0, 1].map(|it| sha256(&tar_of(layers[it]))));
    assert_eq!(built.above(2), ["/work"]);
    let mut expected = run;
    expected["Env"] = json!(["Z=1", "PATH=/app:/bin", "A=1", "B=1"]);
    (expected["Labels"]["b"], expected["ExposedPorts"]["81/tcp"]) = (json!("2"), json!({}));
    assert_eq!([&built.config["config"], &built.config["x-team"]], [&expected, &json!([1])]);
    assert_eq!(built.config["history"].as_array().unwrap()[..3], history.as_array().unwrap()[..]);
    assert_eq!(built.manifest["annotations"], json!({ DIGEST: digest }));
    assert!(!folder.run(&["ls", "app"]).contains("/gone"));
    folder.run(&["build", "--archive", "app.tar"]);
    for image in ["app", "app.tar"] {
        assert_eq!(folder.run(&["verify", "image.toml", image]).trim_end(), built.digest);
    }
}

#[test]
fn only_what_is_new_is_written_and_the_bases_folders_and_links_hold() {
    let folder = on_system("add = [{ path = 'root', to = '/' }, { text = 'mine', to = '/etc/os-release' }]");
    let built = build(folder.write("root/lib/x", "x").write("root/srv/y", "y").write("root/tmp/z", "z"), "app");
    let paths = ["/etc", "/etc/os-release", "/srv", "/srv/y", "/tmp", "/tmp/z", "/usr", "/usr/lib", "/usr/lib/x"];
    assert_eq!(built.above(2), paths);
    assert_eq!([&built.get("/srv").0, &built.get("/tmp").0], ["2775 1000", "1777 1000"]);
    assert_eq!(built.get("/etc/os-release").1, "mine");
    assert_eq!(crate::sbom::owners(&folder)["/etc/passwd"], "base");

    define(&folder, "os", "add = [{ link = 'x', to = '/srv' }]").refuse(&["/srv is a folder in the base"]);
}

#[test]
fn accounts_and_certificates_join_the_bases() {
    let keys = "config = { user = 'app', volumes = ['/srv'] }\n[system]\nextra-ca = ['ca.crt']\n\
                users = [{ name = 'app', uid = 7, gid = 33 }]\ngroups = [{ name = 'g', gid = 8, members = ['web'] }]";
    let folder = on_system(keys);
    let built = build(folder.write("ca.crt", TWO), "app");
    let passwd = "root:x:0:0:The Boss:/root:/bin/sh\nweb:x:33:33:Web,,,:/srv:/bin/false\napp:x:7:33:app:/home/app:/sbin/nologin\n";
    assert_eq!(
        [&built.get("/etc/passwd").1, &built.get("/etc/group").1],
        [passwd, "root:x:0:\nweb:x:33:\ng:x:8:web\n"]
    );
    assert_eq!([&built.get("/home/app").0, &built.get("/srv").0], ["0755 7", "2775 7"]);
    let bundle = &built.get(&format!("/{BUNDLE}")).1;
    assert!(bundle.starts_with(ONE) && bundle.contains(TWO.lines().nth(1).unwrap()), "{bundle}");
    assert_eq!(bundle.matches("BEGIN").count(), 2);
}

#[test]
fn a_fault_of_the_base_fails_a_build_only_if_it_stops_the_start_or_the_policy_names_it() {
    let folder = Folder::empty();
    let key = format!("- 0600 etc/host.key {}", private_key());
    let layer = [SYSTEM, &[&key, "- 4755 usr/bin/old #!/usr/bin/perl\n"]].concat();
    foreign(&folder, "os", json!({ "config": { "User": "33" } }), &[&layer]);
    let output = define(&folder, "os", "").command(&["build", "--out", "app"]).output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("warning"), "{output:?}");
    define(&folder, "os", "policy.findings.setuid = 'error'").refuse(&["setuid: /usr/bin/old", "from the base"]);
    define(&folder, "os", "config.cmd = ['old']").refuse(&["could not start", "/usr/bin/perl"]);
}

#[test]
fn a_locale_that_the_bases_c_library_would_not_find_is_refused() {
    let folder = Folder::empty();
    foreign(
        &folder,
        "os",
        json!({}),
        &[SYSTEM, &["- 0644 usr/lib/libc.so.6 GNU C Library stable release version 2.36."]],
    );
    define(&folder, "os", "config.env.LANG = 'de_DE.UTF-8'").refuse(&["de_DE.UTF-8", "suite = \"bookworm\""]);
    build(define(&folder, "os", "config.env.LANG = 'C.UTF-8'"), "app");
}

#[test]
fn the_init_of_our_own_base_is_neither_added_nor_started_twice() {
    let folder = Folder::empty();
    let base = "config = { entrypoint = ['id'], cmd = ['-u'] }\nruntime.tools = ['id', 'cp']";
    folder.write("os.toml", base).run(&["build", "os.toml", "--out", "os"]);
    let init = "/usr/bin/scratchkit-init";
    for (keys, entrypoint, cmd) in [
        ("", json!([init, "--", "id"]), json!(["-u"])),
        ("runtime = { init = true, tools = ['cp'] }\nconfig.cmd = ['-g']", json!([init, "--", "id"]), json!(["-g"])),
        ("config.entrypoint = ['cp']", json!([init, "--", "cp"]), Value::Null),
        ("runtime.init = false", json!(["id"]), json!(["-u"])),
    ] {
        let built = build(folder.write("image.toml", format!("base = 'oci:os'\n{keys}")), "app");
        assert_eq!([&built.config["config"]["Entrypoint"], &built.config["config"]["Cmd"]], [&entrypoint, &cmd]);
        assert_eq!(
            built.layers.len(),
            folder.json(&["build", "os.toml", "--out", "os"])["images"][0]["layers"].as_array().unwrap().len()
        );
    }
}

#[test]
fn a_base_in_a_registry_is_locked_vendored_and_inherited_by_variants() {
    let (folder, server) = (on_system(""), Server::start());
    let digest = foreign(&folder, "first", json!({}), &[SYSTEM]);
    server.publish(&folder.path("first"), &digest);
    let reference = format!("{}/app:1", server.host);
    folder.write("parent.toml", format!("base = '{reference}'\nplatforms = ['linux/amd64']"));
    folder.write("image.toml", "extends = 'parent.toml'\ntag-suffix = '-x'").run(&["vendor", "parent.toml"]);
    server.publish(&folder.path("second"), &foreign(&folder, "second", json!({}), &[SYSTEM, &["- 0644 fix"]]));

    let built = build(&folder, "app");
    assert_eq!(built.manifest["annotations"], json!({ NAME: reference, DIGEST: digest }));
    let provenance = crate::sbom::document(&folder, "--provenance", "p.json", &[]).to_string();
    assert_mentions(&provenance, &[&reference, &digest[7..]]);
    server.forget_everything();
    std::fs::remove_dir_all(folder.path("cache")).unwrap();
    assert_eq!(Stacked::of(&folder, &["build", "--locked", "--offline"], "again").digest, built.digest);
}

#[test]
fn a_base_on_disk_is_pinned_and_must_have_the_platform() {
    let folder = on_system("");
    folder.run(&["lock"]);
    folder.run(&["build", "--locked", "--out", "app"]);
    assert_mentions(
        &folder.fail(&["build", "--out", "app", "--platform", "linux/arm64"]),
        &["base", "no image for linux/arm64"],
    );
    foreign(&folder, "os", json!({}), &[SYSTEM]);
    assert_mentions(&folder.fail(&["build", "--locked", "--out", "app"]), &["stale", "base os"]);
}
