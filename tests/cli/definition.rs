use crate::support::*;
use serde_json::json;

#[test]
fn an_error_shows_the_file_line_key_and_likely_spelling() {
    let folder = Folder::with("name = 'app'\n\n[config]\nentrypont = ['/app']\n");
    let expected = "error: config.entrypont: unknown key `entrypont`\n --> image.toml:4:1\n\
                    4 | entrypont = ['/app']\n  | ^^^^^^^^^\nhint: did you mean `entrypoint`?\n";
    assert_eq!(folder.fail(&["build", "--out", "out"]), expected);
}

#[test]
fn mistakes_name_their_key_and_cure() {
    let cases: &[(&str, &[&str])] = &[
        ("[Config]", &["did you mean `config`?"]),
        ("[system]\nca_roots = true", &["system.ca_roots", "did you mean `ca-roots`?"]),
        ("entrypoint = ['/app']", &["belongs under [config]"]),
        ("[config]\nname = 'app'", &["belongs at the top"]),
        ("[config]\nentrypoint = '/app serve'", &["config.entrypoint", "expected a list"]),
        ("[config]\nenv = { PORT = 80 }", &["config.env.PORT", "in quotes"]),
        ("[config]\nports = [80, 70000]", &["config.ports", "1 to 65535"]),
        ("[config]\nstop-signal = 'SIGQIUT'", &["did you mean `QUIT`?"]),
        ("[config.healthcheck]\ncommand = ['x']\ninterval = '30'", &["image.toml:3", "with a unit"]),
        ("[config.healthcheck]\ncommand = ['CMD', 'x']", &["without Docker's"]),
        ("[config.healthcheck]\nretries = 1", &["`command` is missing"]),
        ("[add]\ntext = ''", &["double brackets"]),
        ("[[add]]\ntext = ''\nto = '/a'\nmode = 755", &["add.mode", "image.toml:4", "in quotes"]),
        ("[[add]]\ntext = ''\nto = '/a'\nmode = '0999'", &["add.mode", "octal"]),
        ("[[add]]\nto = '/a'", &["image.toml:1", "no source"]),
        ("[[add]]\ntext = ''\nlink = 'b'\nto = '/a'", &["`text` and `link` are both sources"]),
        ("[[add]]\ntext = ''", &["no `to`"]),
        ("[[add]]\ntext = ''\nto = 'a'", &["add.to", "not an absolute path"]),
        ("[[add]]\ntext = ''\nto = '/../a'", &["add.to", "`..`"]),
        ("[[add]]\nlink = 'b'\nto = '/a'\nmode = '0755'", &["no effect on `link`"]),
        ("[[add]]\npath = 'image.toml'\nto = '/a'\ncaps = ['net_bind']", &["did you mean `net_bind_service`?"]),
        ("[runtime]\ntools = ['cp', 'tiny']", &["runtime.tools", "did you mean `tini`?"]),
        ("[runtime]\ninit = false\ngrace = '1s'", &["runtime.grace", "init = false"]),
        ("name = 'app:1'", &["tags go in `tags`"]),
        ("tags = ['1.0+x']", &["is not a tag"]),
        ("platforms = ['windows/amd64']", &["linux/amd64, linux/arm64"]),
        ("tags = ['{{verison}}']\nvars.version = '1'", &["image.toml:1", "did you mean `version`?"]),
        ("vars.version = 1.10", &["vars.version", "in quotes"]),
        ("tags = ['{{a}}']\nvars = { a = '{{b}}', b = '{{a}}' }", &["defined by itself"]),
        ("extends = 'image.toml'", &["extends itself"]),
        ("extends = 'gone.toml'", &["image.toml:1", "cannot read gone.toml"]),
        ("name = 'é\n", &["image.toml:1"]),
    ];
    for (definition, expected) in cases {
        Folder::with(definition).refuse(expected);
    }
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    let clean = "[[add]]\ntext = \"\"\"\none\ntwo\n\"\"\"\nto = '/a'\n";
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(Folder::with(&saved).build().digest, Folder::with(clean).build().digest);
    let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Folder::empty().write("image.toml", utf16).build().digest, Folder::with(clean).build().digest);
    Folder::empty().write("image.toml", b"name = '\xe9'").refuse(&["save it as UTF-8"]);
}

#[test]
fn every_config_key_reaches_the_image() {
    let built = Folder::with(
        r#"
        runtime = { tools = ["cp"], rewrite-signals = { term = "SIGQUIT" }, grace = "1500ms" }
        [config]
        entrypoint = ["cp"]
        cmd = ["--help"]
        user = "nobody:0"
        env = { B = "two words", PATH = "/bin" }
        workdir = "/tmp/"
        ports = [8080, "53/UDP"]
        volumes = ["/data"]
        labels = { "a.b" = "c" }
        annotations = { note = "n" }
        stop-signal = "quit"
        healthcheck = { command = ["/bin/cp"], interval = "1m30s", timeout = "500ms", start-period = "1s", retries = 2 }
        "#,
    )
    .build();
    let expected = json!({
        "Entrypoint": ["/usr/bin/scratchkit-init", "--", "cp"],
        "Cmd": ["--help"],
        "User": "65534:0",
        "Env": [
            "B=two words",
            "PATH=/bin",
            "SCRATCHKIT_INIT_GRACE=1.5",
            "SCRATCHKIT_INIT_REWRITE=SIGTERM:SIGQUIT",
            "SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt",
        ],
        "WorkingDir": "/tmp",
        "ExposedPorts": { "53/udp": {}, "8080/tcp": {} },
        "Volumes": { "/data": {} },
        "Labels": { "a.b": "c" },
        "StopSignal": "SIGQUIT",
        "Healthcheck": {
            "Test": ["CMD", "/bin/cp"],
            "Interval": 90_000_000_000_u64, "Timeout": 500_000_000, "StartPeriod": 1_000_000_000, "Retries": 2,
        },
    });
    assert_eq!(built.config["config"], expected);
    assert_eq!(built.manifest["annotations"], json!({ "note": "n" }));
}

#[test]
fn a_variable_stays_text() {
    let folder = Folder::with(
        "vars = { v = '1', full = 'v{{v}}' }\n[[add]]\nto = '/a'\ntext = '{{ full }} {{given}} {{{{v}} {{ .Values }}'",
    );
    let built = folder.build_with(&["--var", "v=2", "--var", "given=\"'\n[x]={{v}}"]);
    assert_eq!(built.text("/a"), "v2 \"'\n[x]={{v}} {{v}} {{ .Values }}");
    let unused = folder.fail(&["build", "--out", "out", "--var", "given=", "--var", "ful=1"]);
    assert_mentions(&unused, &["does not use", "did you mean `full`?"]);
}

#[test]
fn a_variant_adds_to_collections_and_replaces_values() {
    let folder = Folder::with(
        "extends = 'base'\ntags = ['debug']\nvars.v = 'child'\nruntime.tools = ['ln']\n\
         config = { cmd = ['ln'], env.B = '2' }\nadd = [{ path = 'file', to = '/from-child' }]",
    );
    let base = "tags = ['base']\nvars.v = 'base'\nruntime.tools = ['cp']\n\
                config = { cmd = ['cp'], env.A = '{{v}}' }\nadd = [{ path = 'file', to = '/from-base' }]";
    let built = folder.write("base/image.toml", base).write("base/file", "base").write("file", "child").build();
    assert_eq!((built.text("/from-base"), built.text("/from-child")), ("base", "child"));
    assert!(built.has("/usr/bin/cp") && built.has("/usr/bin/ln") && !built.has("/usr/bin/mkdir"));
    assert_eq!(built.config["config"]["Cmd"], json!(["ln"]));
    assert_eq!(built.config["config"]["Env"].as_array().unwrap()[..2], [json!("A=child"), json!("B=2")]);
    assert_mentions(&folder.fail(&["ls", "out:base"]), &["its tags are debug"]);

    folder.write("base/image.toml", "\n\n[system]\ntzdat = true").refuse(&["base/image.toml:4:1", "`tzdata`"]);
}

#[test]
fn an_empty_definition_is_refused_also_as_a_parent() {
    for text in ["", "\u{feff}\r\n", "# nothing\n"] {
        Folder::with(text).refuse(&["image.toml is empty", "hint: "]);
        Folder::with("extends = 'base.toml'").write("base.toml", text).refuse(&["base.toml is empty"]);
    }
}

#[test]
fn a_label_may_be_typed_with_its_dots_and_no_quotes() {
    let built = Folder::with("[config.labels]\norg.example.title = 'a'\norg.example.url = 'b'\n'c.d' = 'c'").build();
    assert_eq!(
        built.config["config"]["Labels"],
        serde_json::json!({ "org.example.title": "a", "org.example.url": "b", "c.d": "c" })
    );
}

#[test]
fn a_pasted_character_is_named_as_the_cause() {
    for (line, name) in [
        ("name\u{a0}= 'a'", "U+00A0"),
        ("name = \u{201c}a\u{201d}", "U+201C"),
        ("name = 'a\u{200b}'", "U+200B"),
        ("add = [{ path = 'image.toml\u{200e}', to = '/' }]", "U+200E"),
        ("add = [{ text = 'a', to = '/a\u{200b}' }]", "U+200B"),
        ("config.env = { 'A\u{feff}' = '1' }", "U+FEFF"),
    ] {
        Folder::with(line).refuse(&["image.toml:1", name]);
    }
    assert_eq!(Folder::with("add = [{ text = 'a\u{200b}', to = '/a' }]").build().text("/a"), "a\u{200b}");
}

#[test]
fn variables_that_multiply_or_chain_without_end_are_refused() {
    let defined = |count: usize, copies: usize| {
        let lines = (1..=count).map(|n| format!("v{n} = '{}'\n", format!("{{{{v{}}}}}", n - 1).repeat(copies)));
        Folder::with(&format!("config.cmd = ['{{{{v{count}}}}}']\n[vars]\nv0 = 'x'\n{}", lines.collect::<String>()))
    };
    defined(40, 2).refuse(&["limit of 16 MiB"]);
    defined(5000, 1).refuse(&["limit of 100 variables"]);
}

#[test]
fn a_fence_that_was_pasted_along_is_named() {
    Folder::with("```toml\n[config]\n```\n").refuse(&["fence of a Markdown block"]);
}
