//! The library, called as another program calls it.

use scratchkit_builder::{BuildOptions, Check, Definition, Observer, Rejected, Severity, Silent, Task, build};
use serde_json::json;
use std::sync::Mutex;

fn options() -> BuildOptions {
    BuildOptions { no_cache: true, created: Some(1), ..BuildOptions::default() }
}

#[derive(Default)]
struct Recorder {
    warnings: Mutex<Vec<String>>,
    /// Expected, and done.
    bytes: Mutex<[u64; 2]>,
}

impl Observer for Recorder {
    fn warn(&self, text: &str) {
        self.warnings.lock().unwrap().push(text.to_owned());
    }

    fn expect(&self, _: Task, bytes: u64) {
        self.bytes.lock().unwrap()[0] += bytes;
    }

    fn advance(&self, _: Task, bytes: u64) {
        self.bytes.lock().unwrap()[1] += bytes;
    }
}

#[test]
fn a_file_a_text_and_a_value_give_one_image_that_outlives_the_call() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("image.toml"), "add = [{ text = '{{word}}', to = '/a' }]");
    let value = json!({ "add": [{ "text": "{{word}}", "to": "/a" }] });
    let unsaved = [Definition::from_toml(text, &path), Definition::from_value(&value, &path).unwrap()];
    let [first, second] = unsaved.map(|definition| build(&definition.var("word", "hi"), &options(), &Silent).unwrap());
    std::fs::write(&path, text.replace("{{word}}", "hi")).unwrap();
    let third = build(&Definition::from_file(folder.path()), &options(), &Silent).unwrap();
    assert!(first.digest == second.digest && first.digest == third.digest);

    assert_eq!(first.open().unwrap().digest, first.digest);
    let layout = first.layout().to_owned();
    drop(first);
    assert!(!layout.exists());
}

#[test]
fn findings_and_progress_are_values() {
    let recorder = Recorder::default();
    let built = build(&Definition::from_toml("config.user = 'root'", "image.toml"), &options(), &recorder).unwrap();
    assert_eq!(
        Vec::from_iter(built.findings().map(|it| (it.check, it.severity))),
        [(Check::RootUser, Severity::Warning)]
    );
    assert_eq!(recorder.warnings.lock().unwrap().len(), 1);
    let [expected, done] = *recorder.bytes.lock().unwrap();
    assert!(expected > 0 && done == expected);
}

#[test]
fn a_failure_has_its_findings_its_line_and_its_hint() {
    let error = build(&Definition::from_toml("config.cmd = ['cp']", "image.toml"), &options(), &Silent).err().unwrap();
    assert_eq!(error.downcast_ref::<Rejected>().unwrap().findings[0].check, Check::CannotStart);
    assert_eq!(error.hint(), Some("add \"cp\" to `tools` under [runtime]"));
    assert!(error.message().starts_with("config.cmd: ") && error.details()[0].contains("image.toml:1"), "{error}");
}
