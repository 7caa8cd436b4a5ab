use super::*;
use scratchkit_tests::compile_c;

const APP: &str = "
    config = { env = { PATH = '/app:$PATH', MINE = '1' }, labels.mine = '1', user = 'app', volumes = ['/data'] }
    system = { extra-ca = ['ca.crt'], users = [{ name = 'app', uid = 7 }] }
    runtime.tools = ['id']
    add = [
        { text = 'code', to = '/app/code', layer = 'code', package = { name = 'shop', version = '3' } },
        { text = 'page', to = '/srv/page' }, { text = 'lib', to = '/opt/lib/x' }, { dir = true, to = '/var/cache' },
    ]";

fn record(version: &str) -> String {
    format!("- 0644 var/lib/dpkg/status Package: ssl\nStatus: install ok installed\nVersion: {version}\n")
}

/// `app` is on `old`. `new` differs in its config, accounts, roots, packages and folders.
fn two_bases() -> Folder {
    let folder = Folder::empty();
    let run = json!({ "Env": ["PATH=/old", "MINE=1", "GONE=1"], "Labels": { "release": "1" } });
    let more = [&format!("- 0644 {BUNDLE} {ONE}"), &record("1.0"), "d 0755 var/cache"];
    foreign(&folder, "old", json!({ "config": run, "x-old": 1 }), &[SYSTEM, &more]);
    let run = json!({ "Env": ["PATH=/new", "MINE=2"], "Labels": { "release": "2" } });
    let passwd = "- 0644 etc/passwd root:x:0:0::/root:/bin/sh\nfresh:x:50:50::/:/bin/false\n";
    let more = [&format!("- 0644 {BUNDLE} # withdrawn\n"), &record("1.1"), "d 0751 srv", "l 0777 opt usr", passwd];
    foreign(&folder, "new", json!({ "config": run }), &[SYSTEM, &more, &["- 0644 third"]]);
    build(define(folder.write("ca.crt", TWO), "old", APP), "app");
    folder
}

#[test]
fn rebasing_equals_building_on_the_new_base_also_from_an_archive_and_again() {
    let folder = two_bases();
    let first = Stacked::of(&folder, &["build", "--archive", "app.tar"], "app");
    let rebased = Stacked::of(&folder, &["rebase", "app.tar", "--onto", "new"], "rebased");
    assert_eq!(rebased.digest, build(define(&folder, "new", APP), "fresh").digest);
    foreign(&folder, "newest", json!({}), &[SYSTEM, &["l 0777 opt usr"]]);
    let again = Stacked::of(&folder, &["rebase", "rebased", "--onto", "oci:newest"], "again");
    assert_eq!(again.digest, build(define(&folder, "newest", APP), "fresh").digest);

    let run = &rebased.config["config"];
    assert_eq!(run["Env"].as_array().unwrap()[..2], ["PATH=/app:/new", "MINE=1"]);
    assert_eq!(
        (&run["Labels"], run["Env"].to_string().contains("GONE")),
        (&json!({ "mine": "1", "release": "2" }), false)
    );
    assert_mentions(&rebased.get("/etc/passwd").1, &["fresh:x:50", "app:x:7"]);
    assert_eq!(rebased.get(&format!("/{BUNDLE}")).1.matches("BEGIN").count(), 1);
    assert_eq!(
        [&rebased.get("/srv").0, &rebased.get("/usr/lib/x").1, &rebased.get("/var/cache").0],
        ["0751 1000", "lib", "0755 0"]
    );
    assert_eq!(rebased.layer_digest(3), first.layer_digest(2));
}

#[test]
fn the_documents_have_the_new_bases_packages_and_name_both_images() {
    let folder = two_bases();
    let before = Stacked::of(&folder, &["build", "--archive", "app.tar"], "app").digest;
    for image in ["app", "app.tar"] {
        let arguments = ["rebase", image, "--onto", "new", "--sbom", "sbom.json", "--provenance", "p.json"];
        let rebased = Stacked::of(&folder, &arguments, "rebased");
        let [sbom, provenance] =
            ["sbom.json", "p.json"].map(|name| std::fs::read_to_string(folder.path(name)).unwrap());
        assert_mentions(&sbom, &["/ssl@1.1", "pkg:generic/shop@3", &rebased.digest[7..]]);
        assert!(!sbom.contains("/ssl@1.0"));
        let base = rebased.manifest["annotations"][DIGEST].as_str().unwrap();
        assert_mentions(&provenance, &[&before[7..], &base[7..], &rebased.digest[7..]]);
    }
}

#[test]
fn a_base_on_which_the_application_cannot_start_is_refused() {
    let folder = Folder::empty();
    let library = |source: &str, script: &str| {
        let versions = format!("-Wl,--version-script={}", folder.write("versions", script).path("versions").display());
        compile_c("cc", source, &folder.path("root/usr/lib/libv.so"), &["-shared", "-Wl,-soname,libv.so", &versions]);
    };
    let base = |name: &str, exclude: &str, users: &str| {
        let keys = format!("system.users = [{users}]\nadd = [{{ path = 'root', to = '/', exclude = [{exclude}] }}]");
        let lenient = "policy.findings.missing-library = 'allow'";
        folder.write("os.toml", format!("{lenient}\n{keys}")).run(&["build", "os.toml", "--out", name]);
    };
    let loaded =
        succeeded(std::process::Command::new("/bin/true").env("LD_TRACE_LOADED_OBJECTS", "1").output().unwrap());
    for path in loaded.split_whitespace().filter(|word| word.starts_with('/')) {
        folder.write_with_mode(
            &format!("root/usr{}", path.trim_start_matches("/usr")),
            std::fs::read(path).unwrap(),
            0o755,
        );
    }
    folder.write_with_mode("root/usr/bin/tool", elf(THIS_MACHINE, None), 0o755);
    library("int one(void) { return 1; }", "V2 { one; };");
    let (main, linked) = ("int one(void); int main(void) { return one(); }", folder.path("root/usr/lib/libv.so"));
    compile_c("cc", main, &folder.path("program"), &[linked.to_str().unwrap()]);
    let web = "{ name = 'web', uid = 33 }";
    base("old", "", web);
    let app = "base = 'oci:old'\nconfig = { entrypoint = ['/app'], user = 'web', healthcheck.command = ['/check'] }\n\
               add = [{ path = 'program', to = '/app' }, { path = 'check', to = '/check', owner = 'web' }]";
    build(folder.write_with_mode("check", "#!/usr/bin/tool\n", 0o755).write("image.toml", app), "app");

    for (exclude, users, expected) in [
        ("'libv.so'", web, "/app needs libv.so"),
        ("'ld-linux*'", web, "ld-linux"),
        ("'tool'", web, "/usr/bin/tool"),
        ("", "", "unknown user \"web\""),
        ("", "{ name = 'web', uid = 82 }", "/check belongs to"),
    ] {
        base("new", exclude, users);
        refuse_rebase(&folder, &["--onto", "new"], &[expected]);
    }
    library("int one(void) { return 1; }", "V1 { one; };");
    base("new", "", web);
    refuse_rebase(&folder, &["--onto", "new"], &["could not start", "the version V2 of libv.so"]);
}

#[test]
fn every_platform_is_rebased_and_merges_as_one_build() {
    let folder = Folder::empty();
    let base = |name: &str, platforms: &str| {
        folder.write("os.toml", format!("{BARE}add = [{{ text = '{name} {{{{arch}}}}', to = '/os' }}]"));
        folder.run(&["build", "os.toml", "--out", name, "--platform", platforms]);
    };
    let both = "linux/amd64,linux/arm64";
    [("old", both), ("new", both), ("half", "linux/amd64")]
        .into_iter()
        .for_each(|(name, platforms)| base(name, platforms));
    let app = |base: &str, out: &str, platforms: &str| {
        define(&folder, base, "add = [{ text = 'x', to = '/x' }]").run(&[
            "build",
            "--out",
            out,
            "--platform",
            platforms,
        ])
    };
    app("old", "app", both);
    let rebased = folder.run(&["rebase", "app", "--onto", "new", "--out", "rebased"]);
    assert_eq!(rebased, app("new", "fresh", both));
    refuse_rebase(&folder, &["--onto", "half"], &["no image for linux/arm64"]);
    let amd = folder.run(&["rebase", "app", "--onto", "new", "--out", "amd", "--platform", "linux/amd64"]);
    assert_eq!(amd, app("new", "amd", "linux/amd64"));
    app("new", "arm", "linux/arm64");
    assert_eq!(folder.run(&["merge", "amd", "arm", "--out", "merged"]), rebased);
}

#[test]
fn an_account_of_the_new_base_is_not_overwritten() {
    let folder = two_bases();
    foreign(&folder, "new", json!({}), &[SYSTEM, &["- 0644 etc/passwd mail:x:7:7::/:/bin/false\n"]]);
    refuse_rebase(&folder, &["--onto", "new"], &["the user app as number 7", "mail"]);
}

#[test]
fn an_entrypoint_of_the_new_base_does_not_excuse_a_missing_program() {
    let folder = Folder::empty();
    for (name, keys) in
        [("old", "runtime.tools = ['id']"), ("new", "runtime.tools = ['cp']\nconfig.entrypoint = ['cp']")]
    {
        folder.write("os.toml", keys).run(&["build", "os.toml", "--out", name]);
    }
    build(folder.write("image.toml", "base = 'oci:old'\nconfig.cmd = ['id']"), "app");
    refuse_rebase(&folder, &["--onto", "new"], &["could not start", "id"]);
}
