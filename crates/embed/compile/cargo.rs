//! The inner cargo.

use crate::targets::Target;
use crate::terms;
use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, Package};
use scratchkit_auditable::{Crates, Notices, Terms};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

pub const FREESTANDING: &str = "freestanding";

/// Rust's own linker and no C start-up files: the bytes do not depend on the machine's C toolchain.
const FREESTANDING_FLAGS: &[&str] = &[
    "-Clinker=rust-lld",
    "-Clinker-flavor=ld.lld",
    "-Cforce-unwind-tables=no",
    "-Crelocation-model=static",
    "-Ctarget-feature=+crt-static",
    "-Clink-arg=--icf=all",
    "-Clink-arg=--no-eh-frame-hdr",
    // Only a loader or a C library would act on these headers.
    "-Clink-arg=-znorelro",
    // Relative to the workspace, so that the flags are the same in every checkout.
    "-Clink-arg=--script=crates/embed/discard.ld",
];

/// Each is compiled by a cargo of its own. One cargo would unify features, and give the other programs the first one's
/// network code and the second one's features of sha2.
const SEPARATE_PACKAGES: [&str; 2] = ["scratchkit-probe", "scratchkit-decompress"];

/// It is smaller, and only on x86_64 can a program detect the processor's features without a C library.
const PORTABLE_CRYPTOGRAPHY: &[&str] = &[
    r#"--cfg=aes_backend="soft""#,
    r#"--cfg=curve25519_dalek_backend="serial""#,
    r#"--cfg=polyval_backend="soft""#,
    r#"--cfg=sha2_backend="soft""#,
    r#"--cfg=sha2_backend_soft="compact""#,
];

/// By name.
type Programs = BTreeMap<String, (Vec<u8>, Notices)>;

pub struct Compiler<'a> {
    pub workspace: &'a Path,
    pub members: &'a [Package],
    pub build_dir: &'a Path,
    pub target: &'a Target,
}

impl Compiler<'_> {
    pub fn programs(&self, packages: &[&Package]) -> Result<Programs> {
        let (separate, others): (Vec<_>, Vec<_>) =
            packages.iter().partition(|package| SEPARATE_PACKAGES.contains(&package.name.as_str()));
        let mut programs =
            self.compile(&others, if self.target.arch == "x86_64" { &[] } else { PORTABLE_CRYPTOGRAPHY })?;
        for package in separate {
            programs.extend(self.compile(&[package], PORTABLE_CRYPTOGRAPHY)?);
        }
        Ok(programs)
    }

    fn compile(&self, packages: &[&Package], flags: &[&str]) -> Result<Programs> {
        let triple = self.target.triple;
        let mut choice =
            vec!["--locked".to_owned(), format!("--target={triple}"), format!("--features={FREESTANDING}")];
        choice.extend(packages.iter().map(|package| format!("--package={}", package.name)));

        let mut build = self.cargo(flags)?;
        build.args(["build", "--profile=runtime", "--message-format=json-render-diagnostics"]).args(&choice);
        let output = build.stderr(Stdio::inherit()).output().context("cannot start cargo")?;
        ensure!(output.status.success(), "the runtime programs did not compile for {triple}");

        let crates = Crates::of(self.cargo(flags)?, &choice)?;
        let (mut artifacts, mut all_terms) = (Vec::new(), BTreeMap::new());
        for message in Message::parse_stream(output.stdout.as_slice()) {
            let Message::CompilerArtifact(artifact) = message? else { continue };
            all_terms.extend([match self.members.iter().find(|member| member.id == artifact.package_id) {
                Some(own) => ((own.name.to_string(), own.version.to_string()), Terms::of(own, self.workspace)),
                None => terms::read(artifact.manifest_path.as_std_path())?,
            }]);
            artifacts.push(artifact);
        }
        let mut programs = Programs::new();
        for artifact in artifacts {
            if let Some(executable) = artifact.executable
                && let Some(package) = packages.iter().find(|package| package.id == artifact.package_id)
            {
                let mut bytes = fs::read(executable)?;
                crates.embed(&package.name, &mut bytes)?;
                programs.insert(artifact.target.name, (bytes, crates.notices(&package.name, &all_terms)?));
            }
        }
        Ok(programs)
    }

    fn cargo(&self, flags: &[&str]) -> Result<Command> {
        let mut cargo = Command::new(env::var("CARGO")?);
        let flags = [FREESTANDING_FLAGS, self.target.flags, flags].concat();
        cargo.current_dir(self.workspace).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        // Without the second, the inner cargo waits for the outer one's lock wherever the user has moved its files.
        cargo.env("CARGO_TARGET_DIR", self.build_dir).env("CARGO_BUILD_BUILD_DIR", self.build_dir);
        // Clippy and coverage tools wrap the outer build; the embedded programs must be the same under them.
        cargo.env("RUSTC_WRAPPER", env::current_exe()?).env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo.env_remove("CARGO_INCREMENTAL");
        Ok(cargo)
    }
}
