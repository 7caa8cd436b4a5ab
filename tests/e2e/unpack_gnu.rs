//! Archives as real tools make them, unpacked by `extract` and by GNU tar or unzip.

use scratchkit_tests::{Shell, builder, required};
use std::process::Command;

/// `agrees ARCHIVE COMMAND...` compares the image's files with what the command unpacks from the archive.
fn run(script: &str) {
    let tools = [("bsdtar", "libarchive-tools"), ("bzip2", "bzip2"), ("unzip", "unzip"), ("zip", "zip")];
    for (program, package) in tools {
        required(program, package);
    }
    let mut shell = Command::new("sh");
    shell.env("BUILDER", builder());
    let prelude = r#"export SCRATCHKIT_CACHE="$PWD/cache" LC_ALL=C.UTF-8
        agrees() {
            archive=$1; shift; rm -rf out ours theirs; mkdir ours theirs
            printf '%s\n' 'system = { skeleton = false, ca-roots = false }' 'runtime.init = false' \
                "add = [{ path = '$archive', extract = true, to = '/' }]" > image.toml
            layer=$("$BUILDER" build --out out --json | grep -o 'sha256:[0-9a-f]*' | cut -c8- | sort -u |
                while read -r blob; do gzip -t < "out/blobs/sha256/$blob" 2> /dev/null && echo "$blob" || :; done)
            tar -xzf "out/blobs/sha256/$layer" -C ours
            (cd theirs; "$@" "../$archive")
            [ -n "$(ls theirs)" ]; diff -r --no-dereference ours theirs
        }"#;
    Shell::with(&[]).run_with(shell, &format!("{prelude}\n{script}"));
}

#[test]
fn sparse_members_of_every_form() {
    run(r#"long=in/$(printf 'n%.0s' $(seq 120)); mkdir in; truncate -s 3M in/hole "$long"; echo last > in/z
        for block in $(seq 0 3 240); do echo "part $block" | dd of=in/parts bs=8k seek=$block conv=notrunc 2> /dev/null; done
        echo middle | dd of="$long" bs=1M seek=1 conv=notrunc 2> /dev/null; ln in/parts in/twin
        for form in --format=gnu --format=oldgnu --sparse-version=0.0 --sparse-version=0.1 --sparse-version=1.0; do
            tar --format=posix $form -S -cf a.tar in
            [ "$(stat -c %s a.tar)" -lt 1000000 ]; agrees a.tar tar -xf
        done
        bsdtar -cf a.tar in; grep -qa GNU.sparse a.tar; agrees a.tar tar -xf"#);
}

#[test]
fn bzip2_whole_in_parts_padded_and_in_a_zip() {
    run(r#"mkdir in; seq 30000 > in/a; ln -s a in/b; tar -cf a.tar in
        bzip2 < a.tar > whole.tbz; agrees whole.tbz tar -xf
        (head -c 5000 a.tar | bzip2; bzip2 < /dev/null; tail -c +5001 a.tar | bzip2) > parts.tbz; agrees parts.tbz tar -xf
        bsdtar -cjf - in | cat > padded.tbz; agrees padded.tbz tar -xf
        zip -qry -Z bzip2 a.zip in; agrees a.zip unzip -q"#);
}

#[test]
fn labelled_incremental_and_old_archives() {
    run(r#"mkdir -p in/empty; echo a > in/a
        for flags in "--label=backup" "--listed-incremental=state" --format=v7 "--format=posix --pax-option=comment=x"; do
            tar $flags -cf a.tar in; agrees a.tar tar -xf
        done"#);
}

/// macOS's tar is bsdtar. Its zip writes UTF-8 names without the flag for them, as `zip -UN=No` does.
#[test]
fn what_macos_adds_is_unpacked_as_plain_files() {
    required("python3", "python3");
    run(r#"name=$(printf 'cafe\314\201'); mkdir -p in __MACOSX/in; echo a > "in/$name"
        printf '\0\5\26\7\0\2\0\0Mac OS X        ' | tee "in/._$name" ._in > "__MACOSX/in/._$name"
        python3 -c 'import os, sys; os.setxattr(sys.argv[1], "user.com.apple.provenance", b"\1\n\0")' "in/$name"
        bsdtar -czf - ._in in | cat > a.tgz; gzip -d < a.tgz | grep -qa LIBARCHIVE.xattr; agrees a.tgz tar -xf
        LC_ALL=C zip -qr -UN=No a.zip in __MACOSX; agrees a.zip unzip -q; holds "ours/in/$name" a"#);
}
