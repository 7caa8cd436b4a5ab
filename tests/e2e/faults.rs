//! Faults of a build that take root to arrange: a kill or an error at each system call, a full disk, another user.

use scratchkit_tests::{Shell, builder, required};

/// Runs on a tmpfs in a private mount namespace. An earlier image of `in` is in `out` and `image.tar`.
fn run(script: &str) {
    required("setpriv", "util-linux");
    required("strace", "strace");
    let mut unshare = required("unshare", "util-linux");
    unshare.args(["--mount", "sh"]).env("BUILDER", builder());
    let prelude = r#"mount -t tmpfs -o mode=755 none "$PWD"; cd "$PWD"; mkdir in tmp; cp "$BUILDER" scratchkit
        export SCRATCHKIT_CACHE="$PWD/cache" TMPDIR="$PWD/tmp"
        printf '%s\n' 'system = { skeleton = false, ca-roots = false }' 'runtime.init = false' \
            'add = [{ path = "in", to = "/" }]' > image.toml
        build() { $through ./scratchkit build --out out --archive image.tar "$@"; }; through=
        # The text of /a, from the layout and then from the archive, each blob checked by other programs.
        blob() { sha256sum "$1/blobs/sha256/$2" | grep -q "^$2" && cat "$1/blobs/sha256/$2"; }
        digests() { grep -o '[0-9a-f]\{64\}'; }
        text_in() {
            set -- "$1" $(blob "$1" $(digests < "$1/index.json") | digests)
            blob "$1" $2 > /dev/null && blob "$1" $3 | tar -xzO a
        }
        texts() { rm -rf "$0/x"; mkdir "$0/x"; tar -xf image.tar -C "$0/x"; echo $(text_in out) $(text_in "$0/x"); }
        tidy() { same "$(find . -name '.scratchkit*')$(ls out/blobs/sha256 | wc -l)" 3; }
        echo old > in/a; build"#;
    Shell::with(&[]).run_with(unshare, &format!("{prelude}\n{script}"));
}

/// Every call that changes a file or comes between two that do.
const CALLS: &str =
    "?mkdir,mkdirat flock write copy_file_range fsync ?rename,?renameat,renameat2 linkat ?unlink unlinkat";

/// `strace` is the command. It counts each thread's calls, so with `-f` it strikes whichever thread gets there first.
fn at_each_call(strace: &str, calls: &str, fault: &str, check: &str) {
    run(&format!(
        r#"set -f; struck=0; earlier=old
        for call in {calls}; do
            for number in $(seq 100); do
                new=$call$number; echo $new > in/a; code=0
                through="{strace} -o trace -e trace=$call -e inject=$call:{fault}:when=$number"
                build > /dev/null 2> said || code=$?; through=
                grep -q 'INJECTED\|killed by' trace || {{ earlier=$new; break; }}
                struck=$((struck + 1)); {check}
                case "$(texts)" in "$earlier $earlier" | "$new $earlier" | "$new $new") ;; *) exit 1;; esac
                build; same "$(texts)" "$new $new"; tidy; earlier=$new
            done
        done
        [ $struck -gt 25 ]
        ./scratchkit cache prune --all; same "$(find cache -type f ! -name trimmed)" """#
    ));
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_image_and_the_next_build_tidies_up() {
    at_each_call("strace -f", CALLS, "signal=KILL", "same $code 137");
}

#[test]
fn a_disk_that_fills_at_any_moment_is_named_or_harmless() {
    let check = r#"if [ $code = 0 ]; then same "$(texts)" "$new $new"; else same $code 1; grep "No space left" said; fi
        same "$(find . -name '.scratchkit*')" """#;
    // With `-f`, the message itself could be struck as well.
    at_each_call(
        "strace",
        "?mkdir,mkdirat write copy_file_range fsync ?rename,?renameat,renameat2",
        "error=ENOSPC",
        check,
    );
}

#[test]
fn a_full_disk_keeps_the_earlier_image() {
    run(r#"mv out earlier; mkdir out; mount -t tmpfs -o size=2m none out; cp -a earlier/. out
        echo new > in/a; head -c 3000000 /dev/urandom > in/large
        for compression in gzip zstd; do
            fails "cannot write to out: No space left" build --compression $compression; same "$(texts)" "old old"; tidy
        done
        rm in/large; build; same "$(texts)" "new new"; tidy"#);
}

#[test]
fn a_full_or_read_only_cache_fails_no_build() {
    run(r#"mount --bind -o ro cache cache; exits 0 "1 of 1 layers reused" build
        echo new > in/a; exits 0 "Read-only file system" build; same "$(texts)" "new new"
        mount -t tmpfs -o size=1m none cache; head -c 3000000 /dev/urandom > in/large; echo newer > in/a
        exits 0 "its disk is nearly full" build; same "$(texts)" "newer newer"; tidy
        same "$(find cache -name '*.layer')" """#);
}

#[test]
fn an_unreadable_input_is_named_even_with_a_warm_cache() {
    run(r#"mkdir in/sub; echo 1 > in/sub/b; chown -R 999 .; sleep 0.2
        through="setpriv --reuid 999 --regid 999 --clear-groups"; build
        chmod 200 in/a; fails "cannot read in/a: Permission denied" build; chmod 644 in/a
        for mode in 0 444; do
            chmod $mode in/sub; fails "in/sub" build; fails "Permission denied" build
        done
        same "$(texts)" "old old"; tidy
        chmod 755 in/sub; echo new > in/a; build; same "$(texts)" "new new"; tidy"#);
}
