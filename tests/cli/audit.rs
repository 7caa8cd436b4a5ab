//! The audit, in builds and as `check`, and `[policy]`.

use crate::support::*;
use serde_json::{Value, json};

/// One of each finding that is only a warning, and things that resemble them.
fn careless(policy: &str) -> Folder {
    let folder = Folder::with(&format!(
        "config.user = 'root'\nsystem.extra-ca = ['old.crt', 'good.crt']\nadd = [
            {{ path = 'program', to = '/bin/su', mode = '4755' }},
            {{ path = 'program', to = '/bin/bash' }},
            {{ path = 'program', to = '/sbin/apk' }},
            {{ path = 'foreign', to = '/opt/foreign' }},
            {{ path = 'key', to = '/app/node_modules/lib/notes.txt' }},
            {{ dir = true, to = '/data', mode = '0777' }},
            {{ dir = true, to = '/shared', mode = '3777' }},
            {{ link = '/gone', to = '/app/link' }},
            {{ link = '/proc/self/mounts', to = '/etc/mtab' }},
            {{ text = '#!/bin/bash', to = '/etc/cron.daily/dpkg', mode = '0755' }},
            {{ text = 'completions', to = '/usr/share/completions/bash' }},
        ]\n[policy]\n{policy}"
    ));
    folder.write_with_mode("program", [elf(THIS_MACHINE, None), private_key().into_bytes()].concat(), 0o755);
    folder.write_with_mode("foreign", elf(X86_64 + AARCH64 - THIS_MACHINE, None), 0o755).write("key", private_key());
    folder.write("old.crt", include_str!("../runtime/launch/expired.crt"));
    folder.write("good.crt", include_str!("../runtime/launch/one.crt"));
    folder
}

const WARNINGS: [&str; 9] = [
    "wrong-architecture: /opt/foreign",
    "dangling-link: /app/link",
    "root-user: ",
    "setuid: /usr/bin/su",
    "world-writable: /data",
    "shell: /usr/bin/bash",
    "package-manager: /usr/sbin/apk",
    "private-key: /app/node_modules/lib/notes.txt",
    "expired-certificate: /usr/local/share/ca-certificates/extra-ca.crt",
];

fn warnings(folder: &Folder, definition: &str) -> Vec<String> {
    let output = folder.command(&["build", definition, "--out", "out"]).output().unwrap();
    let stderr = String::from_utf8(output.stderr.clone()).unwrap();
    succeeded(output);
    stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).map(str::to_owned).collect()
}

/// The exit code, and each finding of each platform as `SEVERITY NAME: PATH`.
fn check(folder: &Folder, arguments: &[&str]) -> (i32, Vec<String>) {
    let output = folder.command(&[&["check", "--json"], arguments].concat()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(report["passed"], output.status.success());
    let findings = report["images"].as_array().unwrap().iter().flat_map(|image| image["findings"].as_array().unwrap());
    let line = |found: &Value| {
        let [severity, name, path] = ["severity", "name", "path"].map(|key| found[key].as_str().unwrap_or_default());
        format!("{severity} {name}: {path}")
    };
    (output.status.code().unwrap(), findings.map(line).collect())
}

#[test]
fn a_build_warns_of_what_check_finds() {
    let folder = careless("");
    let shown = warnings(&folder, "image.toml");
    assert!(shown.len() == 9 && shown.iter().zip(WARNINGS).all(|(line, start)| line.starts_with(start)), "{shown:#?}");
    assert_eq!(check(&folder, &["out"]), (1, WARNINGS.map(|line| format!("warning {line}")).to_vec()));
    let text = String::from_utf8(folder.command(&["check", "out"]).output().unwrap().stdout).unwrap();
    assert_mentions(&text, &["warning: setuid: /usr/bin/su is setuid", "hint: ", "errors 0, warnings 9"]);
}

#[test]
fn a_policy_raises_and_waives_and_leaves_the_image_alone() {
    let digest = careless("").build().digest;
    for (name, path) in WARNINGS.map(|line| line.split_once(": ").unwrap()) {
        careless(&format!("findings.{name} = 'error'")).refuse(&[name, path, "hint: "]);
    }
    careless("findings.setuid = 'error'\nwaive.setuid = ['/bin/sudo', '/su']").refuse(&["/usr/bin/su", "image.toml:4"]);

    let allowed = WARNINGS.map(|line| format!("findings.{} = 'allow'\n", line.split(':').next().unwrap())).concat();
    let folder = careless(&allowed);
    assert_eq!((warnings(&folder, "image.toml"), folder.build().digest), (vec![], digest));
    assert_eq!(check(&folder, &["out", "--policy", "image.toml"]).0, 0);

    let strict =
        "extends = 'image.toml'\ntags = ['strict']\n[policy]\nfindings = { setuid = 'error', private-key = 'error' }\n";
    folder.write("strict.toml", format!("{strict}waive = {{ setuid = ['/bin/s*'], private-key = ['app'] }}"));
    assert_eq!(warnings(&folder, "strict.toml"), [""; 0]);
    let (code, findings) = check(folder.write("strict.toml", strict), &["out", "--policy", "strict.toml"]);
    assert_eq!(
        (code, &*findings[0], &*findings[2]),
        (1, "error setuid: /usr/bin/su", "waived wrong-architecture: /opt/foreign")
    );
}

#[test]
fn mistakes_in_a_policy_are_named() {
    let cases = [
        ("findings.setiud = 'error'", "setuid"),
        ("findings.setuid = 'deny'", "allow"),
        ("findings.cannot-start = 'allow'", "always an error"),
        ("waive.shell = ['/bin/[']", "policy.waive.shell"),
        ("max-size = '20'", "with a unit"),
    ];
    for (line, expected) in cases {
        let folder = Folder::with(&format!("[policy]\n{line}"));
        folder.refuse(&[expected, "image.toml:2"]);
        assert_mentions(&folder.fail(&["check", "absent", "--policy", "image.toml"]), &[expected, "image.toml:2"]);
    }
}

#[test]
fn the_size_limit_counts_unpacked_bytes() {
    let sized = |limit| Folder::with(&format!("{BARE}policy.max-size = '{limit}'\n[[add]]\npath = 'f'\nto = '/f'"));
    assert!(sized("1 KiB").write("f", [0; 1024]).build().has("/f"));
    sized("1kb").write("f", [0; 1024]).refuse(&["1024 bytes", "1000"]);
}

#[test]
fn the_word_splitter_is_no_shell_but_no_shell_forbids_its_name() {
    let tools = "runtime.tools = ['sh']\n";
    assert_eq!(warnings(&Folder::with(tools), "image.toml"), [""; 0]);
    let strict = format!("{tools}policy.no-shell = true\n");
    Folder::with(&strict).refuse(&["/usr/bin/sh is on PATH", "tool-paths"]);
    assert!(Folder::with(&format!("{strict}runtime.tool-paths.sh = '/opt/split'")).build().has("/opt/split"));
    careless("no-shell = true").refuse(&["/usr/bin/bash is a shell"]);
}

#[test]
fn the_shipped_images_are_clean() {
    for name in ["base", "debug"] {
        let (folder, definition) = (Folder::empty(), scratchkit_tests::workspace_root().join("images").join(name));
        assert_eq!(warnings(&folder, definition.to_str().unwrap()), [""; 0]);
        assert_eq!(check(&folder, &["out"]), (0, vec![]));
    }
}

#[test]
fn a_script_on_path_needs_its_interpreter() {
    let script = |to| Folder::with(&format!("[[add]]\ntext = '#!/usr/bin/perl'\nto = '{to}'\nmode = '0755'"));
    script("/bin/tool")
        .refuse(&["cannot-load: the script /usr/bin/tool needs the interpreter /usr/bin/perl", "exclude"]);
    assert!(script("/opt/tool").build().has("/opt/tool"));
}

#[test]
fn check_covers_every_platform() {
    let folder = Folder::with(&format!(
        "{BARE}platforms = ['linux/amd64', 'linux/arm64']\n[[add]]\npath = 'app'\nto = '/opt/app'"
    ));
    folder.write("app", elf(X86_64, None)).run(&["build", "--archive", "image.tar"]);
    assert_eq!(check(&folder, &["image.tar"]), (1, vec!["warning wrong-architecture: /opt/app".to_owned()]));
    assert_eq!(check(&folder, &["image.tar", "--platform", "linux/amd64"]), (0, vec![]));
}

#[test]
fn check_reads_the_configuration_of_other_tools() {
    let layer = tar_of(&["- 0644 etc/passwd app:x:1000:1000::/:/bin/sh", "- 0700 tool #!/gone"]);
    let cases = [
        ("amd64", json!({ "User": "app" }), "warning non-numeric-user: "),
        ("amd64", json!({ "User": "ghost" }), "error cannot-start: "),
        ("amd64", json!({ "WorkingDir": "/made/by/the/runtime" }), "warning root-user: "),
        ("amd64", json!({ "User": "1", "Cmd": ["/tool"] }), "error cannot-start: /tool"),
        ("amd64", json!({ "User": "1", "Healthcheck": { "Test": ["CMD-SHELL", "true"] } }), "error cannot-start: "),
        ("sparc64", json!({ "User": "1" }), "warning unknown-platform: "),
    ];
    for (architecture, run, expected) in cases {
        let rootfs = json!({ "type": "layers", "diff_ids": [sha256(&layer)] });
        let config = json!({ "os": "linux", "architecture": architecture, "config": run, "rootfs": rootfs });
        let manifest = json!([{ "Config": "config.json", "RepoTags": ["app:1"], "Layers": ["layer.tar"] }]);
        let mut archive = tar::Builder::new(Vec::new());
        let (manifest, config) = (manifest.to_string().into_bytes(), config.to_string().into_bytes());
        for (name, bytes) in [("manifest.json", &manifest), ("config.json", &config), ("layer.tar", &layer)] {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            archive.append_data(&mut header, name, &bytes[..]).unwrap();
        }
        let (code, findings) = check(Folder::empty().write("image.tar", archive.into_inner().unwrap()), &["image.tar"]);
        assert_eq!((code, &*findings[0]), (1, expected), "{run}");
    }
}

#[test]
fn a_policy_is_read_from_a_definition_whose_variables_have_no_values() {
    let folder = Folder::with(DEFAULTS);
    folder.build();
    folder.write(
        "strict.toml",
        "name = '{{name}}'\npolicy.max-size = '1 kB'\nadd = [{ program = '{{app}}', to = '/app' }]",
    );
    let output = folder.command(&["check", "out", "--policy", "strict.toml"]).output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &["max-size"]);
}
