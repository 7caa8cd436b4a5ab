use super::run;
use scratchkit_tests::{Seeded, install_runtime_program, scratch};
use std::fs;
use std::process::Command;

#[test]
fn each_construct_is_named_with_its_line_before_anything_runs() {
    let folder = scratch();
    let sh = install_runtime_program("script-sh", folder.path());
    for (line, expected) in [
        ("for a in hunter2; do :; done", "the loop 'for'"),
        ("while a; do :; done", "the loop 'while'"),
        ("hunter2() { :; }", "the function"),
        ("function hunter2 { :; }", "the keyword 'function'"),
        ("a \"$(hunter2)\"", "the command substitution '$('"),
        ("a `hunter2`", "the command substitution '`'"),
        ("a $((hunter2))", "the arithmetic '$(('"),
        ("((hunter2))", "the arithmetic '(('"),
        ("(hunter2)", "the subshell '('"),
        ("hunter2 &", "the background operator '&'"),
        ("[[ hunter2 ]]", "the test '[['"),
        ("a hunter2*", "the file name pattern '*'"),
        ("a ${A:-hunter2?}", "the file name pattern '?'"),
        ("a > [hunter2]", "the file name pattern '['"),
        ("a {hunter2,b}", "the brace expansion"),
        ("a ~/hunter2", "the home folder '~'"),
        ("A=hunter2:~/b", "the home folder '~'"),
        ("A=(hunter2)", "the array"),
        ("A+=hunter2", "the assignment '+='"),
        ("eval hunter2", "the built-in 'eval'"),
        (". hunter2", "the built-in '.'"),
        ("'source' hunter2", "the built-in 'source'"),
        ("trap hunter2 EXIT", "the built-in 'trap'"),
        ("a | read hunter2", "the built-in 'read'"),
        ("ulimit -n 1", "the built-in 'ulimit'"),
        ("a ${A%hunter2}", "the expansion '${NAME%'"),
        ("a ${#hunter2}", "the expansion '${#'"),
        ("a ${A:1}", "the expansion '${NAME:'"),
        ("a $'hunter2'", "the quoting"),
        ("a hunter2$$", "the parameter '$$'"),
        ("a $RANDOM", "the shell's own variable 'RANDOM'"),
        ("IFS=hunter2", "changing 'IFS'"),
        ("export IFS=$A", "changing 'IFS'"),
        ("unset IFS", "changing 'IFS'"),
        ("set -a", "the option '-a'"),
        ("set", "this use of 'set'"),
        ("export -p", "this use of 'export'"),
        ("command hunter2", "this use of 'command'"),
        ("printf '%q' hunter2", "printf's conversion '%q'"),
        ("[ -n \"$A\" -a hunter2 ]", "test's operator '-a'"),
        ("[ ! -t 0 ]", "test's operator '-t'"),
        ("a 3> hunter2", "a stream above 2"),
        ("a >& hunter2", "anything but 1 or 2 after '>&'"),
        ("a > 2>&1", "no file follows a redirection"),
        ("a <(hunter2)", "the redirection '<('"),
        ("a <<hunter2\nb\n  hunter2", "the here-document is not closed"),
        ("a 'hunter2\nb", "a single quote is not closed"),
        ("a \"hunter2\nb", "a double quote is not closed"),
        ("if hunter2; then\nb", "this command lacks its 'fi'"),
        ("{ a; } hunter2", "unexpected word"),
        ("fi", "unexpected 'fi'"),
    ] {
        fs::write(folder.path().join("script"), format!("echo ran\n{line}\n")).unwrap();
        for arguments in [&["script"][..], &["-n", "script"]] {
            let output = Command::new(&sh).args(arguments).current_dir(&folder).output().unwrap();
            let said = String::from_utf8(output.stderr).unwrap();
            assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{line}: {said}");
            assert!(said.starts_with(&format!("sh: script: line 2: {expected}")), "{line}: {said}");
            assert!(said.contains("Nothing was run") && !said.contains("hunter2"), "{line}: {said}");
        }
    }
}

#[test]
fn a_string_cannot_write_what_it_likes() {
    run(r#"
        exits 2 "the here-document" sh -c 'cat > a <<< text'
        exits 2 "the here-document" sh -c "$(printf 'cat > a <<END\ntext\nEND')"
        exits 2 "the built-in 'echo'" env PATH="$bin" sh -c 'echo text > a'
        exits 2 "the built-in 'printf'" env PATH="$bin" sh -c 'A=printf; $A text > a'
        names .
        exits 2 "" sh -c "$(printf 'exec 2> a; : "${A:?\ntext\n}"')"; same "$(wc -l < a)" 1
        echo 'show program "$@"' | program echo; same "$(sh -c 'echo a')" "<program><a>""#);
}

#[test]
fn what_a_variable_brings_is_refused_when_it_is_reached() {
    run(r#"
        exits 2 "line 1: the built-in 'eval'" sh -c '"$@" || touch a' sh eval true
        exits 2 "test's operator '-o'" env A='a -o b' sh -c '[ $A ] || touch a'
        exits 2 "changing 'IFS'" env A=IFS=: sh -c 'export $A; touch a'
        exits 2 "CDPATH" env CDPATH=/ sh -c 'cd tmp; touch a'
        names ."#);
}

#[test]
fn no_message_holds_a_value() {
    run(r#"
        for line in '[ $A = b ]' '[ "$A" -eq 1 ]' 'printf %d "$A"' 'export "$A"' 'exit "$A"' ': ${B:?not $A}'; do
            echo "$line" > script; A='hunter2 hunter2' sh script 2> said && exit 1
            grep 'script: line 1: ' said; same "$(grep -c hunter2 said)" 0
        done"#);
}

#[test]
fn a_file_that_is_no_script_is_named() {
    run(r#"
        printf '\377\376:\0\n\0' > marked; printf ':\0\n\0' > bare
        for file in marked bare; do exits 2 "$file: the script is in UTF-16" sh $file; done
        exits 2 "has a zero byte" sh "$bin/sh"
        yes '#' | head -c 16777216 > large; sh large; echo >> large; exits 2 "larger than 16 MiB" sh large
        yes : | head -n 200000 > long; sh -n long; echo : >> long; exits 2 "more than 200000 words" sh long
        printf '#!/usr/bin/env python3\n' > other; exits 2 "line 1: the interpreter 'python3'" sh other
        printf '#!/bin/sh\rtouch a\r' > old; exits 2 "carriage return" sh old
        exits 2 "cannot open 'missing'" sh missing
        mkfifo pipe; for file in . pipe; do exits 2 "is not a regular file" sh $file; done"#);
}

#[test]
fn it_never_reads_commands_from_its_input() {
    run(r#"
        for flag in "" -e -i -l -s -; do echo 'touch a' | exits 2 "kubectl debug" sh $flag; done
        echo 'touch a' | exits 2 "is not a regular file" sh /dev/stdin; names ."#);
}

#[test]
fn nesting_ends_at_64_levels() {
    run(r#"
        times_() { yes "$2" | head -n $1 | tr -d '\n'; }
        nest() { { printf %s "$4"; times_ $1 "$2"; printf 'show a'; times_ $1 "$3"; } > script; }
        check() {
            nest 64 "$@"; same "$(sh script)" "<a>"
            for depth in 65 100000; do nest $depth "$@"; exits 2 "deeper than 64 levels" sh script; done
        }
        check '{ ' '; }' ''; check 'if :; then ' '; fi' ''; check 'case a in a) ' ';; esac' ''; check '${A:-' '}' ''"#);
}

#[test]
fn damaged_scripts_never_make_it_panic() {
    let whole = "set -eu -o pipefail; A=${B:-'a b'} export C=\"$1${D:=x}\" # note\n\
        if ! [ \"$#\" -gt 0 ] && true | :; then shift 0; elif false; then unset A; else { cd .; umask 022; } 2>&1; fi\n\
        case \"$C\" in [a-c[:digit:]]*|\\?) printf '%s %d\\x41\\n' \"$@\" 0x1f;; (*) echo -e '\\0101\\u00e9' $* >&2;; esac\n\
        : <<-END <<'RAW' <<< $A\n\t${C:+$C} \\$ ${C:?no}\\\n\n\tEND\n$(\nRAW\ncommand -v cd || exit 3\n";
    // With no `/`, `>` only reaches files in this folder, and with no PATH no program starts.
    let (folder, mut random, mut accepted) = (scratch(), Seeded::new(0x5c2), 0);
    let (sh, work) = (install_runtime_program("script-sh", folder.path()), scratch());
    for round in 0..3000 {
        let mut script = whole.as_bytes().to_vec();
        for _ in 0..round.min(1 + random.below(4)) {
            let at = random.below(script.len() + 1);
            let end = script.len().min(at + random.below(6));
            match random.below(8) {
                0 => script.truncate(at),
                1..4 => drop(script.drain(at..end)),
                _ => script.insert(at, random.pick(b"\\'\"${}[]()<>|&;#!=%-:*\n\r\t 019\xff")),
            }
        }
        fs::write(folder.path().join("script"), &script).unwrap();
        let mut command = Command::new(&sh);
        command.arg(folder.path().join("script")).arg("b").env_clear().env("PATH", "/nonexistent");
        let output = command.current_dir(&work).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code().is_some_and(|code| code < 128), "{output:?} for {}", script.escape_ascii());
        assert!(round > 0 || output.status.success(), "{said}");
        accepted += usize::from(!said.contains("Nothing was run"));
    }
    assert!(accepted > 300, "only {accepted} scripts were run");
}
