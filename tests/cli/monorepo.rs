//! Several definitions in one call, from their tests to their files. What needs a registry is in `e2e/push/release.rs`.

use crate::server::Server;
use crate::support::*;
use serde_json::{Value, json};
use std::fs;

const ALL: &str = "api api/debug.toml web";

/// Two services, of which one has a variant and a variable.
fn repository() -> Folder {
    let folder = Folder::empty();
    let service = |name: &str, text: &str| {
        format!(
            "{BARE}name = 'example.com/shop/{name}'\nplatforms = ['linux/amd64', 'linux/arm64']\n\
             add = [{{ text = '{text}', to = '/{name}' }}]\ntest = [{{ name = '{name}', files = [{{ path = '/{name}' }}] }}]\n"
        )
    };
    folder.write("api/image.toml", service("api", "{{flavour}}") + "vars.flavour = 'plain'");
    folder.write("web/image.toml", service("web", "web"));
    folder.write(
        "api/debug.toml",
        "extends = 'image.toml'\ntag-suffix = '-debug'\nadd = [{ text = 'd', to = '/debug' }]\n\
         test = [{ name = 'debug', files = [{ path = '/debug' }] }]",
    );
    folder
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn references(built: &Value) -> Value {
    built.as_array().unwrap().iter().map(|image| image["references"].clone()).collect()
}

#[test]
fn each_image_gets_files_of_its_own() {
    let folder = repository();
    let mut line = format!("build {ALL} --tag 1.1,latest --var flavour=hot --reference-file all");
    for (flag, file) in [("digest-file", "digest"), ("sbom", "a.cdx.json"), ("provenance", "p"), ("archive", "a.tar")] {
        line += &format!(" --{flag} release/{{{{name}}}}-{{{{tag}}}}/{file}");
    }
    let digests = folder.run(&words(&line));
    let read = |path: &str| fs::read_to_string(folder.path(path)).unwrap();
    let mut listed = String::new();
    for (digest, (name, tag)) in digests.lines().zip([("api", "1.1"), ("api", "1.1-debug"), ("web", "1.1")]) {
        let place = format!("release/{name}-{tag}");
        assert_eq!(read(&format!("{place}/digest")), digest);
        assert_mentions(&read(&format!("{place}/a.cdx.json")), &["CycloneDX", digest]);
        assert_mentions(&read(&format!("{place}/p")), &[&digest["sha256:".len()..]]);
        assert_eq!(folder.json(&["inspect", &format!("{place}/a.tar")])["digest"], digest);
        listed += &format!("example.com/shop/{name}@{digest}\n");
    }
    assert_eq!((read("all"), digests.lines().count()), (listed, 3));

    let said = folder.fail(&words(&format!("build {ALL} --sbom {{{{name}}}}.json")));
    assert_mentions(&said, &["--sbom names api.json for both", "api:latest-debug", "{{tag}}"]);
    assert_mentions(
        &folder.fail(&words(&format!("build {ALL} -o out --var flavor=hot"))),
        &["`flavor`", "does not use"],
    );
}

#[test]
fn references_go_to_the_images_of_their_name_and_to_all_variants_of_one_name() {
    let folder = repository();
    let build = |definitions: &'static str, tags| [words(definitions), vec!["-o", "out", "--tag", tags]].concat();
    let named = |definitions, tags| references(&folder.json(&build(definitions, tags)));
    assert_eq!(
        named("build api api/debug.toml", "a.test/x:1\nb.test/y:1\n"),
        json!([["a.test/x:1", "b.test/y:1"], ["a.test/x:1-debug", "b.test/y:1-debug"]])
    );
    assert_eq!(
        named("build api web", "example.com/shop/web:2\nexample.com/shop/api:1"),
        json!([["example.com/shop/api:1"], ["example.com/shop/web:2"]])
    );
    for (tags, cause) in
        [("a.test/x:1", "the name of none"), ("example.com/shop/api:1", "no tag is for example.com/shop/web")]
    {
        assert_mentions(&folder.fail(&build("build api web", tags)), &[cause]);
    }
    assert_mentions(
        &folder.fail(&words("build api web -o out --name a.test/x")),
        &["both api and web are a.test/x:latest"],
    );
}

#[test]
fn a_failing_test_of_one_image_leaves_every_output_as_it_was() {
    let folder = repository();
    let line = format!("build {ALL} --test --out out --reference-file all --junit report.xml");
    let digests = folder.run(&words(&line));
    assert_eq!(digests, folder.run(&words(&format!("build {ALL} --out untested"))));
    let read = |path: &str| fs::read_to_string(folder.path(path)).unwrap();
    assert_mentions(
        &read("report.xml"),
        &["tests=\"8\" failures=\"0\"", "example.com/shop/api:latest-debug linux/arm64"],
    );

    let before = (read("out/index.json"), read("all"));
    folder.write("web/image.toml", read("web/image.toml").replace("to = '/web'", "to = '/moved'"));
    let said = folder.fail(&words(&format!("{line} --var flavour=new")));
    assert_mentions(&said, &["FAIL web: web (linux/amd64)", "6 passed, 2 failed", "nothing was written"]);
    assert_eq!(before, (read("out/index.json"), read("all")));
    assert_mentions(&read("report.xml"), &["failures=\"2\""]);
    folder.fail(&words("build web --test --out new --archive new.tar"));
    assert!(!folder.path("new").exists() && !folder.path("new.tar").exists());
}

#[test]
fn an_image_without_tests_is_named_and_no_test_at_all_is_an_error() {
    let folder = repository();
    folder.write("bare/image.toml", BARE);
    let output = folder.command(&words("build web bare --test --out out")).output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["warning: bare has no tests for linux/"]);
    succeeded(output);
    assert_mentions(&folder.fail(&words("build bare --test --out other")), &["has no tests"]);
}

#[test]
fn a_layout_is_tested_and_checked_without_its_sources() {
    let folder = repository();
    folder.run(&words(&format!("build {ALL} --out out --tag 7")));
    let built = folder.run(&words(&format!("test {ALL} --platform linux/amd64 --var flavour=hot")));
    assert_eq!(
        built,
        "ok   api: api\nok   api/debug.toml: api\nok   api/debug.toml: debug\nok   web: web\n4 passed, 0 failed\n"
    );

    let web = fs::read_to_string(folder.path("web/image.toml")).unwrap();
    folder.write("web/image.toml", web.replace("text = 'web'", "path = 'gone-{{unset}}'"));
    assert_eq!(folder.run(&words(&format!("test {ALL} --platform linux/amd64 --image out"))), built);
    let wrong = folder.command(&words("test api/debug.toml --image out:example.com/shop/api:7")).output().unwrap();
    assert_eq!(wrong.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&wrong.stdout), &["FAIL debug (linux/arm64)", "2 passed, 2 failed"]);
    let output = folder.command(&words("test api web --image out:example.com/shop/api:7")).output().unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&output.stderr),
        &["has no image with the name and the `tag-suffix` of web"],
    );

    let checked = folder.json(&["check", "out"]);
    assert_eq!(checked[1]["image"], "out:example.com/shop/api:7-debug");
    assert_eq!(checked.as_array().unwrap().len(), 3);
    let output = folder.command(&words("check absent out:7-debug")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &["out:7-debug linux/arm64: errors 0"]);
}

#[test]
fn a_matrix_is_merged_image_by_image_and_only_with_every_platform() {
    let folder = repository();
    let whole = folder.json(&words(&format!("build {ALL} --out whole --tag 1.1")));
    for arch in ["amd64", "arm64"] {
        folder.run(&words(&format!("build {ALL} --out {arch} --platform linux/{arch}")));
    }
    let merged = folder.json(&words("merge amd64 arm64 --out merged --tag 1.1"));
    assert_eq!(references(&merged), references(&whole));
    assert!((0..3).all(|image| merged[image]["digest"] == whole[image]["digest"]));

    let said = folder.fail(&words("merge amd64 --out partial"));
    assert_mentions(&said, &["there is no image for linux/arm64", "--platform linux/amd64"]);
    assert_mentions(&folder.fail(&words("merge amd64 --out partial --platform linux/arm64")), &["--platform lists"]);
    assert!(!folder.path("partial").exists());
    folder.run(&words("merge amd64 --out partial --platform linux/amd64"));
}

#[test]
fn all_are_vendored_in_one_call_though_one_fails() {
    let (folder, server) = (Folder::empty(), Server::start());
    for name in ["a", "b"] {
        let (url, sum) = (server.put(&format!("/{name}"), name), sha256(name.as_bytes()));
        let to = if name == "a" { "{{place}}" } else { "/b" };
        folder.write(
            &format!("{name}.toml"),
            format!("{BARE}tags = ['{name}']\nadd = [{{ url = '{url}', sha256 = '{sum}', to = '{to}' }}]"),
        );
    }
    let output = folder.command(&words("vendor a.toml absent.toml b.toml --var place=/a")).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"a.vendor\nb.vendor\n"[..]));
    server.forget_everything();
    fs::remove_dir_all(folder.path("cache")).unwrap();
    folder.run(&words("build a.toml b.toml --var place=/a --locked --offline --out out"));
}

#[test]
fn a_layout_with_an_earlier_build_is_not_tested_by_a_guess() {
    let folder = repository();
    folder.run(&words("build api --out out"));
    folder.run(&words("build api --out out --tag 2 --var flavour=new"));
    assert_mentions(
        &folder.fail(&words("test api --image out")),
        &["both out:example.com/shop/api:latest and", "api:2"],
    );
}

#[test]
fn a_variant_with_its_parents_files_and_no_records_still_keeps_off_its_parents_tags() {
    let folder = repository();
    folder.write("api/debug.toml", "extends = 'image.toml'\ntag-suffix = '-same'");
    for arch in ["amd64", "arm64"] {
        folder.run(&words(&format!("build api/debug.toml api --out {arch} --platform linux/{arch}")));
        fs::remove_dir_all(folder.path(&format!("{arch}/scratchkit-records"))).unwrap();
    }
    let merged = folder.json(&words("merge arm64 amd64 --out merged --tag 3"));
    assert_eq!(references(&merged), json!([["example.com/shop/api:3-same"], ["example.com/shop/api:3"]]));
    let said = folder.fail(&words("merge amd64:latest arm64:latest-same --out mixed --tag 3"));
    assert_mentions(&said, &["are different variants"]);
}
