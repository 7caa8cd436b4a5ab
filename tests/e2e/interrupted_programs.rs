//! The programs of an image as PID 1, beside each other on one volume, killed, and across a power cut.

use scratchkit_tests::{Shell, required};

/// Runs as root in a private mount namespace. `first` runs a command as PID 1.
fn run(programs: &[&str], script: &str) {
    required("strace", "strace");
    required("pgrep", "procps");
    let mut unshare = required("unshare", "util-linux");
    unshare.args(["--mount", "sh"]);
    let prelude = r#"first="unshare --pid --fork --kill-child"
        await() { tries=0; until "$@"; do test $((tries += 1)) -lt 1200; /bin/sleep 0.05; done; }"#;
    Shell::with(programs).run_with(unshare, &format!("{prelude}\n{script}"));
}

#[test]
fn a_power_cut_leaves_whole_files() {
    required("mkfs.ext4", "e2fsprogs");
    run(
        &["cp", "tar"],
        r#"head -c 2000000 /dev/urandom > new; tar -cf new.tar new
        truncate -s 64M disk; mkfs.ext4 -q -b 4096 disk; mkdir before after; mount -o loop,noauto_da_alloc disk before
        for name in replaced new packed; do echo old > before/$name; done; sync -f before
        cp new before/replaced; cp new before/created; tar -xf new.tar -C before; tar -cf before/packed new
        # This commits the names to the journal, and writes no other file's contents.
        mkdir before/last; sync before/last
        dd if=disk of=cut bs=1M; mount -o loop cut after
        for name in replaced created new; do cmp new after/$name; done; cmp new.tar after/packed
        mkdir many; for name in $(seq 100); do echo $name > many/$name; done; tar -cf many.tar many; umount after
        for command in 'cp -r many before' 'tar -xf many.tar -C before'; do
            rm -rf before/many; $command; touch before/last; sync before/last
            dd if=disk of=cut bs=1M; mount -o loop cut after; diff -r many after/many; umount after
        done"#,
    );
}

#[test]
fn what_a_kill_leaves_is_gone_after_the_next_run() {
    run(
        &["cp", "ln", "tar"],
        r#"mkdir s d; echo new > s/f; ln -s f s/link; tar -cf f.tar -C s f; tar -cf link.tar -C s link
        for command in 'cp s/f d/f' 'ln -sfn f d/f' 'tar -xf f.tar -C d' 'tar -xf link.tar -C d' 'tar -cf d/f s'; do
            /bin/rm -f d/*; echo old > d/f; echo old > d/link
            for round in 1 2 3; do
                exits 137 "" strace -o /dev/null -e inject=rename,renameat,renameat2:signal=KILL $command
                holds d/f old; holds d/link old
            done
            $command; names d f link
        done"#,
    );
}

#[test]
fn two_containers_with_one_pid_do_not_mix_their_files() {
    // Without a nameless file, as on NFS, both need a temporary name for all the time that they write.
    run(
        &["tar"],
        r#"mkdir d; mkfifo pipe; for name in a b; do head -c 900000 /dev/urandom > $name; tar -cf $name.tar $name; done
        for without in '' 'strace -f -o /dev/null -P . -e inject=openat:error=EOPNOTSUPP:when=1'; do
            $without $first tar -x -C d < pipe & exec 3> pipe; head -c 500000 a.tar >&3
            $first tar -xf b.tar -C d; $first tar -xf b.tar -C d
            tail -c +500001 a.tar >&3; exec 3>&-; wait $!
            cmp a d/a; cmp b d/b; names d a b; rm d/a d/b
        done"#,
    );
}

#[test]
fn tar_works_where_a_nameless_file_cannot_be_linked() {
    run(
        &["tar"],
        r#"old_kernel="strace -o /dev/null -e inject=linkat:error=ENOENT"
        mkdir d; seq 50000 > a; chmod 751 a; $old_kernel tar -cf a.tar a; $old_kernel tar -xf a.tar -C d
        cmp a d/a; mode d/a -rwxr-x--x; names d a; names . a a.tar d"#,
    );
}

#[test]
fn sh_as_pid_1_passes_a_stop_on_and_starts_nothing_more() {
    run(
        &["sh"],
        r#"echo 'trap "touch stopped; exit 0" TERM HUP; touch ready; while :; do sleep 0.05; done' > job
        for stop in TERM:143 HUP:129; do
            $first env --default-signal sh -c '/bin/sh job && touch next' & await test -e ready
            kill -${stop%:*} $(pgrep -P $!); code=0; wait $! || code=$?
            same $code ${stop#*:}; names . job ready stopped; rm ready stopped
        done"#,
    );
}

#[test]
fn the_launcher_keeps_a_pods_groups_and_its_streams() {
    required("setpriv", "util-linux");
    run(
        &["scratchkit-launch"],
        r#"printf 'user=999:999\0group=70\0' > settings; printf 'root:x:0:\ndisk:x:6:other,root\n' > group
        mount --bind group /etc/group; launch="scratchkit-launch --settings settings --"
        same "$(setpriv --groups 0,6,2000 $launch id -G)" "999 70 2000"
        for capabilities in +chown -chown; do
            same "$(echo in | setpriv --bounding-set $capabilities $launch sh -c 'cat /dev/stdin > /dev/stdout')" in
        done
        $launch true > log; same "$(stat -c '%u %a' log)" "0 644""#,
    );
}
