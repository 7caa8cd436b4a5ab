use crate::support::*;
use serde_json::{Value, json};

/// Writes `source`, a layout with Docker's media types and uncompressed layers, and `saved.tar`, as `docker save` would.
fn source(folder: &Folder, run: Value, layers: &[&[&str]]) {
    let put = |media_type: &str, bytes: &[u8]| {
        folder.write(&format!("source/blobs/{}", sha256(bytes).replace(':', "/")), bytes);
        json!({ "mediaType": format!("application/vnd.docker.{media_type}"), "digest": sha256(bytes), "size": bytes.len() })
    };
    let layers: Vec<Value> = layers.iter().map(|lines| put("image.rootfs.diff.tar", &tar_of(lines))).collect();
    let diff_ids: Vec<&Value> = layers.iter().map(|layer| &layer["digest"]).collect();
    let config = json!({ "os": "linux", "architecture": "amd64", "config": run, "rootfs": { "diff_ids": diff_ids } });
    let config = put("container.image.v1+json", config.to_string().as_bytes());
    let manifest = json!({ "schemaVersion": 2, "config": config, "layers": layers });
    let mut entry = put("distribution.manifest.v2+json", manifest.to_string().as_bytes());
    entry["annotations"] = json!({ "org.opencontainers.image.ref.name": "1" });
    folder.write("source/index.json", json!({ "manifests": [entry] }).to_string());

    let file = |blob: &Value| blob["digest"].as_str().unwrap().replace(':', "/");
    let saved = json!([{ "Config": file(&config), "RepoTags": ["app:1"], "Layers": layers.iter().map(file).collect::<Vec<_>>() }]);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all(".", folder.path("source/blobs")).unwrap();
    archive
        .append_path_with_name(folder.write("saved.json", saved.to_string()).path("saved.json"), "manifest.json")
        .unwrap();
    folder.write("saved.tar", archive.into_inner().unwrap());
}

fn taking(top: &str, keys: &str, layers: &[&[&str]]) -> Folder {
    let folder =
        Folder::with(&format!("platforms = ['linux/amd64']\n{top}\nadd = [{{ image = 'oci:source:1', {keys} }}]"));
    source(&folder, Value::Null, layers);
    folder
}

#[test]
fn whiteouts_and_hard_links_are_applied_as_a_runtime_would() {
    let layers: &[&[&str]] = &[
        &[
            "- 0644 gone/a",
            "- 0644 opaque/old",
            "- 4711 first text",
            "h 4711 second first",
            "- 0644 real/kept",
            "l 0777 alias real",
            "p 0644 dev/null",
        ],
        &[
            "- 0644 opaque/new",
            "- 0644 opaque/.wh..wh..opq",
            "- 0644 .wh.gone",
            "- 0644 .wh.first",
            "d 0755 alias/",
            "- 0644 alias/.wh..wh..opq",
        ],
    ];
    let folder = taking(BARE, "", layers);
    let built = folder.build();
    assert_eq!(built.top_paths(), ["/alias", "/dev", "/opaque", "/opaque/new", "/real", "/real/kept", "/second"]);
    assert_eq!(
        *built.get("/second"),
        Member { summary: "- 4711 1000:1000".into(), mtime: 946_684_800, body: "text".into() }
    );

    folder.write(
        "image.toml",
        format!("platforms = ['linux/amd64']\n{BARE}add = [{{ image = 'docker-archive:saved.tar' }}]"),
    );
    assert_eq!(folder.build().digest, built.digest);
    assert_eq!(folder.json(&["inspect", "saved.tar"])["names"], json!(["app:1"]));
}

#[test]
fn patterns_lead_through_the_sources_links_and_the_skeleton_keeps_its_own() {
    let layer: &[&str] = &[
        "l 0777 data srv/data",
        "- 0644 srv/data/a",
        "- 0644 srv/data/b",
        "- 0644 lib/x",
        "l 0777 lib/y /usr/lib/y",
        "- 0644 usr/lib/y",
    ];
    let built = taking("runtime.init = false", "include = ['/data/a', '/lib', '/usr']", &[layer]).build();
    assert_eq!(
        built.top_paths(),
        ["/data", "/srv", "/srv/data", "/srv/data/a", "/usr", "/usr/lib", "/usr/lib/x", "/usr/lib/y"]
    );
    assert_eq!(built.get("/usr/lib/y").summary, "- 0644 1000:1000");
}

#[test]
fn a_config_is_inherited_below_the_definitions_own() {
    let run = json!({
        "Entrypoint": ["cp"], "Cmd": ["old"], "Env": ["A=1", "B=1"], "User": "web", "WorkingDir": "/tmp", "Volumes": null,
        "ExposedPorts": { "80/tcp": {} }, "Labels": { "k": "v" }, "StopSignal": "SIGQUIT", "Healthcheck": { "Test": ["NONE"] },
    });
    let top = "platforms = ['linux/amd64']\nruntime.init = false\nconfig.env.B = '2'\n";
    let add =
        "add = [{ image = 'oci:source', inherit-config = true, overwrite = true }, { path = 'cp', to = '/bin/' }]";
    let folder = Folder::with(&format!("{top}{add}"));
    source(folder.write_with_mode("cp", elf(X86_64, None), 0o755), run, &[&["- 0644 etc/passwd web:x:33:34::/:/x"]]);
    let config = folder.build().config["config"].take();
    assert_eq!(
        [&config["User"], &config["WorkingDir"], &config["StopSignal"], &config["Labels"]["k"]],
        ["33:34", "/tmp", "SIGQUIT", "v"]
    );
    assert_eq!((&config["Cmd"], &config["Env"][0], &config["Env"][1]), (&json!(["old"]), &json!("A=1"), &json!("B=2")));
    folder.write("image.toml", format!("{top}config.entrypoint = ['/bin/cp']\n{add}"));
    assert!(folder.build().config["config"].get("Cmd").is_none());
    std::fs::write(folder.path("cp"), "").unwrap();
    folder.write("image.toml", format!("{top}{add}")).refuse(&["add.inherit-config", "could not start"]);
}

#[test]
fn a_wrong_platform_or_place_is_explained() {
    let folder = taking(BARE, "", &[&["- 0644 a"]]);
    assert_mentions(
        &folder.fail(&["build", "--out", "o", "--platform", "linux/arm64"]),
        &["no image for linux/arm64", "linux/amd64"],
    );
    Folder::with("add = [{ image = './source' }]").refuse(&["\"oci:./source\""]);
    Folder::with("add = [{ image = 'oci:gone:1' }]").refuse(&["gone:1 does not exist"]);
}

#[test]
fn check_finds_a_key_however_a_later_layer_hides_it() {
    let key =
        format!("- 0644 app/keys/id -----BEGIN {0}-----\n{1}\n-----END {0}-----\n", "PRIVATE KEY", "Ab1+".repeat(16));
    for hiding in ["app/keys/.wh.id", ".wh.app", "app/.wh..wh..opq", "app/keys/id other", "app/keys file"] {
        let folder = Folder::empty();
        source(&folder, json!({ "User": "1" }), &[&[&key], &[&format!("- 0644 {hiding}")]]);
        let output = folder.command(&["check", "saved.tar"]).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_mentions(&said, &["/app/keys/id holds a private key", "layer 2 hides"]);
    }
}
