//! What programs open at run time comes along, out of a root folder. The programs are the C compiler's.

use crate::support::*;
use scratchkit_tests::{Succeed, compile_c};
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

const LIFT: &str = "[[add]]\npath = 'root'\nto = '/'\ninclude = ['/usr/bin/app']\nlibs = true\n";
const IDLE: &str = "int main(void) { return 0; }";
/// A locale's `LC_CTYPE` needs only its magic and its fifteenth item, which names the character set.
const CTYPE_MAGIC: u32 = 0x2009_0720;

/// `root` holds this machine's C library, and /usr/bin/app.
fn root(definition: &str, program: &str) -> Folder {
    let folder = Folder::with(definition);
    compile_c("cc", program, &folder.path("root/usr/bin/app"), &[]);
    let loaded = Command::new(folder.path("root/usr/bin/app")).env("LD_TRACE_LOADED_OBJECTS", "1").succeed();
    for path in loaded.split_whitespace().filter(|word| word.starts_with('/')) {
        folder.write_with_mode(&format!("root{path}"), fs::read(path).unwrap(), 0o755);
    }
    folder
}

fn calling(function: &str) -> String {
    format!("void f(void) __asm__(\"{function}\"); int main(int count, char **words) {{ if (count > 9) f(); }}")
}

fn library(folder: &Folder, name: &str, source: &str, flags: &[&str]) {
    let search = format!("-L{}", folder.path("root/usr/lib").display());
    let flags = [&["-shared", "-Wl,--no-as-needed", &search], flags].concat();
    compile_c("cc", source, &folder.path(&format!("root/usr/lib/{name}")), &flags);
}

fn ctype(charset: &str) -> Vec<u8> {
    let numbers = [CTYPE_MAGIC, 15].into_iter().chain([68; 15]);
    numbers.flat_map(u32::to_le_bytes).chain(charset.bytes()).chain([0]).collect()
}

fn with_variables(variables: &str) -> String {
    format!("config.env = {{ {variables} }}\n{LIFT}")
}

#[test]
fn small_files_always_come_and_others_only_for_an_import() {
    let folder = root(LIFT, IDLE);
    library(&folder, "libgcc_s.so.1", "int unwind;", &[]);
    folder.write("root/etc/protocols", "tcp 6\n").write("root/usr/lib/gconv/gconv-modules", "");
    let built = folder.build();
    assert_eq!(built.text("/etc/protocols"), "tcp 6\n");
    assert!(!built.has("/usr/lib/libgcc_s.so.1") && !built.has("/usr/lib/gconv"));

    // The import counts in a program of any entry.
    folder.write("image.toml", format!("{LIFT}owner = '7:7'\n[[add]]\npath = 'other'\nto = '/usr/bin/'"));
    for (function, brought, left) in [
        ("pthread_cancel", "/usr/lib/libgcc_s.so.1", "/usr/lib/gconv"),
        ("iconv_open", "/usr/lib/gconv/gconv-modules", "/usr/lib/libgcc_s.so.1"),
    ] {
        compile_c("cc", &calling(function), &folder.path("other"), &[]);
        let built = folder.build();
        assert!(built.get(brought).summary.ends_with(" 0:0") && !built.has(left), "{function}");
    }
}

#[test]
fn an_exclusion_and_a_file_of_the_users_win() {
    let own = "[[add]]\ntext = 'mine'\nto = '/etc/services'";
    let folder = root(&format!("{LIFT}exclude = ['libgcc_s.*', '/etc/rpc']\n{own}"), &calling("pthread_exit"));
    library(&folder, "libgcc_s.so.1", "int unwind;", &[]);
    folder.write("root/etc/services", "theirs").write("root/etc/rpc", "").write("root/etc/protocols", "");
    let built = folder.build();
    assert_eq!(built.text("/etc/services"), "mine");
    assert!(built.has("/etc/protocols") && !built.has("/etc/rpc") && !built.has("/usr/lib/libgcc_s.so.1"));
}

#[test]
fn the_modules_that_nsswitch_names_come_with_their_libraries() {
    let settings = "[[add]]\ntext = 'passwd: files [NOTFOUND=continue] corp # old'\nto = '/etc/nsswitch.conf'";
    let folder = root(&format!("{LIFT}{settings}\noverwrite = true"), &calling("getpwnam"));
    library(&folder, "libdirectory.so", "int directory;", &[]);
    library(&folder, "libnss_corp.so.2", "int corp;", &["-ldirectory"]);
    library(&folder, "libnss_old.so.2", "int old;", &[]);
    let built = folder.build();
    assert!(built.has("/usr/lib/libnss_corp.so.2") && built.has("/usr/lib/libdirectory.so"));
    assert!(!built.has("/usr/lib/libnss_old.so.2") && !built.has("/etc/ld.so.cache"));

    // The loader finds a module in such a folder only through its cache.
    folder.write("root/etc/ld.so.conf", "/opt\n");
    fs::create_dir(folder.path("root/opt")).unwrap();
    fs::rename(folder.path("root/usr/lib/libnss_corp.so.2"), folder.path("root/opt/libnss_corp.so.2")).unwrap();
    let built = folder.build();
    assert!(built.has("/opt/libnss_corp.so.2") && built.has("/etc/ld.so.cache"));
}

#[test]
fn openssl_gets_what_is_in_the_folders_that_it_was_built_for() {
    let folder = root(&format!("{LIFT}dlopen = ['libcrypto.so.3']"), IDLE);
    let strings = r#"char *a = "OPENSSLDIR: \"/opt/tls\"", *b = "MODULESDIR: \"/opt/providers\"";"#;
    library(&folder, "libcrypto.so.3", strings, &[]);
    compile_c("cc", "int legacy;", &folder.path("root/opt/providers/legacy.so"), &["-shared"]);
    // The source lacks what this one needs.
    library(&folder, "libtoken.so", "int token;", &[]);
    library(&folder, "../../opt/providers/token.so", "int provider;", &["-ltoken"]);
    fs::remove_file(folder.path("root/usr/lib/libtoken.so")).unwrap();
    folder.write("root/etc/ssl/openssl.cnf", "settings").write("root/opt/tls/private/key", "secret");
    symlink("/etc/ssl/openssl.cnf", folder.path("root/opt/tls/openssl.cnf")).unwrap();
    let built = folder.build();
    assert_eq!(
        ["/opt/tls/openssl.cnf", "/etc/ssl/openssl.cnf"].map(|it| built.text(it)),
        ["/etc/ssl/openssl.cnf", "settings"]
    );
    assert!(built.has("/opt/providers/legacy.so") && !built.has("/opt/tls/private"));
    assert!(!built.has("/opt/providers/token.so"));
    assert_eq!(built.text("/opt/tls/certs"), "/etc/ssl/certs");
    assert_eq!(built.text("/opt/tls/cert.pem"), "/etc/ssl/certs/ca-certificates.crt");
    // `openssl x509 -hash` prints this for ISRG Root X1.
    assert_eq!(built.text("/etc/ssl/certs/4042bcee.0"), "4042bcee.0.pem");
    let root = built.text("/etc/ssl/certs/4042bcee.0.pem");
    assert!(root.contains("MIIFazCCA1OgAwIBAgIRAIIQz7DSQONZRGPgu2OCiwAw") && root.matches("BEGIN").count() == 1);

    folder.write("image.toml", format!("system.ca-roots = false\n{LIFT}dlopen = ['libcrypto.so.3']"));
    assert!(!folder.build().has("/opt/tls/cert.pem"));
}

#[test]
fn a_locale_comes_as_plain_files_and_a_missing_one_is_refused() {
    let folder = root(&with_variables("LANG = 'de_DE.UTF-8'"), IDLE);
    folder.write("root/usr/lib/locale/aa_DJ.utf8/LC_CTYPE", ctype("UTF-8"));
    folder.write("root/usr/lib/locale/de_DE.utf8/LC_TIME", "Montag");
    folder.write("root/usr/lib/locale/fr_FR/LC_CTYPE", ctype("ISO-8859-1"));
    symlink("../aa_DJ.utf8/LC_CTYPE", folder.path("root/usr/lib/locale/de_DE.utf8/LC_CTYPE")).unwrap();
    let built = folder.build();
    assert_eq!(built.get("/usr/lib/locale/de_DE.utf8/LC_CTYPE").body, ctype("UTF-8"));
    assert!(built.has("/usr/lib/locale/de_DE.utf8/LC_TIME") && !built.has("/usr/lib/locale/aa_DJ.utf8"));
    let listed = format!("system.locales = ['de_DE.utf8']\n{LIFT}");
    assert_eq!(folder.write("image.toml", listed).build().layers, built.layers);

    let refuse = |variables, expected| folder.write("image.toml", with_variables(variables)).refuse(expected);
    refuse("LC_TIME = 'fr_FR.UTF-8'", &["LC_TIME would have no effect", "install the locale", "image.toml:1"]);
    refuse("LANG = 'de_de.utf8'", &["did you mean LANG = \"de_DE.utf8\"?"]);
    refuse("LANG = 'fr_FR'", &["ISO-8859-1", "gconv"]);
    let overridden = with_variables("LANG = 'fr_FR.UTF-8', LC_ALL = 'POSIX'");
    assert!(!folder.write("image.toml", overridden).build().has("/usr/lib/locale"));
    assert!(!Folder::with("config.env.LANG = 'fr_FR.UTF-8'").build().has("/usr/lib/locale"));
}

#[test]
fn tz_brings_its_one_zone_or_is_refused() {
    let with = |zone: &str| Folder::with(&format!("config.env.TZ = '{zone}'"));
    for zone in ["Europe/Berlin", ":Europe/Berlin", "/usr/share/zoneinfo/Europe/Berlin"] {
        let built = with(zone).build();
        assert!(built.get("/usr/share/zoneinfo/Europe/Berlin").body.starts_with(b"TZif"));
        assert!(!built.has("/usr/share/zoneinfo/Europe/Paris"));
    }
    for rule in ["UTC", "", "UTC0", "<+03>-3", "CET-1CEST", "CET-1CEST,M3.5.0,M10.5.0/3", ":/etc/localtime"] {
        assert!(!with(rule).build().has("/usr/share/zoneinfo"), "{rule}");
    }
    for slip in ["Europe/Berln", "europe/berlin", "Berlin"] {
        with(slip).refuse(&["is not a time zone", "did you mean TZ = \"Europe/Berlin\"?", "image.toml:1"]);
    }
    with("Europe").refuse(&["is not a time zone"]);
    with(":/etc/zone").refuse(&["/etc/zone, which is not in the image"]);

    let folder = root(&with_variables("TZ = 'Europe/Berlin'"), IDLE);
    folder.write("root/usr/share/zoneinfo/Europe/Berlin", "TZif of the source");
    assert_eq!(folder.build().text("/usr/share/zoneinfo/Europe/Berlin"), "TZif of the source");
}

#[test]
fn the_built_in_media_types_give_way_to_any_others() {
    assert!(Folder::with(DEFAULTS).build().text("/etc/mime.types").contains("\nfont/woff2 woff2\n"));
    assert_eq!(
        Folder::with("[[add]]\ntext = 'a/b c'\nto = '/etc/mime.types'").build().text("/etc/mime.types"),
        "a/b c"
    );
    assert!(!Folder::with(BARE).build().has("/etc/mime.types"));
}
