//! A Cargo package or workspace: its programs, which the build compiles.

use super::draft::{Draft, Entry};
use super::project::{Project, join, keys, last_name, strings};
use scratchkit_common::Result;
use serde_json::Value;

pub const MARKERS: &[&str] = &["Cargo.toml"];

/// Crates that link a library of the system, each with the crate that compiles a copy instead.
const WITH_LIBRARY: [(&str, &str); 4] = [
    ("openssl-sys", "openssl-src"),
    ("pq-sys", "pq-src"),
    ("mysqlclient-sys", "mysqlclient-src"),
    ("libpq-sys", "pq-src"),
];
/// Where there is no lock: the crates that lead to such a library, unless one of `OWN_COPY` is turned on.
const LEAD_TO_LIBRARY: [&str; 7] = ["openssl", "native-tls", "rusqlite", "diesel", "git2", "curl", "ssh2"];
const OWN_COPY: [&str; 3] = ["vendored", "bundled", "static"];

struct Package {
    name: String,
    folder: String,
    manifest: Value,
    /// The one that `cargo run` takes is the first.
    programs: Vec<String>,
}

pub fn draft(project: &Project) -> Result<Option<Draft>> {
    let top = project.toml("Cargo.toml")?;
    let packages = packages(project, &top)?;
    let Some(first) = packages.first() else { return Ok(None) };
    let lock = project.path("").canonicalize()?.ancestors().map(Project::at).find(|it| it.has("Cargo.lock"));
    let lock = lock.map(|folder| folder.toml("Cargo.lock")).transpose()?.unwrap_or_default();

    let mut draft = Draft::default();
    draft.start(&[&format!("/usr/bin/{}", first.programs[0])]);
    for package in &packages {
        let cause = in_lock(&lock, &package.name).or_else(|| in_package(project, package, &top, &lock));
        for program in &package.programs {
            let mut entry = Entry::new("cargo", &package.name);
            if package.programs.len() > 1 {
                entry = entry.with("bin", program);
            }
            if cause.is_some() {
                entry = entry.with_line("static = false");
            }
            draft.entries.push(entry.with("to", &format!("/usr/bin/{program}")));
        }
        let note = |cause| format!("{} gets `static = false`, because {cause} links a system library", package.name);
        draft.notes.extend(cause.map(note));
    }
    let all = Vec::from_iter(packages.iter().flat_map(|package| &package.programs).map(String::as_str));
    draft.summary = match all[..] {
        [only] => format!("a Rust project, with the program {only}"),
        _ => format!("a Rust project, with the programs {}; the image starts {}", all.join(", "), all[0]),
    };
    Ok(Some(draft))
}

/// Those that have a program: the top one, the default members, and then the others.
fn packages(project: &Project, top: &Value) -> Result<Vec<Package>> {
    let (workspace, mut packages) = (&top["workspace"], Vec::<Package>::new());
    let patterns = strings(&workspace["default-members"]).chain(strings(&workspace["members"]));
    for folder in [String::new()].into_iter().chain(patterns.flat_map(|pattern| expand(project, pattern))) {
        let manifest = project.toml(&join(&folder, "Cargo.toml"))?;
        let Some(name) = manifest["package"]["name"].as_str().map(str::to_owned) else { continue };
        let is_for_developers = !folder.is_empty() && (name == "xtask" || folder.starts_with("examples/"));
        let is_excluded = strings(&workspace["exclude"]).any(|it| it.trim_start_matches("./") == folder);
        let programs = programs(project, &folder, &name, &manifest);
        if !programs.is_empty() && !is_for_developers && !is_excluded && packages.iter().all(|it| it.name != name) {
            packages.push(Package { name, folder, manifest, programs });
        }
    }
    Ok(packages)
}

/// The folders that a member's pattern names. Only `*` is a wildcard here.
fn expand(project: &Project, pattern: &str) -> Vec<String> {
    pattern.split('/').filter(|part| !["", "."].contains(part)).fold(vec![String::new()], |folders, part| {
        let Some((start, end)) = part.split_once('*') else { return folders.iter().map(|it| join(it, part)).collect() };
        let fits = |path: &String| last_name(path).starts_with(start) && path.ends_with(end.trim_start_matches('*'));
        folders.iter().flat_map(|folder| project.list(folder)).filter(fits).collect()
    })
}

fn programs(project: &Project, folder: &str, package: &str, manifest: &Value) -> Vec<String> {
    let declared = manifest["bin"].as_array().map_or(&[][..], Vec::as_slice);
    let mut found = vec![(package.to_owned(), "src/main.rs".to_owned())];
    for name in project.list(&join(folder, "src/bin")).iter().map(|path| last_name(path)) {
        found.push(match name.strip_suffix(".rs") {
            Some(stem) => (stem.to_owned(), format!("src/bin/{name}")),
            None => (name.to_owned(), format!("src/bin/{name}/main.rs")),
        });
    }
    found.retain(|(name, path)| {
        let is_declared =
            |bin: &Value| bin["name"] == *name || bin["path"].as_str().is_some_and(|it| it.ends_with(path));
        manifest["package"]["autobins"] != false
            && project.has(&join(folder, path))
            && !declared.iter().any(is_declared)
    });
    let is_default = |feature: &str| strings(&manifest["features"]["default"]).any(|it| it == feature);
    let buildable = declared.iter().filter(|bin| strings(&bin["required-features"]).all(is_default));
    let mut names = Vec::from_iter(buildable.filter_map(|bin| bin["name"].as_str().map(str::to_owned)));
    names.extend(found.into_iter().map(|(name, _)| name));
    names.sort_by_key(|name| (manifest["package"]["default-run"] != *name, name != package));
    names
}

/// A crate below `package` that links a system library.
fn in_lock(lock: &Value, package: &str) -> Option<String> {
    let needs = |name: &str| {
        let entries = lock["package"].as_array().into_iter().flatten().filter(|entry| entry["name"] == name);
        Vec::from_iter(entries.flat_map(|entry| strings(&entry["dependencies"])).filter_map(|it| it.split(' ').next()))
    };
    let (mut reached, mut next) = (vec![package], 0);
    while let Some(name) = reached.get(next).copied() {
        let needed = needs(name);
        let has = |names: &[&str]| needed.iter().any(|it| names.contains(it));
        let links = match WITH_LIBRARY.iter().find(|(known, _)| *known == name) {
            Some((_, own_copy)) => !has(&[own_copy]),
            // It looks for a library, and cannot compile one.
            None => name.ends_with("-sys") && has(&["pkg-config", "system-deps"]) && !has(&["cc", "cmake"]),
        };
        if links {
            return Some(name.to_owned());
        }
        reached.extend(Vec::from_iter(needed.into_iter().filter(|it| !reached.contains(it))));
        next += 1;
    }
    None
}

/// The package's own code, or a dependency that the lock does not know.
fn in_package(project: &Project, package: &Package, top: &Value, lock: &Value) -> Option<String> {
    let (dependencies, locked) = (&package.manifest["dependencies"], lock["package"].as_array());
    let links = |name: &&str| {
        let keys = format!("{}{}", dependencies[name], top["workspace"]["dependencies"][name]);
        let is_native = LEAD_TO_LIBRARY.contains(name) || name.ends_with("-sys") || keys.contains("native-tls");
        let has_default_tls = *name == "reqwest" && !keys.contains("rustls");
        let is_locked = locked.into_iter().flatten().any(|entry| entry["name"] == *name && entry["source"].is_string());
        (is_native || has_default_tls) && !is_locked && !OWN_COPY.iter().any(|feature| keys.contains(feature))
    };
    let asks_for_one = |line: &str| {
        ["rustc-link-lib=", "#[link(", "pkg_config::"].iter().any(|sign| line.contains(sign))
            && !line.contains("static")
    };
    let mut files = project.find(&join(&package.folder, "src"), ".rs", 1);
    files.push(join(&package.folder, "build.rs"));
    let in_code = || files.into_iter().find(|file| project.text(file).lines().any(asks_for_one));
    keys(dependencies).find(links).map(str::to_owned).or_else(in_code)
}
