use super::{edit, said, with_python};
use crate::support::*;
use std::os::unix::fs::symlink;

const WHOLE_PROJECT: &str = "[[add]]\npath = 'app'\nto = '/app'\n";
const SITE: &str = "/app/.venv/lib/python3.13/site-packages";

/// A project in `app`, with an environment of Python 3.`minor` that was made while it lay at `made_in`.
fn project(entries: &str, minor: u32, made_in: Option<&str>) -> Folder {
    let folder = with_python(entries);
    let here = folder.path("app").display().to_string();
    let (top, site) = (made_in.unwrap_or(&here), format!("lib/python3.{minor}/site-packages"));
    let write = |name: &str, text: &str| _ = folder.write_with_mode(&format!("app/.venv/{name}"), text, 0o755);
    let data = |name: &str, text: &str| _ = folder.write(&format!("app/.venv/{site}/{name}"), text);
    let config = "home = /usr/bin\ninclude-system-site-packages = false";
    write("pyvenv.cfg", &format!("{config}\nversion = 3.{minor}.1\ncommand = python3 -m venv {top}/.venv\n"));
    write("bin/activate", &format!("unset VIRTUAL_ENV\n    export VIRTUAL_ENV=\"{top}/.venv\"\n"));
    write("bin/activate.fish", top);
    write("bin/plain", &format!("#!{top}/.venv/bin/python3.{minor} -E\nplain()\n"));
    write("bin/long", &format!("#!/bin/sh\n'''exec' \"{top}/.venv/bin/python\" \"$0\" \"$@\"\n' '''\nlong()\n"));
    symlink(format!("/usr/bin/python3.{minor}"), folder.path("app/.venv/bin/python")).unwrap();
    data("a.py", "");
    data(&format!("__pycache__/a.cpython-3{minor}.pyc"), top);
    data("app.pth", &format!("{top}/src\nimport os; os.sep == '/'\n"));
    data("__editable___app_finder.py", &format!("MAPPING: dict[str, str] = {{'m': '{top}/src/m'}}\n"));
    data("a-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: cp38-abi3-manylinux_2_28_x86_64\n");
    data("a-1.dist-info/METADATA", "Name: a\nRequires-Python: >=3.8\n");
    data("a-1.dist-info/direct_url.json", &format!("{{\"url\": \"file://{}\"}}", top.replace(' ', "%20")));
    data("a-1.dist-info/RECORD", &format!("../../../bin/plain,sha256={},1\r\na.py,,\r\n", sha256(top.as_bytes())));
    folder.write("app/src/m.py", "");
    folder
}

fn path_of(built: &Built) -> &str {
    let mut variables = built.config["config"]["Env"].as_array().unwrap().iter();
    variables.find_map(|variable| variable.as_str().unwrap().strip_prefix("PATH=")).unwrap()
}

#[test]
fn an_environment_is_made_right_for_the_image() {
    let folder = project(WHOLE_PROJECT, 11, None);
    let built = folder.build();
    assert!(!said(&folder).contains("warning"));
    assert!(path_of(&built).starts_with("/app/.venv/bin:/usr/"));
    assert_eq!(built.text("/app/.venv/bin/python"), "/usr/bin/python3.13");
    assert_eq!(built.text("/app/.venv/bin/python3"), "python");
    assert_mentions(built.text("/app/.venv/pyvenv.cfg"), &["home = /usr/bin\n", "packages = false\n"]);
    assert_eq!(built.text("/app/.venv/bin/plain"), "#!/app/.venv/bin/python -E\nplain()\n");
    assert_eq!(built.text("/app/.venv/bin/long"), "#!/app/.venv/bin/python\nlong()\n");
    assert_eq!(built.text(&format!("{SITE}/app.pth")), "/app/src\nimport os; os.sep == '/'\n");
    assert_mentions(built.text(&format!("{SITE}/__editable___app_finder.py")), &["{'m': '/app/src/m'}"]);
    assert_mentions(built.text(&format!("{SITE}/a-1.dist-info/RECORD")), &[",35\na.py,,"]);
    assert!(!built.has("/app/.venv/lib/python3.11"));
}

#[test]
fn the_image_does_not_depend_on_where_the_environment_was_made() {
    let digests =
        [None, Some("/home/some one/app"), Some("/src")].map(|top| project(WHOLE_PROJECT, 13, top).build().digest);
    assert_eq!([&digests[0]; 2], [&digests[1], &digests[2]]);
}

#[test]
fn an_environment_may_have_an_entry_of_its_own() {
    let folder = project("[[add]]\npath = 'app/.venv'\nto = '/opt/venv'\n", 13, None);
    assert_mentions(&said(&folder), &["app.pth looks for a package in", "/app/src,", "--editable"]);
    edit(&folder, "image.toml", "/opt/venv'", "/opt/venv'\n[[add]]\npath = 'app/src'\nto = '/code'");
    let built = folder.build();
    assert!(built.text("/opt/venv/lib/python3.13/site-packages/app.pth").starts_with("/code\n"));
    assert!(built.text("/opt/venv/bin/plain").starts_with("#!/opt/venv/bin/python "));
}

#[test]
fn one_that_fits_or_is_another_images_stays_untouched() {
    let folder = project(WHOLE_PROJECT, 13, Some("/app"));
    std::fs::remove_file(folder.path("app/.venv/bin/long")).unwrap();
    symlink("python", folder.path("app/.venv/bin/python3.13")).unwrap();
    let tag = "tags = ['1']\n";
    edit(&folder, "image.toml", "platforms", &format!("{tag}platforms"));
    let built = folder.build();
    for name in ["pyvenv.cfg", "bin/plain", "bin/activate.fish", "lib/python3.13/site-packages/a-1.dist-info/RECORD"] {
        let original = std::fs::read_to_string(folder.path(&format!("app/.venv/{name}"))).unwrap();
        assert_eq!(built.text(&format!("/app/.venv/{name}")), original);
    }

    let image = format!("[[add]]\nimage = 'oci:{}:1'\ninclude = ['/app']\nto = '/old'", folder.path("out").display());
    let copy = with_python(&image).build();
    assert_eq!(copy.text("/old/app/.venv/pyvenv.cfg"), built.text("/app/.venv/pyvenv.cfg"));
    assert!(!path_of(&copy).contains("venv"));
}

#[test]
fn packages_for_another_python_or_system_are_refused() {
    for (file, old, new) in [
        ("WHEEL", "cp38-abi3", "cp311-cp311"),
        ("WHEEL", "x86_64", "aarch64"),
        ("WHEEL", "manylinux_2_28", "macosx_11_0"),
        ("WHEEL", "manylinux_2_28", "musllinux_1_2"),
        ("METADATA", ">=3.8", "<3.12"),
    ] {
        let folder = project(WHOLE_PROJECT, 11, None);
        edit(&folder, &format!("app/.venv/lib/python3.11/site-packages/a-1.dist-info/{file}"), old, new);
        folder.refuse(&["/app/.venv", "Python 3.13 on linux/amd64", "a-1 ", new, "pylock = ", "exclude = [\".venv\"]"]);
    }
    let folder = with_python(WHOLE_PROJECT);
    folder.write("app/venv/pyvenv.cfg", "").write("app/venv/Lib/site-packages/a.py", "").refuse(&["on Windows"]);
}

#[test]
fn path_gets_only_an_environment_that_is_clearly_meant() {
    let path_with = |rest: &str, warning: &str| {
        let folder = project(&format!("{WHOLE_PROJECT}{rest}"), 13, None);
        folder.write("pylock.toml", "lock-version = '1.0'");
        assert_mentions(&said(&folder), &[warning]);
        path_of(&folder.build()).to_owned()
    };
    assert_eq!(path_with("[config.env]\nPATH = '/usr/bin'", ""), "/usr/bin");
    assert!(path_with("[config.env]\nPATH = '/x:${PATH}'", "").starts_with("/app/.venv/bin:/x:"));
    assert!(!path_with("[[add]]\npath = 'app/.venv'\nto = '/second'", "also has /second").contains("venv"));
    let pylock = "[[add]]\npylock = 'pylock.toml'\npython = '3.13'\nlibc = 'glibc 2.41'";
    assert!(!path_with(pylock, "would hide the packages of `pylock`").contains("venv"));
}

#[test]
fn the_audit_accepts_what_ordinary_packages_bring() {
    let folder = project(WHOLE_PROJECT, 13, None);
    let site = "app/.venv/lib/python3.13/site-packages";
    folder.write_with_mode("app/.venv/bin/pip", "#!/usr/bin/env python3\n", 0o755);
    folder.write(&format!("{site}/tornado/test/test.key"), private_key());
    folder
        .write(&format!("{site}/botocore/examples.json"), r#"{"AccessKeyId": "A", "SecretAccessKey": "zEXAMPLEKEY"}"#);
    assert!(!said(&folder).contains("warning"));

    folder.write(&format!("{site}/tornado/server.key"), private_key());
    assert_mentions(&said(&folder), &["warning: private-key", "server.key"]);
    folder.write("app/pylock.toml", "url = 'https://me:secret@example.com/a.whl'");
    edit(&folder, "image.toml", "platforms", "policy.findings.package-manager = 'error'\nplatforms");
    folder.refuse(&["bin/pip is a package manager", "pylock.toml holds a login"]);
}
