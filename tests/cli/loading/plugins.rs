use super::*;

/// /usr/bin/app defines `of_host`, and its library defines `one`.
fn host() -> Folder {
    let folder = system(WHOLE);
    library(&folder, "/usr/lib/libv.so", ONE, &[]);
    program(&folder, "/usr/bin/app", &format!("int of_host; {CALLS_ONE}"), &["/usr/lib/libv.so", "-rdynamic"]);
    folder
}

fn for_musl(folder: &Folder, path: &str) {
    library(folder, "/../libc.musl-x86_64.so.1", "", &["-nostdlib"]);
    library(folder, path, ONE, &["-nostdlib", "/../libc.musl-x86_64.so.1"]);
}

#[test]
fn a_plugin_may_take_symbols_from_its_host_and_the_hosts_libraries() {
    let folder = host();
    let source =
        "extern int of_host; int one(void), ps_getpid(void); int f(void) { return of_host + one() + ps_getpid(); }";
    library(&folder, "/opt/plugin.so", source, &[]);
    assert_clean(&folder);
    program(&folder, "/usr/bin/app", CALLS_ONE, &["/usr/lib/libv.so", "-rdynamic"]);
    folder.refuse(&["missing-symbol: /opt/plugin.so needs the symbol of_host", "waive.missing-symbol"]);
    // One that names no library may lack a symbol all the same.
    library(&folder, "/opt/plugin.so", source, &["-nostdlib"]);
    folder.refuse(&["/opt/plugin.so needs the symbol of_host"]);
}

#[test]
fn a_plugin_that_is_meant_to_be_used_must_have_its_libraries() {
    let cases = [
        ("/opt/plugin.so", true),
        ("/app/site-packages/db/_db.cpython-313-x86_64-linux-gnu.so", true),
        ("/app/node_modules/db/db.node", true),
        ("/app/site-packages/qt/plugins/libprinter.so", false),
        ("/opt/jre/lib/libjsound.so", false),
    ];
    for (path, is_refused) in cases {
        let folder = host();
        library(&folder, "/../libabsent.so", ONE, &[]);
        library(&folder, path, "", &["/../libabsent.so"]);
        let output = folder.command(&["build", "--out", "out"]).output().unwrap();
        assert_eq!(output.status.success(), !is_refused, "{path}");
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &[&format!("{path} needs libabsent.so")]);
        folder.write("image.toml", format!("policy.waive.missing-library = [{path:?}]\n{WHOLE}")).build();
    }
}

#[test]
fn a_plugin_for_another_c_library_is_refused() {
    let (folder, module) = (host(), "/app/site-packages/m/_m.cpython-313-x86_64-linux-musl.so");
    for_musl(&folder, module);
    folder.refuse(&[&format!("wrong-libc: {module} is built for musl"), "use glibc", "manylinux"]);
    // Many modules name no library at all.
    library(&folder, module, ONE, &["-nostdlib"]);
    folder.refuse(&["is built for musl"]);

    let (folder, loader) = (Folder::with(WHOLE), format!("/lib/ld-musl-{}.so.1", std::env::consts::ARCH));
    folder.write_with_mode("root/usr/bin/app", elf(THIS_MACHINE, Some(&loader)), 0o755);
    folder.write_with_mode(&format!("root{loader}"), elf(THIS_MACHINE, None), 0o755);
    library(&folder, "/app/node_modules/a/a.node", ONE, &[]);
    folder.refuse(&["a.node is built for glibc", "use musl"]);
}

#[test]
fn builds_for_other_platforms_may_lie_beside_one_that_fits() {
    let (folder, fitting) = (host(), "/app/node_modules/@p/a-linux-x64-gnu/a.linux-x64-gnu.node");
    library(&folder, fitting, ONE, &[]);
    for_musl(&folder, "/app/node_modules/@p/a-linux-x64-musl/a.linux-x64-musl.node");
    let foreign = elf(X86_64 + AARCH64 - THIS_MACHINE, None);
    folder.write("root/app/node_modules/@p/a-linux-arm64-gnu/a.linux-arm64-gnu.node", foreign);
    assert_clean(&folder);
    remove(&folder, fitting);
    folder.refuse(&["wrong-libc: ", "wrong-architecture: "]);
}

#[test]
fn a_packages_plugin_may_lack_a_library_that_the_package_does_not_depend_on() {
    let folder = host();
    library(&folder, "/../libabsent.so", ONE, &[]);
    library(&folder, "/opt/plugin.so", "int unknown(void); int f(void) { return unknown(); }", &["/../libabsent.so"]);
    folder.write("root/usr/lib/os-release", "ID=debian\nVERSION_ID=13\n");
    folder.write("image.toml", format!("{WHOLE}overwrite = true"));
    folder.write("root/var/lib/dpkg/info/p.list", "/opt/plugin.so\n");
    let depend_on = |names: &str| {
        let record =
            format!("Package: p\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nDepends: {names}\n");
        folder.write("root/var/lib/dpkg/status", record)
    };
    assert_clean(depend_on("debconf (>= 1)"));
    depend_on("debconf, libother2 (>= 1)").build();
    assert_mentions(
        &String::from_utf8_lossy(&folder.command(&["check", "out"]).output().unwrap().stdout),
        &["libabsent.so"],
    );
}
