//! Debian's real programs find what they open at run time: locales, converters, OpenSSL's files and standard libraries.

use scratchkit_tests::{
    Engine, Image, Project, Runc, Sandbox, Succeed, builder_with_kept_cache, debian_image, required,
};
use std::fs;

fn build(project: &Project) -> Image {
    project.build_with(builder_with_kept_cache(), &[])
}

#[test]
fn locales_sort_and_convert_and_the_zone_applies() {
    let project = Project::new(
        "config.env = { LANG = 'sv_SE.UTF-8', TZ = 'Asia/Kolkata' }
        system.locales = ['de_DE@euro', 'en_IN.UTF-8']
        [[add]]
        deb = ['coreutils', 'libc-bin']
        include = ['/usr/bin/sort', '/usr/bin/date', '/usr/bin/env', '/usr/bin/locale', '/usr/bin/getent']
        libs = true
        [[add]]
        text = \"ä\\nZ\\na\\n\"
        to = '/words'",
    );
    let (image, sandbox) = (build(&project), Sandbox::start());
    let run = |words: &str| Runc::new(&sandbox).run(&image, &Vec::from_iter(words.split(' '))).succeed();
    assert_eq!(run("locale -a"), "C\nC.utf8\nde_DE@euro\nen_IN\nPOSIX\nsv_SE.utf8\n");
    assert_eq!(run("sort /words"), "a\nZ\nä\n");
    assert_eq!(run("env LC_ALL=en_IN.UTF-8 sort /words"), "a\nä\nZ\n");
    assert_eq!(run("env LC_ALL=de_DE@euro locale charmap"), "ISO-8859-15\n");
    assert_eq!(run("date -d @0 +%A,%H:%M"), "torsdag,05:30\n");
    assert!(run("getent services https").contains("443/tcp"));
}

#[test]
fn a_locale_is_taken_out_of_its_sources_archive() {
    let project = Project::new(
        "config.env.LANG = 'eo.UTF-8'\n[[add]]\npath = 'root'\nto = '/'\ninclude = ['/usr/bin/locale']\nlibs = true",
    );
    let script = "mkdir -p root/usr/lib/locale
        cp -L --parents /usr/bin/locale $(ldd /usr/bin/locale | grep -o '/[^ ]*') root
        cp -r /usr/lib/locale/C.utf8 eo.utf8; cp -r eo.utf8 ia.utf8
        localedef --prefix root --add-to-archive eo.utf8 ia.utf8";
    required("sh", "dash").current_dir(project.path()).args(["-ec", script]).succeed();
    let (image, sandbox) = (build(&project), Sandbox::start());
    let runc = Runc::new(&sandbox);
    assert_eq!(runc.run(&image, &["locale", "charmap"]).succeed(), "UTF-8\n");
    assert!(!runc.run(&image, &["locale", "-a"]).succeed().contains("ia.utf8"));
}

#[test]
fn openssl_has_its_providers_its_settings_and_both_forms_of_the_roots() {
    let project = Project::new(
        "config.env.SSL_CERT_FILE = '/nowhere'\nsystem.extra-ca = ['ca.crt']
        [[add]]\ndeb = ['openssl']\ninclude = ['/usr/bin/openssl']\nlibs = true",
    );
    let issue = "req -x509 -newkey ed25519 -nodes -keyout ca.key -out ca.crt -utf8 -subj";
    let mut openssl = required("openssl", "openssl");
    openssl.current_dir(project.path()).args(issue.split(' ')).arg("/O=Société  Générale+OU=X/CN=Test CA").succeed();
    let (image, sandbox) = (build(&project), Sandbox::start());
    let runc = Runc::new(&sandbox);
    let run = |words: &str| runc.run(&image, &Vec::from_iter(words.split(' '))).succeed();
    assert!(run("openssl dgst -md4 -provider legacy /dev/null").contains("31d6cfe0d16ae931b73c59d7e0c089c0"));
    assert!(run("openssl req -new -newkey ed25519 -nodes -subj /CN=a -keyout /dev/null").contains("REQUEST"));
    assert!(run("openssl verify /usr/local/share/ca-certificates/extra-ca.crt").ends_with(": OK\n"));

    let folder = runc.unpack(&image).join("etc/ssl/certs");
    let roots = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let roots = Vec::from_iter(roots.filter(|path| path.is_symlink()));
    assert!(roots.len() > 100);
    for root in roots {
        let hash = required("openssl", "openssl").args(["x509", "-noout", "-hash", "-in"]).arg(&root).succeed();
        assert_eq!(root.file_stem().unwrap(), hash.trim_end());
    }
}

#[test]
fn python_has_its_standard_library() {
    let image = build(&Project::new("[[add]]\ndeb = ['python3']\ninclude = ['/usr/bin/python3']\nlibs = true"));
    let script = "import socket, sqlite3, ssl; \
                  print(socket.getprotobyname('udp'), len(ssl.create_default_context().get_ca_certs()) > 99)";
    assert_eq!(Runc::new(&Sandbox::start()).run(&image, &["python3", "-c", script]).succeed(), "17 True\n");
}

#[test]
fn perl_out_of_another_image_has_its_standard_library() {
    let source = format!("oci:{}", debian_image().layout.display());
    let image = build(&Project::new(&format!("[[add]]\nimage = {source:?}\ninclude = ['/usr/bin/perl']\nlibs = true")));
    let words = ["perl", "-Mstrict", "-MPOSIX", "-e", "print floor(2.5)"];
    assert_eq!(Runc::new(&Sandbox::start()).run(&image, &words).succeed(), "2");
}
