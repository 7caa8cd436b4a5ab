//! Whatever our `sh` accepts, dash runs with the same arguments and the same exit code.

use scratchkit_tests::{Seeded, install_runtime_program, required, scratch, write_executable};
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
    "%",
    "]",
    "=",
];
const SPECIAL: &[&str] =
    &["$", "$@", "$A", "`", "*", "?", "[", "~", "#", "!", "{", "}", "(", ")", ";", "&", "|", "<", ">", ":", "if", "2>"];
const STARTS: &[&str] = &["show ", "show ", "show ", "exec show ", " sh\\\now ", "'show'", "\"$@\" ", "\n", ""];
const ARGUMENTS: &[&[&str]] = &[&[], &["zero"], &["zero", "show", "", "a b", "*", "'"], &["zero", "exec", "show"]];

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
            let mut shell = Command::new(shell);
            shell
                .args(["-c", "--", &script])
                .args(arguments)
                .current_dir(&folder)
                .env_clear()
                .env("PATH", folder.path());
            let output = shell.env("A", "x y").env("HOME", "/home").output().unwrap();
            // For a command that cannot start, such as "", shells disagree about 126 and 127.
            (output.status.code().map(|code| code.min(126)), String::from_utf8(output.stdout).unwrap())
        };
        match run(ours.as_os_str()) {
            (Some(2), printed) => assert_eq!(printed, "", "{script:?} was refused after it had begun"),
            result => {
                assert_eq!(result, run(dash.get_program()), "{script:?} with {arguments:?}");
                accepted += usize::from(!result.1.is_empty());
            }
        }
    }
    assert!(accepted > 1500, "only {accepted} commands were run");
}
