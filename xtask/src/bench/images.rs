//! The workloads' images beside the Debian packages that they replace, and a cold build of the recipes.

use super::Bench;
use super::table::{Row, Unit};
use crate::layout::Layout;
use crate::tools::Run;
use anyhow::{Context, Result};
use std::fs;
use std::process::Command;
use std::time::Instant;
use walkdir::WalkDir;

/// An image, the variables for its application's programs, and the packages that would do its job on Debian.
const IMAGES: [(&str, &str, &str); 5] = [
    ("git", "", "ca-certificates git gpg gpg-agent openssh-client tzdata"),
    (
        "argocd",
        "argocd git-lfs helm kustomize",
        "ca-certificates connect-proxy git gpg gpg-agent openssh-client tini tzdata",
    ),
    ("plugin-carrier", "plugin", ""),
    ("image-updater", "manager", "ca-certificates git gpg gpg-agent openssh-client tini tzdata"),
    ("harbor-registry", "", "ca-certificates curl docker-registry tzdata"),
];

pub fn sizes(bench: &Bench) -> Result<Vec<Row>> {
    // The applications are the same on both sides, so our init takes their place.
    let base = bench.scratch.join("base");
    bench.build_base()?.unpack(&base)?;
    let mut rows = Vec::new();
    for (name, vars, packages) in IMAGES {
        let folder = bench.scratch.join(name);
        let (mut build, layout) = bench.build_command(&bench.workspace.definition(name), &folder);
        // The e2e tests' cache, which keeps the recipes' results.
        build.env("SCRATCHKIT_CACHE", bench.workspace.target.join("tmp/cache"));
        let small = base.join("usr/bin/scratchkit-init");
        build.args(vars.split_whitespace().map(|var| format!("--var={var}={}", small.display()))).read()?;
        let (layout, root) = (Layout::read(&layout)?, folder.join("root"));
        layout.unpack(&root)?;

        let (mut unpacked, mut records) = (0, 0);
        for file in WalkDir::new(root).into_iter().filter_entry(|entry| !entry.path_is_symlink()) {
            let file = file?;
            unpacked += if file.file_type().is_file() { file.metadata()?.len() } else { 0 };
            records += usize::from(file.path().extension().is_some_and(|ending| ending == "md5sums"));
        }
        let (count, installed) = on_debian(packages)?;
        let what = format!("images/{name}, {} compressed", Unit::Bytes.show(layout.bytes()? as f64));
        rows.push(Row::ratio(&format!("{what}: unpacked"), Unit::Bytes, unpacked as f64, ("Debian", installed), None));
        let counted = format!("images/{name}: packages");
        rows.push(Row::ratio(&counted, Unit::Count, records as f64, ("Debian", count as f64), None));
    }
    Ok(rows)
}

/// The number and installed bytes of what this machine's apt would put on an empty system, with the essential packages.
fn on_debian(packages: &str) -> Result<(usize, f64)> {
    let mut install = Command::new("apt-get");
    install.args("--simulate --no-install-recommends -o Dir::State::status=/dev/null install ?essential".split(' '));
    let plan = install.args(packages.split_whitespace()).read()?;
    let names: Vec<&str> = plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next()).collect();
    let records = Command::new("apt-cache").args(["show", "--no-all-versions"]).args(&names).read()?;
    let sizes = records.lines().filter_map(|line| line.strip_prefix("Installed-Size: "));
    let kibibytes = sizes.map(str::parse::<f64>).sum::<Result<f64, _>>().context("apt gives a strange size")?;
    Ok((names.len(), kibibytes * 1024.0))
}

pub fn recipes(bench: &Bench) -> Result<Vec<Row>> {
    let definition = bench.scratch.join("image.toml");
    let entries = ["git", "ssh", "gpg", "connect-proxy"].map(|name| format!("[[add]]\nrecipe = '{name}'\n"));
    fs::write(&definition, entries.concat())?;
    let start = Instant::now();
    bench.build_command(&definition, bench.scratch).0.read()?;
    let minutes = start.elapsed().as_secs_f64() / 60.0;
    Ok(vec![Row::minutes("every recipe, with downloads and an empty cache, once", minutes, 15.0)])
}
