//! What an image's programs load, on files from the C compiler. This machine's loader and ldconfig are the oracles.

mod cache;
mod plugins;
mod scripts;
mod symbols;

use crate::support::*;
use scratchkit_tests::{Succeed, compile_c};
use std::fs;
use std::process::Command;

const WHOLE: &str = "config.entrypoint = ['/usr/bin/app']\n[[add]]\npath = 'root'\nto = '/'\n";
const ONLY_APP: &str = "include = ['/usr/bin/app']\nlibs = true\n";
const ONE: &str = "int one(void) { return 1; }";
const CALLS_ONE: &str = "int one(void); int main(void) { return one(); }";

/// A folder whose `root` has this machine's loader and C library.
fn system(definition: &str) -> Folder {
    let folder = Folder::with(definition);
    let loaded = Command::new("/bin/true").env("LD_TRACE_LOADED_OBJECTS", "1").succeed();
    for path in loaded.split_whitespace().filter(|word| word.starts_with('/')) {
        folder.write_with_mode(&format!("root/usr{}", path.trim_start_matches("/usr")), fs::read(path).unwrap(), 0o755);
    }
    for top in ["lib", "lib64"] {
        fs::create_dir_all(folder.path(&format!("root/usr/{top}"))).unwrap();
        std::os::unix::fs::symlink(format!("usr/{top}"), folder.path(&format!("root/{top}"))).unwrap();
    }
    folder
}

/// `path` is below `root`, and so is each of `flags` that starts with a slash.
fn program(folder: &Folder, path: &str, source: &str, flags: &[&str]) {
    let inside = |path: &str| folder.path(&format!("root{path}"));
    let flag =
        |flag: &&str| if flag.starts_with('/') { inside(flag).display().to_string() } else { (*flag).to_owned() };
    let flags = Vec::from_iter(["-Wl,--no-as-needed"].iter().chain(flags).map(flag));
    compile_c("cc", source, &inside(path), &Vec::from_iter(flags.iter().map(String::as_str)));
}

/// Its SONAME is its file's name, unless `flags` give another.
fn library(folder: &Folder, path: &str, source: &str, flags: &[&str]) {
    let soname = format!("-Wl,-soname,{}", path.rsplit('/').next().unwrap());
    program(folder, path, source, &[&["-shared", &soname], flags].concat());
}

fn remove(folder: &Folder, path: &str) {
    fs::remove_file(folder.path(&format!("root{path}"))).unwrap();
}

/// It builds with no warning, and `check` finds nothing.
#[track_caller]
fn assert_clean(folder: &Folder) {
    let output = folder.command(&["build", "--out", "out"]).output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success() && !notes.contains("warning"), "{notes}");
    folder.run(&["check", "out"]);
}

#[test]
fn a_filter_needs_its_library_and_an_auxiliary_one_takes_what_is_there() {
    for (flag, is_required) in [("-Wl,-F,libreal.so", true), ("-Wl,-f,libreal.so", false)] {
        let folder = system(&format!("{WHOLE}{ONLY_APP}"));
        library(&folder, "/usr/lib/libreal.so", ONE, &[]);
        library(&folder, "/usr/lib/libfront.so", ONE, &[flag]);
        program(&folder, "/usr/bin/app", CALLS_ONE, &["/usr/lib/libfront.so"]);
        assert!(folder.build().has("/usr/lib/libreal.so"));
        remove(&folder, "/usr/lib/libreal.so");
        if is_required { folder.refuse(&["libreal.so (through /usr/lib/libfront.so)"]) } else { assert_clean(&folder) }
    }
}

#[test]
fn preloaded_libraries_come_along_and_must_be_there() {
    let folder = system(&format!("config.env.LD_PRELOAD = 'libfirst.so'\n{WHOLE}{ONLY_APP}"));
    for name in ["first", "below", "unused"] {
        library(&folder, &format!("/usr/lib/lib{name}.so"), ONE, &[]);
    }
    library(&folder, "/opt/libsecond.so", "", &["/usr/lib/libbelow.so"]);
    folder.write("root/etc/ld.so.preload", "/opt/libsecond.so # libunused.so\n");
    program(&folder, "/usr/bin/app", "int main(void) {}", &[]);
    let built = folder.build();
    for path in ["/usr/lib/libfirst.so", "/etc/ld.so.preload", "/opt/libsecond.so", "/usr/lib/libbelow.so"] {
        assert!(built.has(path), "{path}");
    }
    assert!(!built.has("/usr/lib/libunused.so"));

    remove(&folder, "/usr/lib/libfirst.so");
    folder.refuse(&["LD_PRELOAD names libfirst.so, which is not in the image"]);
    remove(&folder, "/opt/libsecond.so");
    folder.write("image.toml", WHOLE).refuse(&["/etc/ld.so.preload names /opt/libsecond.so", "`volumes`"]);
    folder.write("image.toml", format!("config.volumes = ['/opt']\n{WHOLE}")).build();
}

#[test]
fn env_gets_the_interpreter_of_the_images_path_or_else_of_the_sources() {
    let folder = system("");
    for path in ["/usr/bin/env", "/usr/bin/tool", "/opt/bin/tool"] {
        program(&folder, path, "int main(void) {}", &[]);
    }
    folder.write_with_mode("root/usr/bin/app", "#!/usr/bin/env tool\n", 0o755);
    let taken = |definition: String| {
        let built = folder.write("image.toml", definition).build();
        ["/usr/bin/tool", "/opt/bin/tool"].map(|path| built.has(path))
    };
    let path = "config.env.PATH = '/opt/bin:$PATH'\n";
    assert_eq!(taken(format!("{WHOLE}{ONLY_APP}")), [true, false]);
    assert_eq!(taken(format!("{path}{WHOLE}{ONLY_APP}")), [false, true]);

    folder.write("image.toml", format!("runtime.init = false\n{path}{WHOLE}")).run(&["build", "--out", "source"]);
    let lifted = format!("[[add]]\nimage = 'oci:source'\n{ONLY_APP}");
    assert_eq!(taken(format!("{lifted}inherit-config = true")), [false, true]);
    assert_eq!(taken(format!("config.env.PATH = '/usr/bin'\n{lifted}")), [true, false]);
    folder.write("image.toml", lifted).refuse(&["not in the image's PATH", "/opt/bin/tool"]);
}
