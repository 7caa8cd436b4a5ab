//! `cargo`: a binary of the enclosing workspace, built static and with no path of this machine in it.

use crate::definition::{Add, Locate};
use cargo_metadata::{Message, Metadata, MetadataCommand, Package};
use scratchkit_auditable::Crates;
use scratchkit_common::{Context, Result, bail, ensure, error, spelling};
use scratchkit_oci::Platform;
use scratchkit_tree::Content;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Returns the binary's name and contents.
pub(super) fn build(
    folder: &Path,
    package: &str,
    add: &Add,
    platform: Platform,
    offline: bool,
) -> Result<(String, Content)> {
    let target = platform.rust_target();
    let toolchain = Toolchain::of(folder)?;
    ensure!(
        toolchain.sysroot.join("lib/rustlib").join(target).is_dir(),
        "Rust's standard library for {platform} is not installed",
        hint = "run `rustup target add {target}`"
    );
    let workspace = metadata(folder, &["--no-deps"])?;
    let members = workspace.workspace_packages();
    let Some(package) = members.iter().find(|member| member.name == package) else {
        let hint = spelling::suggest(package, members.iter().map(|member| member.name.as_str()));
        bail!("the workspace in {} has no package {package:?}", workspace.workspace_root, hint = "{hint}");
    };
    let bin = binary(package, add).locate(add.bin.as_ref().map(|bin| bin.span))?;

    let features =
        add.features.iter().flat_map(|list| list.iter()).map(|name| format!("--features={}/{name}", package.name));
    let mut choice: Vec<String> = features.collect();
    if workspace.workspace_root.join("Cargo.lock").exists() {
        choice.push("--locked".to_owned());
    }
    choice.extend(offline.then(|| "--offline".to_owned()));
    let resolved = metadata(folder, &[choice.clone(), vec![format!("--filter-platform={target}")]].concat())?;
    // A folder of its own: other flags would make cargo rebuild the user's ordinary release build each time.
    let target_dir = workspace.target_directory.join("scratchkit");
    let mut flags = vec!["-Ctarget-feature=+crt-static".to_owned()];
    let remapped = machine_paths(&resolved, target_dir.as_std_path(), &toolchain);
    flags.extend(remapped.iter().map(|(path, name)| format!("--remap-path-prefix={}={name}", path.display())));

    choice.extend([format!("--package={}", package.id), format!("--target={target}")]);
    // As configuration, these flags join the project's own for this target. The variables would replace both.
    choice.push(format!("--config=target.{target}.rustflags={}", serde_json::to_string(&flags)?));

    let mut build = cargo(folder);
    build.args(["build", "--release", "--message-format=json-render-diagnostics", "--bin", bin]).args(&choice);
    let mut hint = "its messages are above".to_owned();
    if Platform::of_this_machine().ok() != Some(platform) {
        let (arch, triplet) = (platform.rust_arch(), platform.gnu_triplet());
        // Under a `cfg`, it gives way to a linker that the user has set for the target.
        build.arg(format!(r#"--config=target.'cfg(target_arch = "{arch}")'.linker="{triplet}-gcc""#));
        hint += &format!("; linking needs {triplet}-gcc and its C library, or `target.{target}.linker` for cargo");
    }
    let output = build.arg("--target-dir").arg(&target_dir).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo could not build {bin} for {target}", hint = "{hint}");
    let executable = Message::parse_stream(output.stdout.as_slice()).flatten().find_map(|message| match message {
        Message::CompilerArtifact(artifact) if artifact.target.name == bin => artifact.executable,
        _ => None,
    });
    let mut program = std::fs::read(executable.context("cargo reported no program")?)?;
    let listed = Crates::of(cargo(folder), &choice).and_then(|crates| crates.embed(&package.name, &mut program));
    listed.map_err(|cause| {
        error!("{cause:#}", hint = "do not let the linker remove the table of sections, or add the file with `path`")
    })?;
    Ok((bin.to_owned(), Content::memory(program)))
}

fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(folder);
    cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("CARGO_INCREMENTAL");
    cargo
}

fn metadata(folder: &Path, options: &[impl ToString]) -> Result<Metadata> {
    let options: Vec<String> = options.iter().map(ToString::to_string).collect();
    match MetadataCommand::new().cargo_path("cargo").current_dir(folder).other_options(options).exec() {
        Err(cargo_metadata::Error::CargoMetadata { stderr }) => bail!("cargo failed: {}", stderr.trim()),
        other => Ok(other?),
    }
}

fn binary<'a>(package: &'a Package, add: &Add) -> Result<&'a str> {
    let bins: Vec<&str> = package.targets.iter().filter(|target| target.is_bin()).map(|target| &*target.name).collect();
    let default = if let [only] = bins[..] { only } else { package.default_run.as_deref().unwrap_or(&package.name) };
    let wanted = add.bin.as_ref().map_or(default, |bin| bin);
    ensure!(!bins.is_empty(), "the package {} has no binary", package.name, hint = "name one that has a main.rs");
    bins.iter().copied().find(|bin| *bin == wanted).with_context(|| {
        error!("{} has no binary {wanted:?}", package.name, hint = "choose with `bin`, from {}", bins.join(", "))
    })
}

struct Toolchain {
    sysroot: PathBuf,
    commit: String,
}

impl Toolchain {
    /// The folder decides, through `rust-toolchain.toml`.
    fn of(folder: &Path) -> Result<Self> {
        let ask = |question: &str| -> Result<String> {
            let output = Command::new("rustc").arg(question).current_dir(folder).stderr(Stdio::inherit()).output();
            let output = output.ok().filter(|output| output.status.success());
            Ok(String::from_utf8(output.context("cannot run rustc").hint("`cargo` sources need Rust on PATH")?.stdout)?)
        };
        let version = ask("-vV")?;
        let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: ")).unwrap_or("unknown");
        Ok(Self { sysroot: ask("--print=sysroot")?.trim_end().into(), commit: commit.to_owned() })
    }
}

/// The folders whose names would reach panic messages. They sort outer first, and rustc lets the last match win.
fn machine_paths(workspace: &Metadata, target_dir: &Path, toolchain: &Toolchain) -> BTreeMap<PathBuf, String> {
    let mut paths = BTreeMap::new();
    for package in &workspace.packages {
        let folder = package.manifest_path.as_std_path().parent().unwrap_or(Path::new("/"));
        if !folder.starts_with(&workspace.workspace_root) || package.source.is_some() {
            paths.insert(folder.to_owned(), format!("/crates/{}-{}", package.name, package.version));
        }
    }
    paths.insert(workspace.workspace_root.clone().into(), "/src".to_owned());
    paths.insert(target_dir.to_owned(), "/target".to_owned());
    // With the rust-src component, rustc would name the local copy instead.
    paths.insert(toolchain.sysroot.join("lib/rustlib/src/rust"), format!("/rustc/{}", toolchain.commit));
    paths
}
