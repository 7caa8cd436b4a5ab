//! Whatever our `sh` accepts, dash runs with the same arguments and the same exit code.

use scratchkit_tests::{Seeded, install_runtime_program, required, scratch, write_executable};
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Pieces that the splitter knows, and pieces that a shell treats specially.
const KNOWN: &[&str] = &[
    " ",
    " ",
    " ",
    "\t",
    "a",
    "b=c",
    "é",
    "-x",
    "''",
    "\"\"",
    "'",
    "\"",
    "\\",
    "\\\\",
    "\\\n",
    "\\ ",
    "'a  b'",
    "\"a'b\"",
    "\"\\a\\\"\"",
    "\"$@\"",
    " \"$@\" ",
    " && show ",
    " && fail ",
    "&&",
    " && exec show ",
    "exec ",
    "\n",
    "\r",
    " >f",
    " >> f ",
    " 2>&1",
    " >&2 ",
    "%",
    "]",
    "=",
];
const SPECIAL: &[&str] =
    &["$", "$@", "$A", "`", "*", "?", "[", "~", "#", "!", "{", "}", "(", ")", ";", "&", "|", "<", ">", ":", "if", "2>"];
const STARTS: &[&str] = &["show ", "show ", "show ", "exec show ", " sh\\\now ", "'show'", "\"$@\" ", "\n", ""];
const ARGUMENTS: &[&[&str]] = &[&[], &["sh"], &["sh", "show", "", "a b", "*", "'"], &["sh", "exec", "show"]];

/// A redirection may bring a shell's own message here. It comes last, and its words differ.
fn without_message(bytes: &[u8]) -> String {
    str::from_utf8(bytes).unwrap().split("sh: ").next().unwrap().to_owned()
}

#[test]
fn the_splitter_agrees_with_dash() {
    let folder = scratch();
    let (ours, dash) = (install_runtime_program("sh", folder.path()), required("dash", "dash"));
    let show = format!("#!{}\nprintf '<%s>' \"$#\" \"$@\"\n", dash.get_program().display());
    write_executable(&folder.path().join("show"), show.as_bytes());
    write_executable(&folder.path().join("fail"), format!("{show}exit 3").as_bytes());

    let (mut random, mut accepted) = (Seeded::new(0xda5), 0);
    for _ in 0..6000 {
        let mut script = random.pick(STARTS).to_owned();
        for _ in 0..random.below(9) {
            let pieces = if random.below(8) == 0 { SPECIAL } else { KNOWN };
            script += random.pick(pieces);
        }
        let arguments = random.pick(ARGUMENTS);
        let run = |shell: &std::ffi::OsStr| {
            let (mut shell, files) = (Command::new(shell), tempfile::tempdir_in(&folder).unwrap());
            shell
                .arg0("sh")
                .args(["-c", "--", &script])
                .args(arguments)
                .current_dir(&files)
                .env_clear()
                .env("PATH", folder.path());
            let output = shell.env("A", "x y").env("HOME", "/home").output().unwrap();
            // For a command that cannot start, such as "", shells disagree about 126 and 127.
            let code = output.status.code().map(|code| code.min(126));
            let written = std::fs::read_dir(&files)
                .unwrap()
                .map(|file| file.unwrap())
                .map(|file| (file.file_name(), without_message(&std::fs::read(file.path()).unwrap())));
            let has_begun =
                [&output.stdout, &output.stderr].iter().any(|it| String::from_utf8_lossy(it).contains("cannot open"));
            ((code, without_message(&output.stdout), std::collections::BTreeMap::from_iter(written)), has_begun)
        };
        match run(ours.as_os_str()) {
            ((Some(2), printed, files), false) => {
                assert!(printed.is_empty() && files.is_empty(), "{script:?} was refused after it had begun")
            }
            (result, _) => {
                assert_eq!(result, run(dash.get_program()).0, "{script:?} with {arguments:?}");
                accepted += usize::from(!result.1.is_empty());
            }
        }
    }
    assert!(accepted > 1500, "only {accepted} commands were run");
}
