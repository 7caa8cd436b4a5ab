use scratchkit_tests::Shell;

fn run(script: &str) {
    Shell::with(&["cat", "env", "id", "kill", "ls", "rm", "sleep", "tar", "test"]).run(script);
}

#[test]
fn an_unsupported_flag_is_refused_by_name() {
    run(r#"
        touch a
        fails "'-n'" cat -n a; exits 125 "'-x'" env -x a; fails "'-Z'" id -Z; exits 2 "'--color'" ls --color
        fails "'-i'" rm -i a; fails "'-x'" sleep -x; exits 2 "'-j'" tar -xjf a; fails "'-q'" "$0/bin/kill" -q 1
        exits 2 "'-a'" "$0/bin/test" a -a b -a c; names . a"#);
}

#[test]
fn kill_ends_a_sleep_and_a_mistake_signals_nobody() {
    run(r#"
        kill=$0/bin/kill
        sleep infinity & "$kill" -0 $!
        fails "'x' is not a process id" "$kill" -KILL $! x
        "$kill" -s term $!; code=0; wait $! || code=$?; same $code 143
        same "$("$kill" -l 137)" KILL
        sleep 0.01 0s; fails "invalid time interval '1x'" sleep 1x"#);
}

#[test]
fn rm_follows_no_link_and_spares_the_working_folder() {
    run(r#"
        mkdir -p kept gone/deep; touch kept/a; ln -s ../../kept gone/deep/link
        rm -r gone; names . kept; names kept a
        fails "refusing" rm -rf kept/.; names kept a"#);
}

#[test]
fn env_changes_the_environment_of_its_command() {
    run(r#"
        same "$(env -i A=1 B=2 "$0/bin/env" -u A C='x y')" "B=2
C=x y"
        exits 127 "'nowhere'" env nowhere"#);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    run(r#"touch "$(printf 'a\033[2J')"; same "$(ls)" 'a?[2J'"#);
}
