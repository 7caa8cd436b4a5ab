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
