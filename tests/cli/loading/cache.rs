use super::*;
use std::os::unix::fs::symlink;

/// The lines of `ldconfig -p` for the cache at `path`.
fn listing(folder: &Folder, path: &str) -> Vec<String> {
    let text = Command::new("/sbin/ldconfig").args(["-p", "-C"]).arg(folder.path(path)).succeed();
    text.lines().filter_map(|line| line.strip_prefix('\t')).map(str::to_owned).collect()
}

fn built_listing(folder: &Folder) -> Vec<String> {
    listing(folder.write("built.cache", &folder.build().get("/etc/ld.so.cache").body), "built.cache")
}

/// The paths that the built image's cache has for a name.
fn built_paths(folder: &Folder, name: &str) -> Vec<String> {
    let lines = built_listing(folder).into_iter().filter(|line| line.starts_with(&format!("{name} ")));
    lines.map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
}

fn ldconfig(folder: &Folder) {
    Command::new("/sbin/ldconfig").args(["-X", "-r"]).arg(folder.path("root")).succeed();
}

/// /usr/bin/app needs libv.so.1, which each of `folders` has.
fn with_rivals(definition: &str, folders: &[&str]) -> Folder {
    let folder = system(definition);
    folders.iter().for_each(|place| library(&folder, &format!("{place}/libv.so.1"), ONE, &[]));
    program(&folder, "/usr/bin/app", CALLS_ONE, &[&format!("{}/libv.so.1", folders[0])]);
    folder
}

#[test]
fn the_cache_lists_what_ldconfig_lists() {
    let folder =
        with_rivals(WHOLE, &["/usr/lib", "/opt/b", "/opt/a", "/opt/b/glibc-hwcaps/y", "/opt/a/glibc-hwcaps/x"]);
    folder.write("root/etc/ld.so.conf", "/opt/b\n/nowhere\ninclude /etc/ld.so.conf.d/*.conf\n/opt/b/\n");
    folder.write("root/etc/ld.so.conf.d/a.conf", "/opt/a").write("root/opt/a/libscript.so", "INPUT(libv.so.1)");
    for name in ["libx2.so", "libx10.so", "libxa.so", "plugin.so", "deeper/libdeep.so"] {
        library(&folder, &format!("/opt/a/{name}"), ONE, &[]);
    }
    program(&folder, "/opt/a/libnameless.so.3", ONE, &["-shared"]);
    library(&folder, "/opt/a/libw.so.2.10", ONE, &["-Wl,-soname,libw.so.2"]);
    for (link, target) in [("libw.so.2", "libw.so.2.10"), ("libw.so", "libw.so.2"), ("libalias.so", "libw.so.2")] {
        symlink(target, folder.path(&format!("root/opt/a/{link}"))).unwrap();
    }
    let ours = built_listing(&folder);
    ldconfig(&folder);
    assert_eq!(ours, listing(&folder, "root/etc/ld.so.cache"));
    assert!(ours.len() >= 12, "{ours:#?}");

    // A cache that is right stays as it is.
    assert_eq!(folder.build().get("/etc/ld.so.cache").body, fs::read(folder.path("root/etc/ld.so.cache")).unwrap());
}

#[test]
fn a_library_in_a_configured_folder_wins_as_it_did_in_the_source() {
    let lifted = format!("{WHOLE}include = ['/usr/bin/app', '/usr/lib/libv.so.1']\nlibs = true");
    let folder = with_rivals(&lifted, &["/usr/lib", "/opt/new"]);
    folder.write("root/etc/ld.so.conf", "/opt/new\n");
    assert_eq!(built_paths(&folder, "libv.so.1")[0], "/opt/new/libv.so.1");
    ldconfig(&folder);
    assert_eq!(built_paths(&folder, "libv.so.1")[0], "/opt/new/libv.so.1");
    remove(&folder, "/etc/ld.so.conf");
    assert_eq!(built_paths(&folder, "libv.so.1")[0], "/opt/new/libv.so.1");
}

#[test]
fn a_stale_cache_hides_nothing_and_names_nothing_that_is_gone() {
    let folder = with_rivals(WHOLE, &["/usr/lib"]);
    library(&folder, "/usr/lib/libgone.so.1", ONE, &[]);
    ldconfig(folder.write("root/etc/ld.so.conf", "/opt/new\n"));
    remove(&folder, "/usr/lib/libgone.so.1");
    // It has no link for its SONAME.
    library(&folder, "/opt/new/libv.so.1.5", ONE, &["-Wl,-soname,libv.so.1"]);
    assert_eq!(built_paths(&folder, "libv.so.1")[0], "/opt/new/libv.so.1.5");
    assert_eq!(built_paths(&folder, "libgone.so.1"), [""; 0]);
}

#[test]
fn a_needed_library_is_entered_whatever_it_is_called() {
    let folder = system(WHOLE);
    library(&folder, "/opt/lib/engine.so", ONE, &[]);
    program(&folder, "/usr/bin/app", CALLS_ONE, &["/opt/lib/engine.so"]);
    folder.write("root/etc/ld.so.conf", "/opt/lib\n");
    assert_eq!(built_paths(&folder, "engine.so"), ["/opt/lib/engine.so"]);
}

#[test]
fn ldconfig_gets_a_cache_which_changes_no_other_layer() {
    let base = format!("{WHOLE}layer = 'base'\n");
    let folder = with_rivals(&base, &["/usr/lib"]);
    assert!(!folder.build().has("/etc/ld.so.cache"));
    program(&folder, "/usr/sbin/ldconfig", "int main(void) {}", &[]);
    assert_eq!(built_paths(&folder, "libc.so.6").len(), 1);

    let alone = folder.build();
    let with_text = folder.write("image.toml", format!("{base}[[add]]\ntext = 'a'\nto = '/a'")).build();
    assert!(with_text.layer_digests().starts_with(&alone.layer_digests()));
    library(&folder, "/../libmore.so", ONE, &[]);
    let with_library =
        folder.write("image.toml", format!("{base}[[add]]\npath = 'libmore.so'\nto = '/usr/lib/'")).build();
    assert!(with_library.layer_digests().starts_with(alone.layer_digests().split_last().unwrap().1));
    assert_eq!(built_paths(&folder, "libmore.so").len(), 1);
}
