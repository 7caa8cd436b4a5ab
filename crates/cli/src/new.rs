use crate::terminal;
use scratchkit_common::{Context, Result, ensure};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write image.toml into
    #[arg(default_value = ".")]
    folder: PathBuf,
}

const FOR_ANY_PROGRAM: &str = r#"# This builds and runs as it is. To ship a program of your own, replace `text` with
# path = "dist/app", set to = "/usr/bin/app", and make that the entrypoint.

[config]
entrypoint = ["/usr/bin/cp", "/hello.txt", "/dev/stdout"]

[runtime]
tools = ["cp"]

[[add]]
text = "Hello from scratch\n"
to = "/hello.txt"
"#;

pub fn run(Arguments { folder }: &Arguments) -> Result<()> {
    let path = folder.join("image.toml");
    let shown = path.strip_prefix(".").unwrap_or(&path).display();
    ensure!(!path.exists(), "{shown} exists already", hint = "edit it, or name another folder");
    let text = cargo_package(folder).map_or_else(|| FOR_ANY_PROGRAM.to_owned(), |package| for_cargo(&package));
    fs::create_dir_all(folder)
        .and_then(|()| fs::File::create_new(&path)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {shown}"))?;
    let quoted = shlex::try_quote(&shown.to_string())?.into_owned();
    terminal::note(&format!("build it with: scratchkit build {quoted} --out image"));
    terminal::print(format!("{shown}\n"))
}

/// The name of the package in `folder`, if it has a program.
fn cargo_package(folder: &Path) -> Option<String> {
    let text = fs::read_to_string(folder.join("Cargo.toml")).ok()?;
    let manifest: serde_json::Value = toml::from_str(&text).ok()?;
    let has_program = folder.join("src/main.rs").exists() || manifest.get("bin").is_some();
    manifest["package"]["name"].as_str().filter(|_| has_program).map(str::to_owned)
}

fn for_cargo(package: &str) -> String {
    let program = format!("/usr/bin/{package}");
    format!("[config]\nentrypoint = [{program:?}]\n\n[[add]]\ncargo = {package:?}\nto = {program:?}\n")
}
