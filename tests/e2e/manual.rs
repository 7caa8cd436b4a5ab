//! The manual's examples, played page by page, in their order.
//!
//! A block whose first line is a comment with a path is saved there. Any other `toml` block becomes `image.toml`, and
//! must build and pass its tests. An `sh` block must succeed. `text`, `console`, `json` and `yaml` blocks are only
//! shown, as is one marked `rust,ignore` or `toml,ignore`.
//!
//! A page with a `deb` or `recipe` source in an example is built outside the sandbox, and may only have `toml` and `text` blocks.

use crate::workloads::recipe_project;
use scratchkit_tests::{DockerLike, Registry, Sandbox, Succeed, debian_image, dist_builder, required, workspace_root};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use walkdir::WalkDir;

/// Blocks that start so set up a machine or run these very tests. `.ci/run`, `installed.rs` and `base_image.rs` cover them.
const SET_UP: [&str; 2] = ["cargo xtask ", "rustup "];

/// What the examples take for granted.
const CONTEXT: &str = "tags = ['1.4.0']\nvars.version = '0.1.0'
    add = [{ path = 'dist/{{arch}}/app', to = '/usr/bin/app' }]";

/// An example on top of the context. The name is its own, because a definition may not push over its parent.
fn in_context(example: &str) -> String {
    let has_name = example.lines().take_while(|line| !line.starts_with('[')).any(|line| line.starts_with("name = "));
    let name = if has_name { "" } else { "name = 'registry.example.com/team/app'\n" };
    format!("extends = 'context.toml'\n{name}{example}")
}

/// The names in the examples all lead to one registry in the sandbox.
const PREPARE: &str = "
    names='registry.example.com registry-1.docker.io'
    echo \"127.0.0.1 localhost $names\" > hosts; mount --bind hosts /etc/hosts
    openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=test -addext basicConstraints=CA:FALSE \
        -addext subjectAltName=$(printf 'DNS:%s,' $names)IP:127.0.0.1
    mkdir -p page/.config/scratchkit; cp tls.crt page/.config/scratchkit/company-ca.pem; cd page
    COSIGN_PASSWORD= cosign generate-key-pair
    # `id --version` prints the version that the context names.
    echo \"platforms = ['linux/amd64', 'linux/arm64']\nruntime.tools = ['id']\" > ../id.toml
    \"$0\" build ../id.toml --out ../ids
    for arch in amd64 arm64; do
        skopeo copy --override-arch $arch oci:../ids oci:../one:$arch; umoci unpack --image ../one:$arch ../$arch
        install -D ../$arch/rootfs/usr/bin/id dist/$arch/app
    done
    cp dist/amd64/app dist/app; cp dist/app dist/helm
    git init -q; git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m start";

/// The flags that the manual gives for a machine with no transparency log.
const OFFLINE_COSIGN: &str = "cosign() { case $1 in
    sign | attest) command cosign \"$@\" --use-signing-config=false --tlog-upload=false;;
    *) command cosign \"$@\" --insecure-ignore-tlog;; esac; }";

/// The Markdown files in a folder of the checkout and in its subfolders, always in the same order.
fn markdown_in(folder: &str) -> Vec<PathBuf> {
    let files = WalkDir::new(workspace_root().join(folder)).sort_by_file_name().into_iter();
    let files = files.map(|file| file.unwrap().into_path());
    files.filter(|file| file.extension().is_some_and(|ending| ending == "md")).collect()
}

/// The pages whose examples are played.
fn pages() -> Vec<PathBuf> {
    let mut pages = markdown_in("docs");
    pages.push(workspace_root().join("README.md"));
    pages
}

/// Each block's language and text.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let fenced = text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, text)| (language.to_owned(), format!("{text}\n"))).collect()
}

fn saved_as(text: &str) -> Option<&str> {
    let first = text.lines().next()?;
    first.strip_prefix("# ").or(first.strip_prefix("// ")).filter(|path| !path.contains(' '))
}

/// These need the Debian mirror, which the sandbox cannot reach.
fn uses_debian(blocks: &[(String, String)]) -> bool {
    blocks.iter().any(|(_, text)| text.contains("\ndeb = ") || text.contains("\nrecipe = "))
}

struct Reader<'a> {
    sandbox: &'a Sandbox,
    docker: String,
    folder: PathBuf,
}

impl Reader<'_> {
    fn write(&self, name: &str, text: &str) {
        let file = self.folder.join(name.trim_start_matches("~/"));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn run(&self, script: &str) {
        let path = [dist_builder().parent().unwrap().as_os_str(), &env::var_os("PATH").unwrap()].join(":".as_ref());
        let mut bash = self.sandbox.command("bash", "bash");
        bash.env("PATH", path).env("HOME", &self.folder).env("SSL_CERT_FILE", self.sandbox.path().join("tls.crt"));
        bash.envs(env::vars().filter(|(name, _)| name.starts_with("RUSTUP_"))).env("COSIGN_PASSWORD", "");
        bash.arg("-euc")
            .arg(format!("cd; {OFFLINE_COSIGN}\ndocker() {{ {} \"$@\"; }}\n{script}", self.docker))
            .succeed();
    }

    fn follow(&self, language: &str, text: &str) {
        match (language, saved_as(text)) {
            ("sh", _) if SET_UP.iter().any(|start| text.starts_with(start)) => {}
            ("sh", _) => self.run(text),
            ("toml", Some(path)) if path.starts_with('~') => {
                self.write(path, text);
                self.run("scratchkit build --push");
            }
            ("toml" | "rust" | "go", Some(path)) => self.write(path, text),
            ("toml", None) => {
                self.write("image.toml", &in_context(text));
                self.run("scratchkit build --out built --archive image.tar");
                if text.contains("[[test]]") {
                    self.run("scratchkit test");
                }
            }
            ("text" | "console" | "json" | "yaml" | "rust,ignore" | "toml,ignore", _) => {}
            _ => panic!("nothing is known to do with this {language} block:\n{text}"),
        }
    }
}

#[test]
fn the_examples_work() {
    let (sandbox, debian) = (Sandbox::start(), debian_image());
    sandbox.command("sh", "dash").args(["-ec", PREPARE]).arg(dist_builder()).succeed();
    Registry::start_with(&sandbox, 443, json!({ "http": { "tls": { "certificate": "tls.crt", "key": "tls.key" } } }));
    let mut skopeo = sandbox.command("skopeo", "skopeo");
    skopeo.args(["copy", "--dest-tls-verify=false", &format!("oci:{}", debian.layout.display())]);
    skopeo.arg("docker://127.0.0.1:443/library/buildpack-deps:bookworm-curl").succeed();
    let docker = DockerLike::docker(&sandbox).cli();
    let docker = format!("command docker {}", docker.get_args().last().unwrap().display());

    let mut played = 0;
    for blocks in pages().iter().map(|page| blocks(page)).filter(|blocks| !blocks.is_empty() && !uses_debian(blocks)) {
        let reader = Reader { sandbox: &sandbox, docker: docker.clone(), folder: sandbox.new_folder("page") };
        required("cp", "coreutils").arg("-RT").arg(sandbox.path().join("page")).arg(&reader.folder).succeed();
        reader.write("context.toml", CONTEXT);
        reader.write("image.toml", &in_context(""));
        reader.run("scratchkit build --push --archive image.tar");
        for (language, text) in &blocks {
            reader.follow(language, text);
            played += 1;
        }
    }
    assert!(played > 50, "only {played} examples were found");
}

#[test]
fn the_examples_with_debians_packages_and_recipes_build() {
    let examples = pages().into_iter().map(|page| blocks(&page)).filter(|blocks| uses_debian(blocks)).flatten();
    let examples: Vec<_> = examples.filter(|(language, _)| language != "text").collect();
    assert!(examples.len() >= 3);
    for (language, text) in examples {
        assert_eq!(language, "toml", "{text}");
        let images = workspace_root().join("images");
        let (project, mut build): (_, Command) = match saved_as(&text) {
            Some(path) => recipe_project(&format!("add = [{{ recipe = {path:?} }}]")),
            None => recipe_project(&text.replace("\"../", &format!("\"{}/", images.display()))),
        };
        project.write(saved_as(&text).unwrap_or("example.toml"), &text);
        build.args(["build", "--out", "out"]).succeed();
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    for page in pages().into_iter().chain(markdown_in("images")).chain([workspace_root().join("CHANGELOG.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        for link in
            text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{} links to {link}", page.display());
            let is_heading = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#') && words.replace(|c: char| !c.is_alphanumeric() && c != '-', "") == anchor
            };
            let found = anchor.is_empty() || fs::read_to_string(target).unwrap().lines().any(is_heading);
            assert!(found, "{} links to {link}", page.display());
        }
    }
}
