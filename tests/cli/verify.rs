use crate::support::*;
use serde_json::{Value, json};
use std::fs;

const DEFINITION: &str = "runtime.init = false\nvars.version = '1'\nconfig.annotations = { team = 'a' }\n\
                          add = [{ path = 'app', to = '/app' }, { text = '{{version}}', to = '/version' }]";

fn released(flags: &[&str]) -> (Folder, String) {
    let folder = Folder::with(DEFINITION);
    let mut build = folder.write("app", "one").command(&["build", "--out", "out", "--archive", "app.tar"]);
    let digest = succeeded(build.args(flags).env("SOURCE_DATE_EPOCH", "1700000000").output().unwrap());
    (folder, digest)
}

#[track_caller]
fn mismatch(folder: &Folder, arguments: &[&str]) -> (String, Value) {
    let [text, json] = [&[][..], &["--json"]].map(|flags| {
        let output = folder.command(&[&["verify", "."], arguments, flags].concat()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    });
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["verified"], false);
    (text, json)
}

#[test]
fn an_entry_may_choose_its_layers_level_and_the_flags_win() {
    let text: String = (0..20_000u64).map(|number| format!("{} ", number * number % 9973)).collect();
    let layers = |key: &str, flags: &[&str]| {
        let folder = Folder::with(&format!("add = [{{ path = 'app', to = '/app'{key} }}]"));
        succeeded(folder.write("app", &text).command(&["build", "--out", "out"]).args(flags).output().unwrap());
        succeeded(folder.command(&["verify", ".", "out"]).output().unwrap());
        let report = succeeded(folder.command(&["inspect", "out"]).output().unwrap());
        Vec::from_iter(report.lines().filter(|line| line.starts_with("layer")).map(str::to_owned))
    };
    let (plain, own, by_flag) = (layers("", &[]), ", compression-level = 12", ["--compression-level", "12"]);
    assert_eq!(layers(own, &[]), [&plain[..2], &layers("", &by_flag)[2..]].concat());
    assert_ne!(layers(own, &[]), plain);
    for flags in [["--compression-level", "1"], ["--compression", "zstd"]] {
        assert_eq!(layers(own, &flags), layers("", &flags));
    }
    Folder::with("add = [{ text = '', to = '/a', compression-level = 13 }]")
        .refuse(&["levels 1 to 12", "image.toml:1"]);
}

#[test]
fn a_rebuild_adopts_the_platforms_the_time_and_the_annotations_of_flags() {
    let (folder, digest) = released(&["--platform", "linux/amd64,linux/arm/v7", "--image-revision", "abc"]);
    for image in ["out", "app.tar"] {
        let output = folder.command(&["verify", "image.toml", image]).output().unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["the time 2023-11-14T22:13:20Z", "revision=abc"]);
        assert_eq!(succeeded(output), digest);
    }
    let one = folder.json(&["verify", ".", "out", "--platform", "linux/arm/v7"]);
    assert_eq!([&one["verified"], &one["platforms"]], [&json!(true), &json!(["linux/arm/v7"])]);
    assert_mentions(&folder.fail(&["verify", ".", "out", "--platform", "linux/s390x"]), &["it has linux/amd64"]);
    assert_eq!(folder.command(&["verify", "out"]).output().unwrap().status.code(), Some(2));

    let (folder, digest) = released(&["--annotation", "team=b"]);
    assert_eq!(folder.run(&["verify", ".", "out"]), digest);
}

#[test]
fn a_rebuild_adopts_the_compression_and_leaves_the_layer_cache_alone() {
    for flags in [&["--compression", "zstd", "--compression-level", "9"][..], &["--compression-level", "1"]] {
        let (folder, digest) = released(flags);
        fs::remove_dir_all(folder.path("cache")).unwrap();
        assert_eq!(folder.run(&["verify", ".", "out"]), digest);
        assert_eq!(folder.run(&["verify", ".", "app.tar"]), digest);
        fs::remove_dir_all(folder.path("out/scratchkit-records")).unwrap();
        assert_eq!(folder.run(&[&["verify", ".", "out"], &flags[flags.len() - 2..]].concat()), digest);
        assert_mentions(&mismatch(&folder, &["out"]).0, &["the same settings and files", "compression level"]);
        assert!(!folder.path("cache").exists());
    }
}

#[test]
fn a_mismatch_shows_the_diff_and_only_the_input_that_differs() {
    let (folder, _) = released(&[]);
    let (text, json) = mismatch(folder.write("app", "two"), &["out"]);
    assert_mentions(&text, &["~ /app: content", "inputs\n  ~ path app to /app (linux/"]);
    let [input] = &json["causes"]["inputs"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!([&input["a"], &input["b"]], [&sha256(b"one"), &sha256(b"two")]);
    assert!(!text.contains("builder"), "{text}");
    assert_mentions(&mismatch(&folder, &["app.tar"]).0, &["~ /app: content", "~ path app to /app (linux/"]);
    assert_mentions(
        &mismatch(folder.write_with_mode("app", "one", 0o755), &["out"]).0,
        &["0644 -> 0755", "no recorded"],
    );
    fs::remove_dir_all(folder.path("out/scratchkit-records")).unwrap();
    assert_mentions(&mismatch(&folder, &["out"]).0, &["has no provenance"]);
}

#[test]
fn what_the_definition_or_a_variable_sets_is_not_adopted() {
    let (folder, digest) = released(&["--var", "version=2"]);
    assert_mentions(&mismatch(&folder, &["out"]).0, &["only A was built with --var version"]);
    assert_mentions(&mismatch(&folder, &["out", "--var", "version=3"]).0, &["may differ: version"]);
    assert_eq!(folder.run(&["verify", ".", "out", "--var", "version=2"]), digest);
    for other in ["team = 'b'", ""] {
        folder.write("image.toml", DEFINITION.replace("team = 'a'", other));
        assert_mentions(&mismatch(&folder, &["out", "--var", "version=2"]).0, &["annotation team: a", "~ image.toml"]);
    }
}

#[test]
fn another_builder_is_named_as_the_cause() {
    // Stands for a builder that writes other bytes for the same inputs.
    let (folder, digest) = released(&[]);
    folder.write_with_mode("app", "one", 0o755);
    let path = format!("out/scratchkit-records/{}", &digest.trim_end()[7..]);
    let mut record: Value = serde_json::from_slice(&fs::read(folder.path(&path)).unwrap()).unwrap();
    record["rustc"] = "rustc 1.0.0".into();
    let (text, _) = mismatch(folder.write(&path, record.to_string()), &["out"]);
    assert_mentions(&text, &["builder\n  ~ rustc: rustc 1.0.0 -> rustc 1.", "a different builder is the likely cause"]);
}

#[test]
fn another_compiler_of_a_program_is_named() {
    let folder = Folder::with(&format!("{BARE}add = [{{ path = 'app', to = '/app' }}]"));
    let compile = |compiler: &str| {
        let source = format!("#ident \"{compiler}\"\nvoid _start(void) {{}}");
        scratchkit_tests::compile_c("cc", &source, &folder.path("app"), &["-static", "-nostdlib"]);
    };
    compile("older 1");
    folder.build();
    compile("newer 2");
    assert_mentions(&mismatch(&folder, &["out"]).0, &["older 1 -> ", "newer 2", "a different compiler built"]);
}

#[test]
fn a_layout_with_the_right_digest_and_a_wrong_layer_is_not_verified() {
    let folder = Folder::with(DEFINITION);
    let built = folder.write("app", "one").build();
    folder.write(&format!("out/blobs/{}", built.layer_digests()[1].as_str().unwrap().replace(':', "/")), "other");
    assert_mentions(&folder.fail(&["verify", ".", "out"]), &["is damaged"]);
}
