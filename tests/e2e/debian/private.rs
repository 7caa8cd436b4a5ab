//! Locking against a repository of the test's own.

use super::mirror::{Mirror, PASSWORD, URL};
use super::{lock_of, refuses, scratchkit};
use scratchkit_tests::{Project, Succeed};
use std::fs;

pub(super) const BUILD: &[&str] = &["build", "--locked", "--out", "out"];

/// `NAME VERSION` of each line of the lock, but for `base-files`.
pub(super) fn locked(project: &Project) -> Vec<String> {
    let lock = lock_of(project);
    let lines = lock.lines().filter(|line| line.contains("name = ") && !line.contains("base-files"));
    lines.map(|line| line.split('"').skip(1).step_by(2).take(2).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn real_packages_from_a_private_mirror_give_the_same_image_and_no_secret_shows() {
    let definition = "name = 'localhost/hello'\nadd = [{ deb = ['hello'] }]";
    let (public, mirror) = (Project::new(definition), Mirror::start());
    scratchkit(&public, &["vendor"]).succeed();
    for blob in fs::read_dir(public.path().join("image.vendor/blobs/sha256")).unwrap().flatten() {
        mirror.add(&format!("a+{}.deb", blob.file_name().display()), &blob.path());
    }
    mirror.publish();

    let project = mirror.project(definition);
    mirror.customer(&project, &[], &["lock"]).succeed();
    assert!(!lock_of(&project).contains("127.0.0.1") && !lock_of(&project).contains("s3cret"));
    let digest = mirror.customer(&project, &["PATH="], BUILD).succeed();
    assert_eq!(digest, scratchkit(&public, BUILD).succeed());

    let update = ["lock", "--update"];
    let wrong = ["SCRATCHKIT_AUTH_PASSWORD=s3cret-mistyped"];
    assert!(!refuses(&mut mirror.customer(&project, &wrong, &update), &["refuses access", "401"]).contains("s3cret"));
    refuses(
        mirror.customer(&project, &[], &update).env_remove("SCRATCHKIT_CA_CERTIFICATES"),
        &["cannot get", "ertificate"],
    );
    fs::copy(mirror.path("wrong.gpg"), project.path().join("key")).unwrap();
    let said = refuses(&mut mirror.customer(&project, &[], &update), &["signature is not valid", "keyring"]);
    assert!(!said.contains("s3cret"), "{said}");
}

#[test]
fn a_changed_or_unsigned_list_is_refused_whatever_the_machine_allows() {
    let mirror = Mirror::with(&[("app 1", "")]);
    let project = mirror.project("add = [{ deb = ['app'] }]");
    // Its proxy is not for a repository that the user names.
    let proxy = "Acquire::https::Proxy \"http://127.0.0.1:1\";";
    project.write(
        "lax.conf",
        format!("Acquire::AllowInsecureRepositories true;\nAPT::Get::AllowUnauthenticated true;\n{proxy}\n"),
    );
    let lax = format!("APT_CONFIG={}", project.path().join("lax.conf").display());
    mirror.shell("sed -i 's/^Version: 1/Version: 2/' repository/debian/dists/trixie/main/*/Packages");
    refuses(&mut mirror.customer(&project, &[&lax], &["lock"]), &["Hash Sum mismatch"]);
    mirror.publish();
    mirror.shell("cd repository/debian/dists/trixie; gpg --output Release --decrypt InRelease; rm InRelease");
    refuses(&mut mirror.customer(&project, &[&lax], &["lock"]), &["not signed"]);
}

#[test]
fn apt_takes_what_is_depended_on_and_explains_what_it_cannot_find() {
    let mirror = Mirror::with(&[
        ("app 1", "Depends: libapp (= 1), setup (>= 1)\nRecommends: shell"),
        ("app 1:2~b+1", "Depends: libapp (= 1:2~b+1), setup (>= 1)\nRecommends: shell"),
        ("libapp 1", "Source: app"),
        ("libapp 1:2~b+1", "Source: app"),
        ("setup 1", "Pre-Depends: perl"),
        ("perl 1", "Essential: yes"),
        ("shell 1", "Essential: yes\nProvides: sh"),
        ("broken 1", "Depends: absent"),
    ]);
    let with = |keys: &str| mirror.project(&format!("add = [{{ {keys} }}]"));
    for (keys, expected) in [
        ("deb = ['app']", "app 1:2~b+1, libapp 1:2~b+1, perl 1, setup 1"),
        ("deb = ['app=1'], without = ['setup']", "app 1, libapp 1"),
        ("deb = ['app=1', 'broken'], depends = false", "app 1, broken 1"),
    ] {
        let project = with(keys);
        mirror.customer(&project, &[], &["vendor"]).succeed();
        assert_eq!(locked(&project).join(", "), expected);
    }
    for (keys, expected) in [
        ("deb = ['libap.']", "did you mean `libapp`?"),
        ("deb = ['app'], without = ['setpu']", "did you mean `setup`?"),
        ("deb = ['sh']", "provides it: shell"),
        ("deb = ['app=3']", "it has 1:2~b+1, 1"),
        ("deb = ['broken']", "Depends: absent"),
        ("deb = ['app'], suite = 'nosuch'", "has no nosuch/main"),
    ] {
        refuses(&mut mirror.customer(&with(keys), &[], &["lock"]), &[expected]);
    }
    refuses(&mut mirror.customer(&with("deb = ['app']"), &[], &["lock", "--platform", "linux/s390x"]), &["for s390x"]);
}

#[test]
fn a_second_repository_adds_its_own_suite() {
    let mirror = Mirror::with(&[("libapp 1", "")]);
    mirror.shell("cp -r repository/debian kept");
    mirror.generate(&[("app 1", "Depends: libapp")]);
    mirror.shell("cd repository; mv debian vendor; mv vendor/dists/trixie vendor/dists/tools; mv ../kept debian");
    let vendor = URL.replace("debian", "vendor");
    let project =
        mirror.project(&format!("debian.repositories = ['{vendor} tools main']\nadd = [{{ deb = ['app'] }}]"));
    mirror.customer(&project, &[], &["vendor"]).succeed();
    assert_eq!(locked(&project), ["app 1", "libapp 1"]);
    assert!(lock_of(&project).contains(r#"name = "app", version = "1", suite = "tools", path = "pool/app_1_all.deb""#));
}

#[test]
fn a_new_entry_follows_the_locked_version_of_a_shared_dependency() {
    let mirror = Mirror::with(&[("one 1", "Depends: shared"), ("two 1", "Depends: shared"), ("shared 1", "")]);
    let project = mirror.project("add = [{ deb = ['two'] }]");
    mirror.customer(&project, &[], &["lock"]).succeed();
    mirror.generate(&[("shared 2", "")]);
    project.write("image.toml", "debian.keyring = 'key'\nadd = [{ deb = ['one'] }, { deb = ['two'] }]");
    for (flags, version) in [(&["lock"][..], "shared 1"), (&["lock", "--update"], "shared 2")] {
        mirror.customer(&project, &[], flags).succeed();
        assert_eq!(locked(&project), ["one 1", version, version, "two 1"]);
        mirror.customer(&project, &[], BUILD).succeed();
    }
}

#[test]
fn the_machines_own_source_is_used_with_its_settings_and_nothing_else_of_the_machine() {
    let mirror = Mirror::with(&[("app 1", ""), ("unserved 1", "")]);
    let project = mirror.project("add = [{ deb = ['app'] }]");
    let login = URL.replace(
        "://",
        &format!("://reader:{}@", PASSWORD.bytes().map(|byte| format!("%25{byte:02x}")).collect::<String>()),
    );
    let sources = project
        .write("machine.list", format!("deb http://127.0.0.1:1/tools bookworm main\ndeb {login} bookworm main\n"));
    let (ca, hook) = (mirror.path("ca.crt"), project.path().join("hook-ran"));
    let settings = format!(
        "Dir::Etc::sourcelist {sources:?};\nDir::Etc::sourceparts \"/dev/null\";\nAcquire::https::CaInfo {ca:?};\n\
         APT::Update::Pre-Invoke {{ \"touch {}\"; }};\nAPT::Default-Release \"bookworm\";\n",
        hook.display()
    );
    let machine = format!("APT_CONFIG={}", project.write("machine.conf", settings).display());
    mirror.stranger(&project, &[&machine], &["lock"]).succeed();
    mirror.stranger(&project, &[&machine], BUILD).succeed();
    assert!(locked(&project) == ["app 1"] && !hook.exists());

    mirror.shell("rm repository/debian/pool/unserved*");
    project.write("image.toml", "debian.keyring = 'key'\nadd = [{ deb = ['unserved'] }]");
    let said = refuses(&mut mirror.stranger(&project, &[&machine], &["vendor"]), &["unserved 1", "404", "vendor"]);
    assert!(!said.contains("reader"), "{said}");
    mirror.shell("echo '<html>' >repository/debian/pool/unserved_1_all.deb");
    refuses(&mut mirror.stranger(&project, &[&machine], &["vendor"]), &["unserved 1", "its digest is"]);
}
