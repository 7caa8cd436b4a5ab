//! Deep trees, files that change, and `#!` lines.

use scratchkit_tests::Shell;

#[test]
fn a_deep_tree_needs_few_descriptors() {
    Shell::with(&["cp", "ls", "mkdir", "rm", "tar"]).run(
        r#"deep=$(printf 'a/%.0s' $(seq 1500)); mkdir -p "t/$deep" out; echo leaf > "t/${deep}f"; echo top > t/z
        few() { (ulimit -n 16; exec "$@"); }
        few cp -a t u; few tar -cf t.tar u; few tar -xf t.tar -C out; holds "out/u/${deep}f" leaf
        same "$(few ls -R t | tail -n 1)" f
        # Now it is deeper than any path can name.
        mv out "t/$deep"; mv u "t/$deep"; few rm -r t; names . t.tar"#,
    );
}

#[test]
fn a_file_that_changes_while_it_is_packed_is_a_failure() {
    Shell::with(&["tar"]).run(
        r#"for change in 'echo more >> db' 'echo b | dd of=db conv=notrunc; touch -d @1000 db'; do
            head -c 3000000 /dev/zero > db; touch -d @1000 db
            { tar -c db 2> said || echo $? > code; } | { head -c 1000 > /dev/null; eval "$change"; cat > /dev/null; }
            holds code 2; grep "'db': file changed as we read it" said; rm code
        done"#,
    );
}

#[test]
fn a_new_archive_takes_the_place_and_mode_of_the_old_one() {
    Shell::with(&["tar"]).run(
        r#"mkdir s; echo hi > s/a; echo old > s/real.tar; chmod 640 s/real.tar; ln -s s/real.tar link
        exits 2 "cannot enter" tar -cf link -C missing .; holds link old
        tar -cf link -C s .; test -L link; mode s/real.tar -rw-r-----; same "$(echo $(tar -tf link))" "./ ./a"
        tar -cf /dev/stdout -C s a | tar -t | grep -x a; names s a real.tar"#,
    );
}

#[test]
fn env_splits_the_one_argument_of_a_script() {
    Shell::with(&["env"]).run(
        r#"printf '#!%s\n' "$0/bin/env -S A=1 printf '<%s>' a\\_b \"\${B} c\" # note" > script; chmod +x script
        same "$(B='x y' ./script last)" "<a><b><x y c><./script><last>"
        exits 125 "not closed" env -S "'a"; exits 125 "'-v' is not supported" env -v true"#,
    );
}
