use crate::support::*;
use serde_json::json;

const APP: &str = "add = [{ path = 'app', to = '/bin/app', mode = '0750', owner = '0:70' }]
system.groups = [{ name = 'staff', gid = 70, members = ['nonroot'] }]";

fn project(more: &str) -> Folder {
    let folder = Folder::with(&format!("{APP}\n{more}"));
    folder.write("app", elf(THIS_MACHINE, None));
    folder
}

#[test]
fn the_settings_are_one_file_outside_the_shared_layers() {
    let config = "config = { entrypoint = ['app', '${A}'], user = 'root' }\n[launch]\n";
    let keys = r#"trust = ["/a=\n"]
        secrets = ['KEY']
        expand = true
        umask = '0027'
        user = 'nonroot'
        folders = [{ path = '/data', mode = '0700', owner = 'nobody:staff' }]
        ignore-arguments = true"#;
    let (full, empty) = (project(&format!("{config}{keys}")).build(), project(config).build());
    let expected = "trust=/a=\n|secret=KEY|umask=23|expand=true|folder=/data|mode=448|owner=65534:70|\
                    user=65532:65532|group=70|group=65532|home=/home/nonroot|";
    assert_eq!(full.text("/etc/scratchkit/launch"), expected.replace('|', "\0"));
    let (init, launch) = ("/usr/bin/scratchkit-init", "/usr/bin/scratchkit-launch");
    assert_eq!(empty.config["config"]["Entrypoint"], json!([init, "--", launch, "--", "app", "${A}"]));
    assert_eq!(full.config["config"]["Entrypoint"], json!([init, "--", launch, "--keep=2", "--", "app", "${A}"]));
    assert_eq!(full.layer_digests()[..2], empty.layer_digests()[..2]);
    assert!(!project("").build().has(launch));
}

#[test]
fn mistakes_are_refused_at_their_line() {
    let cases = [
        ("launch.trust = ['certs']", "not an absolute path"),
        ("launch.trust = ['/a/*.{crt']", "unpaired"),
        ("launch.trust = ['/a/**/ca.crt']", "not supported"),
        ("launch.secrets = ['A-B']", "not a variable's name"),
        ("launch.umask = '7777'", "at most"),
        ("launch.user = 'nobody'", "only root can become"),
        ("launch.folders = [{ path = '/a', owner = 'nobdy' }]", "did you mean `nobody`"),
        ("launch.ignore-arguments = true", "only the entrypoint"),
        ("launch.default-command = ['/absent']", "/absent is not in the image"),
        ("launch.default-command = ['app']\nconfig.entrypoint = ['app']", "never be used"),
        ("config.cmd = ['app', '${A']\nlaunch.expand = true", "\"${A\" cannot be expanded"),
        ("config.cmd = ['scratchkit-launch', 'app']\n[launch]", "run twice"),
        ("launch.only-for = ['/bin/app']", "not a plain name"),
        ("launch.default-command-for = ['.conf']", "no command to put in front"),
        ("launch.arguments = ['-W']", "every command would get"),
        ("launch.aliases = { A = 'b-c' }", "not a variable's name"),
        ("launch.account = 'nobdy'", "did you mean `nobody`"),
        ("launch.steps = [{ when = ['A'] }]", "exactly one thing"),
        ("launch.steps = [{ run = ['app'], say = 'x' }]", "exactly one thing"),
        ("launch.steps = [{ run = ['app'], ready = ['app'] }]", "belongs to a step with `serve`"),
        ("launch.steps = [{ serve = ['app'] }]", "also needs `ready`"),
        ("launch.steps = [{ templates = '/a' }]", "also needs `to`"),
        ("launch.steps = [{ run = [] }]", "not a command"),
        ("launch.steps = [{ run = ['app', '--a=${A|words}'] }]", "cannot be expanded"),
        ("launch.steps = [{ run = ['app'], stdin = '', stdin-command = ['app'] }]", "gives the whole input"),
        ("launch.steps = [{ say = 'x', when = ['A != b'] }]", "no condition"),
        ("launch.steps = [{ say = \"\\u0000\" }]", "zero byte"),
        ("launch.steps = [{ scripts = '/a', run-with.sql = ['app'] }]", "not the ending of a name"),
        ("launch.steps = [{ run = ['app'], stdin-files = ['/absent'] }]", "/absent is not in the image"),
        ("launch.data = { variable = 'D', version-files = ['V'], linked-files = ['V'] }", "would look whole"),
        (
            "launch.steps = [{ serve = ['app'], ready = ['app'], stop = ['app'], stop-signal = 'INT' }]",
            "takes the place",
        ),
        ("launch.data = { variable = 'D' }", "nothing would fill"),
        ("launch.data = { variable = 'D', version = '1' }", "`version-files`"),
        (
            "launch.data = { variable = 'D', first-start = [{ serve = ['app'], ready = ['absent'] }] }",
            "a step could not run",
        ),
        ("config.cmd = ['${APP}']\n[launch]", "not in the image's PATH"),
        ("config = { cmd = ['app'], user = 'root' }\nlaunch.user = 'nobody'", "65534:65534 may not execute"),
    ];
    for (keys, expected) in cases {
        project(keys).refuse(&[expected, "image.toml:3", "hint: "]);
    }
}

#[test]
fn a_program_may_be_a_variable_and_a_variant_replaces_the_default_command() {
    let folder = Folder::with("extends = 'base.toml'\nlaunch.default-command = ['${APP}']\nconfig.cmd = ['-v']");
    folder.write("base.toml", "[launch]\nexpand = true\ndefault-command = ['/absent']");
    assert_eq!(folder.build().text("/etc/scratchkit/launch"), "default-command=${APP}\0expand=true\0");
}
