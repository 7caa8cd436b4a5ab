use super::*;

const LIBRARY: &str = "/usr/lib/libv.so";

fn runs_here(folder: &Folder) -> bool {
    let mut app = Command::new(folder.path("root/usr/bin/app"));
    app.env("LD_LIBRARY_PATH", folder.path("root/usr/lib")).output().unwrap().status.code() == Some(1)
}

#[test]
fn a_program_is_refused_exactly_when_the_loader_misses_a_symbol() {
    let reads = "extern int value; int main(void) { return value; }";
    let weak = "int one(void) __attribute__((weak)); int main(void) { return one ? one() : 1; }";
    let cases = [
        (CALLS_ONE, &["-Wl,-z,now"][..], Some("the image could not start: /usr/bin/app needs the symbol one,")),
        (CALLS_ONE, &["-Wl,-z,lazy"], Some("missing-symbol: /usr/bin/app needs the symbol one,")),
        (reads, &[], Some("needs the symbol value,")),
        // The program has a copy of the variable.
        (reads, &["-fno-PIC", "-no-pie"], Some("needs the symbol value,")),
        (weak, &[], None),
    ];
    for ((source, flags, refusal), style) in cases.into_iter().zip(["gnu", "sysv"].into_iter().cycle()) {
        let (folder, style) = (system(WHOLE), format!("-Wl,--hash-style={style}"));
        library(&folder, LIBRARY, &format!("{ONE} int value = 1;"), &[&style]);
        program(&folder, "/usr/bin/app", source, &[flags, &[LIBRARY]].concat());
        assert!(runs_here(&folder));
        assert_clean(&folder);

        library(&folder, LIBRARY, "int ond, one2, valu;", &[&style]);
        assert_eq!(runs_here(&folder), refusal.is_none());
        match refusal {
            Some(message) => folder.refuse(&[message, "libv.so", "hint: "]),
            None => assert_clean(&folder),
        }
    }
}

#[test]
fn a_symbol_must_have_the_version_that_is_asked_for() {
    let folder = system(WHOLE);
    let release = |script: &str| {
        let flag = format!("-Wl,--version-script={}", folder.write("versions", script).path("versions").display());
        library(&folder, LIBRARY, &format!("{ONE} int two;"), &[&flag]);
    };
    release("V1 { two; }; V2 { one; } V1;");
    program(&folder, "/usr/bin/app", CALLS_ONE, &[LIBRARY]);
    assert_clean(&folder);
    release("V1 { one; }; V2 { two; } V1;");
    assert!(!runs_here(&folder));
    folder.refuse(&["needs the symbol one@V2", "linked with libv.so)"]);
    // A definition without a version serves for any.
    release("V2 { two; };");
    assert!(runs_here(&folder));
    assert_clean(&folder);
}

#[test]
fn only_a_function_that_is_bound_when_it_is_called_can_be_waived() {
    let folder = system(WHOLE);
    let source = format!("{ONE} int absent(void); int other(void) {{ return absent(); }}");
    library(&folder, LIBRARY, &source, &["-Wl,-z,lazy"]);
    program(&folder, "/usr/bin/app", CALLS_ONE, &[LIBRARY, "-Wl,--allow-shlib-undefined"]);
    assert!(runs_here(&folder));
    folder.refuse(&["absent (through /usr/lib/libv.so)", "waive.missing-symbol = [\"/usr/bin/app\"]"]);
    folder.write("image.toml", format!("policy.waive.missing-symbol = ['/usr/bin/app']\n{WHOLE}")).build();

    library(&folder, LIBRARY, &source, &["-Wl,-z,now"]);
    assert!(!runs_here(&folder));
    folder.refuse(&["could not start", "absent (through /usr/lib/libv.so)"]);
}
