//! `grep`, `cut` and `date`. The e2e tests compare them with GNU's.

use scratchkit_tests::Shell;

fn run(script: &str) {
    Shell::with(&["cut", "date", "grep"]).run(script);
}

#[test]
fn an_unsupported_request_is_refused_by_name() {
    run(r#"
        echo aa > a
        exits 2 "'-P'" grep -P a a; exits 2 back-references grep '\(a\)\1' a; exits 2 "missing pattern" grep
        fails "'-z'" cut -z -c1 a; fails "invalid list '0'" cut -f0 a; fails "single byte" cut -d ab -f1 a
        fails "'-s'" date -s 1; fails "'%Q'" date +%Q; fails "@SECONDS" date -d tomorrow; fails "cannot set" date 0101"#);
}

#[test]
fn grep_tells_a_match_from_none_and_from_a_failure() {
    run(r#"
        printf 'PONG\r\nlast' > a
        same "$(grep -n 'st$' a)" 2:last; fails "" grep -x PONG a; exits 0 Usage grep --help
        exits 2 "cannot open 'no'" grep PONG no a; exits 0 "" grep -q PONG no a
        same "$(grep -s PONG no . 2>&1 || echo $?)" 2
        exits 2 "write error" sh -c 'grep -s PONG a > /dev/full'; exits 2 "write error" sh -c 'grep -c no a > /dev/full'
        exits 2 "input file is output file" sh -c 'grep PONG a >> a'
        yes | grep -q y"#);
}

#[test]
fn a_line_is_passed_on_before_the_input_ends() {
    run(r#"
        mkfifo in out; grep b < in | cut -d: -f2 > out &
        exec 3> in 4< out; printf 'a:1\nb:2\n' >&3; read -r line <&4; same "$line" 2; exec 3>&-; wait"#);
}

#[test]
fn a_line_may_be_longer_than_any_buffer() {
    run(r#"
        { head -c 300000 /dev/zero; printf ':end\nb:c'; } > a
        same "$(grep -c ':end$' a)" 1; same "$(echo $(cut -d: -f2 a))" "end c"; same "$(cut -c300002- a)" end"#);
}

#[test]
fn date_follows_the_clock_and_the_zone() {
    run(r#"
        touch before; now=$(date +%s); test "$(stat -c %Y before)" -le "$now"
        same "$(TZ=JST-9 date -d @0)" "Thu Jan  1 09:00:00 JST 1970"; same "$(TZ=JST-9 date -u +%Z)" UTC
        same "$(TZ=No/Where date +%Z 2> said)" UTC; grep "cannot read the time zone 'No/Where'" said
        exits 0 "cannot read the time zone" env TZ=/dev/zero date"#);
}
