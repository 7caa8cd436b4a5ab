//! The shipped definitions, with the application binaries that can be had. Each must pass its own `[[test]]` entries.

use scratchkit_tests::{
    Image, Project, Succeed, assert_image_tests_pass, builder_with_kept_cache, compile_c, required, workspace_root,
};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// The folders of `images` that are tested here.
pub const SHIPPED: [&str; 8] = [
    "git",
    "argocd",
    "argocd-strict",
    "argocd-debug",
    "plugin-carrier",
    "image-updater",
    "harbor-registry",
    "harbor-registryctl",
];

/// conda-forge links argocd, kustomize, git-lfs and crane against glibc, which upstream's own releases do not need.
const GLIBC: &str = "policy.static-only = false\nadd = [{ deb = ['libc6'], exclude = ['gconv'], layer = 'git' }]";
/// For the scripts' own use.
const TEST_TOOLS: &str = "runtime.tools = ['cat', 'env', 'sleep']";

/// One lock for all, because each run of apt downloads its lists.
static LOCK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let project = Project::new(
        "add = [{ recipe = 'git' }, { recipe = 'ssh' }, { recipe = 'gpg' }, { recipe = 'connect-proxy' },
            { deb = ['libc6'] }, { deb = ['docker-registry'], without = ['adduser'] }]",
    );
    with_kept_cache(&project).arg("lock").succeed();
    std::fs::read(project.path().join("image.lock")).unwrap()
});

/// The recipes take minutes, so their results are kept between tests and between runs.
fn with_kept_cache(project: &Project) -> Command {
    let mut command = builder_with_kept_cache();
    command.current_dir(project.path());
    command
}

/// A project with the shipped recipes locked, and the builder for it.
pub fn recipe_project(definition: &str) -> (Project, Command) {
    let project = Project::new(definition);
    project.write("image.lock", &*LOCK);
    let command = with_kept_cache(&project);
    (project, command)
}

pub struct Workload {
    pub name: &'static str,
    pub image: Image,
}

/// `images/NAME` with `more`, after its tests have passed.
fn tested(name: &str, more: &str, vars: &[(&str, PathBuf)]) -> (Project, Command) {
    let parent = workspace_root().join("images").join(name);
    let vars: String = vars.iter().map(|(key, path)| format!("vars.{key} = {path:?}\n")).collect();
    let (project, mut test) =
        recipe_project(&format!("extends = {parent:?}\nname = 'localhost/{name}'\ntags = ['test']\n{vars}{more}"));
    assert_image_tests_pass(test.arg("test"));
    let build = with_kept_cache(&project);
    (project, build)
}

fn workload(name: &'static str, more: &str, vars: &[(&str, PathBuf)]) -> Workload {
    let (project, build) = tested(name, more, vars);
    Workload { name, image: project.build_with(build, &[]) }
}

fn program(name: &str, package: &str) -> PathBuf {
    required(name, package).get_program().into()
}

pub fn git() -> Workload {
    let (project, build) = tested("git", "", &[]);
    let shipped = project.build_with(build, &[]);
    let size: u64 = shipped.layers().iter().map(|layer| layer.metadata().unwrap().len()).sum();
    assert!(size <= 14_000_000, "images/git has {size} bytes");
    workload("git", TEST_TOOLS, &[])
}

pub fn argocd() -> [Workload; 2] {
    let packages =
        [("argocd", "argocd-cli"), ("helm", "kubernetes-helm"), ("kustomize", "kustomize"), ("git-lfs", "git-lfs")];
    let vars = packages.map(|(name, package)| (name, program(name, package)));
    tested("argocd-debug", GLIBC, &vars);
    [workload("argocd", GLIBC, &vars), workload("argocd-strict", &format!("{TEST_TOOLS}\n{GLIBC}"), &vars)]
}

/// helm stands in for the plugin: it is a static Go program too.
pub fn plugin_carrier() -> Workload {
    workload("plugin-carrier", "", &[("plugin", program("helm", "kubernetes-helm"))])
}

/// crane stands in for the updater: it is a Go program that lists a registry's tags too.
pub fn image_updater() -> Workload {
    workload("image-updater", GLIBC, &[("manager", program("crane", "crane"))])
}

/// A second registry server stands in for registryctl: a Go server on the same storage that can ask for a client's certificate.
pub fn harbor() -> [Workload; 2] {
    let folder = scratchkit_tests::scratch();
    let adapter = folder.path().join("registryctl");
    let source = "#include <unistd.h>
        int main(int count, char **words) { return execlp(\"docker-registry\", words[0], \"serve\", words[2], (char *)0); }";
    compile_c("cc", source, &adapter, &["-static"]);
    [workload("harbor-registry", "", &[]), workload("harbor-registryctl", "", &[("registryctl", adapter)])]
}
