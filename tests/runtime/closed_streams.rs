//! A closed standard stream must not give its number, and so the program's messages, to a file.

use scratchkit_tests::Shell;

#[test]
fn an_archive_holds_no_message() {
    Shell::with(&["tar"]).run(
        r#"mkdir s; echo hi > s/a; tar -cf plain.tar s; tar -cf absolute.tar "$PWD/s"
        tar -cf a.tar "$PWD/s" 2>&-; cmp a.tar absolute.tar
        tar -cf a.tar "$PWD/s" <&- >&- 2>&-; cmp a.tar absolute.tar
        exits 2 "write error" sh -c 'tar -cvf b.tar s >&-'; cmp b.tar plain.tar
        exits 2 "cannot write the archive" sh -c 'tar -c s >&-'"#,
    );
}

#[test]
fn a_closed_stream_is_no_file() {
    Shell::with(&["cp", "cat"]).run(
        r#"echo hi > a
        fails "/dev/stdout" sh -c 'cp a /dev/stdout >&-'; holds a hi
        fails "" sh -c 'cat a - <&-'"#,
    );
}

#[test]
fn a_started_program_gets_the_streams_as_they_were() {
    Shell::with(&["env", "scratchkit-init"]).run("env scratchkit-init -s -- sh -c '! test -e /proc/self/fd/1' >&-");
}
