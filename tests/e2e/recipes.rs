//! Recipes, built for real from Debian's sources with Debian's compiler.

use crate::debian::scanners::listed;
use crate::workloads::recipe_project;
use scratchkit_tests::{Image, Project, Sandbox, Succeed, builder, required, workspace_root};
use std::fs;
use std::process::Command;

/// A user's own recipe. It prints what would differ between two machines if the sandbox let it through.
const GREETER: &str = r#"
deb-src = "zlib"
license = "Zlib"
needs = ["zlib"]
script = '''
[[ $(id -u) != 0 && $(grep -c : /proc/net/dev) == 1 ]]
mkdir -p "$DESTDIR/usr/bin"
$CC $CFLAGS "-DPLACE=\"$PWD $(id -u) $(uname -n)\"" "$FILES/main.c" -lz -o "$DESTDIR/usr/bin/greeter"
'''
files."main.c" = '''
#include <stdio.h>
#include <zlib.h>
int main(void) { printf("%s, %s %s, %lx\n", PLACE, __DATE__, __TIME__, crc32(0, (void *)"abc", 3)); }
'''
"#;
const GREETING: &str = "/work/source 1000 workshop, Jan  1 2000 00:00:00, 352441c2\n";

fn greeter(top: &str, recipe: &str) -> (Project, Command) {
    let (project, builder) = recipe_project(&format!("{top}\nadd = [{{ recipe = 'greeter' }}]"));
    project.write("recipes/greeter.toml", recipe);
    (project, builder)
}

fn unpacked(sandbox: &Sandbox, image: &Image) -> std::path::PathBuf {
    sandbox.untar(&image.layers())
}

#[test]
fn another_user_in_another_folder_gets_the_same_bytes_from_the_vendor_folder_alone() {
    let (first, mut vendor) = greeter("", GREETER);
    vendor.arg("vendor").succeed();
    let (_, mut build) = recipe_project("");
    build.current_dir(first.path());
    let image = first.build_with(build, &["--locked"]);
    let sandbox = Sandbox::start();
    let root = unpacked(&sandbox, &image);
    assert_eq!(Command::new(root.join("usr/bin/greeter")).succeed(), GREETING);
    assert!(fs::read_to_string(root.join("var/lib/dpkg/status.d/greeter-static")).unwrap().contains("zlib (= "));

    // With CRLF and a byte-order mark, an empty cache, one processor, another umask and no network.
    let second = Project::new(&fs::read_to_string(first.path().join("image.toml")).unwrap());
    second.write("recipes/greeter.toml", format!("\u{feff}{}", GREETER.replace('\n', "\r\n")));
    let mut copy = required("cp", "coreutils");
    copy.current_dir(first.path())
        .args(["-R", "image.lock", "image.vendor"])
        .arg(builder())
        .arg(second.path())
        .succeed();
    required("chmod", "coreutils").args(["-R", "a+rX"]).arg(second.path()).succeed();
    let mut other = required("unshare", "util-linux");
    other.args("--net setpriv --reuid=4321 --regid=4321 --clear-groups taskset 1 sh -c".split(' '));
    other.args(["umask 077; exec \"$@\"", "sh", "./scratchkit"]);
    assert_eq!(second.build_with(other, &["--locked", "--offline"]).digest, image.digest);
}

#[test]
fn a_recipe_cross_builds_for_arm64() {
    let (project, build) = greeter("platforms = ['linux/arm64']\nruntime.init = false", GREETER);
    let sandbox = Sandbox::start();
    let program = unpacked(&sandbox, &project.build_with(build, &[])).join("usr/bin/greeter");
    assert_eq!(required("qemu-aarch64-static", "qemu-user-static").arg(program).succeed(), GREETING);
}

#[test]
fn a_failure_shows_the_end_of_the_log_and_where_the_rest_is() {
    let fails_with = |recipe: &str| {
        let (_project, mut build) = greeter("", recipe);
        let output = build.args(["build", "--out", "out"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    let said = fails_with(&GREETER.replace("mkdir -p", "seq -f 'line %g.' 100; false; mkdir -p"));
    assert!(said.contains("line 100.") && !said.contains("line 1."), "{said}");
    let log = said.split("the whole log is ").nth(1).unwrap().lines().next().unwrap();
    assert!(fs::read_to_string(log).unwrap().contains("line 1."));

    let said = fails_with(&GREETER.replace("$CC $CFLAGS", "cp /usr/bin/true \"$DESTDIR/usr/bin\"; $CC $CFLAGS"));
    assert!(said.contains("/usr/bin/true is not a static"), "{said}");
    let said = fails_with(&GREETER.replace("-lz", "-lz -Wl,-z,execstack"));
    assert!(said.contains("writable code"), "{said}");
}

#[test]
fn a_download_is_built_with_or_without_a_top_folder_and_recorded_with_its_version_and_licence() {
    for packed in ["tool-1", "--directory=tool-1 main.c LICENSE"] {
        let (project, build) = greeter("", "");
        project.write("tool-1/main.c", "int main(void) { return 0; }");
        project.write("tool-1/LICENSE", "Free to all");
        let vendor = format!(
            "tar -cf source {packed}; sum=$(sha256sum <source | cut -c-64)
            install -D source image.vendor/blobs/sha256/$sum; printf $sum"
        );
        let sum = required("sh", "dash").current_dir(project.path()).args(["-ec", &vendor]).succeed();
        let source = format!("url = 'http://127.0.0.1:9/tool.tar'\nsha256 = '{sum}'\nversion = '1.2'\nlicense = 'MIT'");
        let script = "script = '$CC main.c -o tool; install -D tool $DESTDIR/usr/bin/tool'";
        project.write("recipes/greeter.toml", format!("{source}\n{script}"));
        let sandbox = Sandbox::start();
        let root = unpacked(&sandbox, &project.build_with(build, &[]));
        Command::new(root.join("usr/bin/tool")).succeed();
        let record = fs::read_to_string(root.join("var/lib/dpkg/status.d/greeter-static")).unwrap();
        assert!(record.contains("Version: 1.2\nLicense: MIT\n") && record.contains("musl (= "), "{record}");
    }
}

#[test]
fn the_shipped_tools_are_hardened_and_scanners_list_what_is_linked_into_them() {
    let (project, build) = recipe_project("add = [{ recipe = 'git' }, { recipe = 'ssh' }, { recipe = 'gpg' }]");
    let image = project.build_with(build, &[]);
    let linked = "curl git gnupg2 libassuan libgcc libgcrypt20 libgpg-error libksba musl npth openssh openssl zlib";
    let mut expected: Vec<String> = linked.split(' ').map(|name| format!("{name}-static")).collect();
    expected.sort();
    assert_eq!(listed(&image, "pkg:deb/debian/", "distro=debian-13"), expected);

    let sandbox = Sandbox::start();
    let usr = unpacked(&sandbox, &image).join("usr");
    for package in expected {
        assert!(usr.join("share/doc").join(&package).join("copyright").metadata().unwrap().len() > 500, "{package}");
    }
    for program in "bin/git libexec/git-core/git-remote-http bin/ssh bin/ssh-keygen bin/gpg bin/gpg-agent".split(' ') {
        let read = |tool, flags: &[&str]| required(tool, "binutils").args(flags).arg(usr.join(program)).succeed();
        let headers = read("readelf", &["--wide", "--headers", "--dynamic"]);
        let has = ["Position-Independent", "GNU_RELRO", "BIND_NOW", "INTERP", ".symtab"].map(|it| headers.contains(it));
        assert_eq!(has, [true, true, true, false, false], "{program}: {headers}");
        // `mov %fs:0x28, %rax` starts each function that the stack protector guards.
        let bytes = fs::read(usr.join(program)).unwrap();
        let guarded = bytes.windows(9).filter(|code| code == b"\x64\x48\x8b\x04\x25\x28\0\0\0").count();
        assert!(guarded > 100, "{program} has {guarded} guarded functions");
    }
}

#[test]
fn the_shipped_scripts_pass_shellcheck() {
    let project = Project::new("");
    for file in fs::read_dir(workspace_root().join("images/recipes")).unwrap().map(Result::unwrap) {
        let recipe = fs::read_to_string(file.path()).unwrap();
        let script = recipe.split("script = '''").nth(1).unwrap().split("'''").next().unwrap();
        let script = project.write(file.file_name().to_str().unwrap(), script);
        required("shellcheck", "shellcheck").arg("--shell=bash").arg(script).succeed();
    }
}
