//! `scratchkit-decompress` never passes a part for the whole. The e2e tests give it large files.

use scratchkit_tests::{Shell, install_runtime_program, scratch};
use std::fs;
use std::process::Command;

/// Four lines of `SELECT 1;`, from gzip, xz, zstd and pzstd.
const SAMPLES: [&str; 4] = [
    "1f8b08000000000000030b76f571750e5130b4e60ac6cb02002bd099ad28000000",
    "fd377a585a000004e6d6b4460200210116000000742fe5a3e0002700115d00299145b99e67c46f100f8b96ca633d00000000\
         0000ac359a8449fb209200012d283e4719351fb6f37d010000000004595a",
    "28b52ffd04588500005053454c45435420313b0a0100150b129cc6a384",
    "502a4d18040000001d00000028b52ffd04588500005053454c45435420313b0a0100150b129cc6a384",
];

fn samples() -> [Vec<u8>; 4] {
    SAMPLES.map(|hex| (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect())
}

/// Gives the output for a file's bytes, or the message.
fn decompressor() -> impl Fn(&[u8]) -> Result<String, String> {
    let folder = scratch();
    let program = install_runtime_program("scratchkit-decompress", folder.path());
    move |bytes| {
        fs::write(folder.path().join("dump"), bytes).unwrap();
        let output = Command::new(&program).arg("dump").current_dir(folder.path()).output().unwrap();
        match output.status.code() {
            Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
            Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
            _ => panic!("{bytes:x?}: {output:?}"),
        }
    }
}

#[test]
fn a_cut_anywhere_inside_a_part_fails() {
    let decompress = decompressor();
    for sample in samples() {
        let twice = sample.repeat(2);
        for length in 1..=twice.len() {
            let result = decompress(&twice[..length]);
            if length % sample.len() == 0 {
                assert_eq!(result, Ok("SELECT 1;\n".repeat(4 * length / sample.len())));
            } else {
                let message = result.unwrap_err();
                assert!(length < 5 || message.contains("cut short"), "{length} of {sample:x?}: {message}");
            }
        }
    }
}

#[test]
fn a_changed_byte_never_changes_the_output_unnoticed() {
    let decompress = decompressor();
    for sample in samples() {
        for (at, bits) in (0..sample.len()).flat_map(|at| [(at, 1), (at, 0x10), (at, 0xff)]) {
            let mut changed = sample.clone();
            changed[at] ^= bits;
            // Each ends with a checksum, a size or a mark.
            let may_pass = at < sample.len() - 4;
            let is_right = |output| may_pass && output == "SELECT 1;\n".repeat(4);
            assert!(decompress(&changed).ok().is_none_or(is_right), "{changed:x?}");
        }
    }
}

#[test]
fn other_data_after_the_end_fails() {
    let decompress = decompressor();
    for sample in samples() {
        let message = decompress(&[&sample[..], b"DROP TABLE a;\n"].concat()).unwrap_err();
        assert!(message.contains("other data after its end"), "{message}");
        assert!(decompress(&[&sample[..], b"\n"].concat()).is_err());
    }
}

#[test]
fn a_file_of_another_kind_is_named() {
    let shell = Shell::with(&["scratchkit-decompress"]);
    fs::write(shell.path("good"), &samples()[0]).unwrap();
    shell.run(
        r#": > empty; echo 'SELECT 1;' > plain.gz
        fails "'empty': it is empty" scratchkit-decompress empty; fails "not in gzip, xz or zstd" scratchkit-decompress plain.gz
        fails "cannot open 'no'" scratchkit-decompress no; fails "Is a directory" scratchkit-decompress .
        fails "one file" scratchkit-decompress; fails "write error" sh -c 'scratchkit-decompress good > /dev/full'"#,
    );
}
