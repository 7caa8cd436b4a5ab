//! A variant has the layers of the definition that it extends, below its own.

use crate::bases::{Stacked, foreign};
use crate::server::Server;
use crate::support::*;
use scratchkit_tests::Seeded;
use serde_json::json;

const PARENT: &str = "
    vars.level = 'info'
    config = { volumes = ['/data'], ports = [9090] }
    runtime.tools = ['cat']
    add = [
        { path = 'server', to = '/opt/server' },
        { path = 'tool', to = '/opt/tool' },
        { text = 'level: {{level}}', to = '/etc/server.yml' },
    ]";

fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut random = Seeded::new(seed);
    Vec::from_iter((0..size).map(|_| random.below(256) as u8))
}

fn project() -> Folder {
    let folder = Folder::with(PARENT);
    folder.write("server", noise(1, 1500 << 10)).write("tool", noise(2, 300 << 10));
    folder
}

/// Builds `NAME.toml`, which extends `parent` with `keys`, in a call and a layout of its own.
#[track_caller]
pub fn variant(folder: &Folder, name: &str, parent: &str, keys: &str) -> Built {
    let file = format!("{name}.toml");
    folder.write(&file, format!("extends = '{parent}.toml'\ntag-suffix = '-{name}'\n{keys}"));
    let layout = format!("{name}.layout");
    Built::read(&folder.path(&layout), folder.run(&["build", &file, "--out", &layout]).trim_end())
}

/// Returns the bytes above the parent's layers.
#[track_caller]
pub fn assert_on_top(parent: &Built, child: &Built) -> u64 {
    assert!(child.layer_digests().starts_with(&parent.layer_digests()), "{:#}", child.config["history"]);
    let own = &child.manifest["layers"].as_array().unwrap()[parent.layers.len()..];
    own.iter().map(|layer| layer["size"].as_u64().unwrap()).sum()
}

#[test]
fn whatever_it_adds_lies_above_all_of_the_parents_layers() {
    let folder = project();
    let parent = folder.build();
    for (keys, path, most) in [
        ("add = [{ text = 'x', to = '/opt/x' }]", "/opt/x", 300),
        ("runtime.tools = ['sh', 'ls']", "/usr/bin/ls", 50_000),
        ("system.users = [{ name = 'dev', uid = 7 }]", "/home/dev", 1000),
        ("config.env.TZ = 'Europe/Berlin'", "/usr/share/zoneinfo/Europe/Berlin", 2000),
        ("launch.expand = true\nconfig.entrypoint = ['cat']", "/usr/bin/scratchkit-launch", 150_000),
        ("config = { volumes = [], ports = [] }", "/data", 0),
    ] {
        let child = variant(&folder, "debug", "image", keys);
        let pull = assert_on_top(&parent, &child);
        assert!(child.has(path) && pull <= most, "{keys}: {pull} bytes");
    }
}

#[test]
fn each_tool_can_be_added_to_a_parent_that_has_none_and_the_sbom_has_the_files_of_the_layers() {
    let folder = Folder::with("add = [{ text = 'x', to = '/x' }]");
    let parent = folder.build();
    for tool in ["sh", "script-sh", "probe", "doctor", "tini"] {
        assert_on_top(&parent, &variant(&folder, "debug", "image", &format!("runtime.tools = ['{tool}']")));
    }
    variant(&folder, "debug", "image", "runtime.tools = ['sh']");
    folder.run(&["build", "debug.toml", "--out", "again", "--sbom", "sbom.json"]);
    folder.run(&["merge", "debug.layout", "--out", "merged", "--sbom", "of-layers.json"]);
    let read = |name| std::fs::read_to_string(folder.path(name)).unwrap();
    assert_eq!(read("sbom.json"), read("of-layers.json"));
}

#[test]
fn what_it_changes_covers_the_parents_edition() {
    let folder = project();
    let parent = folder.build();
    let build = |keys| {
        let child = variant(&folder, "debug", "image", keys);
        assert!(assert_on_top(&parent, &child) < 1000, "{keys}");
        child
    };
    let replacing = "add = [{ text = 'other', to = '/etc/server.yml', overwrite = true }]";
    assert_eq!(build(replacing).text("/etc/server.yml"), "other");
    assert_eq!(build("vars.level = 'debug'").text("/etc/server.yml"), "level: debug");
    assert_eq!(build("add = [{ dir = true, to = '/opt', mode = '0711' }]").get("/opt").summary, "d 0711 0:0");
    let as_root = build("config.user = 'root'\npolicy.findings.root-user = 'allow'");
    assert_eq!(as_root.get("/data").summary, "d 0755 0:0");
}

#[test]
fn a_chain_stacks_and_the_digest_does_not_depend_on_the_call_or_the_cache() {
    let folder = project();
    let debug = variant(&folder, "debug", "image", "runtime.tools = ['sh']");
    let trace = variant(&folder, "trace", "debug", "add = [{ text = 'x', to = '/x' }]");
    let parent = folder.build();
    assert_on_top(&parent, &debug);
    assert!(assert_on_top(&debug, &trace) < 300);

    folder.write("trace.toml", "extends = 'debug.toml'\nadd = [{ text = 'y', to = '/x' }]");
    let notes = folder.command(&["build", "trace.toml", "--out", "edited"]).output().unwrap().stderr;
    assert_mentions(&String::from_utf8_lossy(&notes), &["4 of 5 layers reused"]);
    variant(&folder, "trace", "debug", "add = [{ text = 'x', to = '/x' }]");

    let together = folder.run(&["build", "trace.toml", "image.toml", "debug.toml", "--out", "all", "--no-cache"]);
    assert_mentions(&together, &[&parent.digest, &debug.digest, &trace.digest]);
    folder.run(&["verify", "trace.toml", "trace.layout"]);
}

#[test]
fn a_downloaded_archive_is_shared_too() {
    let (server, body) = (Server::start(), hex::encode(noise(3, 100_000)));
    let archive = tar_of(&[&format!("- 0644 top/one {body}"), "h 0644 top/two top/one"]);
    let (url, sum) = (server.put("/a.tar", &archive), sha256(&archive));
    let folder =
        Folder::with(&format!("add = [{{ url = '{url}', sha256 = '{sum}', extract = true, strip = 1, to = '/opt' }}]"));
    let child = variant(&folder, "debug", "image", "add = [{ text = 'x', to = '/opt/x' }]");
    assert!(assert_on_top(&folder.build(), &child) < 300);
}

#[test]
fn no_layer_keeps_a_removed_tool_a_replaced_secret_or_a_large_replaced_file() {
    let folder = project();
    let (parent, bare) = (folder.build(), variant(&folder, "bare", "image", "runtime.tools = []"));
    assert!(!bare.has("/usr/bin/cat") && bare.has("/usr/bin/scratchkit-init"));
    assert!(bare.layer_digests().contains(parent.layer_digests().last().unwrap()));

    let small = variant(&folder, "small", "image", "add = [{ text = 'x', to = '/opt/server', overwrite = true }]");
    small.assert_layers_agree();
    assert!(small.has("/opt/tool"));

    folder.write("key", private_key()).write("keyed.toml", "add = [{ path = 'key', to = '/key' }]");
    variant(&folder, "clean", "keyed", "add = [{ text = '', to = '/key', overwrite = true }]").assert_layers_agree();
}

#[test]
fn a_parent_that_is_not_whole_by_itself_is_passed_over() {
    let folder = project();
    folder.write("part.toml", "extends = 'image.toml'\nadd = [{ text = 'x', to = '/x', owner = 'dev' }]");
    let child = variant(&folder, "whole", "part", "system.users = [{ name = 'dev', uid = 7 }]");
    assert_on_top(&folder.build(), &child);
    assert_eq!(child.get("/x").summary, "- 0644 7:7");
}

#[test]
fn on_a_base_it_shares_the_applications_layers_and_a_rebase_gives_its_digest() {
    let folder = project();
    for name in ["old", "new"] {
        foreign(&folder, name, json!({}), &[&[&format!("- 0644 version {name}")]]);
    }
    let keys =
        "config.volumes = []\nadd = [{ text = 'other', to = '/etc/server.yml', mode = '0600', overwrite = true }]";
    folder.write("debug.toml", format!("extends = 'image.toml'\n{keys}"));
    let on = |base: &str| {
        folder.write("image.toml", format!("base = 'oci:{base}'\nplatforms = ['amd64']\n{PARENT}"));
        Stacked::of(&folder, &["build", "debug.toml"], &format!("on-{base}"))
    };
    assert!(!on("old").above(2).contains(&"/opt/server"));
    on("new");
    let digest = folder.run(&["build", "debug.toml", "--out", "built"]);
    assert_eq!(folder.run(&["rebase", "on-old", "--onto", "new", "--out", "rebased"]), digest);
}

#[test]
fn variants_of_one_call_share_a_parent_only_where_it_reads_the_same() {
    let folder = Folder::empty();
    for place in ["one", "two"] {
        folder.write(&format!("{place}/data"), place);
        folder.write(&format!("{place}/plain.toml"), format!("{BARE}add = [{{ path = 'data', to = '/data' }}]"));
    }
    folder.write("varied.toml", format!("{BARE}add = [{{ path = '{{{{place}}}}/data', to = '/data' }}]"));
    let children = [
        "extends = 'one/plain.toml'",
        "extends = 'two/plain.toml'",
        "extends = 'varied.toml'\nvars.place = 'one'",
        "extends = 'varied.toml'\nvars.place = 'two'",
        "extends = 'builtin:base'",
        "extends = 'builtin:base'",
    ];
    let names = Vec::from_iter((0..children.len()).map(|number| format!("{number}.toml")));
    for (name, start) in names.iter().zip(children) {
        folder.write(name, format!("{start}\nname = 'a.test/{name}'\nadd = [{{ text = '{name}', to = '/own' }}]"));
    }
    let alone = String::from_iter(names.iter().map(|name| folder.run(&["build", name, "--out", "alone"])));
    let all = Vec::from_iter(names.iter().map(String::as_str).chain(["--out", "together"]));
    assert_eq!(folder.run(&[&["build"], &all[..]].concat()), alone);
}
