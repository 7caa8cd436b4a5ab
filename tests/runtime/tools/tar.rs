use scratchkit_tests::Shell;
use tar::EntryType;

fn shell() -> Shell {
    Shell::with(&["tar"])
}

/// An archive with names that no well-behaved packer would write. For a link, the text is its target.
fn archive(members: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, kind, text) in members {
        let mut header = tar::Header::new_gnu();
        let (link, body) = if kind.is_file() { ("", *text) } else { (*text, "") };
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(0o755);
        header.set_size(body.len() as u64);
        header.set_cksum();
        builder.append(&header, body.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn extraction_never_writes_outside_its_folder() {
    use EntryType::{Directory, Link, Regular, Symlink};
    for (code, members) in [
        (2, &[("../outside/file", Regular, "new")][..]),
        (2, &[("link", Symlink, "../outside"), ("link/file", Regular, "new")]),
        (2, &[("hard", Link, "../outside/file"), ("hard", Regular, "new")]),
        (2, &[("link", Symlink, "../outside"), ("hard", Link, "link/file"), ("hard", Regular, "new")]),
        (2, &[("planted/file", Regular, "new")]),
        (0, &[("link", Symlink, "../outside/file"), ("link", Regular, "new")]),
        (0, &[("link", Symlink, "../outside"), ("link/", Directory, ""), ("link/file", Regular, "new")]),
        (0, &[("/outside/file", Regular, "new")]),
    ] {
        let shell = shell();
        std::fs::write(shell.path("a.tar"), archive(members)).unwrap();
        shell.run(&format!(
            "mkdir -m 700 inside outside; echo old > outside/file; ln -s ../outside inside/planted
            exits {code} '' tar -xf a.tar -C inside
            names outside file; holds outside/file old; mode outside drwx------; names . a.tar inside outside"
        ));
    }
}

#[test]
fn a_cut_or_damaged_archive_fails_and_costs_no_earlier_file() {
    shell().run(
        r#"
        mkdir from to; seq 100000 > from/file; echo old > to/file
        tar -cf a.tar -C from file; tar -czf a.tgz -C from file
        for whole in a.tar a.tgz; do
            head -c 9000 $whole > cut; exits 2 "cut short" tar -xf cut -C to; holds to/file old; names to file
        done
        echo '<html>' > page; exits 2 "not in gzip format" tar -zxf page; exits 2 "not a tar archive" tar -xf page
        { head -c -8 a.tgz; printf 12345678; } > damaged; exits 2 "damaged" tar -tf damaged
        same "$(tar -zxvf a.tgz -C to)" file; cmp from/file to/file"#,
    );
}

#[test]
fn another_compression_is_named() {
    shell().run(
        r#"
        named() { printf "$2" > a; exits 2 "in $1 format" tar -xf a; exits 2 "in $1 format" tar -xzf a; }
        named xz '\3757zXZ\0'; named zstd '\50\265\57\375'; named bzip2 'BZh91AY&SY'; named zip 'PK\3\4'"#,
    );
}

#[test]
fn a_first_name_that_looks_like_a_compression_is_only_a_name() {
    shell().run(
        r#"
        for name in BZh9-notes "$(printf '\37\213\10')"; do
            echo text > "$name"; tar -cf a.tar "$name"; rm "$name"; tar -xf a.tar; holds "$name" text
        done"#,
    );
}
