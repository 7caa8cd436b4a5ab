//! The tool `script-sh`, on what images give it.

mod refusals;

use scratchkit_tests::Shell;

/// `sh` is `script-sh`, and the program `show` prints its arguments. `program NAME` makes another out of its input.
fn run(script: &str) {
    let prelude = r#"bin=$0/bin; mv "$bin/script-sh" "$bin/sh"; hash -r
        program() { { echo '#!/bin/sh'; cat; } > "$bin/$1"; chmod +x "$bin/$1"; }
        echo 'printf "<%s>" "$@"' | program show"#;
    Shell::with(&["script-sh"]).run(&format!("{prelude}\n{script}"));
}

#[test]
fn it_runs_the_health_checks_of_compose_files() {
    run(r#"
        echo 'show "$@"; exit ${CODE:-0}' | program pg_isready
        check='pg_isready -U $POSTGRES_USER -d "${POSTGRES_DB:-x}" || exit 1'
        same "$(POSTGRES_USER=me sh -c "$check")" "<-U><me><-d><x>"
        exits 1 "<-U><-d><a b>" env CODE=3 POSTGRES_DB='a b' sh -c "$check"
        echo 'echo "$OUT"; echo "$ERR" >&2' | program redis-cli
        exits 0 PONG env OUT=PONG sh -c 'redis-cli ping | grep PONG'
        exits 1 "" sh -c 'redis-cli ping | grep PONG'
        sh -c '! redis-cli ping 2>&1 | grep -q LOADING'
        exits 1 "" env ERR=LOADING sh -c '! redis-cli ping 2>&1 | grep -q LOADING'
        sh -c 'false | true'; exits 1 "" sh -o pipefail -c 'false | true'"#);
}

#[test]
fn it_chooses_between_two_clients() {
    run(r#"
        client() {
            sh -euc 'if command -v client-a > /dev/null; then exec client-a "$@"; else exec client-b "$@"; fi' -- -hhost '-ua b'
        }
        echo 'show b "$@"' | program client-b; same "$(client)" "<b><-hhost><-ua b>"
        echo 'show a "$@"' | program client-a; same "$(client)" "<a><-hhost><-ua b>""#);
}

#[test]
fn it_runs_what_initdb_and_pg_ctl_give_it() {
    run(r#"
        echo 'echo "out $*"; echo err >&2; cat' | program postgres
        same "$(sh -c "\"$bin/postgres\" --check -F -c a=1 < \"/dev/null\" > \"/dev/null\" 2>&1" 2>&1)" ""
        echo old > log; sh -c "exec \"$bin/postgres\" -D \"/x\" < \"/dev/null\" >> \"log\" 2>&1"
        holds log "$(printf 'old\nout -D /x\nerr')"
        exits 127 "line 1: 'nowhere' is not in PATH" sh -c 'nowhere -a'
        same "$(sh -c 'nowhere -a' 2>&1 | wc -l)" 1; same "$(sh -c '/no/where' 2>&1 | wc -l)" 1
        exits 126 "is not executable" sh -c ./log"#);
}

#[test]
fn it_runs_an_init_script_however_it_was_saved() {
    run(r#"
        echo 'show "$@"; cat; exit ${CODE:-0}' | program psql
        printf '%s\n' '#!/usr/bin/env bash' 'set -e' '' 'psql -v ON_ERROR_STOP=1 --username "$POSTGRES_USER" <<-EOSQL' \
            '	CREATE USER $POSTGRES_USER;' "	SELECT '\\\$1';" '	EOSQL' 'echo -n done' > plain
        sed 's/$/\r/' plain > crlf; { printf '\357\273\277'; cat crlf; } > marked
        export POSTGRES_USER='a b'
        for file in plain crlf marked; do
            same "$(sh $file)" "$(printf '<-v><ON_ERROR_STOP=1><--username><a b>CREATE USER a b;\nSELECT %s;\ndone' "'\$1'")"
            same "$(sh -n $file 2>&1)" ""
        done
        exits 3 CREATE env CODE=3 sh plain"#);
}

#[test]
fn it_is_the_interpreter_of_wrappers() {
    run(r#"
        { echo '#!'"$bin/sh -eu"; cat; } > wrapper <<'END'
case "${1:-}" in
    -v|--version) exec show version;;
    --quiet) export LEVEL=0; shift; exec "$0" "$@";;
    -*|"") set -- default.conf "$@";;
esac
conf=$1; shift; exec show "$conf" --level "${LEVEL:-1}" "$@"
END
        chmod +x wrapper
        same "$(./wrapper --version)" "<version>"
        same "$(./wrapper)" "<default.conf><--level><1>"
        same "$(./wrapper 'my conf' '' '*')" "<my conf><--level><1><><*>"
        same "$(./wrapper --quiet -p 1)" "<default.conf><--level><0><-p><1>""#);
}

#[test]
fn the_flags_of_the_first_line_apply() {
    run(r#"
        for line in '/bin/bash -e' ' /usr/bin/env -S bash -Eeuo pipefail' '/bin/ash -xe'; do
            printf '#!%s\nfalse\nexit 7\n' "$line" > script; exits 1 "" sh script
        done
        printf '#!/bin/bash\nset -x; false\nexit 7\n' > script; exits 7 "" sh script; same "$(sh script 2>&1)" ''"#);
}

#[test]
fn a_here_document_may_be_far_larger_than_a_pipe() {
    run(r#"
        seq 500000 > lines
        for quote in '' "'"; do
            { echo "cat > copy <<${quote}END$quote"; cat lines; echo END; } > script; sh script; cmp copy lines
        done
        { echo "true <<END"; cat lines; echo END; } > script; sh script"#);
}

#[test]
fn the_last_command_of_a_string_replaces_it() {
    run(r#"
        for string in 'A=1; false || readlink /proc/self' 'if true; then { readlink /proc/self; }; fi'; do
            sh -c "$string" > pid & wait; holds pid $!
        done"#);
}

#[test]
fn a_value_is_never_a_pattern_or_a_command() {
    run(r#"
        touch file; same "$(A='* $(show) ;' sh -c 'show $A')" '<*><$(show)><;>'
        same "$(IFS=b A='abc d' sh -c 'show $A')" "<abc><d>"
        same "$(env a.b=1 sh -c 'env | grep ^a.b=')" a.b=1"#);
}

#[test]
fn a_program_gets_no_descriptor_of_the_script() {
    run(r#"
        printf '{ true | ls /proc/self/fd | cat; } > seen 2>&1 <<END\nEND\n' > script; sh script
        ls /proc/self/fd > expected; cmp seen expected
        sh -c 'yes | { head -n 1; true; } | cat' > out; holds out y"#);
}

#[test]
fn it_is_small() {
    let size = scratchkit_embed::program("script-sh", std::env::consts::ARCH).unwrap().bytes.len();
    assert!(size <= 96 << 10, "{size} bytes");
}
