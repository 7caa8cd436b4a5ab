//! `cargo`: a binary of the enclosing workspace, built with no path of this machine in it.

use crate::host;
use crate::machine::Linked;
use crate::source::{Request, Source, Supplied, Supply, Workplace};
use cargo_metadata::{Message, Metadata, MetadataCommand, Package};
use schemars::JsonSchema;
use scratchkit_analysis::closure::{self, Variables};
use scratchkit_auditable::{Crates, Notices, Terms};
use scratchkit_common::{Context, Observer, Result, bail, ensure, error, spelling};
use scratchkit_definition::{At, Pinned, Selection};
use scratchkit_oci::Platform;
use scratchkit_tree::{Content, Entry, OnConflict, Origin, Tree};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;

/// Two builds of one binary write to the same path.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

const NOT_STATIC: &str = "write `static = false`, which brings the system's libraries into the image";
/// What rustc, the linkers and the usual build scripts say when a library cannot be linked statically.
const SIGNS_OF_A_LIBRARY: [&str; 8] = [
    "cannot find -l",
    "unable to find library",
    "could not find native static library",
    "undefined reference to",
    "undefined symbol",
    "attempted static link of dynamic object",
    "pkg-config",
    "does not support these crate types",
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Cargo {
    /// Source: a package of the enclosing Cargo workspace.
    cargo: String,
    /// With `cargo`: the binary, where the package has several.
    bin: Option<At<String>>,
    /// With `cargo`: the features to turn on.
    #[serde(default)]
    features: Vec<String>,
    /// With `cargo`: false links with this machine's libraries, and brings those that the image lacks. Default: true.
    #[serde(rename = "static")]
    is_static: Option<bool>,
}

impl Source for Cargo {
    fn subject(&self) -> String {
        self.cargo.clone()
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        let (folder, _turn) = (request.host_path(""), ONE_AT_A_TIME.lock());
        self.refuse_idle_keys(&request.add.selection)?;
        let (linked, content, notices) = build(self, &folder, request.workplace)?;
        if !self.is_linked_here() {
            refuse_shared_libraries(&linked.name, &content, request.workplace.platform)?;
        }
        let program = Supplied::File { name: Some(linked.name.clone().into_bytes()), content, mode: 0o755 };
        let notices = Some(notices.file(&linked.name));
        let (inputs, linked) = (Vec::from_iter(cargo_lock(&folder)?), self.is_linked_here().then_some(linked));
        Ok(Supply { inputs, linked, notices, ..Supply::local(program).or_to("/usr/bin/") })
    }

    fn is_linked_here(&self) -> bool {
        self.is_static == Some(false)
    }
}

impl Cargo {
    /// `exclude` and `dlopen` are about the libraries.
    fn refuse_idle_keys(&self, selection: &Selection) -> Result<()> {
        let (span, hint) = match (&selection.include, &selection.libs) {
            (Some(include), _) => (Some(include.span), "choose the program with `bin`"),
            (_, Some(libs)) => (Some(libs.span), "`static = false` is what brings a program's libraries"),
            _ => (selection.span().filter(|_| !self.is_linked_here()), "it goes with `static = false`"),
        };
        span.map_or(Ok(()), |span| Err(error!("it has no effect on this `cargo` entry", hint = "{hint}").at(span)))
    }
}

/// A static link takes a shared library without a word if a crate asks for one. The program then has no loader, and crashes.
fn refuse_shared_libraries(name: &str, program: &Content, platform: Platform) -> Result<()> {
    let (mut tree, path) = (Tree::default(), "/program".parse()?);
    tree.insert(&path, Entry::file(program.clone(), 0o755, &Origin::named(name)), OnConflict::Fail)?;
    let needed = closure::of(&tree, platform, &[path], &[], &Variables::default())?.missing;
    let names = Vec::from_iter(needed.into_iter().map(|it| it.name)).join(", ");
    ensure!(names.is_empty(), "{name} cannot be static, because it needs {names}", hint = "{NOT_STATIC}");
    Ok(())
}

fn cargo_lock(folder: &Path) -> Result<Option<Pinned>> {
    let folder = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
    let mut places = folder.ancestors().map(|folder| folder.join("Cargo.lock"));
    let found = places.find_map(|path| Some((path.metadata().ok()?, path)));
    found.map(|(metadata, path)| host::as_input(&path, &Content::host(path.clone(), &metadata))).transpose()
}

fn build(keys: &Cargo, folder: &Path, workplace: Workplace<'_>) -> Result<(Linked, Content, Notices)> {
    let (package, Workplace { platform, offline, observer, .. }) = (keys.cargo.as_str(), workplace);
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
    let bin = binary(package, keys).at(keys.bin.as_ref().map(|bin| bin.span))?;

    let features = keys.features.iter().map(|name| format!("--features={}/{name}", package.name));
    let mut choice: Vec<String> = features.collect();
    if workspace.workspace_root.join("Cargo.lock").exists() {
        choice.push("--locked".to_owned());
    }
    choice.extend(offline.then(|| "--offline".to_owned()));
    let resolved = metadata(folder, &[choice.clone(), vec![format!("--filter-platform={target}")]].concat())?;
    // A folder of its own: other flags would make cargo rebuild the user's ordinary release build each time.
    let (subfolder, sign) = if keys.is_linked_here() { ("scratchkit/dynamic", '-') } else { ("scratchkit", '+') };
    let target_dir = workspace.target_directory.join(subfolder);
    let mut flags = vec![format!("-Ctarget-feature={sign}crt-static")];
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
    let output = run(build.arg("--target-dir").arg(&target_dir), observer)?;
    let said = String::from_utf8_lossy(&output.stderr);
    if !keys.is_linked_here() && SIGNS_OF_A_LIBRARY.iter().any(|sign| said.contains(sign)) {
        hint += &format!("; if a system library is there but cannot be linked statically, {NOT_STATIC}");
    }
    ensure!(output.status.success(), "cargo could not build {bin} for {target}", hint = "{hint}");
    let (mut executable, mut folders) = (None, Vec::new());
    for message in Message::parse_stream(output.stdout.as_slice()).flatten() {
        match message {
            Message::CompilerArtifact(artifact) if artifact.target.name == bin => {
                executable = executable.or(artifact.executable);
            }
            Message::BuildScriptExecuted(script) => {
                // As in `native=/opt/lib`.
                let paths =
                    script.linked_paths.iter().map(|it| it.as_str().split_once('=').map_or(it.as_str(), |it| it.1));
                folders.extend(paths.map(|path| workspace.workspace_root.as_std_path().join(path)));
            }
            _ => {}
        }
    }
    // Build scripts end in any order.
    folders.sort();
    let mut program = std::fs::read(executable.context("cargo reported no program")?)?;
    let listed = Crates::of(cargo(folder), &choice).and_then(|it| it.embed(&package.name, &mut program).map(|()| it));
    let crates = listed.map_err(|cause| {
        error!("{cause:#}", hint = "do not let the linker remove the table of sections, or add the file with `path`")
    })?;
    let root = workspace.workspace_root.as_std_path();
    let terms = resolved.packages.iter().map(|it| ((it.name.to_string(), it.version.to_string()), Terms::of(it, root)));
    let notices = crates.notices(&package.name, &terms.collect()).map_err(|cause| error!("{cause:#}"))?;
    Ok((Linked { name: bin.to_owned(), folders }, Content::memory(program), notices))
}

/// Passes on what the command writes to stderr, as it comes, and returns that too.
fn run(command: &mut Command, observer: &dyn Observer) -> Result<Output> {
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run cargo")?;
    let lines = BufReader::new(child.stderr.take().expect("it is piped")).split(b'\n').map_while(Result::ok);
    std::thread::scope(|scope| {
        let shown = lines.inspect(|line| observer.compiler_output(&String::from_utf8_lossy(line)));
        let reader = scope.spawn(|| Vec::from_iter(shown).join(&b'\n'));
        let output = child.wait_with_output()?;
        Ok(Output { stderr: reader.join().unwrap_or_default(), ..output })
    })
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
        Err(cargo_metadata::Error::CargoMetadata { stderr }) => {
            Err(error!("cargo failed").with_details(stderr.trim().lines()))
        }
        other => Ok(other?),
    }
}

fn binary<'a>(package: &'a Package, keys: &Cargo) -> Result<&'a str> {
    let bins: Vec<&str> = package.targets.iter().filter(|target| target.is_bin()).map(|target| &*target.name).collect();
    let default = if let [only] = bins[..] { only } else { package.default_run.as_deref().unwrap_or(&package.name) };
    let wanted = keys.bin.as_ref().map_or(default, |bin| bin);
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
            let output = Command::new("rustc").arg(question).current_dir(folder).output();
            let output = output.context("cannot run rustc").hint("`cargo` sources need Rust on PATH")?;
            ensure!(
                output.status.success(),
                error!("rustc failed").with_details(String::from_utf8_lossy(&output.stderr).lines())
            );
            Ok(String::from_utf8(output.stdout)?)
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
