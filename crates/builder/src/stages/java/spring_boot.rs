//! Cuts the Spring Boot jar that the image runs into a small jar and its libraries, as `-Djarmode=tools extract` does.
//!
//! A jar that might behave differently afterwards stays whole.

use super::command::{Main, main_of};
use super::jar::{self, Member};
use super::manifest::Manifest;
use crate::stages::dependencies;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use scratchkit_common::Result;
use scratchkit_oci::RunConfig;
use scratchkit_sources::Add;
use scratchkit_tree::{Content, Entry, Kind, OnConflict, Provider, Tree};
use std::collections::HashSet;

/// The libraries go beside the jar, into the first of these that does not exist.
pub(in crate::stages) const FOLDERS: [&str; 2] = ["lib", "spring-boot-lib"];

/// Since Spring Boot 3.2, and before.
const LAUNCHERS: [&str; 2] =
    ["org.springframework.boot.loader.launch.JarLauncher", "org.springframework.boot.loader.JarLauncher"];
const MANIFEST: &str = "META-INF/MANIFEST.MF";
const CLASSES: &str = "BOOT-INF/classes/";
const LIBRARIES: &str = "BOOT-INF/lib/";
const INDEX: &str = "BOOT-INF/classpath.idx";
const LOADER: &str = "org/springframework/boot/loader/";
/// It names a class of the loader.
const LOADER_SERVICE: &str = "META-INF/services/java.nio.file.spi.FileSystemProvider";
/// `Class-Path` is a list of URLs.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(in crate::stages) fn cut(tree: &mut Tree, run: &RunConfig, entries: &[Add]) -> Result<()> {
    let Some(Main::Jar(path)) = main_of(tree, run) else { return Ok(()) };
    let Some(whole) = tree.get(&path).cloned() else { return Ok(()) };
    let Provider::Add(add) = &whole.origin.provider else { return Ok(()) };
    // Only the loader knows that option.
    let has_mode = run.entrypoint.iter().chain(&run.cmd).chain(&run.env).any(|word| word.contains("-Djarmode="));
    if has_mode || !add.is_local || !dependencies::may_have(&entries[add.number]) {
        return Ok(());
    }
    let beside = path.parent();
    let folder = FOLDERS.into_iter().find(|name| tree.children(&beside).all(|(known, _)| known != name.as_bytes()));
    let members = whole.content().and_then(|content| jar::members(content, LIBRARIES));
    let Some((folder, members)) = folder.zip(members) else { return Ok(()) };
    let Some((own, libraries)) = divide(members, folder) else { return Ok(()) };
    let Some(small) = jar::write(&own)? else { return Ok(()) };

    let like_whole = |content| Entry { kind: Kind::File(content), ..whole.clone() };
    tree.insert(&path, like_whole(Content::memory(small)), OnConflict::Replace)?;
    for Member { name, bytes, .. } in libraries {
        tree.insert(&beside.join(format!("{folder}/{name}"))?, like_whole(bytes), OnConflict::Replace)?;
    }
    Ok(())
}

/// The members of the small jar, and the libraries.
fn divide(members: Vec<Member>, folder: &str) -> Option<(Vec<Member>, Vec<Member>)> {
    let find = |name: &str| members.iter().find(|member| member.name == name);
    let mut manifest = Manifest::parse(&find(MANIFEST)?.read()?)?;
    let is_usual = |name, usual| manifest.get(name).is_none_or(|value| value == usual);
    let is_plain = is_usual("Spring-Boot-Classes", CLASSES)
        && is_usual("Spring-Boot-Lib", LIBRARIES)
        && is_usual("Spring-Boot-Classpath-Index", INDEX)
        && manifest.get("Class-Path").is_none()
        && !members.iter().any(|member| is_signature(&member.name));
    if !is_plain || !LAUNCHERS.contains(&manifest.take("Main-Class")?.as_str()) {
        return None;
    }

    let (mut libraries, mut own, mut names) = (Vec::new(), Vec::new(), HashSet::new());
    for member in &members {
        let renamed = |name: &str| {
            let mut member = member.clone();
            member.name = name.to_owned();
            member
        };
        if let Some(name) = member.name.strip_prefix(LIBRARIES).filter(|name| !name.is_empty()) {
            (!member.is_deflated && name.ends_with(".jar") && !name.contains(['/', '\0'])).then_some(())?;
            libraries.push(renamed(name));
        } else if let Some(name) = own_name(&member.name) {
            if names.insert(name) {
                own.push(renamed(name));
            } else if !name.ends_with('/') {
                return None;
            }
        }
    }

    // Jars before Spring Boot 2.3 have no index. The loader also takes the libraries that an index leaves out.
    let index = find(INDEX).map_or(Some(Vec::new()), Member::read)?;
    let listed = str::from_utf8(&index).ok()?.lines().filter_map(|line| line.split('"').nth(1)?.rsplit('/').next());
    let listed = Vec::from_iter(listed);
    libraries.sort_by_cached_key(|jar| listed.iter().position(|name| *name == jar.name).unwrap_or(usize::MAX));

    let start = manifest.take("Start-Class")?;
    for name in ["Classes", "Lib", "Classpath-Index", "Layers-Index"] {
        manifest.take(&format!("Spring-Boot-{name}"));
    }
    manifest.add("Main-Class", start);
    let class_path =
        Vec::from_iter(libraries.iter().map(|jar| format!("{folder}/{}", utf8_percent_encode(&jar.name, IN_URL))));
    manifest.add("Class-Path", class_path.join(" "));
    // A reader of streams looks for it only at the start.
    let first = own.remove(own.iter().position(|member| member.name == MANIFEST)?);
    own.insert(0, first.with_bytes(manifest.encode()));
    Some((own, libraries))
}

/// `None` for what only the loader needs.
fn own_name(name: &str) -> Option<&str> {
    let is_for_loader = name.starts_with(LOADER) || LOADER.starts_with(name) || name == LOADER_SERVICE;
    let other = (!is_for_loader && !name.starts_with("BOOT-INF/")).then_some(name);
    name.strip_prefix(CLASSES).or(other).filter(|name| !name.is_empty())
}

fn is_signature(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.strip_prefix("META-INF/").is_some_and(|name| name.ends_with(".SF") && !name.contains('/'))
}
