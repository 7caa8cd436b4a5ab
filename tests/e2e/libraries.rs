//! `libs = true` and the audit, against Debian's files and the real loaders.

use scratchkit_tests::{Engine, Project, Runc, Sandbox, Succeed, builder, compile_c, debian_image, required};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

/// For each dynamic program, a line of its path and the real paths of what `ldd` lists.
const LDD_OF_ALL: &str = r#"
    find / -xdev -type f -perm /111 ! -name '*.so' ! -name '*.so.*' | while read -r program; do
        loaded=$(ldd "$program" 2>&1 | grep -o '/[^ ]* (0x' | cut -d' ' -f1)
        [ -z "$loaded" ] || echo "$program" $(readlink -f $loaded)
    done"#;

#[test]
fn the_closure_of_every_dynamic_program_in_debian_is_what_ldd_lists() {
    let debian = debian_image();
    let listed = required("chroot", "coreutils").arg(&debian.rootfs).args(["sh", "-c", LDD_OF_ALL]).succeed();
    let programs: Vec<Vec<&str>> = listed.lines().map(|line| line.split(' ').collect()).collect();
    assert!(programs.len() > 250, "{listed}");
    let entry = |(number, paths): (usize, &Vec<&str>)| {
        let (root, program) = (&debian.rootfs, paths[0].replace('[', "[[]"));
        let rest = "exclude = ['/usr/share', '/var', 'gconv', 'perl-base']\nlibs = true";
        format!("[[add]]\npath = {root:?}\nto = '/lifted/{number}'\ninclude = [{program:?}]\n{rest}\n")
    };
    let image = Project::new(&programs.iter().enumerate().map(entry).collect::<String>()).build();

    let (files, mut lifted) =
        (Command::new(builder()).args(["ls", "--json"]).arg(&image.layout).json(), BTreeMap::new());
    for file in files.as_array().unwrap().iter().filter(|file| file["type"] == "file") {
        if let Some(rest) = file["path"].as_str().unwrap().strip_prefix("/lifted/") {
            let (number, path) = rest.split_at(rest.find('/').unwrap());
            lifted.entry(number.parse::<usize>().unwrap()).or_insert_with(BTreeSet::new).insert(path);
        }
    }
    for (number, paths) in programs.iter().enumerate() {
        assert_eq!(lifted[&number], BTreeSet::from_iter(paths.iter().copied()), "{}", paths[0]);
    }
}

#[test]
fn programs_and_scripts_lifted_out_of_debian_run() {
    let source = format!("oci:{}", debian_image().layout.display());
    let add =
        format!("[[add]]\nimage = {source:?}\ninclude = ['/usr/bin/curl', '/bin/egrep', '/bin/grep']\nlibs = true");
    let (image, sandbox) = (Project::new(&add).build(), Sandbox::start());
    let runc = Runc::new(&sandbox);
    assert!(runc.run(&image, &["curl", "--silent", "file:///etc/passwd"]).succeed().contains("nonroot"));
    assert_eq!(runc.run(&image, &["egrep", "-o", "^no(body|ne)", "/etc/passwd"]).succeed(), "nobody\n");
    let root = runc.unpack(&image);
    assert!(!root.join("etc/ld.so.cache").exists() && !root.join("usr/bin/bash").exists());
}

#[test]
fn check_finds_what_debian_has_and_nothing_that_fails_to_load() {
    let output = Command::new(builder()).args(["check", "--json"]).arg(debian_image().layout).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let findings = report["images"][0]["findings"].as_array().unwrap();
    let has =
        |name: &str, path: Option<&str>| findings.iter().any(|it| it["name"] == name && it["path"].as_str() == path);
    assert!(has("shell", Some("/usr/bin/bash")) && has("shell", Some("/usr/bin/sh")), "{report:#}");
    assert!(has("package-manager", Some("/usr/bin/apt")) && has("root-user", None), "{report:#}");
    assert!(has("setuid", Some("/usr/bin/su")) && has("setuid", Some("/usr/bin/chage")), "{report:#}");
    let expected = ["shell", "package-manager", "setuid", "root-user", "dangling-link"];
    for finding in findings {
        assert!(finding["severity"] == "warning" && expected.iter().any(|name| finding["name"] == *name), "{finding}");
    }
}

/// Names whose order by glibc's rules differs from that of their bytes.
const NAMES: [&str; 6] = ["x2", "x10", "x1a", "xa", "x_", "x"];

/// /usr/bin/app prints a sum from libraries in /opt/lib, and `settings` is the only way to them.
fn runs_with_libraries_in_opt(compiler: &str, loader_files: &[String], settings: &str) {
    let project =
        Project::new("config.cmd = ['app']\n[[add]]\npath = 'root'\nto = '/'\ninclude = ['app']\nlibs = true");
    let root = project.path().join("root");
    let (mut flags, mut sum) = (vec![format!("-L{}/opt/lib", root.display())], "0".to_owned());
    for name in NAMES {
        compile_c(compiler, &format!("int {name} = 7;"), &root.join(format!("opt/lib/lib{name}.so")), &["-shared"]);
        flags.push(format!("-l{name}"));
        sum += &format!(" + {name}");
    }
    let main =
        format!("#include <stdio.h>\nextern int {};\nint main(void) {{ printf(\"%d\", {sum}); }}", NAMES.join(","));
    compile_c(compiler, &main, &root.join("usr/bin/app"), &Vec::from_iter(flags.iter().map(String::as_str)));
    for path in loader_files {
        fs::copy(path, project.write(&format!("root{path}"), "")).unwrap();
    }
    project.write(&format!("root{settings}"), "/opt/lib\n");
    assert_eq!(Runc::new(&Sandbox::start()).run(&project.build(), &[]).succeed(), "42");
}

#[test]
fn glibc_reads_the_cache_that_a_build_writes() {
    let listed = required("ldd", "libc-bin").arg("/bin/true").succeed();
    let files: Vec<String> =
        listed.split_whitespace().filter(|word| word.starts_with('/')).map(str::to_owned).collect();
    runs_with_libraries_in_opt("cc", &files, "/etc/ld.so.conf.d/app.conf");
}

#[test]
fn musl_gets_its_path_file() {
    let (compiler, arch) = (required("musl-gcc", "musl-tools"), std::env::consts::ARCH);
    let (loader, settings) = (format!("/lib/ld-musl-{arch}.so.1"), format!("/etc/ld-musl-{arch}.path"));
    runs_with_libraries_in_opt(compiler.get_program().to_str().unwrap(), &[loader], &settings);
}

#[test]
fn musl_binds_every_function_before_a_program_starts() {
    let project = Project::new("config.cmd = ['app']\n[[add]]\npath = 'root'\nto = '/'");
    let (compiler, root) = (required("musl-gcc", "musl-tools"), project.path().join("root"));
    let (compiler, library) = (compiler.get_program().to_str().unwrap(), root.join("usr/lib/libv.so"));
    let loader = format!("/lib/ld-musl-{}.so.1", std::env::consts::ARCH);
    fs::copy(&loader, project.write(&format!("root/usr{loader}"), "")).unwrap();
    let flags = ["-shared", "-Wl,-soname,libv.so"];
    compile_c(compiler, "void rare(void) {}", &library, &flags);
    let main = "void rare(void); int main(int count, char **words) { if (count > 1) rare(); }";
    compile_c(compiler, main, &root.join("usr/bin/app"), &[library.to_str().unwrap(), "-Wl,-z,lazy"]);
    project.build();

    compile_c(compiler, "void other(void) {}", &library, &flags);
    let output =
        Command::new(builder()).current_dir(project.path()).args(["build", "--out", "refused"]).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("could not start: /usr/bin/app needs the symbol rare"), "{message}");
}
