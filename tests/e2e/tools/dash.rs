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
            let (mut shell, files) = (Command::new(shell), tempfile::tempdir_in(&folder).unwrap());
            shell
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
                .map(|file| (file.file_name(), std::fs::read(file.path()).unwrap()));
            let has_begun = String::from_utf8_lossy(&output.stderr).contains("cannot open");
            (
                (code, String::from_utf8(output.stdout).unwrap(), std::collections::BTreeMap::from_iter(written)),
                has_begun,
            )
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
