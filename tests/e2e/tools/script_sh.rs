//! Whatever `script-sh` accepts means what it means in dash, or in bash where it is bash's.

use scratchkit_tests::{Seeded, Shell, install_runtime_program, required, scratch, write_executable};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", " ", " ", "a", "b=c", "é", "-x", "''", "\"\"", "'a  $A'", "\"a'b\"", "\\ ", "\\\\", "\\$", "\\\n", "\"\\a\\\"\"", "%", "]",
    "$A", "\"$A\"", "$E", "\"$E\"", "$U", "${A}", "$S", "$V", "\"$V\"", "$1", "\"$2\"", "${3}", "$10", "$#", "$?", "$@", "\"$@\"", "$*",
    "\"$*\"", "\"a$@b\"", "\"$E$@\"", "${U:-a b}", "${E:-\"a b\"}", "${E-x}", "\"${U:-'a' \\} \"b\"}\"", "${A:+$S}", "${E+'y z'}",
    "${V:=1 2}", "\"${V=$A}\"", "${U:-${E:-$A}}", "${1+\"$@\"}", "\"${U:+x}\"", "${A:?}", "${E?no}", "${2:-d}", "\"$\"", "a#", "{", "}",
];
const DAMAGE: &[&str] = &[
    "$", "'", "\"", "\\", "\\\n", "`", "*", "[", "~", "#", "!", "{ ", " }", "(", ")", ";", "&&", "|", "<", "\n", " ",
    "=", "${", "}",
];
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "show @", "show @", "show @", "show @", "fail @", "V=@", "V=@ vars", "V=1 W=$V vars", "vars", "export V=@", "export V W", "unset V A",
    "V=2 :", "V=3 true", "set -- @", "set -e", "set +e", "set -u", "set -o errexit a", "shift", "shift 2", "true", "false", ": @", "exit",
    "exit 4", "exec show @", "V=4 exec vars", "[ \"$V\" = a ]", "[ -n $E ]", "test $# -gt 1", "[ $A = a ]", "command -v show", "command -v cd",
    "command -v none", "none", "cd sub", "cd link/..", "cd none", "show \"$PWD\"", "umask 027", "umask", "show @ >f", "show @>>f 2>&1",
    "> g show @", "cat <f", ": <none", "fail >&2", "exec >>h", "${U:?}", "$U", "\"$@\"", "show a # b",
];
const DOCUMENTS: &[&str] =
    &["cat <<E\n@\n@ \nE\n:", "cat <<-'E' | cat\n\t@ \n\tE\n:", "cat <<A; cat <<-B\n@ \nA\n\tb@ \n\tB\n:"];
#[rustfmt::skip]
const PATTERNS: &[&str] = &[
    "*", "a*", "*b*", "?", "\"\"", "-*|a", "[a-c]*", "[!a]*", "*[[:space:]]*", "$S", "\"$S\"", "\\*", "$A", "[]x]*", "[", "*[\"a-c\"]", "@",
];
const ARGUMENTS: &[&[&str]] = &[&[], &["a"], &["show", "", "a b", "-"], &["", " x "]];

struct Scripts {
    random: Seeded,
    is_file: bool,
}

impl Scripts {
    /// Each `@` that is not part of `$@` becomes some words.
    fn fill(&mut self, template: &str) -> String {
        let mut text = String::new();
        for character in template.chars() {
            if character != '@' || text.ends_with('$') {
                text.push(character);
                continue;
            }
            for _ in 0..=self.random.below(4) {
                let piece = self.random.pick(PIECES);
                text += piece;
                // Against POSIX and bash, dash makes empty fields of the blanks in a value that follows "$@" in a word.
                if piece.contains("$@") && piece.contains('"') {
                    text.push(' ');
                }
            }
        }
        text
    }

    fn command(&mut self, depth: usize) -> String {
        let inner = |scripts: &mut Self| scripts.list(depth + 1);
        let template = match self.random.below(if depth < 2 { 14 } else { 9 }) {
            0 if self.is_file => self.random.pick(DOCUMENTS),
            9 => return format!("{{ {}\n}}{}", inner(self), self.random.pick(&["", "", " >>f", " 2>&1", " | cat"])),
            10 => return format!("if {}\nthen {}\nfi", inner(self), inner(self)),
            11 => return format!("if {}\nthen :; elif fail; then :; else {}\nfi", inner(self), inner(self)),
            12 => {
                let (subject, first) =
                    (self.random.pick(&["$1", "$A", "\"$*\"", "$S", "-"]), self.random.pick(PATTERNS));
                let start = self.fill(&format!("case {subject} in {first})"));
                return format!(
                    "{start} {}\n;; ({}) show $?;; -) ;; esac",
                    inner(self),
                    self.random.pick(&PATTERNS[..16])
                );
            }
            13 => self.random.pick(&["show @ | cat", "fail | cat", "V=5 | false", "exit 5 | exit 6"]),
            _ => self.random.pick(COMMANDS),
        };
        self.fill(template)
    }

    fn list(&mut self, depth: usize) -> String {
        let mut list = self.command(depth);
        for _ in 0..self.random.below(if depth == 0 { 5 } else { 2 }) {
            list += self.random.pick(&["; ", "\n", "\n\n", " && ", " ||\n", "; ! ", " && ! "]);
            list += &self.command(depth);
        }
        list
    }

    fn next(&mut self) -> String {
        let mut script = self.list(0) + "\nshow $? \"${V-}\" \"$@\"\n";
        let at = self.random.below(script.len() * 4);
        if script.is_char_boundary(at) {
            script.insert_str(at, self.random.pick(DAMAGE));
        }
        script
    }
}

/// The exit code, the output and the files.
type Outcome = (Option<i32>, String, BTreeMap<OsString, String>);

struct Bench(tempfile::TempDir);

impl Bench {
    fn new() -> Self {
        let (folder, dash) = (scratch(), required("dash", "dash"));
        install_runtime_program("script-sh", folder.path());
        install_runtime_program("cat", folder.path());
        let show = r#"printf '<%s>' "$#" "$@"; echo"#;
        for (name, text) in [("show", show), ("fail", "exit 3"), ("vars", r#"echo "${V-no} ${W-no} ${A-no}""#)] {
            write_executable(
                &folder.path().join(name),
                format!("#!{}\n{text}", dash.get_program().display()).as_bytes(),
            );
        }
        Self(folder)
    }

    /// Nothing for a refusal.
    fn run(&self, shell: &OsStr, script: &str, is_file: bool, arguments: &[&str]) -> Option<Outcome> {
        let (file, work) = (self.0.path().join("file.sh"), self.0.path().join("work"));
        fs::create_dir_all(work.join("sub/deep")).unwrap();
        std::os::unix::fs::symlink("sub/deep", work.join("link")).unwrap();
        fs::write(&file, script).unwrap();
        let mut command = Command::new(shell);
        command.arg0("sh").current_dir(&work).env_clear().env("PATH", self.0.path());
        command.args(if is_file { vec![file.to_str().unwrap()] } else { vec!["-c", "--", script, "sh"] });
        let output = command.args(arguments).envs([("A", " x  y"), ("E", ""), ("S", "x*y")]).output().unwrap();

        // A redirection may bring a shell's own messages here, and their words differ.
        let without_messages = |bytes: &[u8]| {
            String::from_iter(
                String::from_utf8_lossy(bytes).split_inclusive('\n').filter(|line| !line.contains("sh: ")),
            )
        };
        let files = fs::read_dir(&work).unwrap().map(Result::unwrap);
        let files = files.filter_map(|it| Some((it.file_name(), without_messages(&fs::read(it.path()).ok()?))));
        let outcome = (output.status.code(), without_messages(&output.stdout), BTreeMap::from_iter(files));
        fs::remove_dir_all(&work).unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        if said.contains("Nothing was run") {
            assert_eq!(outcome, (Some(2), String::new(), BTreeMap::new()), "{script:?} was refused after it had begun");
            return None;
        }
        // A variable may bring what is not supported, and then the script ends there.
        (outcome.0 != Some(2) || !said.contains("is not supported")).then_some(outcome)
    }

    /// Whether we accept the script.
    fn compare(&self, other: &Command, script: &str, is_file: bool, arguments: &[&str]) -> bool {
        let Some(ours) = self.run(self.0.path().join("script-sh").as_os_str(), script, is_file, arguments) else {
            return false;
        };
        let theirs = self.run(other.get_program(), script, is_file, arguments);
        assert_eq!(Some(ours), theirs, "{script:?} with {arguments:?}");
        true
    }
}

#[test]
fn script_sh_agrees_with_dash() {
    let (bench, dash) = (Bench::new(), required("dash", "dash"));
    let (mut scripts, mut accepted) = (Scripts { random: Seeded::new(0xda5), is_file: false }, 0);
    for round in 0..2000 {
        scripts.is_file = round % 2 == 0;
        let (script, arguments) = (scripts.next(), scripts.random.pick(ARGUMENTS));
        accepted += usize::from(bench.compare(&dash, &script, scripts.is_file, arguments));
    }
    assert!(accepted > 1200, "only {accepted} scripts were run");
}

#[test]
fn script_sh_agrees_with_bash_on_what_is_bashs() {
    let (bench, bash, mut random) = (Bench::new(), required("bash", "bash"), Seeded::new(0xba5));
    #[rustfmt::skip]
    let starts = [
        "echo ", "echo -n ", "echo -e ", "echo -ne -E ", "echo -- ", "echo -ex ", "printf ", "printf -- ", "printf '%s-%s|' ",
        "printf '%d,' ", "cat <<< ''", "show &>f ", "show &>>f ", "[ a == ", "set -o pipefail; fail | true ", "set -eo pipefail; ! fail | true ",
    ];
    #[rustfmt::skip]
    let pieces = [
        " ", " ", "a", "7", "010", "0x1f", " -3", "+", "\"$A\"", "$A", "''", "%s", "%d", "%%", "' ]'", " ]", r"'\n'", r"'\t'", r"'\\'", r"'\c'",
        r"'\0101'", r"'\101'", r"'\x4'", r"'\x'", r"'\u0041 '", r"'\e'", r"'\q'", r#"'\"'"#, r"\'",
    ];
    let mut accepted = 0;
    for _ in 0..1000 {
        let mut script = random.pick(&starts).to_owned();
        (0..=random.below(5)).for_each(|_| script += random.pick(&pieces));
        accepted += usize::from(bench.compare(&bash, &format!("{script}\nshow $?\n"), true, &[]));
    }
    assert!(accepted > 700, "only {accepted} scripts were run");
}

#[test]
fn as_pid_1_script_sh_passes_a_stop_on_and_starts_nothing_more() {
    required("unshare", "util-linux");
    required("pgrep", "procps");
    Shell::with(&["script-sh"]).run(
        r#"await() { tries=0; until "$@"; do test $((tries += 1)) -lt 1200; sleep 0.05; done; }
        echo 'trap "touch $1.stopped; exit $2" TERM; touch $1.ready; while :; do sleep 0.05; done' > server
        stop() {
            rm -f a.* b.*; unshare --pid --fork --kill-child script-sh -c "$1; touch later" & parent=$!
            for name in $3; do await test -e $name.ready; done
            kill -TERM "$(pgrep -P $parent)"; code=0; wait $parent || code=$?
            same $code $2; test ! -e later; for name in $3; do test -e $name.stopped; done
        }
        stop 'sh server a 0' 143 a
        stop 'sh server a 5 || touch later' 5 a
        stop 'sh server a 0 | sh server b 0' 143 'a b'"#,
    );
}
