use crate::support::*;
use serde_json::json;

/// `/usr/bin/app` has these bytes, and is the entrypoint.
fn app(bytes: impl AsRef<[u8]>, more: &str) -> Folder {
    let folder =
        Folder::with(&format!("config.entrypoint = ['/usr/bin/app']\n[[add]]\npath = 'app'\nto = '/bin/'\n{more}"));
    folder.write_with_mode("app", bytes, 0o755).write_with_mode("static", elf(THIS_MACHINE, None), 0o755);
    folder
}

#[test]
fn a_missing_program_is_named_with_its_cure() {
    let cases = [
        ("entrypoint = ['/usr/bin/app']", "/usr/bin/app is not in the image"),
        ("entrypoint = ['app']", "not in the image's PATH"),
        ("cmd = ['/app']", "config.cmd"),
        ("entrypoint = ['/bin/cp']", "add \"cp\" to `tools`"),
        ("entrypoint = ['/bin/mkdir -p x']", "each argument its own string"),
        ("entrypoint = ['/bin/mkdri']", "did you mean /usr/bin/mkdir?"),
        ("entrypoint = ['/tmp']", "/tmp is a folder"),
        ("entrypoint = ['/dangling']", "/gone is not in the image"),
        ("entrypoint = ['/sbin/tini', '-gp', 'SIGTERM', '--', '/app']", "/app is not in the image"),
        ("healthcheck.command = ['/probe']", "the health check could not run: /probe"),
        ("workdir = '/app'", "dir = true"),
        ("workdir = '/root'", "may not enter /root"),
        ("workdir = '/etc/passwd'", "it is a file"),
        ("user = 'nonrot'", "did you mean `nonroot`?"),
        ("user = 'nonroot:staff'", "unknown group \"staff\""),
    ];
    for (config, expected) in cases {
        let start = "runtime.tools = ['mkdir', 'tini']\nadd = [{ link = 'gone', to = '/dangling' }]";
        Folder::with(&format!("{start}\nconfig.{config}")).refuse(&[expected, "image.toml:3", "hint: "]);
    }
}

#[test]
fn permissions_are_those_of_the_images_user() {
    let program = elf(THIS_MACHINE, None);
    app(&program, "mode = '0744'").refuse(&["65532:65532 may not execute /usr/bin/app", "0744", "mode = \"0755\""]);
    app(&program, "mode = '0071'\nowner = 'nonroot'").refuse(&["may not execute"]);
    app(&program, "[[add]]\ndir = true\nto = '/usr/bin'\nmode = '0750'").refuse(&["may not enter /usr/bin"]);
    for allowed in ["mode = '0500'\nowner = 'nonroot'", "mode = '0010'\nowner = '0:nonroot'", "mode = '0711'"] {
        assert!(app(&program, allowed).build().has("/usr/bin/app"));
    }
}

#[test]
fn a_file_that_linux_would_not_run_is_recognised() {
    let dynamic = elf(THIS_MACHINE, Some("/lib64/ld.so"));
    let cases: [(&[u8], &str); 9] = [
        (&elf(X86_64 + AARCH64 - THIS_MACHINE, None), "is built for linux/a"),
        (&dynamic, "its loader /lib64/ld.so is not in the image"),
        (&dynamic[..70], "damaged ELF"),
        (b"", "it is empty"),
        (b"\n<!DOCTYPE html>", "HTML"),
        (b"echo hello", "#!"),
        (b"#!/bin/bash\n", "needs the interpreter /bin/bash"),
        (b"#!/usr/bin/app\n", "in a circle"),
        (b"#!/bin/bash\r\n", "CRLF"),
    ];
    for (bytes, expected) in cases {
        app(bytes, "").refuse(&["/usr/bin/app", expected, "hint: "]);
    }
}

#[test]
fn loaders_and_interpreters_are_followed() {
    let at = |to: &str| format!("[[add]]\npath = 'static'\nto = '{to}'\n");
    let dynamic = elf(THIS_MACHINE, Some("/lib64/ld.so"));
    assert!(app(&dynamic, &at("/lib64/ld.so")).build().has("/usr/lib64/ld.so"));
    app(&dynamic, &(at("/lib64/ld.so") + "mode = '0644'")).refuse(&["loader /lib64/ld.so", "may not execute"]);

    let script = "#!/usr/bin/env python3\n";
    app(script, &at("/bin/env")).refuse(&["needs the interpreter python3"]);
    assert!(app(script, &(at("/bin/env") + &at("/bin/python3"))).build().has("/usr/bin/python3"));
    app("#!/i\n", &format!("mode = '0711'\n{}", at("/i"))).refuse(&["may not read"]);
}

#[test]
fn an_entrypoint_that_starts_with_tini_gets_no_second_init() {
    let built = Folder::with("runtime.tools = ['tini', 'cp']\nconfig.entrypoint = ['/sbin/tini', '--', 'cp']").build();
    assert_eq!(built.config["config"]["Entrypoint"], json!(["/sbin/tini", "--", "cp"]));
    for path in ["/usr/bin/tini", "/usr/sbin/tini", "/tini"] {
        assert_eq!(built.text(path), "/usr/bin/scratchkit-init");
    }
}

#[test]
fn the_word_splitter_does_not_pass_for_a_shell() {
    let image = |tools: &str, config: &str| {
        Folder::with(&format!(
            r##"runtime.tools = [{tools}]
            config.{config}
            add = [
                {{ text = "#!/bin/sh -e\n", to = "/script", mode = "0755" }},
                {{ text = "#!/usr/bin/env sh\n", to = "/by-env", mode = "0755" }},
            ]"##
        ))
    };
    let tools = "'sh', 'cp', 'env'";
    image("", "cmd = ['/script']").refuse(&["the image has no shell at /bin/sh", "[launch]"]);
    for (config, expected) in [
        ("cmd = ['/script']", "/bin/sh is not a shell"),
        ("cmd = ['/by-env']", "sh is not a shell"),
        ("cmd = ['sh', '/script']", "cannot run the script '/script'"),
        ("cmd = ['sh', '-c', 'cp a b && cp $A b']", "the variable expansion"),
        ("cmd = ['sh', '-c', 'cp a b && echo done']", "the built-in 'echo'"),
        ("cmd = ['sh', '-c', 'exec /app']", "/app is not in the image"),
        ("healthcheck.command = ['/bin/sh', '-c', 'cp a b || exit 1']", "the operator '||'"),
    ] {
        image(tools, config).refuse(&[expected, "image.toml:2", "hint: "]);
    }
    for config in [
        "cmd = ['sh', '-ec', 'cp /bin/cp /tmp/new && /tmp/new --help']",
        "entrypoint = ['sh', '-c']",
        "cmd = ['sh', '-c', 'cp ${A} b']\nlaunch.expand = true",
    ] {
        assert!(image(tools, config).build().has("/usr/bin/sh"));
    }
}

#[test]
fn env_gets_the_rest_of_its_line_as_one_word() {
    let script = |line: &str| app(line.as_bytes(), "[runtime]\ntools = ['env', 'cat']");
    script("#!/usr/bin/env cat -u\n").refuse(&["cat -u", "env -S"]);
    script("#!/usr/bin/env A=1 cat\n").refuse(&["again and again", "env -S"]);
    script(&format!("#!/usr/bin/cat {}\n", "-".repeat(300))).refuse(&["longer than"]);
    assert!(script("#!/usr/bin/env -S A=1 cat -u\n").build().has("/usr/bin/app"));
}

#[test]
fn the_init_must_not_take_its_programs_flags() {
    let with = |words: &str| {
        Folder::with(&format!("runtime.tools = ['id']\nconfig.entrypoint = ['scratchkit-init', {words}]"))
    };
    with("'id', '-u'").refuse(&["config.entrypoint", "\"--\""]);
    assert_eq!(with("'--', 'id', '-u'").build().config["config"]["Entrypoint"][0], "scratchkit-init");
}

#[test]
fn a_program_on_path_that_nobody_can_run_is_refused() {
    let with = |rest: &str| Folder::with(&format!("[[add]]\npath = 'tool'\nto = '/usr/bin/'\n{rest}"));
    with("").write("tool", elf(THIS_MACHINE, None)).refuse(&["not-executable: /usr/bin/tool", "0755"]);
    assert_eq!(
        with("mode = '0755'").write("tool", elf(THIS_MACHINE, None)).build().get("/usr/bin/tool").summary,
        "- 0755 0:0"
    );
    assert!(with("").write("tool", "only data").build().has("/usr/bin/tool"));
}
