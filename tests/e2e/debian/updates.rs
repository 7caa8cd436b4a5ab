//! Checking a fleet for updates, and what that asks of the mirror.

use super::mirror::{Mirror, PASSWORD};
use super::private::locked;
use super::refuses;
use super::repositories::{RELEASE, amend, with_security_in};
use crate::pipelines::github::{self, Run};
use crate::pipelines::read;
use scratchkit_tests::{Project, Registry, Succeed, required};
use serde_json::Value;
use std::fs;
use std::process::Command;

const SECURITY: &str = "debian-security/dists/trixie-security";
const APP: &str = "add = [{ deb = ['app'] }]";

/// Gives every file of the mirror this time, as if it had been published then.
fn date(mirror: &Mirror, folder: &str, time: &str) {
    mirror.shell(&format!("find repository/{folder} -type f -exec touch -d '{time}' {{}} +"));
}

/// Publishes packages in the security repository alone.
fn publish_fix(mirror: &Mirror, packages: &[(&str, &str)]) {
    mirror.shell("cd repository; mv debian ../main; mv debian-security debian; rm -r debian/dists");
    mirror.generate(packages);
    mirror.shell(&format!(
        "cd repository; mv debian debian-security; mv ../main debian; mv debian-security/dists/trixie {SECURITY}"
    ));
    amend(mirror, SECURITY, RELEASE, "s/trixie/trixie-security/");
}

/// The requests since the last call that were not for something absent, each as `STATUS SUITE FILE`.
fn requests(mirror: &Mirror) -> Vec<String> {
    let log = fs::read_to_string(mirror.path("requests")).unwrap();
    fs::write(mirror.path("requests"), "").unwrap();
    let answered = log.lines().filter(|line| line.contains("/dists/") && !line.starts_with("404"));
    let mut lines = Vec::from_iter(answered.map(|line| {
        let (suite, file) = (line.split('/').nth(3).unwrap(), line.rsplit('/').next().unwrap());
        format!("{} {suite} {file}", &line[..3])
    }));
    lines.sort();
    lines
}

/// The exit code and stdout.
fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

fn check(mirror: &Mirror, project: &Project) -> Command {
    mirror.customer(project, &[], &["lock", "--check"])
}

#[test]
fn a_fleet_fetches_each_index_once_and_only_if_it_changed_and_resolves_once() {
    let mirror = with_security_in("debian-security");
    date(&mirror, "", "2 hours ago");
    let project = mirror.project(APP);
    // Both are named, so that the search for the security repository adds no request.
    let both = format!("SCRATCHKIT_DEBIAN_REPOSITORIES={0} {0}-security", super::mirror::URL);
    let names = Vec::from_iter((0..20).map(|number| format!("app{number}.toml")));
    names.iter().for_each(|name| drop(project.write(name, format!("debian.keyring = 'key'\n{APP}"))));
    let spy = project.write("spy/apt-get", "#!/bin/sh\necho \"$*\" >>\"$CALLS\"\nexec /usr/bin/apt-get \"$@\"\n");
    required("chmod", "coreutils").arg("+x").arg(&spy).succeed();
    let (path, calls) = (format!("PATH={}:/usr/bin", spy.with_file_name("").display()), project.path().join("calls"));
    let lock = |flags: &[&str]| {
        let _ = fs::remove_file(&calls);
        let settings = [&*path, &both, &format!("CALLS={}", calls.display())];
        let result = outcome(mirror.customer(&project, &settings, &["lock"]).args(flags).args(&names));
        (result, fs::read_to_string(&calls).unwrap().matches(" install ").count())
    };

    assert!(matches!(lock(&[]), ((0, _), 1)));
    let all = ["trixie InRelease", "trixie Packages", "trixie-security InRelease", "trixie-security Packages"];
    assert_eq!(requests(&mirror), all.map(|file| format!("200 {file}")));
    assert_eq!(lock(&["--check"]), ((0, String::new()), 0));
    assert_eq!(requests(&mirror), ["304 trixie InRelease", "304 trixie-security InRelease"]);

    publish_fix(&mirror, &[("app 3", "Depends: libapp"), ("libapp 1", "")]);
    let ((code, text), resolutions) = lock(&["--check"]);
    assert_eq!((code, text.lines().count(), resolutions), (1, 2 * names.len(), 1), "{text}");
    assert!(text.starts_with("app0.toml: app 2 -> 3 (linux/") && text.contains("app7.toml: libapp 1 added"), "{text}");
    assert!(text.lines().all(|line| line.ends_with(") [security]")));
    let changed = ["200 trixie-security InRelease", "200 trixie-security Packages", "304 trixie InRelease"];
    assert_eq!(requests(&mirror), changed);

    let ((_, promised), _) = lock(&["--check", "--json"]);
    assert_eq!(lock(&["--update", "--json"]), ((0, promised), 0));
    assert_eq!(lock(&["--check"]).0.0, 0);

    let mut search = required("sh", "dash");
    let script =
        "find cache | grep -e 127.0.0.1 -e s3cret -e reader; grep -r -e 127.0.0.1 -e s3cret -e reader cache; true";
    assert!(PASSWORD.starts_with("s3cret"));
    assert_eq!(search.current_dir(project.path()).args(["-c", script]).succeed(), "");
    let cache = |arguments: &[&str]| -> Value {
        serde_json::from_str(&mirror.customer(&project, &[], &["cache", "--json"]).args(arguments).succeed()).unwrap()
    };
    let entries = cache(&["info"])["indexes"]["entries"].as_u64().unwrap();
    assert!(entries > 0 && cache(&["prune", "--all"])["removed"]["entries"] == entries);
}

#[test]
fn a_warm_cache_gives_the_answers_and_the_refusals_of_a_cold_one() {
    let mirror = with_security_in("debian-security");
    date(&mirror, "", "3 hours ago");
    let project = mirror.project(&format!("debian.check-valid-until = true\n{APP}"));
    mirror.customer(&project, &[], &["lock"]).succeed();
    let update = || {
        mirror.customer(&project, &[], &["lock", "--update"]).succeed();
        locked(&project).join(", ")
    };

    // Damaged lists and answers.
    let damage = "cd cache/indexes-v1; sed -i 's/^Version: 2/Version: 9/' *.list; sed -i 's/\"2\"/\"9\"/' *.answer";
    required("sh", "dash").current_dir(project.path()).args(["-ec", damage]).succeed();
    assert_eq!(update(), "app 2");

    // Another key, while the mirror says that nothing has changed.
    fs::copy(mirror.path("wrong.gpg"), project.path().join("key")).unwrap();
    refuses(&mut check(&mirror, &project), &["signature is not valid"]);
    fs::copy(mirror.path("right.asc"), project.path().join("key")).unwrap();

    // A newer release, and then the older one again.
    mirror.shell("cp -r repository/debian-security older");
    publish_fix(&mirror, &[("app 3", "")]);
    amend(&mirror, SECURITY, "Label: newer", "s/01 Jan 2000/08 Jan 2000/");
    date(&mirror, "debian-security", "2 hours ago");
    assert_eq!(update(), "app 3");
    mirror.shell("rm -r repository/debian-security; cp -r older repository/debian-security");
    assert_eq!(update(), "app 2");

    // Two releases with one time, which is not yet past.
    date(&mirror, "debian-security", "2100-01-01");
    assert_eq!(update(), "app 2");
    publish_fix(&mirror, &[("app 4", "")]);
    date(&mirror, "debian-security", "2100-01-01");
    assert_eq!(update(), "app 4");

    // Expired lists that a laxer definition has put into the cache, also within one call.
    amend(&mirror, "debian/dists/trixie", "Valid-Until: Sat, 08 Jan 2000 00:00:00 UTC", "");
    date(&mirror, "debian", "1 hour ago");
    project.write("lax.toml", format!("debian.keyring = 'key'\n{APP}"));
    mirror.customer(&project, &[], &["lock", "lax.toml"]).succeed();
    refuses(check(&mirror, &project).args(["lax.toml", "image.toml"]), &["is expired", "1 up to date, 1 failed"]);

    // A repository that has gone, and a mirror that no longer lets us in.
    mirror.shell("rm -r repository/debian-security");
    refuses(check(&mirror, &project).arg("lax.toml"), &["no repository has trixie-security"]);
    let mut locked_out = check(&mirror, &project);
    assert_eq!(outcome(locked_out.arg("lax.toml").env("SCRATCHKIT_AUTH_PASSWORD", "old")), (3, String::new()));
}

#[test]
fn a_mirror_that_does_not_answer_is_a_failure_on_a_warm_cache() {
    let mirror = Mirror::with(&[("app 1", "")]);
    let project = mirror.project(APP);
    let once = format!("APT_CONFIG={}", project.write("once.conf", "Acquire::Retries 0;\n").display());
    mirror.customer(&project, &[], &["lock"]).succeed();
    mirror.shell("touch silent");
    assert_eq!(outcome(&mut mirror.customer(&project, &[&once], &["lock", "--check"])), (3, String::new()));
}

#[test]
fn processes_share_an_empty_cache() {
    let mirror = Mirror::with(&[("app 1", "")]);
    let project = mirror.project(APP);
    let running = [(); 3].map(|()| mirror.customer(&project, &[], &["lock", "--update"]).spawn().unwrap());
    assert!(running.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!((locked(&project), outcome(&mut check(&mirror, &project)).0), (vec!["app 1".to_owned()], 0));
}

/// The mirror's login stands in for the registry's, which needs none.
fn play_workflow(mirror: &Mirror, registry: &Registry) -> Run {
    let secrets = [("secrets.REGISTRY_USER", ""), ("secrets.REGISTRY_PASSWORD", "")];
    let run = github::play(&read("github-updates.yml", &registry.host), &secrets, &mirror.path("work"), || {
        let mut bash = mirror.tool("bash", "bash");
        bash.env("SCRATCHKIT_CACHE", mirror.path("cache"));
        bash
    });
    eprintln!("{}", run.log);
    run
}

#[test]
fn the_scheduled_workflow_publishes_a_fix_and_commits_its_lock() {
    required("jq", "jq");
    let mirror = with_security_in("debian-security");
    let registry = Registry::start(mirror.sandbox(), 5000);
    let definition = format!(
        "name = '{}/app'\ndebian.keyring = '../../../right.asc'\nruntime.tools = ['cat']\n{APP}\n\
         test = [{{ run = ['cat', '/app'] }}]",
        registry.host
    );
    fs::write(mirror.path("definition"), definition).unwrap();
    mirror.shell(
        "git init -q --bare origin; git clone -q origin work; cd work; mkdir -p images/app
        cp ../definition images/app/image.toml; git add .
        git -c user.name=A -c user.email=a@example.com commit -qm start; git push -qu origin HEAD",
    );
    let commits = || mirror.tool("git", "git").args(["-C", "origin", "rev-list", "--count", "--all"]).succeed();
    let first = play_workflow(&mirror, &registry);
    assert!(first.has_passed && first.summary.contains("Not compared"), "{}", first.summary);
    let Run { has_passed, summary, .. } = play_workflow(&mirror, &registry);
    assert_eq!((has_passed, summary, commits()), (true, String::new(), "2\n".into()));

    publish_fix(&mirror, &[("app 3", "")]);
    mirror.shell("mkdir work/images/broken; echo nmae = 1 >work/images/broken/image.toml");
    let Run { has_passed, summary, .. } = play_workflow(&mirror, &registry);
    assert!(summary.contains("app 2 -> 3 (security)") && summary.contains("~ deb/app: 2 -> 3"), "{summary}");
    assert!(!summary.contains("Not compared"), "{summary}");
    assert_eq!((has_passed, commits()), (false, "3\n".into()));
    let verify = format!("cd work; scratchkit verify --locked images/app {}/app", registry.host);
    mirror.tool("sh", "dash").args(["-ec", &verify]).succeed();

    // Both name the package, so the upper one builds only on a base that has the fix.
    let upper =
        format!("sed \"s|/app'$|/upper'|; 1a base = '{}/app'\" ../definition >images/upper/image.toml", registry.host);
    mirror.shell(&format!("cd work; rm -r images/broken; mkdir images/upper; {upper}"));
    assert!(play_workflow(&mirror, &registry).has_passed);
    publish_fix(&mirror, &[("app 4", "")]);
    for (updated, other) in [("app", "upper"), ("upper", "app")] {
        let Run { has_passed, summary, log } = play_workflow(&mirror, &registry);
        let [updated, other] = [updated, other].map(|name| summary.contains(&format!("### {}/{name}:", registry.host)));
        assert!(has_passed && updated && !other && summary.contains("~ deb/app: 3 -> 4"), "{summary}{log}");
    }
}
