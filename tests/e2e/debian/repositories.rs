//! Security updates, old lists, flat repositories, and each way to name a repository.

use super::mirror::{Mirror, URL};
use super::private::{BUILD, locked};
use super::{lock_of, refuses};
use scratchkit_tests::{Project, Succeed};
use std::fs;

const APP: &str = "add = [{ deb = ['app'] }]";
pub(super) const RELEASE: &str = "Origin: Debian\nVersion: 13.1";

/// Signs the Release file in `folder` again, after `edit`, which is a script for sed.
pub(super) fn amend(mirror: &Mirror, folder: &str, fields: &str, edit: &str) {
    mirror.shell(&format!(
        "cd repository/{folder}; {{ echo '{fields}'; gpg --decrypt InRelease; }} | sed '{edit}' >plain
        gpg --clearsign --local-user right <plain >InRelease"
    ));
}

/// A release with `app 1`, and in the folder `security` its updates, with `app 2`.
pub(super) fn with_security_in(security: &str) -> Mirror {
    let mirror = Mirror::with(&[("app 2", "")]);
    mirror.shell(&format!(
        "cd repository; cp -r debian {security}; rm debian/pool/app_2*
        mv {security}/dists/trixie {security}/dists/trixie-security"
    ));
    amend(&mirror, &format!("{security}/dists/trixie-security"), RELEASE, "s/trixie/trixie-security/");
    mirror.generate(&[("app 1", "")]);
    amend(&mirror, "debian/dists/trixie", RELEASE, "");
    mirror
}

/// The variable that makes these the only sources of the machine's apt, and leaves it no other settings.
fn machine(project: &Project, sources: &str) -> String {
    let file = project.write("machine.sources", sources);
    let settings = format!(
        "Dir::Etc::sourcelist {file:?};\nDir::Etc::sourceparts \"/dev/null\";\nDir::Etc::parts \"/dev/null\";\n"
    );
    format!("APT_CONFIG={}", project.write("machine.conf", settings).display())
}

#[test]
fn a_mirror_gets_the_security_updates_that_are_beside_it() {
    let mirror = with_security_in("debian-security");
    for repository in [URL.to_owned(), format!("{URL} trixie main")] {
        let project = mirror.project(&format!("debian.repositories = ['{repository}']\n{APP}"));
        mirror.customer(&project, &[], &["lock"]).succeed();
        assert_eq!(locked(&project), ["app 2"]);
        mirror.customer(&project, &["PATH="], BUILD).succeed();
    }

    mirror.shell("cd repository/debian-security/dists/trixie-security; rm -r main");
    amend(
        &mirror,
        "debian-security/dists/trixie-security",
        "Label: x",
        "s/^Architectures.*/Architectures: m68k/; s/binary-[a-z0-9]*/binary-m68k/",
    );
    for repositories in [format!("'{URL}'"), format!("'{URL}', '{URL}-security trixie-security main'")] {
        let project = mirror.project(&format!("debian.repositories = [{repositories}]\n{APP}"));
        let said = mirror.customer(&project, &[], &["lock"]).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&said).contains("trixie-security does not serve"));
        assert_eq!(locked(&project), ["app 1"]);
    }
}

#[test]
fn a_release_without_its_security_updates_is_refused_unless_that_is_meant() {
    let mirror = with_security_in("fixes");
    let cures = ["\"URL trixie-security main\"", "security = false"];
    refuses(&mut mirror.customer(&mirror.project(APP), &[], &["lock"]), &cures);
    let named = format!("debian.repositories = ['{} trixie-security main']", URL.replace("debian", "fixes"));
    for (line, expected) in [(named.as_str(), "app 2"), ("debian.security = false", "app 1")] {
        let project = mirror.project(&format!("{line}\n{APP}"));
        mirror.customer(&project, &[], &["vendor"]).succeed();
        assert_eq!(locked(&project), [expected]);
    }
    // As in sid and testing, which have no number.
    amend(&mirror, "debian/dists/trixie", "Label: x", "/^Version/d");
    mirror.customer(&mirror.project(APP), &[], &["lock"]).succeed();
}

#[test]
fn a_frozen_mirror_works_past_its_valid_until_with_a_note() {
    let mirror = Mirror::with(&[("app 1", "")]);
    amend(&mirror, "debian/dists/trixie", "Valid-Until: Sat, 08 Jan 2000 00:00:00 UTC", "");
    let project = mirror.project(APP);
    let said = mirror.customer(&project, &[&machine(&project, "")], &["lock"]).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("past its Valid-Until"));
    assert_eq!(locked(&project), ["app 1"]);
    let strict = mirror.project(&format!("debian.check-valid-until = true\n{APP}"));
    refuses(&mut mirror.customer(&strict, &[], &["lock"]), &["is expired", "check-valid-until = false"]);
}

#[test]
fn a_flat_repository_adds_its_packages() {
    let mirror = Mirror::with(&[("libapp 1", "")]);
    mirror.shell("cp -r repository/debian kept");
    mirror.generate(&[("app 1", "Depends: libapp")]);
    mirror.shell(
        "cd repository; mv debian flat; mv ../kept debian; cd flat
        sed 's,^Filename: ,&./,' dists/trixie/main/*/Packages >Packages; rm -r dists
        printf 'Date: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n %s %s Packages\n' \
            $(sha256sum <Packages | cut -c-64) $(wc -c <Packages) | gpg --clearsign --local-user right >InRelease
        mkdir lists; cp InRelease Packages lists",
    );
    let (flat, local) = (URL.replace("debian", "flat"), mirror.path("repository/flat"));
    for line in
        [format!("{flat} ./"), format!("{flat}/ /"), format!("{flat} lists/"), format!("file:{} ./", local.display())]
    {
        let project = mirror.project(&format!("debian.repositories = ['{line}']\n{APP}"));
        mirror.customer(&project, &[], &["vendor"]).succeed();
        assert_eq!(locked(&project), ["app 1", "libapp 1"]);
        assert!(lock_of(&project).contains("path = \"pool/app_1_all.deb\""));
    }
    let absent = mirror.project(&format!("debian.repositories = ['{flat} other/']\n{APP}"));
    refuses(&mut mirror.customer(&absent, &[], &["lock"]), &["no signed list of packages in other/"]);
}

#[test]
fn folders_and_lists_of_mirrors_work_in_a_definition_and_as_the_machines_sources() {
    let mirror = with_security_in("debian-security");
    let top = mirror.path("repository").display().to_string();
    for name in ["debian", "debian-security"] {
        fs::write(format!("{top}/{name}.list"), format!("# a comment\nfile:{top}/{name}\n")).unwrap();
    }
    for url in
        [format!("file:{top}/debian"), format!("file://{top}/debian/"), format!("mirror+file://{top}/debian.list")]
    {
        let entry = format!(
            "Types: deb\n# http://127.0.0.1:1/debian/20250520T000000Z\nURIs: {url}\nSuites: bookworm\nComponents: main\n"
        );
        for (line, sources) in [(format!("debian.repositories = ['{url}']"), ""), (String::new(), entry.as_str())] {
            let project = mirror.project(&format!("{line}\n{APP}"));
            let machine = machine(&project, sources);
            mirror.stranger(&project, &[&machine], &["lock"]).succeed();
            mirror.stranger(&project, &[&machine], BUILD).succeed();
            assert_eq!(locked(&project), ["app 2"], "{url}");
        }
    }
}

#[test]
fn ubuntus_sources_are_not_taken_for_debians() {
    let mirror = Mirror::with(&[("app 1", "")]);
    let project = mirror.project(APP);
    let url = mirror.path("repository/debian");
    let sources = format!("Types: deb\nURIs: file:{}\nSuites: noble noble-updates\nComponents: main\n", url.display());
    let (machine, expected) = (machine(&project, &sources), ["no source for Debian", "repositories = "]);
    refuses(&mut mirror.stranger(&project, &[&machine], &["lock"]), &expected);
    mirror.customer(&project, &[&machine], &["lock"]).succeed();
    refuses(&mut mirror.stranger(&project, &[&machine], BUILD), &expected);
}

#[test]
fn what_only_a_left_out_package_needs_goes_with_it_although_its_sibling_is_taken() {
    let mirror = Mirror::with(&[
        ("app 1", "Depends: tools, libtools"),
        ("tools 1", "Depends: libpam, libtools"),
        ("libtools 1", "Source: tools"),
        ("libpam 1", ""),
    ]);
    let project = mirror.project("add = [{ deb = ['app', 'libtools'], without = ['tools'] }]");
    mirror.customer(&project, &[], &["lock"]).succeed();
    assert_eq!(locked(&project), ["app 1", "libtools 1"]);
}
