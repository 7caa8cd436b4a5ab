//! A definition takes away what it has from its parent, its base or `inherit-config`.

use crate::support::*;
use crate::variants::variant;
use serde_json::{Value, json};

const PARENT: &str = "
    [config]
    ports = [80, '53/udp']
    volumes = ['/data', '/logs']
    env = { A = 'a', B = '$A$A', ON = 'true' }
    labels = { 'org.example.one' = '1', two = '2' }
    stop-signal = 'QUIT'
    healthcheck.command = ['cat']
    [runtime]
    tools = ['sh', 'cat', 'ls']
    tool-paths.sh = '/usr/libexec/sh'
    [[test]]
    run = ['ls']";

/// The config of an image with `keys`, for each way to inherit one.
fn configs(keys: &str) -> [Value; 3] {
    let folder = Folder::with(PARENT);
    folder.build();
    let child = variant(&folder, "child", "image", keys).config;
    let [on_base, inheriting] =
        ["base = 'oci:out'", "add = [{ image = 'oci:out', include = ['cat'], inherit-config = true }]"].map(|start| {
            folder.write("other.toml", format!("{start}\n{keys}"));
            Built::read(&folder.path("other"), folder.run(&["build", "other.toml", "--out", "other"]).trim_end()).config
        });
    [child, on_base, inheriting].map(|mut config| config["config"].take())
}

fn variables(config: &Value) -> Vec<&str> {
    let all = config["Env"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    all.filter(|it| !it.starts_with("PATH=") && !it.starts_with("SSL_CERT_FILE=")).collect()
}

#[test]
fn all_of_a_key() {
    let keys = "config = { ports = [], volumes = [], env = {}, labels = {}, healthcheck = false, stop-signal = false }";
    for config in configs(keys) {
        for key in ["ExposedPorts", "Volumes", "Labels", "Healthcheck", "StopSignal"] {
            assert!(config[key].is_null(), "{key} is in {config}");
        }
        assert!(variables(&config).is_empty() && config["Env"].to_string().contains("PATH="), "{config}");
    }
}

#[test]
fn single_items_in_any_spelling() {
    let keys = "vars.port = '80'\n[config]\nports = ['!{{port}}/TCP', 443]\nvolumes = ['!/data/']
        env = { C = '$A', A = false, ON = {} }\nlabels.org.example.one = false";
    for config in configs(keys) {
        assert_eq!(config["ExposedPorts"], json!({ "443/tcp": {}, "53/udp": {} }));
        assert_eq!([&config["Volumes"], &config["Labels"]], [&json!({ "/logs": {} }), &json!({ "two": "2" })]);
        assert_eq!(variables(&config), ["B=aa", "C=a"]);
        assert!(config["Healthcheck"].is_object());
    }
}

#[test]
fn tools_tests_and_entries_and_a_later_variant_can_bring_them_back() {
    let folder = Folder::with(&format!("add = [{{ text = 'x', to = '/x' }}]\n{PARENT}"));
    let fewer = variant(&folder, "fewer", "image", "runtime.tools = ['!sh', 'id']");
    assert!(!fewer.has("/usr/libexec/sh") && fewer.has("/usr/bin/ls") && fewer.has("/usr/bin/id"));
    let none = variant(&folder, "none", "image", "add = []\ntest = []\nruntime.tools = []\nconfig.healthcheck = {}");
    assert!(["/x", "/usr/libexec/sh", "/usr/bin/ls"].iter().all(|path| !none.has(path)));
    let back = variant(&folder, "back", "none", "runtime.tools = ['ls']\nconfig.healthcheck.command = ['ls']");
    assert!(back.has("/usr/bin/ls") && !back.has("/usr/bin/cat"));
    assert_eq!(back.config["config"]["Healthcheck"]["Test"], json!(["CMD", "ls"]));
}

#[test]
fn an_empty_section_takes_nothing_away() {
    let config = &variant(&Folder::with(PARENT), "child", "image", "[config.env]\n[config.labels]").config["config"];
    assert!(variables(config).contains(&"A=a") && config["Labels"]["two"] == "2");
}

#[test]
fn a_slip_is_refused_at_its_line() {
    for (keys, message) in [
        ("runtime.tools = ['!shh']", "shh cannot be taken away"),
        ("config.ports = ['!53']", "53/tcp cannot be taken away"),
        ("config.ports = ['!http']", "is not a port"),
        ("config.labels.three = false", "nothing has set it"),
        ("config.env.DEBUG = false", "nothing has set it"),
        ("config.env.'!A' = ''", "write \"A\" = false"),
        ("config.env.ON = false", "write {} to take it away"),
    ] {
        let folder = Folder::with(&format!("extends = 'parent.toml'\n{keys}"));
        folder.write("parent.toml", PARENT).refuse(&[message, "image.toml:2"]);
    }
}
