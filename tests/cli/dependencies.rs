//! What a package manager installed gets a layer of its own, and a Spring Boot jar is cut to that end.

use crate::support::*;
use std::io::{Cursor, Read, Write};
use zip::write::SimpleFileOptions;

const MANIFEST: &str = "Manifest-Version: 1.0\r\nMain-Class: org.springframework.boot.loader.launch.JarLaun\r\n cher\r\n\
    Start-Class: a.Main\r\nSpring-Boot-Lib: BOOT-INF/lib/\r\nImplementation-Title: shop\r\n\r\n";

/// Like Spring's plug-ins, it stores the jars and compresses the rest.
fn jar(members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        let method =
            if name.ends_with(".jar") { zip::CompressionMethod::Stored } else { zip::CompressionMethod::Deflated };
        zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn boot_jar(manifest: &str, more: &[(&str, &str)]) -> Vec<u8> {
    let usual = [
        ("org/springframework/boot/loader/launch/JarLauncher.class", "loader"),
        ("META-INF/services/java.nio.file.spi.FileSystemProvider", "loader"),
        ("META-INF/MANIFEST.MF", manifest),
        ("BOOT-INF/classes/a/Main.class", "code"),
        ("BOOT-INF/lib/not-in-the-index-and-with-a-name-that-needs-another-line.jar", "last"),
        ("BOOT-INF/lib/a b.jar", "second"),
        ("BOOT-INF/lib/z.jar", "first"),
        ("BOOT-INF/classpath.idx", "- \"BOOT-INF/lib/z.jar\"\r\n- \"BOOT-INF/lib/a b.jar\"\r\n"),
    ];
    jar(&[&usual, more].concat())
}

fn project(arguments: &str, keys: &str) -> Folder {
    let folder = Folder::with(&format!(
        "config = {{ entrypoint = ['/bin/java', {arguments}], workdir = '/app' }}\n{BARE}\
        [[add]]\npath = 'java'\nto = '/bin/java'\nlayer = 'runtime'\n[[add]]\npath = 'app'\nto = '/app'\n{keys}"
    ));
    folder.write_with_mode("java", elf(THIS_MACHINE, None), 0o755);
    folder
}

fn files(built: &Built, layer: usize) -> Vec<&str> {
    let files = built.layers[layer].iter().filter(|(_, member)| !member.summary.starts_with('d'));
    files.map(|(path, _)| path.trim_start_matches('/').trim_start_matches("app/")).collect()
}

#[test]
fn installed_files_lie_below_the_application_and_outlast_a_release() {
    let installed = [
        ".venv/bin/flask",
        ".venv/lib/python3.13/site-packages/flask/static/a.css",
        ".venv/pyvenv.cfg",
        "lib/gson.jar",
        "lib/main/io.netty.jar",
        "node_modules/.pnpm/a@1/node_modules/a/index.js",
        "packages/web/node_modules/b/index.js",
        "vendor/dist-packages/c.py",
    ];
    let own = [
        ".venv/main.py",
        "build/libs/a.jar",
        "lib/a-1-SNAPSHOT.jar",
        "lib/a.js",
        "lib/shop.jar",
        "node_modules/.modules.yaml",
    ];
    let folder = project("'-cp', 'lib/*', 'a.Main'", "");
    let release = |text: &str, time: &str| {
        own.iter().for_each(|name| _ = folder.write(&format!("app/{name}"), text));
        folder.write("app/lib/shop.jar", jar(&[("a/Main.class", text)]));
        let mut build = folder.command(&["build", "--out=out"]);
        let digest = succeeded(build.env("SOURCE_DATE_EPOCH", time).output().unwrap());
        Built::read(&folder.path("out"), digest.trim())
    };
    installed.iter().for_each(|name| _ = folder.write(&format!("app/{name}"), "text"));
    let (first, second) = (release("one", "1700000000"), release("two", "1800000000"));
    assert_eq!((files(&first, 1), files(&first, 2)), (installed.to_vec(), own.to_vec()));
    assert_eq!(first.layer_digests()[1], second.layer_digests()[1]);

    let stated = project("'a.Main'", "layer = 'app'");
    assert_eq!(stated.write("app/node_modules/a.js", "").write("app/main.js", "").build().layers.len(), 2);
}

#[test]
fn the_spring_boot_jar_that_runs_is_cut() {
    for (folder_name, present) in [("lib", "other"), ("spring-boot-lib", "lib/other")] {
        let folder = project("'--add-opens', 'a/b=c', '-jar', 'shop.jar'", "");
        folder.write(&format!("app/{present}"), "").write("app/shop.jar", boot_jar(MANIFEST, &[]));
        let built = folder.build();
        assert_eq!(files(&built, 2), [present, "shop.jar"]);
        let bodies = Vec::from_iter(built.layers[1].values().map(|it| &it.body[..]).filter(|body| !body.is_empty()));
        assert_eq!(bodies.join(&b' '), b"second last first");

        let (_, small) = built.layers[2].last_key_value().unwrap();
        let (mut zip, mut texts) = (zip::ZipArchive::new(Cursor::new(&small.body)).unwrap(), String::new());
        (0..zip.len()).for_each(|index| _ = zip.by_index(index).unwrap().read_to_string(&mut texts).unwrap());
        assert!(zip.by_name("a/Main.class").is_ok() && texts.lines().all(|line| line.len() <= 72));
        let class_path = "@/z.jar @/a%20b.jar @/not-in-the-index-and-with-a-name-that-needs-another-line.jar";
        let expected = "Manifest-Version: 1.0\nImplementation-Title: shop\nMain-Class: a.Main\nClass-Path: ";
        let texts = texts.replace("\r\n ", "").replace('\r', "");
        assert_eq!(
            texts.replace("\n\n\n", "\n\n"),
            format!("{expected}{}\n\ncode", class_path.replace('@', folder_name))
        );

        let changed = folder.write("app/shop.jar", boot_jar(MANIFEST, &[("BOOT-INF/classes/b", "new")])).build();
        assert_eq!(built.layer_digests()[1], changed.layer_digests()[1]);
    }
}

#[test]
fn any_other_jar_stays_as_it_is() {
    let (runs, plain) = ("'-jar', 'shop.jar'", boot_jar(MANIFEST, &[]));
    for (arguments, keys, bytes) in [
        (runs, "layer = 'app'", plain.clone()),
        ("'-cp', 'shop.jar', 'a.Main'", "", plain.clone()),
        ("'-Djarmode=tools', '-jar', 'shop.jar'", "", plain.clone()),
        (runs, "", [b"#!/bin/java\n", &plain[..]].concat()),
        (runs, "", plain[..plain.len() - 30].to_vec()),
        (runs, "", boot_jar(&MANIFEST.replace("JarLaun", "PropertiesLaun"), &[])),
        (runs, "", boot_jar(MANIFEST, &[("META-INF/SIGNER.SF", "")])),
        (runs, "", boot_jar(MANIFEST, &[("META-INF/a", "one"), ("BOOT-INF/classes/META-INF/a", "two")])),
        (runs, "", boot_jar(MANIFEST, &[("BOOT-INF/lib/../../a.jar", "")])),
    ] {
        let built = project(arguments, keys).write("app/shop.jar", &bytes).build();
        assert_eq!(files(&built, 1), ["shop.jar"], "{arguments} {keys}");
        assert_eq!(built.layers[1].last_key_value().unwrap().1.body, bytes);
    }
}

#[test]
fn only_what_is_amiss_in_node_modules_is_reported() {
    let (folder, for_macos) = (project("'a.Main'", ""), b"\xcf\xfa\xed\xfe\x0c\0\0\x01");
    for name in ["test/a.pem", "lib/__tests__/b.pem", "config/c.pem"] {
        folder.write(&format!("app/node_modules/ssh/{name}"), private_key());
    }
    for name in ["fsevents/fsevents.node", "a/prebuilds/darwin-arm64/a.node", "b-darwin-arm64/b.node"] {
        folder.write(&format!("app/node_modules/{name}"), for_macos);
    }
    folder.write("app/node_modules/a/prebuilds/linux-x64/a.node", elf(THIS_MACHINE, None));
    let warnings = String::from_utf8(folder.command(&["build", "--out=out"]).output().unwrap().stderr).unwrap();
    assert_eq!(warnings.matches("warning:").count(), 2, "{warnings}");
    assert_mentions(&warnings, &["config/c.pem holds a private key", "b.node is built for macOS"]);

    folder.write("app/node_modules/c/build/Release/c.node", for_macos).refuse(&["c.node is built for macOS"]);
}
