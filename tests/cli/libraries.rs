//! `libs = true` and the load checks, on programs from the C compiler. This machine's loader is the oracle.

use crate::support::*;
use scratchkit_tests::{Succeed, compile_c};
use std::fs;
use std::process::Command;

const LIFT: &str = "config.entrypoint = ['/opt/bin/app']\n\
                    [[add]]\npath = 'root'\nto = '/'\ninclude = ['/opt/bin/app']\nlibs = true\n";
const MAIN: &str = "int outer(void); int main(void) { return outer(); }";

/// `root` holds this machine's C library, and /opt/bin/app, which needs /opt/lib/libouter.so, which needs libinner.so.
/// Run here, the program exits with 7.
fn root(definition: &str, flags: &[&str]) -> Folder {
    let folder = Folder::with(definition);
    let lib = folder.path("root/opt/lib");
    let (search, link) = (format!("-L{}", lib.display()), format!("-Wl,-rpath-link,{}", lib.display()));
    compile_c("cc", "int inner(void) { return 7; }", &lib.join("libinner.so"), &["-shared"]);
    compile_c("cc", "int unused;", &lib.join("libunused.so"), &["-shared"]);
    let outer = "int inner(void); int outer(void) { return inner(); }";
    compile_c("cc", outer, &lib.join("libouter.so"), &["-shared", &search, "-linner"]);
    compile_c("cc", MAIN, &folder.path("root/opt/bin/app"), &[&[&search, &link, "-louter"], flags].concat());
    let loaded = Command::new(folder.path("root/opt/bin/app")).env("LD_TRACE_LOADED_OBJECTS", "1").succeed();
    for path in loaded.split_whitespace().filter(|word| word.starts_with('/') && !word.contains("/opt/")) {
        folder.write_with_mode(&format!("root{path}"), fs::read(path).unwrap(), 0o755);
    }
    folder
}

fn runs_here(folder: &Folder) -> bool {
    Command::new(folder.path("root/opt/bin/app")).output().unwrap().status.code() == Some(7)
}

#[test]
fn rpath_is_inherited_and_runpath_is_not() {
    let folder = root(LIFT, &["-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib"]);
    assert!(runs_here(&folder));
    let built = folder.build();
    assert!(built.has("/opt/lib/libouter.so") && built.has("/opt/lib/libinner.so"));
    assert!(!built.has("/opt/lib/libunused.so") && !built.has("/etc/ld.so.cache"));
    folder.run(&["check", "out"]);

    let folder = root(LIFT, &["-Wl,--enable-new-dtags,-rpath,$ORIGIN/../lib"]);
    assert!(!runs_here(&folder));
    folder.refuse(&["/opt/bin/app needs libinner.so (through /opt/lib/libouter.so)", "image.toml:1", "hint: "]);
}

#[test]
fn a_cache_is_written_only_where_the_loader_needs_it() {
    let folder = root(LIFT, &[]);
    folder.write("root/etc/ld.so.conf.d/app.conf", "/opt/lib\n");
    let built = folder.build();
    assert!(built.has("/etc/ld.so.cache"));
    assert_eq!(folder.build().digest, built.digest);
    folder.run(&["check", "out"]);

    folder.write("image.toml", format!("config.env.LD_LIBRARY_PATH = '/opt/lib'\n{LIFT}"));
    assert!(!folder.build().has("/etc/ld.so.cache"));
}

#[test]
fn the_cure_depends_on_why_a_library_is_not_found() {
    let whole = "[[add]]\npath = 'root'\nto = '/'\n";
    let folder = root("", &[]);
    let refuse = |definition: &str, expected: &[&str]| folder.write("image.toml", definition).refuse(expected);
    let on_path = format!("{whole}[[add]]\nlink = '/opt/bin/app'\nto = '/usr/bin/app'\n");
    let waived = format!("policy.findings.missing-library = 'allow'\n{on_path}");
    refuse(&waived, &["missing-library: /opt/bin/app needs libouter.so, which is in /opt/lib", "LD_LIBRARY_PATH"]);

    let start = format!("config = {{ cmd = ['/opt/bin/app'], env.LD_LIBRARY_PATH = '/opt/lib' }}\n{whole}");
    refuse(&format!("{start}exclude = ['libouter.so']"), &["which is not in the image", "libs = true"]);
    refuse(&format!("{start}[[add]]\ndir = true\nto = '/opt/lib'\nmode = '0700'"), &["may not enter /opt/lib"]);
    refuse(&format!("{start}caps = ['net_bind_service']"), &["ignores LD_LIBRARY_PATH"]);
    folder.write("root/opt/lib/libinner.so", elf(X86_64 + AARCH64 - THIS_MACHINE, None));
    refuse(&start, &["at /opt/lib/libinner.so is built for linux/a"]);
    folder.write("root/opt/lib/libinner.so", "INPUT(libother.so)");
    refuse(&start, &["/opt/lib/libinner.so is not a shared library"]);

    // Off PATH, and not the entrypoint, it may never be run.
    let output = folder.write("image.toml", whole).command(&["build", "--out", "out"]).output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["warning: missing-library: /opt/bin/app"]);
    succeeded(output);
}

#[test]
fn a_program_that_was_built_for_a_newer_library_is_refused() {
    let folder = root(LIFT, &[]);
    let library = folder.path("root/opt/lib/libouter.so");
    let release = |script: &str| {
        let flag = format!("-Wl,--version-script={}", folder.write("versions", script).path("versions").display());
        compile_c("cc", "int outer(void) { return 7; }", &library, &["-shared", "-Wl,-soname,libouter.so", &flag]);
    };
    release("LIB_2.9 {}; LIB_2.10 {} LIB_2.9; LIB_2.38 { outer; } LIB_2.10;");
    compile_c("cc", MAIN, &folder.path("root/opt/bin/app"), &[library.to_str().unwrap(), "-Wl,-rpath,$ORIGIN/../lib"]);
    assert!(runs_here(&folder) && folder.build().has("/opt/lib/libouter.so"));

    release("LIB_2.9 {}; LIB_2.10 { outer; } LIB_2.9;");
    assert!(!runs_here(&folder));
    folder.refuse(&["needs the version LIB_2.38 of libouter.so", "/opt/lib/libouter.so has up to LIB_2.10", "hint: "]);
}

#[test]
fn dlopen_names_are_found_as_the_program_would_find_them() {
    let folder = root(&format!("{LIFT}dlopen = ['libunused.so']"), &["-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib"]);
    assert!(folder.build().has("/opt/lib/libunused.so"));
    folder.write("image.toml", format!("policy.static-only = true\n{LIFT}"));
    folder.refuse(&["static-only: /opt/bin/app is linked dynamically"]);
    folder.write("image.toml", format!("{LIFT}dlopen = ['libabsent.so']")).refuse(&["no libabsent.so", "image.toml:7"]);
}

#[test]
fn what_comes_along_does_not_get_the_programs_mode_owner_or_capabilities() {
    let definition = format!("{LIFT}mode = '0555'\nowner = '7:7'\ncaps = ['net_bind_service']");
    let built = root(&definition, &["-Wl,--disable-new-dtags,-rpath,/opt/lib"]).build();
    let summaries = ["/opt/bin/app", "/opt/lib/libouter.so", "/opt/lib"].map(|path| built.get(path).summary.as_str());
    assert_eq!(summaries, ["- 0555 7:7", "- 0755 0:0", "d 0755 0:0"]);
}
