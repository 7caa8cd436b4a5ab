use super::*;
use scratchkit_tests::write_executable;

#[track_caller]
fn report(command: &mut Command, expected: &[&str]) -> (String, i32) {
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    for part in expected {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
    (text, output.status.code().unwrap())
}

#[test]
fn a_path_is_described_with_why_it_will_not_run() {
    let place = Place::with(&[]);
    let doctor = install_runtime_program("doctor", place.0.path());
    write_executable(&place.path("plugin"), b"\n<!DOCTYPE html><p>Sign in");
    write_executable(&place.path("script"), b"#!/absent/bash\n");
    place.write("abc", "abc");
    let cases: [(&str, i32, &[&str]); 6] = [
        ("plugin", 1, &["kind: HTML page", "size: 26 bytes", "mode: 0755", "is not a program"]),
        ("script", 1, &["needs the interpreter '/absent/bash'"]),
        ("abc", 0, &["sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", "kind: text"]),
        ("tmp/a/b", 1, &["does not exist", "nearest folder: tmp\n"]),
        ("tmp", 0, &["kind: folder", "writable: yes"]),
        ("doctor", 0, &["kind: ELF", "nothing found against it"]),
    ];
    for (path, code, expected) in cases {
        assert_eq!(report(Command::new(&doctor).current_dir(&place.0).arg(path), expected).1, code, "{path}");
    }
    refusal(Command::new(doctor).arg("--env"), 2, "'--env' is not supported");
}

#[test]
fn another_process_shows_its_certificates_and_no_secret() {
    let place = Place::with(&["trust=@/certs"]);
    install_runtime_program("doctor", place.0.path());
    place.write("certs/a.crt", trust::ONE);
    place.write("certs/b.crt", include_str!("expired.crt"));
    let source = format!("from {})", place.path("certs/a.crt").display());
    let expected = ["Test one: expires 21", &source, "Test expired: EXPIRED 20", "/doctor\n", "  /tmp: yes"];
    let (text, code) = report(place.shell("env -i ./doctor; exit $? # hunter2").env("KEY", "hunter2"), &expected);
    assert_eq!((code, text.contains("hunter2")), (1, false));
}
