use crate::format::Format;
use crate::script::{self, Script};
use crate::{env, init, launch, sh};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

fn words(line: &str) -> Vec<&[u8]> {
    line.split(' ').map(str::as_bytes).collect()
}

fn unset(_: &[u8]) -> Option<&'static [u8]> {
    None
}

#[test]
fn the_init_takes_options_from_anywhere_before_two_dashes() {
    for (line, command) in [("-- id -u", "id -u"), ("-sg -e 143 --grace 5 app -v x", "app x"), ("app -- -u", "app -u")]
    {
        assert_eq!(init::command(&words(line), &unset), Ok(words(command)));
    }
    for (line, refusal) in [
        ("id -u", init::Refusal::UnknownOption(b"u")),
        ("app --port=80", init::Refusal::UnknownOption(b"-port")),
        ("ls -l", init::Refusal::License),
        ("app -p", init::Refusal::MissingValue(b"p")),
        ("app -p 8080", init::Refusal::BadValue { source: "-p", value: b"8080", note: "" }),
        ("-s --", init::Refusal::NoProgram),
    ] {
        assert_eq!(init::command(&words(line), &unset), Err(refusal));
    }
    let posix = |name: &[u8]| (name == b"POSIXLY_CORRECT").then_some(&b""[..]);
    assert_eq!(init::command(&words("id -u"), &posix), Ok(words("id -u")));
}

#[test]
fn a_script_has_one_argument_at_most() {
    let (path, long) = (format!("/{}", "p".repeat(252)), "a".repeat(300));
    for (line, interpreter, argument) in [
        ("#!/bin/sh\nrest", "/bin/sh", None),
        ("#! \t/bin/sh  \n", "/bin/sh", None),
        ("#!/bin/sh\r\n", "/bin/sh\r", None),
        ("#!/usr/bin/env  cat  -u \n", "/usr/bin/env", Some("cat  -u")),
        ("#!/bin/a b ", "/bin/a", Some("b ")),
        ("#!/bin/a\0 b\n", "/bin/a", None),
        (&format!("#!/a {long}\n"), "/a", Some(&long[..250])),
        (&format!("#!{path}\n"), &path, None),
        (&format!("#!{path} cut\n"), &path, None),
    ] {
        let script = Script::parse(line.as_bytes()).unwrap().unwrap();
        assert_eq!((script.interpreter, script.argument), (interpreter.as_bytes(), argument.map(str::as_bytes)));
    }
    assert_eq!(Script::parse(b"#! \n/bin/sh"), Some(Err(script::Refusal::NoInterpreter)));
    assert_eq!(Script::parse(format!("#!{path}p\n").as_bytes()), Some(Err(script::Refusal::TooLong)));
    assert_eq!(Script::parse(b" #!/bin/sh"), None);
}

#[test]
fn env_runs_what_gnus_would() {
    let run = |argument: &str| {
        let request = env::parse(&[argument.as_bytes(), b"/app"], &|name| (name == b"V").then_some(b"1 2"));
        request.map(|request| String::from_utf8(request.command.join(&b'|')).unwrap()).ok()
    };
    for (argument, command) in [
        ("cat -u", Some("cat -u|/app")),
        ("A=1 cat", Some("/app")),
        ("-S cat -u", Some("cat|-u|/app")),
        ("-vS -i -u B A=1 cat", Some("cat|/app")),
        (r#"-S a\_b "c\_${V}" '\t${V}' '' ${UNSET} d#e #f"#, Some(r"a|b|c 1 2|\t${V}||d#e|/app")),
        (r"-S a\cb", Some("a|/app")),
        ("-i cat", None),
        ("-S $V", None),
        (r"-S \q", None),
    ] {
        assert_eq!(run(argument).as_deref(), command, "{argument}");
    }
    assert!(env::parse(&words("-S${LOOP}"), &|_| Some(b"-S${LOOP}")).is_err());
    let request = env::parse(&words("-u A PATH=/x app"), &unset).unwrap();
    let seen = [&b"A"[..], b"PATH", b"B"].map(|name| request.variable(name, Some(b"old")));
    assert_eq!(seen, [None, Some(&b"/x"[..]), Some(b"old")]);
}

#[test]
fn the_launcher_keeps_words_and_adds_its_default() {
    for (line, command) in [("--keep=1 -- app more", "app"), ("-- --flag", "default --flag"), ("app -- x", "app -- x")]
    {
        let arguments = words(line);
        let choice = crate::settings::Choice { default_command: words("default"), ..Default::default() };
        assert_eq!(launch::request(&arguments).unwrap().unwrap().command(&choice).words, words(command));
    }
}

#[test]
fn sh_tells_its_first_program_or_its_refusal() {
    let first = |arguments: &[&[u8]]| sh::first_command(arguments, &|_| true);
    assert_eq!(first(&[b"-ec", b"exec 'a b' c && d"]), Ok(vec![b"a b".to_vec(), b"c".to_vec()]));
    assert_eq!(first(&[b"run.sh"]), Err(sh::Refusal::Script(b"run.sh".to_vec())));
    assert_eq!(first(&[b"-c", b"a | b"]).unwrap_err().cause(), b"the pipe '|' is not supported");
}

#[test]
fn files_that_stand_in_for_a_program_are_told_apart() {
    for (head, format) in [
        (&b"\xef\xbb\xbf#!/bin/sh"[..], Format::MarkedScript),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html>", Format::Markup),
        (b"version https://git-lfs.github.com/spec/v1\n", Format::LfsPointer),
        (b"\xca\xfe\xba\xbe\0\0\0\x02", Format::MacOs),
        (b"\xca\xfe\xba\xbe\0\0\0\x41", Format::Other),
        (b"MZ\x90", Format::Windows),
    ] {
        assert_eq!(Format::of(head), format);
    }
}
