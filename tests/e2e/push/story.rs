//! A release from its commit to a customer's check of it.

use super::*;
use scratchkit_tests::{Containerd, dist_builder, write_executable};

const NOBODY: &str = "65534";
const DEFINITION: &str = r#"
    name = "127.0.0.1:5000/shop/app"
    tags = ["{{version}}"]
    platforms = ["linux/amd64", "linux/arm64"]
    vars.version = "0"
    config.entrypoint = ["cat", "/srv/greeting", "/etc/version"]
    runtime.tools = ["cat"]
    add = [
      { path = "site", to = "/srv", package = { name = "site", version = "{{version}}", license = "MIT" } },
      { text = "{{version}} on {{arch}}", to = "/etc/version" },
    ]"#;

#[test]
fn two_platforms_are_pushed_signed_pulled_and_run_and_a_customer_rebuilds_the_digest() {
    let site = Site::start(Guard::Password);
    let words = |program: &str, package: &str, line: &str| {
        let mut command = site.0.command(program, package);
        command.args(line.split(' '));
        command
    };
    let git = |line: &str| words("git", "git", line).succeed().trim_end().to_owned();
    // The checkout may be in a folder that only its owner can enter.
    let builder = site.0.path().join("scratchkit");
    write_executable(&builder, &fs::read(dist_builder()).unwrap());
    let builder = builder.to_str().unwrap();

    site.write("vendor/image.toml", DEFINITION);
    site.write("vendor/site/greeting", "hello ");
    git("init --quiet vendor");
    git("-C vendor add .");
    git("-C vendor -c user.name=ci -c user.email=ci@example.com commit --quiet --message release");
    let release =
        format!("build vendor --locked --push --var version=1.4 --image-revision {}", git("-C vendor rev-parse HEAD"));
    let mut release = words(builder, "scratchkit", &release);
    let digest = release.env("SOURCE_DATE_EPOCH", git("-C vendor log -1 --format=%ct")).succeed().trim_end().to_owned();
    let (tagged, pinned) = (format!("{REGISTRY}/shop/app:1.4"), format!("{REGISTRY}/shop/app@{digest}"));
    assert_eq!(referrers::discover(&site, "shop/app:1.4").len(), 2);

    let cosign = |line: &str| words("cosign", "cosign", line).env("COSIGN_PASSWORD", "").succeed();
    cosign("generate-key-pair");
    cosign(&format!("sign -y --key cosign.key --use-signing-config=false --tlog-upload=false {pinned}"));
    assert!(cosign(&format!("verify --key cosign.pub --insecure-ignore-tlog {tagged}")).contains(&digest));

    words("crane", "crane", &format!("validate --remote {tagged}")).succeed();
    for (platform, emulator) in [("amd64", "qemu-x86_64-static"), ("arm64", "qemu-aarch64-static")] {
        words("crane", "crane", &format!("export --platform linux/{platform} {tagged} {platform}.tar")).succeed();
        let root = site.0.untar(&[site.0.path().join(format!("{platform}.tar"))]);
        let mut cat = site.0.command(emulator, "qemu-user-static");
        assert_eq!(
            cat.args(["usr/bin/cat", "etc/version"].map(|it| root.join(it))).succeed(),
            format!("1.4 on {platform}")
        );
    }
    let containerd = Containerd::start(&site.0);
    containerd.ctr().args(["image", "pull", "--plain-http", "--user", "ci:correct horse", &pinned]).succeed();
    let said = containerd.ctr().args(["run", "--rm", &pinned, &site.0.unique_name("story")]).succeed();
    assert!(said.starts_with("hello 1.4 on "), "{said}");

    git("clone --quiet vendor customer/src/another-name");
    words("cp", "coreutils", "-r .docker customer").succeed();
    words("chown", "coreutils", &format!("-R {NOBODY}:{NOBODY} customer")).succeed();
    words("chmod", "coreutils", "-R go= customer").succeed();
    let verify = || {
        let mut verify = words("setpriv", "util-linux", &format!("--reuid={NOBODY} --regid={NOBODY} --clear-groups"));
        verify.env("HOME", site.0.path().join("customer")).env("TZ", "Asia/Tokyo");
        verify.args([builder, "verify", "customer/src/another-name", &tagged, "--locked", "--var", "version=1.4"]);
        verify
    };
    assert_eq!(verify().succeed().trim_end(), digest);

    site.write("customer/src/another-name/site/greeting", "altered ");
    let output = verify().output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.code() == Some(1) && said.contains("~ path site to /srv (linux/arm64)"), "{said}");
}
