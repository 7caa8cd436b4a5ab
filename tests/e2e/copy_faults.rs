//! `cp` on full disks, mounts and volumes that belong to another user.

use scratchkit_tests::Shell;
use scratchkit_tests::required;
use std::fs;

/// Runs as root on a tmpfs in a private mount namespace; `user` runs a command without privileges.
fn run(script: &str) {
    required("setpriv", "util-linux");
    required("strace", "strace");
    let mut unshare = required("unshare", "util-linux");
    unshare.args(["--mount", "sh"]);
    let prelude = r#"mount -t tmpfs -o size=4m,mode=755 none "$PWD"; cd "$PWD"
        user() { setpriv --reuid 999 --regid 999 --clear-groups "$@"; }
        inject() { fault=$1; shift; strace -o /dev/null -e inject="$fault" "$@"; }"#;
    Shell::with(COPY).run_with(unshare, &format!("{prelude}\n{script}"));
}

const COPY: &[&str] = &["cp", "ln", "mkdir"];

#[test]
fn a_full_disk_keeps_the_old_file_and_leaves_nothing() {
    run(r#"head -c 3000000 /dev/urandom > big; echo old > b
        fails "No space left" cp big b; fails "No space left" cp -f big b; fails "No space left" cp big fresh
        holds b old; names . b big"#);
}

#[test]
fn a_kill_leaves_no_litter() {
    run(r#"echo old > b; mkfifo pipe; cp pipe b & exec 3> pipe; head -c 2000000 /dev/zero >&3
        kill -9 $!; wait $! || :; holds b old; names . b pipe"#);
}

#[test]
fn a_mounted_file_is_written_in_place() {
    run(r#"printf abc > a; echo bad > bad; echo old > real; mkdir d; : > d/b; mount --bind real d/b
        fails mismatch cp --sha256 $ABC bad d/b; holds real old
        cp --sha256 $ABC a d/b; holds real abc
        echo piped | inject statx:error=ENOSYS cp /dev/stdin d/b; holds real piped; names d b
        mount -o remount,bind,ro d/b; fails "Read-only" cp a d/b; fails busy cp -f a d/b; holds real piped; names d b"#);
}

#[test]
fn a_writable_file_that_cannot_be_renamed_over_is_written_in_place() {
    run(r#"echo new > a; mkdir closed; mkdir -m 1777 sticky
        for folder in closed sticky; do
            echo old > $folder/b; chmod 666 $folder/b; user cp a $folder/b
            holds $folder/b new; names $folder b; same "$(stat -c %u $folder/b)" 0
        done"#);
}

#[test]
fn an_ordinary_user_archives_into_an_empty_dir() {
    run(r#"mkdir -p s/d; echo 1 > s/d/f; touch -d @1000 s/d/f s/d s; chmod 555 s/d s
        for mode in 777 2777; do
            mkdir -m $mode $mode; user cp -a s/. $mode; user cp -a s/. $mode
            same "$(stat -c '%a %u' $mode)" "$mode 0"; same "$(stat -c '%a %u %Y' $mode/d)" "555 999 1000"
            holds $mode/d/f 1
        done"#);
}

#[test]
fn a_file_of_another_user_does_not_pass_its_set_id_bits_to_the_caller() {
    run(r#"echo new > a; mkdir -m 777 d; echo old > d/b; chmod 6777 d/b; user cp a d/b
        same "$(stat -c '%a %u' d/b)" "777 999"; holds d/b new"#);
}

#[test]
fn copies_work_where_the_kernel_offers_less() {
    run(r#"head -c 600000 /dev/urandom > a
        for fault in linkat:error=ENOENT linkat:error=ENOENT:when=1 copy_file_range:error=ENOSYS copy_file_range:retval=0; do
            echo old > b; inject $fault cp a b; cat a | inject $fault cp --mode=a+x /dev/stdin c
            cmp a b; cmp a c; mode c -rwx--x--x; names . a b c; rm c
        done
        echo old > b; fails "Input/output" inject rename,renameat,renameat2:error=EIO cp a b; holds b old; names . a b
        umount -l /proc; mkdir -m 777 d; user cp a d; user cp a d; cmp a d/a; names d a"#);
}

#[test]
fn an_error_that_arrives_late_is_a_failure() {
    run(r#"echo new > a; mkdir d; echo old > d/b
        fails "quota exceeded" inject fdatasync:error=EDQUOT cp a d/b; holds d/b old; names d b; cp a d/b; holds d/b new"#);
}

#[test]
fn files_in_sys_are_shorter_than_their_size() {
    let shell = Shell::with(COPY);
    shell.run("cp /sys/devices/system/cpu/online out");
    assert_eq!(fs::read(shell.path("out")).unwrap(), fs::read("/sys/devices/system/cpu/online").unwrap());
}
