//! The layer cache, against changes that move no time stamp.

use scratchkit_tests::{Shell, builder, required};

/// Each write but the first goes to a page that is already dirty. The pause lets the last time stamp grow old.
const THROUGH_MMAP: &str = r#"
import mmap, os, subprocess, time
def build(*flags):
    return subprocess.check_output([os.environ["BUILDER"], "build", "--out", "out", *flags])
with open("in/z", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    for letter in b"bcd":
        mapped[0] = letter
        time.sleep(0.3)
        assert build() == build() == build("--no-cache"), chr(letter)
"#;

/// `mount` may put something over `in`, in a private mount namespace. `others` more files lie beside the mapped one.
fn changes_through_mmap_are_seen(mount: &str, others: usize) {
    required("python3", "python3");
    let mut unshare = required("unshare", "util-linux");
    unshare.args(["--mount", "sh"]).env("BUILDER", builder()).env("SCRIPT", THROUGH_MMAP);
    let script = format!(
        r#"export SCRATCHKIT_CACHE="$PWD/cache"; mkdir in; {mount}
        for name in $(seq {others}) z; do echo a > in/$name; done
        echo "add = [{{ path = 'in', to = '/in' }}]" > image.toml; python3 -c "$SCRIPT""#
    );
    Shell::with(&[]).run_with(unshare, &script);
}

#[test]
fn on_a_disk_with_few_files_and_with_many() {
    changes_through_mmap_are_seen("", 0);
    changes_through_mmap_are_seen("", 40);
}

#[test]
fn on_tmpfs_and_on_an_overlay() {
    changes_through_mmap_are_seen("mount -t tmpfs none in", 0);
    let overlay = "mount -t tmpfs none in; mkdir in/lower in/upper in/work
        mount -t overlay -o lowerdir=in/lower,upperdir=in/upper,workdir=in/work none in";
    changes_through_mmap_are_seen(overlay, 0);
}

#[test]
fn a_file_system_that_was_rewritten_between_two_mounts() {
    required("mkfs.ext4", "e2fsprogs");
    let mut unshare = required("unshare", "util-linux");
    unshare.args(["--mount", "sh"]).env("BUILDER", builder());
    let script = r#"export SCRATCHKIT_CACHE="$PWD/cache"; mkdir in; truncate -s 8M disk; mkfs.ext4 -q -I 256 disk
        echo "add = [{ path = 'in/a', to = '/a' }]" > image.toml
        mount -o loop disk in; echo version-1 > in/a; sleep 0.3; first=$("$BUILDER" build --out out); umount in
        LC_ALL=C sed -i s/version-1/version-2/ disk; mount -o loop disk in; holds in/a version-2
        second=$("$BUILDER" build --out out); [ "$second" != "$first" ]"#;
    Shell::with(&[]).run_with(unshare, script);
}
