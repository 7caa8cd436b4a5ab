//! `builtin:jre`, and a Spring Boot application on it.

use super::runtime::*;
use scratchkit_tests::{DockerLike, Project, Succeed, required};
use std::fs;

const DEFINITION: &str = "extends = 'builtin:jre'
    name = 'localhost/java-application'
    config.entrypoint = ['java', '-jar', '/app/app.jar']\n";
/// Spring's makers publish it to npm, with Spring Boot's own loader and libraries.
const SPRING: &str = "@pivotal-tools/theia-spring-boot@1.13.0";
const MANIFEST: &str = "Main-Class: org.springframework.boot.loader.JarLauncher\nStart-Class: example.App\n";
const COMPILE: &str = "
    tar -xf *.tgz --strip-components=2 -C boot --wildcards '*/language-server/org' '*/BOOT-INF/lib/spring-*'
    javac --release 11 -cp 'boot/BOOT-INF/lib/*' -d boot/BOOT-INF/classes App.java";

#[test]
fn a_spring_boot_jar_serves_a_request_cut_and_whole() {
    let (lock, sandbox, project) = (shipped("jre", 60), sandbox_with_tls_server(), Project::new(""));
    let docker = DockerLike::docker(&sandbox);
    project.write("image.lock", lock);
    project.write("ca.crt", fs::read(sandbox.path().join("ca.crt")).unwrap());
    project.write("App.java", include_str!("java/App.java"));
    project.write("boot/META-INF/MANIFEST.MF", MANIFEST);
    npm(&project).args(["pack", SPRING]).succeed();
    required("javac", "default-jdk-headless");
    required("sh", "dash").args(["-ec", COMPILE]).current_dir(project.path()).succeed();
    let image = |greeting: &str, trust: &str, keys: &str| {
        project.write("boot/BOOT-INF/classes/application.properties", format!("greeting={greeting}"));
        let mut zip = required("zip", "zip");
        zip.current_dir(project.path().join("boot")).args(["-rq", "-n", ".jar", "../app.jar", "."]).succeed();
        project.write("image.toml", format!("{DEFINITION}{trust}\n[[add]]\npath = 'app.jar'\nto = '/app/'\n{keys}"));
        build(&project)
    };

    let trust = "launch.trust = ['/certs']";
    let (before, cut) = (image("first", trust, ""), image("second", trust, ""));
    assert_small_push(&before, &cut);
    crate::sbom::assert_conforms(&cut);
    assert_eq!(page(&sandbox, &docker, &cut, &[]), "second nonroot refused");
    // The user's own options stay, and with the password Java compares the store's checksum.
    let mount = format!("--volume={}/ca.crt:/certs/ca.crt:ro", sandbox.path().display());
    let options = "--env=JAVA_TOOL_OPTIONS=-Dgreeting=mine -Djavax.net.ssl.trustStorePassword=changeit";
    assert_eq!(page(&sandbox, &docker, &cut, &[&mount, options]), "mine nonroot trusted");
    assert_inherited_tests_pass(&project);

    let whole = image("third", "system.extra-ca = ['ca.crt']", "layer = 'app'");
    assert_eq!(page(&sandbox, &docker, &whole, &[]), "third nonroot trusted");
}
