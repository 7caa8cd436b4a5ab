//! `scratchkit-decompress` reads what the real compressors write.

use scratchkit_tests::{Shell, required};

fn run(script: &str) {
    for (program, package) in [("gzip", "gzip"), ("pigz", "pigz"), ("xz", "xz-utils"), ("pzstd", "zstd")] {
        required(program, package);
    }
    let start = "seq 300000 > plain; head -c 200000 /dev/urandom >> plain; head -c 300000 /dev/zero >> plain\n";
    Shell::with(&["scratchkit-decompress"]).run(&format!("{start}{script}"));
}

#[test]
fn every_part_of_a_file_is_read() {
    run(r#"
        cat plain plain > twice; : > empty
        for pack in gzip 'pigz -i' xz 'xz -9 -C sha256' 'xz -0 -C crc32' 'xz -0 -C none' 'xz -T2 --block-size=100k' \
            'xz --x86 --lzma2=preset=0' zstd 'zstd -12 --no-check' 'zstd --long=27' 'pzstd -1 -p2'; do
            $pack -c plain > a; scratchkit-decompress a > out; cmp out plain
            $pack -c < empty > b; scratchkit-decompress b > out; cmp out empty
            cat plain | $pack -c > c; cat a b c > all; scratchkit-decompress all > out; cmp out twice
        done"#);
}

#[test]
fn a_large_file_that_is_cut_or_changed_fails() {
    run(r#"
        for pack in pigz 'xz -0 -T2 --block-size=100k' 'xz -0 -C sha256' 'xz -0 -C crc32' zstd 'pzstd -1 -p2'; do
            $pack -c plain > a; size=$(stat -c %s a)
            for at in 65536 $((size / 2)) $((size - 70000)) $((size - 1)); do
                head -c $at a > b; fails "cut short" sh -c 'scratchkit-decompress b > out'
                cp a b; printf XYZW | dd of=b bs=1 seek=$at conv=notrunc; fails "'b': " sh -c 'scratchkit-decompress b > out'
            done
        done"#);
}

#[test]
fn memory_follows_the_window() {
    run(r#"
        for pack in 'gzip -1' 'xz -0' zstd; do
            for copy in $(seq 40); do cat plain; done | $pack > a
            same "$(prlimit --data=32000000 scratchkit-decompress a | wc -c)" $((40 * $(stat -c %s plain)))
        done
        for pack in 'xz --lzma2=dict=192MiB,mf=hc3' 'zstd --long=28'; do
            echo a | $pack > a; fails "over 128 MiB" scratchkit-decompress a
        done"#);
}
