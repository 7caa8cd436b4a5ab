//! The packages that a lock pins beside an entry's own, for files that Debian takes for granted.

use super::*;
use std::fs;

const GLIBC: &str = "[[add]]\ndeb = ['libc6']\n";

/// `support` has the packages for each key of that kind.
fn with_glibc(definition: &str, support: &[(&str, &[Deb])]) -> Folder {
    // Only its name and its first bytes make it the C library.
    let glibc = [deb("libc6", &["- 0644 usr/lib/libc.so.6 \x7fELF"])];
    let folder = locked(definition, &[&[("libc6", &glibc[..])], support].concat());
    let lock = fs::read_to_string(folder.path("image.lock")).unwrap();
    let as_support = |lock: String, (name, _): &(&str, _)| {
        lock.replace(&format!("deb trixie main: {name}"), &format!("deb support trixie main: {name}"))
    };
    folder.write("image.lock", support.iter().fold(lock, as_support));
    folder
}

fn netbase() -> Deb {
    deb("netbase", &["- 0644 etc/protocols tcp", "- 0644 etc/ethertypes x", "- 0644 usr/share/doc/netbase/copyright c"])
}

#[test]
fn only_the_needed_files_come_with_their_record_and_licence() {
    let folder = with_glibc(GLIBC, &[("netbase", &[netbase()])]);
    let built = build(&folder);
    assert_eq!(built.text("/etc/protocols"), "tcp");
    assert!(built.has("/usr/share/doc/netbase/copyright") && !built.has("/etc/ethertypes"));
    assert_mentions(built.text("/var/lib/dpkg/status.d/netbase.md5sums"), &["sum-of-tcp  etc/protocols\n"]);
    assert_eq!(folder.build_with(&["--locked", "--offline"]).digest, built.digest);

    let excluded = build(&with_glibc(&format!("{GLIBC}exclude = ['protocols']"), &[("netbase", &[netbase()])]));
    assert!(!excluded.has("/etc/protocols") && !excluded.has("/var/lib/dpkg/status.d/netbase"));
}

#[test]
fn a_lock_without_them_still_builds_and_says_what_is_missing() {
    let folder = with_glibc(&format!("config.env.LANG = 'en_US.UTF-8'\n{GLIBC}"), &[]);
    assert!(!folder.build_with(&["--locked", "--offline"]).has("/etc/protocols"));
    assert_mentions(&notes(&folder), &["has no netbase; run `scratchkit lock`", "lacks the locale en_US.UTF-8"]);
}

#[test]
fn a_repository_may_lack_them_unless_a_locale_is_asked_for() {
    let folder = with_glibc(GLIBC, &[("netbase", &[])]);
    assert!(!build(&folder).has("/etc/protocols") && !notes(&folder).contains("netbase"));

    let folder = with_glibc(&format!("config.env.LANG = 'en_US.UTF-8'\n{GLIBC}"), &[("netbase", &[])]);
    assert_mentions(&folder.fail(&["build", "--locked", "--out", "out"]), &["is stale", "locales-all"]);
    let folder = with_glibc(&format!("system.locales = ['en_US.UTF-8']\n{GLIBC}"), &[("locales-all", &[])]);
    assert_mentions(&failed(attempt(&folder)), &["has the locale \"en_US.UTF-8\""]);
}

#[test]
fn a_dependencys_converters_wait_for_a_program_that_imports_iconv() {
    let glibc = deb(
        "libc6",
        &[
            "- 0644 usr/lib/libc.so.6 \x7fELF",
            "d 0755 usr/lib/x-linux-gnu/gconv",
            "- 0644 usr/lib/x-linux-gnu/gconv/gconv-modules x",
        ],
    );
    let packages = [deb("app", &["- 0644 a x"]), glibc];
    let has_converters = |names: &str, function: &str| {
        let definition = format!(
            "policy.findings.missing-library = 'allow'\nadd = [{{ deb = {:?} }}, {{ path = 'tool', to = '/opt/tool' }}]",
            Vec::from_iter(names.split(' '))
        );
        let folder = locked(&definition, &[(names, &packages)]);
        let program = format!("void f(void) __asm__(\"{function}\"); int main(void) {{ f(); }}");
        scratchkit_tests::compile_c("cc", &program, &folder.path("tool"), &[]);
        build(&folder).has("/usr/lib/x-linux-gnu/gconv/gconv-modules")
    };
    assert!(!has_converters("app", "getpid"));
    assert!(has_converters("app", "iconv_open") && has_converters("app libc6", "getpid"));
}

#[test]
fn a_released_lock_still_builds_what_a_new_one_refuses() {
    let packages =
        [deb("libc6", &["- 0644 usr/lib/libc.so.6 \x7fELF"]), deb("words", &["- 0644 usr/share/aspell/en.cwl.gz x"])];
    let definition = "add = [{ deb = ['words'] }]";
    assert_mentions(
        &notes(&locked(definition, &[("words", &packages)])),
        &["warning: /usr/share/aspell/en.cwl.gz is a word list", "built "],
    );
    assert_mentions(
        &failed(attempt(&locked(definition, &[("words", &packages[1..])]))),
        &["aspell must compile", "use hunspell"],
    );
}
