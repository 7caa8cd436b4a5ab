//! Which tags a release moves, and when.

use super::*;

const DEBUG: &str = "extends = 'image.toml'\ntag-suffix = '-debug'\nadd = [{ text = 'd', to = '/debug' }]";

/// The definitions `app`, `app/debug.toml` and `web`. The test of each passes unless the version is 0.
fn site() -> Site {
    let site = Site::start(Guard::Password);
    for name in ["app", "web"] {
        let definition = format!(
            "name = '{PROXY}/{name}'\nvars.v = '1'\nruntime.tools = ['grep']\n\
             add = [{{ text = '{name} {{{{v}}}}', to = '/v', package = {{ name = '{name}', version = '{{{{v}}}}' }} }}]\n\
             test = [{{ run = ['grep', '[1-9]', '/v'] }}]"
        );
        site.write(&format!("{name}/image.toml"), definition);
    }
    site.write("app/debug.toml", DEBUG);
    site
}

impl Site {
    fn line(&self, line: &str) -> Command {
        let mut command = self.scratchkit();
        command.args(line.split(' ')).env("SCRATCHKIT_RETRIES", "0");
        command
    }

    /// Without those that list referrers.
    fn tags(&self, name: &str) -> Vec<String> {
        let listed = self.crane().args(["ls", &format!("{REGISTRY}/{name}")]).output().unwrap().stdout;
        let mut tags = Vec::from_iter(String::from_utf8(listed).unwrap().lines().map(str::to_owned));
        tags.retain(|tag| !tag.starts_with("sha256-"));
        tags.sort();
        tags
    }
}

#[test]
fn no_tag_moves_until_all_have_passed_and_all_are_uploaded() {
    let site = site();
    let release = |version: &str| {
        site.line(&format!("build app app/debug.toml web --test --push --tag latest --var v={version}"))
    };
    let digests = release("1").succeed();
    let assert_first_release_stands = || {
        let names = ["app:latest", "app:latest-debug", "web:latest"];
        assert_eq!(digests.lines().count(), names.len());
        names.iter().zip(digests.lines()).for_each(|(name, digest)| site.assert_holds(name, digest));
    };
    assert_first_release_stands();

    site.fault("none");
    assert_fails(&mut release("0"), "nothing was written or pushed");
    assert_eq!(site.requests(&[]), [""; 0]);
    site.fault("login PUT/v2/web/manifests");
    assert_fails(&mut release("2"), &format!("not pushed: {PROXY}/app:latest"));
    assert_first_release_stands();

    site.fault("none");
    let said = site.line(&format!("test app --image {PROXY}/app:latest")).succeed();
    assert!(said.ends_with("1 passed, 0 failed\n"), "{said}");
}

#[test]
fn a_push_without_a_tag_takes_the_images_own() {
    let site = site();
    site.line("build app --out one --tag 3.0.0-rc1").succeed();
    site.line(&format!("push one {REGISTRY}/rc")).succeed();
    site.line(&format!("push {REGISTRY}/rc:3.0.0-rc1 {REGISTRY}/copy")).succeed();
    assert_eq!([site.tags("rc"), site.tags("copy")], [["3.0.0-rc1"]; 2]);
    let pinned = site.crane().args(["digest", "--full-ref", &format!("{REGISTRY}/rc:3.0.0-rc1")]).succeed();
    assert_fails(&mut site.line(&format!("push {} {REGISTRY}/copy", pinned.trim_end())), "names no tag");

    site.line("build app app/debug.toml --out pair --tag 1,latest").succeed();
    site.line(&format!("push pair {REGISTRY}/pair")).succeed();
    assert_eq!(site.tags("pair"), ["1", "1-debug", "latest", "latest-debug"]);
    site.line(&format!("push pair:1 {REGISTRY}/chosen")).succeed();
    assert_eq!(site.tags("chosen"), ["1"]);

    let digests = site.line("build app app/debug.toml web --out all --tag 2").succeed();
    assert_fails(&mut site.line(&format!("push all {REGISTRY}/other")), "several names");
    site.line(&format!("push all {PROXY}/web")).succeed();
    assert!(site.tags("web") == ["2"] && site.tags("app").is_empty());
    assert_eq!(site.line("push all").succeed(), digests);
    assert_eq!(site.tags("app"), ["2", "2-debug"]);
}

#[test]
fn one_image_goes_to_each_repository_that_a_tag_names() {
    let site = site();
    let digest = site.line(&format!("build app --push --tag {REGISTRY}/a:1\n{REGISTRY}/b:2")).succeed();
    for name in ["a:1", "b:2"] {
        site.assert_holds(name, digest.trim_end());
        assert_eq!(referrers::discover(&site, name).len(), 2);
    }
    assert_eq!(site.tags("app"), [""; 0]);
}

#[test]
fn what_a_definition_declared_is_known_through_a_registry() {
    let site = site();
    site.line("build app --push --tag 1").succeed();
    site.line("build app --out new --var v=2").succeed();
    let output = site.line(&format!("diff {PROXY}/app:1 new")).output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stdout).contains("~ declared/app: 1 -> 2")
    );

    site.write("app/both.toml", format!("platforms = ['linux/amd64', 'linux/arm64']\n{DEBUG}"));
    for arch in ["amd64", "arm64"] {
        site.line(&format!("build app/both.toml --push --platform linux/{arch} --tag {arch}")).succeed();
    }
    let merge = format!("merge --push --tag 2 {PROXY}/app:amd64-debug");
    assert_fails(&mut site.line(&merge), "there is no image for linux/arm64");
    site.line(&format!("{merge} {PROXY}/app:arm64-debug")).succeed();
    assert_eq!(site.tags("app"), ["1", "2-debug", "amd64-debug", "arm64-debug"]);
}
