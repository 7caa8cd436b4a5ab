//! `grep` beside GNU's.

use crate::gnu::{compare_all, table};
use scratchkit_tests::{Seeded, install_runtime_program, required, scratch};
use std::fs;
use std::process::Command;

#[test]
fn the_flags_agree() {
    let cases = "root /etc/passwd | -vn root /etc/passwd /etc/group | -c root /etc/passwd - < /etc/group | -q root /etc/passwd
        | -hi ROOT /etc/passwd /etc/group | -H root < /etc/group | -Hh root /etc/group | nothing s/f | '' s/f | -vc . s/f
        | . s/no s/f | -s . s/no s/f | -q . s/no s/f | -qc . s/f | . s | . s/secret | -e root -e bin /etc/group | -e -x s/f
        | -- -x s/f | 'root\nbin' /etc/group | -EF a s/f | -wx root /etc/group | -Fw bin /etc/passwd | | -e | '[' s/f";
    compare_all("grep", table(cases, "022"));
}

/// With blanks between them. Each is valid anywhere.
const ATOMS: &str = r"a a a b b A c - _ 1 . \. \* \[ \\ ] , [ab] [^a] [a-c] [^A-B] []a] [^]a] [a-] [\w] [*-.] [[.a.]-c] [[=b=]]
    [[:alpha:]] [^[:alnum:]] [[:upper:][:digit:]] [[:space:]] [[:punct:]] \s \S \w \W";
const ANCHORS: &str = r"^ $ \b \B \< \>";
const REPETITIONS: &str = "* * + ? {2} {0} {1,} {2,} {,2} {1,3} *? {2}+";

fn pick(random: &mut Seeded, choices: &'static str) -> &'static str {
    random.pick(&Vec::from_iter(choices.split_whitespace()))
}

/// In the extended syntax.
fn pattern(random: &mut Seeded, depth: usize) -> String {
    let mut text = String::new();
    for _ in 0..=random.below(4) {
        match random.below(12) {
            0 => text += "|",
            // glibc's matcher, to which GNU's grep hands some patterns, is wrong about anchors in a repeated group.
            1 | 2 if depth == 0 => text += pick(random, ANCHORS),
            kind => {
                match kind {
                    3 | 4 if depth < 2 => text += &format!("({})", pattern(random, depth + 1)),
                    _ => text += pick(random, ATOMS),
                }
                if random.below(3) == 0 {
                    text += pick(random, REPETITIONS);
                }
            }
        }
    }
    text
}

fn in_basic_syntax(pattern: &str) -> String {
    pattern.chars().flat_map(|sign| "(){}|+?".contains(sign).then_some('\\').into_iter().chain([sign])).collect()
}

#[test]
fn patterns_select_the_same_lines() {
    let (folder, mut random) = (scratch(), Seeded::new(13));
    let (ours, gnu) = (install_runtime_program("grep", folder.path()), required("grep", "grep"));
    let mut lines = b"\n{1}\na{1\na)\n*a\n+a\na^b$c\n".to_vec();
    for _ in 0..300 {
        lines.extend((0..random.below(8)).map(|_| random.pick(b"aaaabbbcAB1_  -.*[]\\\t\xe9")).chain([b'\n']));
    }
    fs::write(folder.path().join("lines"), lines).unwrap();

    let odd = r"* *a ^* ^*a \(*a\) a\|*b \+a \{1\} a^b$c \(^a\) \(a$\) a$\|^b a{1 a{1,x} a) a\) \(a (a () a|| a{} a{2,1} a\{1
        a{,} a{1,2,3} [ [] [^] [a [b-a] [a-b-c] [[:a:]] [[:alpha] [:alpha:] [[:alpha:]-z] [[.ab.]] [--.] \ \d \`a a\'";
    let mut cases = Vec::new();
    for pattern in odd.split_whitespace() {
        cases.extend(["-n", "-nE", "-nF"].map(|flags| (flags.to_owned(), pattern.to_owned())));
    }
    for _ in 0..3000 {
        let (pattern, flags) = (pattern(&mut random, 0), random.pick(&["-n", "-n", "-ni", "-nx", "-nw"]));
        // glibc's matcher also gets these brackets, and with -w it misses an empty match where a longer one starts.
        let flags = if flags == "-nw" && (pattern.contains("[=") || pattern.contains("[.")) { "-n" } else { flags };
        cases.extend([(flags.to_owned(), in_basic_syntax(&pattern)), (format!("{flags}E"), pattern)]);
    }
    let (mut differences, mut selective) = (Vec::new(), 0);
    for (flags, pattern) in &cases {
        let [ours, gnu] = [ours.as_os_str(), gnu.get_program()].map(|program| {
            let mut grep = Command::new(program);
            grep.current_dir(folder.path()).env("LC_ALL", "C").args(["-a", flags, "-e", pattern, "lines"]);
            let output = grep.output().unwrap();
            (output.status.code(), output.stdout)
        });
        selective += usize::from((1..1000).contains(&gnu.1.len()));
        if ours != gnu {
            differences.push(format!("grep {flags} '{pattern}': {:?}, and GNU's {:?}", ours.0, gnu.0));
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!(selective > cases.len() / 4, "only {selective} patterns select a part of the lines");
}
