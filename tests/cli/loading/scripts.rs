use super::*;

/// The image has scripts in /app, and programs with the names of interpreters.
fn with_config(config: &str) -> Folder {
    let folder = Folder::with(&format!(
        "add = [{{ path = 'program', to = '/usr/bin/python3.13' }}, {{ link = 'python3.13', to = '/usr/bin/python3' }},\n\
         {{ path = 'program', to = '/usr/bin/node' }}, {{ text = '', to = '/app/main.py' }},\n\
         {{ text = '', to = '/app/index.js' }}, {{ text = '', to = '/app/secret.py', mode = '0600' }}]\n\
         runtime.tools = ['sh', 'env']\n[config]\nworkdir = '/app'\n{config}"
    ));
    folder.write_with_mode("program", elf(THIS_MACHINE, None), 0o755);
    folder
}

#[test]
fn an_interpreters_missing_script_is_refused() {
    let cases = [
        ("entrypoint = ['python3']\ncmd = ['python3', 'main.py']", &["/app/python3 is not in", "only one of them"][..]),
        ("cmd = ['python3', '-u', '/srv/main.py']", &["did you mean /app/main.py?", "volumes = [\"/srv\"]"]),
        ("cmd = ['python3', 'secret.py']", &["may not read /app/secret.py"]),
        ("cmd = ['sh', '-c', 'exec node server']", &["/app/server is not in the image"]),
        ("cmd = ['env', 'A=1', 'node', 'server']", &["/app/server is not in the image"]),
        ("healthcheck.command = ['node', 'probe.js']", &["the health check could not run", "/app/probe.js"]),
    ];
    for (config, expected) in cases {
        with_config(config).refuse(expected);
    }
}

#[test]
fn an_application_without_its_declared_dependencies_is_refused() {
    let package = r#"{ "dependencies": { "a": "1", "@b/c": "1" } }"#;
    let cases = [
        (
            "requirements.txt",
            "\u{feff}# a\r\nb\r\nMy-Lib==1\r\n",
            "s.py",
            "import my_lib.x",
            "lib/b-1.dist-info/METADATA",
        ),
        ("pylock.toml", "[[packages]]\nname = \"my-lib\"", "s.py", "from my_lib import x", "src/my_lib/__init__.py"),
        ("package.json", package, "s.js", "const c = require('@b/c')", "node_modules/a/index.js"),
        ("package.json", package, "s.mjs", "import c from \"@b/c/d\"", "node_modules/a/index.js"),
    ];
    for (list, text, script, line, cure) in cases {
        let program = if script.ends_with(".py") { "python3" } else { "node" };
        let folder = with_config(&format!("cmd = ['{program}', '/srv/src/{script}']"));
        let definition = fs::read_to_string(folder.path("image.toml")).unwrap();
        folder.write("image.toml", definition.replace("add = [", "add = [{ path = 'app', to = '/srv' }, "));
        folder.write(&format!("app/{list}"), text).write(&format!("app/src/{script}"), "");
        let said = folder.command(&["build", "--out", "out"]).output().unwrap();
        assert!(said.status.success() && String::from_utf8_lossy(&said.stderr).contains("warning: missing-dependency"));
        folder.write(&format!("app/src/{script}"), line).refuse(&["missing-dependency", list, "is not in the image"]);
        assert_clean(folder.write(&format!("app/{cure}"), ""));
    }
}

#[test]
fn a_script_may_be_implied_or_mounted() {
    let cases = [
        "cmd = ['python3', '-W', 'ignore', 'main.py', 'absent']",
        "cmd = ['python3', '-m', 'absent']",
        "cmd = ['python3', '.']",
        "cmd = ['node', 'index']",
        "cmd = ['env', '-C', '/', 'python3', 'app/main.py']",
        "cmd = ['python3', '../data/jobs/run.py']\nvolumes = ['/data']",
    ];
    for config in cases {
        assert_clean(&with_config(config));
    }
}
