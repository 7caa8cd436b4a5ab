//! Our `sh -c`. Quoting protects any text, and what it accepts another parser of POSIX words splits the same way.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_fuzz::contains;
use scratchkit_syntax::sh::{self, Command, Refusal};

fn commands(script: &[u8], argument: &[u8]) -> Result<Vec<Command>, Refusal> {
    sh::commands(&[b"-c", b"--", script, b"name", argument], &|_| true)
}

fuzz_target!(|text: &[u8]| {
    // An argument cannot hold a zero byte.
    let Ok(quoted) = shlex::bytes::try_quote(text) else { return };
    let expected =
        Ok(vec![Command { is_exec: false, words: vec![b"run".to_vec(), text.to_vec()], redirections: Vec::new() }]);
    assert_eq!(commands(&[b"run ", &*quoted].concat(), b""), expected);
    assert_eq!(commands(br#"run "$@""#, text), expected);

    match commands(text, b"") {
        Err(refusal) => assert!(!refusal.cause().contains(&b'\n')),
        // shlex knows no `&&`, `"$@"` or redirection, and makes an empty word of a lone continued line.
        Ok(_) if [&b"&&"[..], b"$@", b"<", b">", b"\\\n"].iter().any(|part| contains(text, part)) => {}
        Ok(commands) => {
            let [Command { is_exec, words, .. }] = &commands[..] else { panic!("{commands:?}") };
            assert_eq!(shlex::bytes::split(text).unwrap()[usize::from(*is_exec)..], *words);
        }
    }
});
