//! What is read when a container starts: the arguments of the init, the launcher and `env`, `#!` lines, `${VAR}`,
//! the launcher's settings and its patterns. Zero bytes divide the input into words.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_fuzz::contains;
use scratchkit_syntax::script::Script;
use scratchkit_syntax::settings::Settings;
use scratchkit_syntax::{env, expand, init, launch, pattern};

fn check_arguments<'a>(words: &'a [&'a [u8]]) {
    let variable = |name: &[u8]| words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix(b"="));
    match init::command(words, &variable) {
        Ok(command) => assert!(!command.is_empty() && command.iter().all(|word| words.contains(word))),
        Err(refusal) => assert!(!refusal.cause().contains(&b'\n')),
    }
    let behind_dashes = [&[&b"--"[..]], words].concat();
    assert_eq!(init::command(&behind_dashes, &|_| None).unwrap(), words);
    assert_eq!(launch::request(&behind_dashes).unwrap().unwrap().words, words);
    if let Ok(Some(request)) = launch::request(words) {
        assert!(request.words.iter().all(|word| words.contains(word)));
    }
    if let Ok(request) = env::parse(words, &variable) {
        assert!(request.settings.iter().all(|setting| setting.contains(&b'=')));
    }
}

fn check_expansion(word: &[u8]) {
    let result = expand::expand(word, &|_| Some(b"value"));
    assert_eq!(result.is_ok(), expand::check(word).is_ok());
    if !contains(word, b"${") {
        assert_eq!(result.as_deref(), Ok(word));
    }
    assert_eq!(expand::expand(b"${A}", &|_| Some(word)).as_deref(), Ok(word), "a value was read again");
}

fn check_pattern(word: &[u8]) {
    assert!(pattern::fits(word, word) && pattern::fits(b"*", word));
    for spelled in pattern::alternatives(word).unwrap_or_default() {
        assert!(spelled.starts_with(b"/") && !spelled.contains(&b'{') && !spelled.contains(&b'}'));
    }
}

fuzz_target!(|input: &[u8]| {
    let words: Vec<&[u8]> = input.split(|byte| *byte == 0).collect();
    check_arguments(&words);
    check_expansion(words[0]);
    check_pattern(&words[0][..words[0].len().min(200)]);
    if let Some(Ok(script)) = Script::parse(input) {
        assert!(!script.interpreter.is_empty() && !script.interpreter.iter().any(|byte| b" \t\n\0".contains(byte)));
    }
    if let Some(file) = Settings::decode(input).map(|settings| settings.encode()) {
        assert_eq!(Settings::decode(&file).unwrap().encode(), file);
    }
});
