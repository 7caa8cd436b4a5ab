//! The life of a monorepo under each release pipeline: three services and a debug variant, for two platforms.

use super::{github, gitlab, read};
use crate::push::HTPASSWD;
use scratchkit_tests::{Registry, Sandbox, Succeed, builder, compile_c, required};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const HOST: &str = "127.0.0.1:5000";
const PASSWORD: &str = "correct horse";
const SOURCE: &str = "https://git.example.com/team/shop";
/// Each image's service, and the suffix of its tags.
const IMAGES: [(&str, &str); 4] = [("api", ""), ("api", "-debug"), ("web", ""), ("worker", "")];

const PROGRAM: &str = r#"#include <stdio.h>
    int main(void) { FILE *file = fopen("/etc/state", "r"); for (int c; (c = getc(file)) != EOF;) putchar(c); }"#;

/// This machine has no emulator registered, so it only looks at the files of arm64.
const SERVICE: &str = "
    platforms = ['linux/amd64', 'linux/arm64']
    runtime.init = false
    config.entrypoint = ['/usr/bin/app']
    add = [{ path = '../../dist/{{arch}}', to = '/usr/bin/app' }, { path = 'state', to = '/etc/state' }]
    test = [
        { name = 'is well', args = [], stdout-contains = 'well', platforms = ['linux/amd64'] },
        { name = 'has its program', files = [{ path = '/usr/bin/app' }] },
    ]";

const VARIANT: &str = "
    extends = '../api/image.toml'
    tag-suffix = '-debug'
    add = [{ text = 'verbose', to = '/etc/debug' }]";

/// Sigstore's services cannot be reached, so cosign has a key, and uses no transparency log.
const OFFLINE_COSIGN: [(&str, &str); 3] =
    [("COSIGN_PASSWORD", ""), ("COSIGN_USE_SIGNING_CONFIG", "false"), ("COSIGN_TLOG_UPLOAD", "false")];

/// The repository is `origin` in the sandbox's folder.
struct Monorepo(Sandbox);

/// What starts a pipeline.
struct Release<'a> {
    tag: &'a str,
    commit: &'a str,
}

impl Monorepo {
    fn start() -> Self {
        required("jq", "jq");
        let repo = Self(Sandbox::start());
        repo.write("htpasswd", HTPASSWD);
        Registry::start_with(&repo.0, 5000, json!({ "auth": { "htpasswd": { "realm": "test", "path": "htpasswd" } } }));
        for (arch, compiler) in [("amd64", "x86_64-linux-gnu-gcc"), ("arm64", "aarch64-linux-gnu-gcc")] {
            compile_c(compiler, PROGRAM, &repo.path(&format!("origin/dist/{arch}")), &["-static", "-s"]);
        }
        for (service, suffix) in IMAGES {
            let own = format!("name = '{HOST}/team/shop/{service}'{SERVICE}");
            let definition = if suffix.is_empty() { &own } else { VARIANT };
            repo.write(&format!("origin/images/{service}{suffix}/image.toml"), definition);
        }
        repo.shell(&format!(
            "git init -q origin; git config --global user.name A; git config --global user.email a@example.com
            COSIGN_PASSWORD= cosign generate-key-pair; crane auth login {HOST} -u ci -p '{PASSWORD}'"
        ));
        repo
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn shell(&self, script: &str) -> String {
        self.0.command("bash", "bash").args(["-eo", "pipefail", "-c", script]).succeed().trim_end().to_owned()
    }

    /// Commits and tags a version, and returns the commit. The last service to be built is in `last_state`.
    fn tag(&self, version: &str, last_state: &str) -> String {
        for (service, state) in [("api", "well"), ("web", "well"), ("worker", last_state)] {
            self.write(&format!("origin/images/{service}/state"), &format!("{service} {version} is {state}"));
        }
        self.shell(&format!("cd origin; git add .; git commit -qm new; git tag -am new v{version}; git rev-parse HEAD"))
    }

    /// A home with no login and no cache, and in it a clone that has one commit and no other tag.
    fn checkout(&self, release: &Release) -> PathBuf {
        let checkout = self.0.new_folder("home").join("shop");
        let origin = format!("file://{}", self.path("origin").display());
        let mut git = self.0.command("git", "git");
        git.args(["clone", "--depth=1", "--no-tags", "--branch", release.tag, &origin]).arg(&checkout).succeed();
        checkout
    }

    fn runner(&self, checkout: &Path) -> Command {
        let mut bash = self.0.command("bash", "bash");
        bash.env("HOME", checkout.parent().unwrap()).envs(OFFLINE_COSIGN);
        bash
    }

    /// The digest of every tag, by `SERVICE:TAG`. The tags that list referrers are left out.
    fn digests(&self) -> BTreeMap<String, String> {
        let lines = self.shell(&format!(
            "for service in api web worker; do for tag in $(crane ls {HOST}/team/shop/$service | grep -v ^sha256-); do
                echo $service:$tag $(crane digest {HOST}/team/shop/$service:$tag)
            done; done"
        ));
        lines
            .lines()
            .map(|line| line.split_once(' ').unwrap())
            .map(|(tag, digest)| (tag.into(), digest.into()))
            .collect()
    }

    /// What cosign accepts as the signed document of this type.
    fn attested(&self, image: &str, kind: &str) -> Value {
        let verify = format!("cosign verify-attestation --key cosign.pub --insecure-ignore-tlog --type {kind} {image}");
        serde_json::from_str(&self.shell(&format!("{verify} | jq '.payload | @base64d | fromjson.predicate'"))).unwrap()
    }

    /// Looks at `latest` as a user would.
    fn assert_latest_is(&self, version: &str, commit: &str) {
        for (service, suffix) in IMAGES {
            let image = format!("{HOST}/team/shop/{service}:latest{suffix}");
            let said = self.shell(&format!("{:?} run {image}", builder()));
            assert_eq!(said, format!("{service} {version} is well"));
            let config = self.shell(&format!("crane config --platform linux/arm64 {image}"));
            let labels = &serde_json::from_str::<Value>(&config).unwrap()["config"]["Labels"];
            let stated = ["source", "revision", "version"].map(|it| &labels[format!("org.opencontainers.image.{it}")]);
            assert_eq!(stated, [SOURCE, commit, version]);

            self.shell(&format!("cosign verify --key cosign.pub --insecure-ignore-tlog {image}"));
            let sbom = self.attested(&image, "spdxjson").to_string();
            assert!(sbom.contains(&format!("team/shop/{service}")), "{sbom}");
            assert_eq!(sbom.contains("etc/debug"), !suffix.is_empty(), "{sbom}");
            let source = &self.attested(&image, "slsaprovenance1")["buildDefinition"]["resolvedDependencies"][0];
            assert_eq!(source["digest"]["gitCommit"], commit, "{source}");
            assert_eq!(source["uri"], format!("git+{SOURCE}@{commit}"));
        }
    }
}

/// `pipeline` returns whether it passed, and its log.
fn live_through_releases(repo: &Monorepo, pipeline: impl Fn(&Release) -> (bool, String)) {
    let play = |version: &str, commit: &str| pipeline(&Release { tag: &format!("v{version}"), commit });
    let (mut expected, mut commits) = (BTreeMap::new(), BTreeMap::new());
    for (version, moved) in [
        ("1.9.0", &["1.9", "latest"][..]),
        ("2.0.0-rc.1", &[]), // A candidate moves nothing, and does not hold back the versions below it.
        ("1.10.0", &["1.10", "latest"]),
        ("1.9.1", &["1.9"]), // A backport, which would be the highest by the alphabet.
    ] {
        let commit = repo.tag(version, "well");
        let (has_passed, log) = play(version, &commit);
        assert!(has_passed, "{log}");
        commits.insert(version, commit);
        let digests = repo.digests();
        for (service, suffix) in IMAGES {
            let digest = &digests[&format!("{service}:{version}{suffix}")];
            assert!(!expected.values().any(|other| other == digest), "{service}:{version}{suffix} is no new image");
            let tags = moved.iter().chain([&version]);
            expected.extend(tags.map(|tag| (format!("{service}:{tag}{suffix}"), digest.clone())));
        }
        assert_eq!(digests, expected, "after {version}");
    }

    // A run that comes late, or is repeated, gives the same digests and takes no tag back.
    let (has_passed, log) = play("1.9.0", &commits["1.9.0"]);
    assert!(has_passed, "{log}");
    assert_eq!(repo.digests(), expected);

    let (has_passed, log) = play("1.11.0", &repo.tag("1.11.0", "broken"));
    assert!(!has_passed && log.contains("worker 1.11.0 is broken"), "{log}");
    assert_eq!(repo.digests(), expected);

    repo.assert_latest_is("1.10.0", &commits["1.10.0"]);
}

#[test]
fn github_moves_latest_only_for_the_highest_stable_version_that_passes() {
    let (repo, workflow) = (Monorepo::start(), read("github-release.yml", HOST));
    let url = format!("file://{}", builder().display());
    let checksum = required("sha256sum", "coreutils").arg(builder()).succeed();
    let contexts = [
        ("vars.SCRATCHKIT_URL", &*url),
        ("vars.SCRATCHKIT_SHA256", &checksum[..64]),
        ("vars.DEBIAN_REPOSITORIES", ""),
        ("secrets.REGISTRY_USER", "ci"),
        ("secrets.REGISTRY_PASSWORD", PASSWORD),
    ];
    live_through_releases(&repo, |release| {
        let checkout = repo.checkout(release);
        let run = github::play(&workflow, &contexts, &checkout, || {
            let mut bash = repo.runner(&checkout);
            bash.envs([("GITHUB_SERVER_URL", "https://git.example.com"), ("GITHUB_REPOSITORY", "team/shop")]);
            bash.envs([("GITHUB_REF_NAME", release.tag), ("GITHUB_SHA", release.commit)]);
            bash.env("COSIGN_KEY", repo.path("cosign.key"));
            bash
        });
        (run.has_passed, run.log)
    });
}

#[test]
fn gitlab_moves_latest_only_for_the_highest_stable_version_that_passes() {
    let (repo, pipeline) = (Monorepo::start(), read("gitlab-ci.yml", HOST));
    let path = format!("{}:{}", builder().parent().unwrap().display(), env::var("PATH").unwrap());
    let key = fs::read_to_string(repo.path("cosign.key")).unwrap();
    live_through_releases(&repo, |release| {
        gitlab::play(&pipeline, || {
            let checkout = repo.checkout(release);
            let mut bash = repo.runner(&checkout);
            bash.envs([("PATH", &*path), ("COSIGN_PRIVATE_KEY", &key), ("CI_PROJECT_URL", SOURCE)]);
            bash.envs([("CI_REGISTRY", HOST), ("CI_REGISTRY_USER", "ci"), ("CI_REGISTRY_PASSWORD", PASSWORD)]);
            bash.envs([("CI_COMMIT_TAG", release.tag), ("CI_COMMIT_SHA", release.commit)]);
            (bash, checkout)
        })
    });
}
