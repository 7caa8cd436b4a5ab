//! Packages' scripts in an image that has no shell and no Perl.

use super::configuring::scripted;
use super::*;

const ONE: &str = "add = [{ deb = ['app'] }]";

/// A package with one static program, and with `files`.
fn with_program(name: &'static str, fields: &str, program: &str, files: &[&str]) -> Deb {
    let (bytes, mut header) = (elf(X86_64, None), tar::Header::new_gnu());
    header.set_mode(0o755);
    header.set_size(bytes.len() as u64);
    let mut data = tar::Builder::new(Vec::new());
    data.append_data(&mut header, program, &bytes[..]).unwrap();
    let data = [&data.get_ref()[..], &tar_of(files)].concat();
    (name, ar(&[("debian-binary", b"2.0\n"), ("control.tar", &control_tar(name, fields, &[])), ("data.tar", &data)]))
}

fn perl() -> Deb {
    with_program("perl", "", "usr/bin/perl", &["d 0755 usr/share/perl", "- 0644 usr/share/perl/a.pm x"])
}

#[test]
fn side_scripts_are_left_out_with_the_perl_that_only_they_need() {
    let files = [
        "- 0755 usr/bin/report #!/usr/bin/perl\n",
        "- 0755 usr/sbin/tidy #!/bin/sh\nls\nls",
        "l 0777 usr/lib/tidy ../sbin/tidy",
    ];
    let packages = [with_program("app", "Depends: perl:any\n", "usr/bin/app", &files), perl()];
    let folder = locked(ONE, &[("app", &packages)]);
    let built = build(&folder);
    let gone = [
        "/usr/bin/report",
        "/usr/sbin/tidy",
        "/usr/lib/tidy",
        "/usr/bin/perl",
        "/usr/share/perl",
        "/var/lib/dpkg/status.d/perl",
    ];
    assert!(built.has("/usr/bin/app") && gone.iter().all(|path| !built.has(path)));
    assert_mentions(
        &notes(&folder),
        &["need perl: report; to have them, add \"perl\"", "need sh: tidy; to have them, add \"coreutils\", \"dash\""],
    );

    assert!(build(&locked("add = [{ deb = ['app', 'perl'] }]", &[("app perl", &packages)])).has("/usr/bin/report"));
    let started = locked(&format!("config.cmd = ['tidy']\n{ONE}"), &[("app", &packages)]);
    assert_mentions(
        &failed(attempt(&started)),
        &["/usr/sbin/tidy of app is a script that needs /bin/sh", "add \"coreutils\", \"dash\""],
    );
}

#[test]
fn software_in_perl_keeps_it_and_gets_env() {
    let app = scripted("app", "Depends: perl\n", &[], &["- 0755 usr/bin/tool #!/usr/bin/env perl\n"]);
    let built = build(&locked(ONE, &[("app", &[app, perl()])]));
    assert!(["/usr/bin/tool", "/usr/bin/perl", "/usr/bin/env"].iter().all(|path| built.has(path)));
}

#[test]
fn software_that_is_a_shell_script_is_refused_unless_it_is_one_command() {
    let with = |text: &str| {
        let script = format!("- 0755 usr/bin/app #!/bin/sh\n# A comment.\n{text}");
        locked(ONE, &[("app", &[with_program("app", "", "usr/lib/app/real", &[&script])])])
    };
    let refusal = failed(attempt(&with("home=$(sed 1q /etc/app)\nexec $home/real \"$@\"")));
    assert_mentions(
        &refusal,
        &["/usr/bin/app of app is a script that needs /bin/sh", "add \"dash\", \"sed\" to `deb`"],
    );

    let built = build(&with("exec /usr/lib/app/real -x 'a b' \"$@\"\n"));
    let line = r#"#!/usr/bin/env -S /usr/libexec/word-splitter -c 'exec /usr/lib/app/real -x \'a b\' "$@"'"#;
    assert_eq!(built.text("/usr/bin/app").trim_end(), line);
    assert!(built.has("/usr/libexec/word-splitter") && !built.has("/usr/bin/sh"));
}

#[test]
fn script_sh_meets_a_need_for_sh_and_keeps_no_script() {
    let files = ["- 0755 usr/sbin/tidy #!/bin/sh\nls\nls"];
    let app = with_program("app", "", "usr/lib/postgresql/17/bin/initdb", &files);
    let with_server = with_program("server", "", "usr/bin/server", &["- 0755 usr/bin/report #!/bin/sh\nls\nls"]);
    let definition = "runtime.tools = ['script-sh']\nadd = [{ deb = ['app', 'server'] }]";
    let packages = [app, with_server];
    let built = build(&locked(definition, &[("app server", &packages)]));
    assert!(!built.has("/usr/sbin/tidy") && !built.has("/usr/bin/report"));
    assert!(crate::script_sh::has_script_sh(&built, "/usr/bin/sh"));

    let started = locked(&format!("config.cmd = ['tidy']\n{definition}"), &[("app server", &packages)]);
    assert_mentions(&failed(attempt(&started)), &["/usr/sbin/tidy of app is a script that needs /bin/sh"]);
}
