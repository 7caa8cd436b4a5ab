//! `builtin:node`, and an Express application with a native add-on on it.

use super::runtime::*;
use scratchkit_tests::{DockerLike, Project, Succeed, builder_with_kept_cache, required};
use std::fs;

const DEFINITION: &str = "extends = 'builtin:node'
    name = 'localhost/node-application'
    config.entrypoint = ['node', '/app/main.js']
    add = [{ path = '.', to = '/app' }]\n";
/// bcrypt has builds for several platforms, and for musl.
const PACKAGE: &str = r#"{"dependencies": {"express": "4.21.2", "bcrypt": "6.0.0", "semver": "7.6.3"}}"#;
const MAIN: &str = include_str!("node/main.js");

#[test]
fn express_serves_a_request_as_npm_and_pnpm_install_it() {
    let (lock, sandbox) = (shipped("node", 46), sandbox_with_tls_server());
    let docker = DockerLike::docker(&sandbox);
    let application = |trust: &str, install: &[&str]| {
        let project = Project::new(&format!("{DEFINITION}{trust}"));
        for (name, text) in [("image.lock", &lock[..]), ("package.json", PACKAGE), ("main.js", MAIN)] {
            project.write(name, text);
        }
        project.write("ca.crt", fs::read(sandbox.path().join("ca.crt")).unwrap());
        let install_again = || {
            fs::remove_dir_all(project.path().join("node_modules")).unwrap();
            npm(&project).args(install).succeed();
        };
        // pnpm lays the files out differently while it has no lock file.
        npm(&project).args(install).succeed();
        install_again();
        let before = build(&project);
        let report = builder_with_kept_cache().args(["check", "--json"]).arg(&before.layout).json();
        assert_eq!(report["images"][0]["findings"], serde_json::json!([]), "{report}");

        install_again();
        project.write("main.js", MAIN.replace("first", "second"));
        let after = build(&project);
        assert_small_push(&before, &after);
        (project, after)
    };

    let (project, image) = application("launch.trust = ['/certs']", &["install"]);
    crate::sbom::assert_conforms(&image);
    let mount = format!("--volume={}/ca.crt:/certs/ca.crt:ro", sandbox.path().display());
    assert_eq!(page(&sandbox, &docker, &image, &[]), "second true nonroot 1.2.3 refused");
    assert_eq!(page(&sandbox, &docker, &image, &[&mount]), "second true nonroot 1.2.3 trusted");
    assert_inherited_tests_pass(&project);

    let (_, image) = application("system.extra-ca = ['ca.crt']", &["exec", "--", "pnpm@9.15.9", "install"]);
    assert_eq!(page(&sandbox, &docker, &image, &[]), "second true nonroot 1.2.3 trusted");

    // These need V8 itself, and another release of it.
    for (code, cause) in [
        (
            "void node_register_module_v108(void) {}",
            "is built for NODE_MODULE_VERSION 108, and the image's Node has 115",
        ),
        ("void _ZN2v84GoneEv(void); void call(void) { _ZN2v84GoneEv(); }", "_ZN2v84GoneEv"),
    ] {
        let (source, addon) = (project.write("old.c", code), project.write("node_modules/old/old.node", ""));
        required("cc", "gcc").args(["-shared", "-fPIC", "-o"]).args([addon, source]).succeed();
        let mut build = builder_with_kept_cache();
        let output = build.current_dir(project.path()).args(["build", "--out=out"]).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
