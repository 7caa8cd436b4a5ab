//! The small tools beside GNU's.

use crate::gnu::{compare_all, table};
use crate::gnu_tree;
use scratchkit_tests::{Shell, Snapshot, required};

#[test]
fn rm_agrees() {
    let cases =
        "| s/f | s/no | -f s/no | -f | s/tree | -d d/empty | -d s/tree | -r s/tree | -rf s d | -rv d/empty s/f | s/link
        | -r s/tolink | -r s/tree/. | -r s/tree/.. | -f s/f/ | s/no s/f | -r s/odd | '' | -f '' | -f s/tree/ro/f";
    compare_all("rm", table(cases, "022"));
}

#[test]
fn cat_agrees() {
    compare_all(
        "cat",
        table("s/f | s/f s/no s/x | s | s/secret | - s/link < s/x | < s/f | -u s/f | s/f >> s/f", "022"),
    );
}

#[test]
fn ls_agrees() {
    let cases = "| s | -a s | -A s/tree | s/f s d | s/no | s/no s/f | -d s d | -R s | -r s | -t s | -S s/tree/ro | s/tolink
        | -d s/tolink | s/dangling | -L s/dangling | -l s/odd/f s/odd/pipe | -n s/tree/ro | -lh s/suid s/link | -ld s/odd
        | -lL s/link | -l s/tolink | -1 s/odd";
    compare_all("ls", table(cases, "022"));
}

#[test]
fn test_agrees() {
    let paths = "s s/f s/x s/ro s/secret s/link s/dangling s/odd/pipe /dev/null s/no ''".split(' ');
    let files = paths.flat_map(|path| "edfrwxsLhpcbSnz".chars().map(move |flag| (format!("-{flag} {path}"), "022")));
    let others =
        "| '' | a | -d | ! | ! a | ! -d s | a = a | a != a | ! a = b | 1 -lt 2 | -1 -ge +1 | 1 -eq x | \\( a \\)
        | s/x -nt s/f | s/no -ot s/f | s/link -ef s/f | = = = | -d s s";
    compare_all("test", files.chain(table(others, "022")));
}

#[test]
fn id_and_env_agree() {
    compare_all("id", table("| -u | -g | -G | -un | -gn | -Gn | -ug | -n", "022"));
    compare_all(
        "env",
        table("-i | -i A=1 B= A=2 | - A=1 | -i0 A=1 | -u A -C s /bin/cat f | s/f | no | -C no /bin/true", "022"),
    );
}

#[test]
fn cut_agrees() {
    let cases =
        "-d: -f1-2 /etc/passwd | -d : -f 7,1,3- < /etc/passwd | -c -3,5 s/f s/no s/x | -b 2-4,3-6 - < /etc/passwd
        | -f2 s/f | -sf2 s/f | -d '' -f1 s/f | -d: -f '1 3' /etc/group | -d: -f99 /etc/group | s/f | -f0 s/f | -f3-1 s/f
        | -f- s/f | -f1, s/f | -f1 -c1 s/f | -c1 -d: s/f | -c1 -s s/f | -d ab -f1 s/f | -c1 s | -c1 s/secret";
    compare_all("cut", table(cases, "022"));
}

#[test]
fn date_agrees() {
    let gnu = required("date", "coreutils").get_program().display().to_string();
    assert!(std::path::Path::new("/usr/share/zoneinfo/Asia/Kathmandu").exists(), "install the package `tzdata`");
    let specifiers = "aAbBcCdDeFgGhHIjklmMnNpPrRsStTuUVwWxXyYzZ%".chars().map(|letter| format!("%{letter} "));
    let all = specifiers.collect::<String>() + "%:z %3N %-d %_m %0e %-j %^a %^B";
    Shell::with(&["date"]).run(&format!(
        r#"export LC_ALL=C
        agree() {{ same "$(date "$@" 2>&1)" "$({gnu} "$@")"; }}
        agree -d @0
        for zone in '' UTC Europe/Berlin :America/St_Johns /usr/share/zoneinfo/Asia/Kathmandu Australia/Lord_Howe \
            JST-9 '<-03>3' CET-1CEST,M3.5.0,M10.5.0/3; do
            export TZ="$zone"
            for time in 0 951825600 1711846799 1711846800 4118083200; do agree -d @$time '+{all}'; done
            for flags in '' -u -R -uR -I -Ih -Iminutes -uIseconds --iso-8601=ns +; do agree -d @1720000000 $flags; done
        done
        # The turn of the year, in each of the fourteen calendars.
        for year in $(seq 2000 2028); do for day in -3 -2 -1 0 1 2 3; do
            agree -d @$(($({gnu} -d $year-01-01 +%s) + day * 86400)) '+%F %G %g %V %U %W %j'
        done; done"#
    ));
}

/// Each packs, and the other unpacks.
#[test]
fn tar_exchanges_archives_with_gnu_tar() {
    let shell = Shell::with(&["tar"]);
    gnu_tree::build(&shell.path("from"), 0);
    let gnu = required("tar", "tar").get_program().display().to_string();
    let long = "n".repeat(200);
    shell.run(&format!("mkdir -p from/{long}/{long}; seq 90000 > from/{long}/{long}/é; ln -s {long}/{long} from/far"));
    let original = Snapshot::of(&shell.path("from"));
    for (pack, unpack) in [
        ("tar cf".to_owned(), format!("{gnu} xf")),
        ("tar czf".to_owned(), format!("{gnu} -xzf")),
        (format!("{gnu} cf"), "tar -xf".to_owned()),
        (format!("{gnu} --format=pax -czf"), "tar -zxvf".to_owned()),
    ] {
        shell.run(&format!(
            r#"rm -rf to; mkdir to; {pack} - -C from . | {unpack} - -C to
            same "$(stat -c '%Y %h' to/s/tree to/s/tree/h2)" "$(stat -c '%Y %h' from/s/tree from/s/tree/h2)""#
        ));
        original.assert_matches(&shell.path("to"));
    }
}

/// As for `kubectl cp` into a container that runs as root and has dropped its capabilities.
#[test]
fn tar_keeps_the_files_whose_owner_it_may_not_set() {
    scratchkit_tests::Shell::with(&["tar"]).run(
        r#"
        mkdir -p from/d to; echo one > from/d/a; ln -s a from/d/link; chown -hR 77:77 from/d; chmod 4755 from/d/a
        tar -cf a.tar -C from d
        exits 2 "kubectl cp --no-preserve" setpriv --bounding-set=-all tar -xf a.tar -C to
        holds to/d/link one; mode to/d/a -rwxr-xr-x; mode to/d drwxr-xr-x; names to/d a link
        tar -xf a.tar -C to; mode to/d/a -rwsr-xr-x; same "$(stat -c %u to/d to/d/a to/d/link | uniq)" 77"#,
    );
}
