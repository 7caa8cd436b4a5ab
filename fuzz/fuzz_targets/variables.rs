//! `{{name}}` in a definition. A value arrives as it was given, and `{{{{` protects any text.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_definition::{Files, Shipped, Vars};
use scratchkit_oci::Platform;
use std::path::Path;

/// The label `text` of a definition in which the variables `a` and `b` are `declared`, and `given` is from `--var`.
fn expand(text: &str, declared: [&str; 2], given: &str) -> Option<String> {
    let [text, a, b] = [text, declared[0], declared[1]].map(toml::Value::from);
    let definition = format!("config.labels.text = {text}\nvars.a = {a}\nvars.b = {b}\nvars.given = ''");
    let files = Files::from_text(&definition, Path::new("/image.toml"), Shipped(&[])).ok()?;
    let vars = Vars::from([("given".to_owned(), given.to_owned())]);
    files.read::<()>(&[], &vars, Platform::Amd64).ok()?.0.config.labels.remove("text")
}

fuzz_target!(|input: &str| {
    let mut lines = input.splitn(3, '\n');
    let [text, a, b] = [(); 3].map(|()| lines.next().unwrap_or_default());
    // These may form circles, or grow without end.
    let expanded = expand(text, [a, b], "");
    if !text.contains("{{") {
        assert_eq!(expanded.as_deref(), Some(text));
    }
    assert_eq!(expand("{{given}}", ["", ""], input).as_deref(), Some(input));
    assert_eq!(expand("{{ a }}", [&input.replace("{{", "{{{{"), ""], "").as_deref(), Some(input));
});
