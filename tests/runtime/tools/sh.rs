use scratchkit_tests::Shell;

fn run(script: &str) {
    Shell::with(&["sh", "cp", "ln", "env", "test", "kill"]).run(&format!("sh=$0/bin/sh\n{script}"));
}

#[test]
fn it_splits_what_git_and_ssh_give_it() {
    run(r#"
        same "$(sh -c 'exec printf "<%s>" -i "my key" "$@"' zero host "git-upload-pack '/a b'" '')" \
            "<-i><my key><host><git-upload-pack '/a b'><>"
        same "$(sh -c "exec printf '<%s>' 'it'\\''s' a\\ b")" "<it's><a b>""#);
}

#[test]
fn a_chain_stops_at_the_first_failure_with_its_code() {
    run(r#"
        echo one > a
        sh -ec 'cp a b && ln -s b c'; holds c one
        fails "missing" sh -c 'cp missing d && cp a e'; names . a b c
        exits 127 "'nowhere'" sh -c 'nowhere && cp a e'
        exits 126 "Permission denied" sh -c ./a
        exits 137 "" sh -c "/bin/sh -c 'kill -9 \$\$' && cp a e"; names . a b c"#);
}

#[test]
fn streams_are_redirected_from_left_to_right() {
    run(r#"
        echo one > a
        sh -c 'cat < "a" >b && cat a >> b && cat b > c'; holds c "$(printf 'one\none')"
        exits 1 "" sh -c 'exec cat missing > d 2>&1'; grep -q missing d
        exits 2 "cannot open 'missing'" sh -c 'cat < missing && cp a e'; names . a b c d"#);
}

#[test]
fn the_last_command_replaces_it() {
    run(r#"sh -c 'test a && readlink /proc/self' > pid & wait; holds pid $!"#);
}

#[test]
fn anything_else_is_named_before_any_of_it_runs() {
    run(r#"
        echo one > a
        refuses() { exits 2 "$1" sh -c "cp a b && $2"; names . a; }
        refuses "the pipe '|'" 'cat a | cat'
        refuses "the operator '||'" 'cat a || cat a'
        refuses "the separator ';'" 'cat a; cat a'
        refuses "the redirection '>'" 'cat a>c'
        refuses "the variable expansion" 'cat "$HOME"'
        refuses "the command substitution" 'cat `cat a`'
        refuses "the file name pattern '*'" 'cp * /tmp'
        refuses "the assignment 'A='" 'A=1 env'
        refuses "the keyword 'if'" 'if true'
        refuses "the built-in 'cd'" 'cd /'
        refuses "write \`test -f FILE" '[ -f a ]'
        refuses "a single quote is not closed" "cat 'a"
        refuses "nothing follows" ''"#);
}

#[test]
fn started_as_a_shell_it_points_to_kubectl_debug() {
    run(r#"
        for flag in "" -i -l script.sh; do exits 2 "kubectl debug" sh $flag < /dev/null; done
        cp "$sh" splitter; ./splitter -c 'test a'"#);
}
