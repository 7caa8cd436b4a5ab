//! The bytes that the shipped servers and runtimes share, and what a node pulls after a small change.

use super::Bench;
use super::table::{KIB, Row, Unit};
use crate::layout::Layout;
use crate::tools::Run;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use toml::{Table, Value};

const IMAGES: &str = "nginx haproxy postgres postgres-jit mariadb redis valkey memcached python node jre";
/// A library from a source that the image has already, a module, and a program.
const SMALL_PACKAGES: [&str; 3] = ["libatomic1", "python3-six", "tree"];
const SMALL_PULL: u64 = 2048 * KIB;
const OPENSSL: &str = "libssl3t64";

/// An image's layers, lowest first, as their digests and sizes.
type Blobs = Vec<(String, u64)>;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (version, older_files) = older_openssl(bench)?;
    let (mut all, mut updates, mut rows) = (Blobs::new(), Vec::new(), Vec::new());
    for name in IMAGES.split(' ') {
        let folder = locked(bench, name, &format!("extends = 'builtin:{name}'"))?;
        let current = build(bench, &folder)?;
        if replace_files(&folder.join("image.lock"), &older_files)? {
            let what = format!("{name}, {} layers, after OpenSSL {version} is updated", current.len());
            let (whole, [by_blob, by_chain]) =
                (("the image", bytes(&current) as f64), pulls(&build(bench, &folder)?, &current));
            updates.push(Row::ratio(&format!("{what}: new blobs"), Unit::Bytes, by_blob as f64, whole, None));
            updates.push(Row::ratio("the same, in Docker's classic store", Unit::Bytes, by_chain as f64, whole, None));
        }
        all.extend(current);
    }
    let distinct: u64 = BTreeMap::from_iter(all.iter().cloned()).values().sum();
    let sum = ("their sum", bytes(&all) as f64);
    rows.push(Row::ratio("the distinct blobs of the servers and runtimes", Unit::Bytes, distinct as f64, sum, None));

    let child = |more: &str| format!("extends = 'builtin:python'\nadd = [{{ deb = ['{more}'] }}]");
    let plain = |more: &str| format!("add = [{{ deb = ['python3', {more}] }}]");
    let shipped = build(bench, &locked(bench, "child", "extends = 'builtin:python'")?)?;
    let alone = build(bench, &locked(bench, "plain", &plain(""))?)?;
    for package in SMALL_PACKAGES {
        for (what, folder, before, definition) in [
            ("builtin:python", "child", &shipped, child(package)),
            ("deb = [\"python3\"]", "plain", &alone, plain(&format!("'{package}'"))),
        ] {
            let [by_blob, by_chain] = pulls(before, &build(bench, &locked(bench, folder, &definition)?)?);
            rows.push(Row::size(&format!("{what} with {package}: new blobs"), by_blob, SMALL_PULL));
            rows.push(Row::size("the same, in Docker's classic store", by_chain, SMALL_PULL));
        }
    }
    rows.extend(updates);
    Ok(rows)
}

/// What a node that holds `before` pulls if it stores layers by their digests, and if by all the layers below them.
fn pulls(before: &Blobs, after: &Blobs) -> [u64; 2] {
    let new = after.iter().filter(|blob| !before.contains(blob)).map(|(_, size)| size).sum();
    let kept = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    [new, bytes(&after[kept..])]
}

fn bytes(blobs: &[(String, u64)]) -> u64 {
    blobs.iter().map(|(_, size)| size).sum()
}

/// The oldest version that Debian's suites have, and its files as a lock lists them.
pub(super) fn older_openssl(bench: &Bench) -> Result<(String, Vec<Value>)> {
    let entry = |version: &str| {
        format!("add = [{{ deb = ['{OPENSSL}={version}', 'openssl', 'openssl-provider-legacy'], depends = false }}]")
    };
    // The refusal of a version lists those that there are, the newest first.
    let refusal = builder(bench, &project(bench, "openssl", &entry("0"))?).arg("lock").output()?.stderr;
    let refusal = String::from_utf8(refusal)?;
    let versions = refusal.lines().find_map(|line| line.strip_prefix("hint: it has "));
    let (_, version) = versions
        .and_then(|versions| versions.rsplit_once(", "))
        .with_context(|| format!("this needs two versions of {OPENSSL} in Debian's suites:\n{refusal}"))?;

    let mut lock: Table = fs::read_to_string(locked(bench, "openssl", &entry(version))?.join("image.lock"))?.parse()?;
    let files = files_of(&mut lock).filter(|file| file.get("version").and_then(Value::as_str) == Some(version));
    Ok((version.to_owned(), files.map(|file| file.clone()).collect()))
}

/// Puts `others` in the place of the same packages. Returns whether the lock has any of them.
pub(super) fn replace_files(path: &Path, others: &[Value]) -> Result<bool> {
    let package = |file: &Value| {
        let architecture = file.get("path")?.as_str()?.rsplit('_').next()?;
        Some((file.get("name")?.clone(), architecture.to_owned()))
    };
    let (mut lock, mut has_any): (Table, _) = (fs::read_to_string(path)?.parse()?, false);
    for file in files_of(&mut lock) {
        if let Some(other) = others.iter().find(|other| package(other) == package(file)) {
            (*file, has_any) = (other.clone(), true);
        }
    }
    fs::write(path, lock.to_string())?;
    Ok(has_any)
}

fn files_of(lock: &mut Table) -> impl Iterator<Item = &mut Value> {
    let inputs = lock.get_mut("input").and_then(Value::as_array_mut).into_iter().flatten();
    inputs.filter_map(|input| input.get_mut("files")?.as_array_mut()).flatten()
}

pub(super) fn project(bench: &Bench, name: &str, definition: &str) -> Result<PathBuf> {
    let folder = bench.scratch.join(name);
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("image.toml"), definition)?;
    Ok(folder)
}

pub(super) fn locked(bench: &Bench, name: &str, definition: &str) -> Result<PathBuf> {
    let folder = project(bench, name, definition)?;
    builder(bench, &folder).arg("lock").read()?;
    Ok(folder)
}

fn build(bench: &Bench, folder: &Path) -> Result<Blobs> {
    builder(bench, folder).args(["build", "--out", "layout"]).read()?;
    let blobs = Layout::read(&folder.join("layout"))?.blobs()?;
    fs::remove_dir_all(folder.join("layout"))?;
    Ok(blobs)
}

/// Nothing here is timed, so any cache will do.
pub(super) fn builder(bench: &Bench, folder: &Path) -> Command {
    let cache = env::var_os("SCRATCHKIT_CACHE").unwrap_or_else(|| bench.scratch.join("cache").into());
    let mut command = Command::new(bench.builder);
    command.current_dir(folder).env("SCRATCHKIT_CACHE", cache).env("NO_COLOR", "1");
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_classic_store_pulls_all_above_a_change() {
        let blobs = |names: [&str; 3]| Blobs::from_iter(names.into_iter().map(str::to_owned).zip([100, 20, 3]));
        assert_eq!(pulls(&blobs(["a", "b", "c"]), &blobs(["a", "new", "c"])), [20, 23]);
    }
}
