//! What `cp`, `ln` and `mkdir` promise beyond GNU's. The e2e tests compare the rest with GNU.

use scratchkit_tests::Shell;
use std::fs;
use std::os::unix::fs::{FileExt, MetadataExt, symlink};

fn run(script: &str) {
    Shell::with(COPY).run(script);
}

const COPY: &[&str] = &["cp", "ln", "mkdir"];

#[test]
fn programs_are_small_and_static() {
    for name in ["cp", "ln", "mkdir"] {
        let elf = scratchkit_embed::program(name, std::env::consts::ARCH).unwrap().bytes;
        assert!(elf.len() <= 96 << 10, "{name} has {} bytes", elf.len());
        let number = |at: usize| usize::from(u16::from_le_bytes([elf[at], elf[at + 1]]));
        let segments: Vec<usize> = (0..number(56)).map(|index| number(number(32) + index * number(54))).collect();
        let (load, dynamic, interpreter) = (1, 2, 3);
        assert!(segments.contains(&load) && !segments.contains(&dynamic) && !segments.contains(&interpreter), "{name}");
    }
}

#[test]
fn init_containers_can_run_twice() {
    run(r#"echo 1 > argocd; chmod 755 argocd; mkdir -p shared run/argocd plugins
        for round in 1 2; do
            echo $round > argocd
            cp -n argocd shared/argocd-dex; cp --update=none argocd shared/argocd; cp argocd plugins
            cp argocd run/argocd/argocd && ln -sf "$PWD/run/argocd/argocd" run/argocd/argocd-cmp-server
        done
        holds shared/argocd-dex 1; holds shared/argocd 1; holds plugins/argocd 2; holds run/argocd/argocd-cmp-server 2
        mode plugins/argocd -rwxr-xr-x; names run/argocd argocd argocd-cmp-server
        fails "File exists" ln -s argocd run/argocd/argocd-cmp-server"#);
}

#[test]
fn update_follows_current_coreutils() {
    run(r#"echo new > a; echo old > b; touch -t 200101010000 a
        cp --update=none a b; cp -u a b; cp -n --update=all a b; cp -nf a b
        fails "not replacing 'b'" cp --update=none-fail a b; holds b old
        cp --update=none --update=all a b; holds b new"#);
}

#[test]
fn bad_command_lines_are_refused_by_name() {
    run(r#"echo 1 > a
        fails "'-i' is not supported" cp -ri a b; fails "'--backup' is not supported" cp a b --backup=t
        fails "'--rec' is not" cp --rec a b; fails "'--' is not" cp --=x a b; fails "'-r' is not" ln -sr a b
        fails "'-t' needs a value" cp a -t; fails "'--force' takes no value" cp --force=yes a b
        fails "'context' is not" cp --preserve=context a b; fails "not 'some'" cp --update=some a b
        fails "invalid mode '0999'" cp --mode 0999 a b; fails "invalid mode ''" mkdir -m '' b
        fails "'x\\012y'" cp "$(printf 'x\ny')" b; names . a
        cp -- a -v; holds ./-v 1; fails "write error" sh -c 'cp -v a b > /dev/full'"#);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_readers_keep_the_old_one() {
    run("echo new > a; echo old > b; chmod 640 b; ln -s b link; exec 3< b
        cp a link; holds b new; mode b -rw-r-----; test -L link; same \"$(cat <&3)\" old; names . a b link");
}

#[test]
fn a_running_program_is_replaced() {
    // Opening the pipe for writing returns once the program runs and reads it.
    run(r#"cp ../bin/cp program; mkfifo pipe; ./program pipe out & exec 3> pipe
        cp ../bin/ln program; echo done >&3; exec 3>&-; wait $!
        cmp program ../bin/ln; holds out done"#);
}

#[test]
fn a_kill_leaves_no_half_file() {
    // More than a pipe holds, so part of it has been copied when head returns.
    run(r#"echo old > existing; mkfifo pipe
        for name in existing fresh; do
            cp pipe $name & exec 3> pipe; head -c 3000000 /dev/zero >&3
            kill -9 $!; wait $! || :; exec 3>&-
        done
        holds existing old; test ! -e fresh"#);
}

#[test]
fn a_failed_read_is_a_failure_and_changes_nothing() {
    run(r#"echo old > b; fails "error reading '/proc/self/mem'" cp /proc/self/mem b; holds b old; names . b"#);
}

#[test]
fn streams_are_written_in_place() {
    run(r#"printf abc > a; same "$(cp a /dev/stdout)" abc
        : > log; ln log alias; cp a /dev/stdout > log; holds alias abc
        mkfifo pipe; cat pipe > out & cp -p a pipe; wait $!; holds out abc; test -p pipe
        fails "No space left" cp a /dev/full
        cp /proc/version version; holds version "$(cat /proc/version)"; test -s version"#);
}

#[test]
fn holes_stay_holes() {
    let shell = Shell::with(COPY);
    let sparse = fs::File::create(shell.path("a")).unwrap();
    sparse.write_all_at(b"middle", 5 << 20).unwrap();
    sparse.write_all_at(b"later", 9 << 20).unwrap();
    sparse.set_len(16 << 20).unwrap();
    shell.run("cp a b; cmp a b");
    assert!(fs::metadata(shell.path("b")).unwrap().blocks() <= sparse.metadata().unwrap().blocks() + 2048);
}

#[test]
fn mode_applies_to_files_only() {
    run("mkdir -p s/d; echo 1 > s/d/key; echo 0 > old
        cp --mode=0600 s/d/key old; mode old -rw-------; cp --mode 666 s/d/key new; mode new -rw-rw-rw-
        cp -a --mode=u+x,go= s t; mode t/d/key -rwx------; mode t/d drwxr-xr-x");
}

#[test]
fn only_the_right_digest_changes_the_destination() {
    run(r#"printf abc > good; printf abd > bad; echo old > b
        fails "expected $ABC" cp --sha256 $ABC bad b; fails mismatch cp --sha256 $ABC bad fresh
        fails mismatch cp -n --sha256 $ABC good b; holds b old; names . b bad good
        for source in bad /dev/stdin; do same "$(cat bad | cp --sha256 $ABC $source /dev/stdout)" ""; done
        same "$(cat good | cp --sha256 $ABC /dev/stdin /dev/stdout)" abc
        cp --sha256 "$(printf 'sha256:%s\r' $ABC | tr a-z A-Z)" good b; holds b abc; cp -n --sha256 $ABC good b
        mkdir d; ln -s bad link
        fails "one file" cp --sha256 $ABC good bad d; fails "not copied as a file" cp -r --sha256 $ABC d e
        fails "not copied as a file" cp -P --sha256 $ABC link e; fails "64 hex" cp --sha256= good e"#);
}

#[test]
fn a_folder_is_not_copied_into_itself() {
    run(r#"mkdir -p a/b; echo 1 > a/f; ln -s a/b deep
        for to in a a/b a/new deep; do fails "into itself" cp -r a $to; done; names a b f; names a/b
        mkdir s; ln -s ../t s/out; fails "into itself" cp -rL s t; names t"#);
}

#[test]
fn a_volume_becomes_plain_files() {
    run("mkdir -p v/..1/nested/deep v/mounted; cd v; echo 1 > ..1/key; echo 2 > ..1/nested/deep/key; echo 3 > ..1/.dot
        echo 4 > mounted/key; chmod 440 ..1/key; chmod 1777 .; ln -s ..1 ..data; ln -s ..data/key ..data/nested ..data/.dot .
        cd ..; cp --from-volume v out; names out .dot key mounted nested; same \"$(find out -type l)\" ''
        holds out/key 1; holds out/nested/deep/key 2; holds out/.dot 3; holds out/mounted/key 4
        mode out/key -r--r-----; mode out drwxr-xr-x
        cp -af --from-volume --mode 600 v/. out; mode out/key -rw-------; names out .dot key mounted nested");
}

#[test]
fn a_changing_volume_is_copied_as_one_version() {
    let shell = Shell::with(COPY);
    let publish = |version: u32| {
        let folder = shell.path(&format!("v/..{version}"));
        fs::create_dir_all(&folder).unwrap();
        (0..20).for_each(|key| fs::write(folder.join(key.to_string()), format!("{version}\n")).unwrap());
        symlink(folder.file_name().unwrap(), shell.path("v/..data_tmp")).unwrap();
        fs::rename(shell.path("v/..data_tmp"), shell.path("v/..data")).unwrap();
    };
    publish(0);
    std::thread::scope(|scope| {
        let copies = scope.spawn(|| {
            shell.run(
                r#"round=0; while [ $((round += 1)) -le 60 ]; do
                    cp --from-volume v $round; same "$(sort $round/* | uniq -c | awk '{print $1}')" 20
                done"#,
            );
        });
        for version in (1..).take_while(|_| !copies.is_finished()) {
            publish(version);
            fs::remove_dir_all(shell.path(&format!("v/..{}", version - 1))).unwrap();
            // However loaded the machine, a copy must not meet a hundred versions.
            if version % 40 == 0 {
                let made = || fs::read_dir(shell.path("")).unwrap().count();
                let before = made();
                while made() == before && !copies.is_finished() {
                    std::thread::yield_now();
                }
            }
        }
    });
}
