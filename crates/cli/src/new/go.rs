//! A Go module: one program, which the user builds static.

use super::draft::{Draft, Entry};
use super::project::{Project, folder_of, join, last_name, shell_word};
use scratchkit_common::Result;
use std::io::Read;

pub const MARKERS: &[&str] = &["go.mod"];

const DEPTH: usize = 3;
/// Modules that are written in C, and do not work without cgo.
const NEED_CGO: [&str; 2] = ["github.com/mattn/go-sqlite3", "github.com/confluentinc/confluent-kafka-go"];
/// A program names its loader right after its headers.
const HEAD: u64 = 8192;

pub fn draft(project: &Project) -> Result<Option<Draft>> {
    let manifest = project.text("go.mod");
    let module = manifest.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
    let is_version = |name: &&str| name.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
    let own_name = module.and_then(|path| path.trim_matches('"').rsplit('/').find(|name| !is_version(name)));
    let own_name =
        own_name.filter(|name| !matches!(*name, "" | "." | "..")).map_or_else(|| project.name(), str::to_owned);

    let (mut programs, mut needs_cgo) = (Vec::new(), NEED_CGO.iter().any(|module| manifest.contains(module)));
    for file in project.find("", ".go", DEPTH).iter().filter(|file| !file.ends_with("_test.go")) {
        let text = project.text(file);
        let has = |start: &[&str]| text.lines().any(|line| line.split_whitespace().take(2).eq(start.iter().copied()));
        needs_cgo |= has(&["import", "\"C\""]);
        if has(&["package", "main"]) && !has(&["//go:build", "ignore"]) && !has(&["//go:build", "tools"]) {
            programs.push(folder_of(file).to_owned());
        }
    }
    programs.dedup();
    let rank = |folder: &&String| {
        let name = last_name(folder);
        (!folder.is_empty(), name != own_name, !["server", "api"].contains(&name), !folder.starts_with("cmd"))
    };
    let Some(folder) = programs.iter().min_by_key(rank) else { return Ok(None) };
    let name = if ["", "cmd"].contains(&&**folder) { &own_name } else { last_name(folder) };
    let package = if folder.is_empty() { ".".to_owned() } else { format!("./{folder}") };

    let mut draft = Draft::default();
    let built =
        ["", "bin", "dist", "build"].map(|folder| join(folder, name)).into_iter().find(|it| is_static(project, it));
    draft.summary = format!("a Go module, with the program {}", built.as_ref().unwrap_or(&package));
    let file = built.clone().unwrap_or_else(|| format!("dist/{name}"));
    let build = match needs_cgo {
        true => {
            "CGO_ENABLED=1 go build -trimpath -tags netgo,osusergo -ldflags '-linkmode external -extldflags -static'"
        }
        false => "CGO_ENABLED=0 go build -trimpath",
    };
    let command = format!("{build} -o {} {}", shell_word(&file), shell_word(&package));
    match built {
        Some(_) => draft.notes.push(format!("after a change, compile it again with: {command}")),
        None => draft.steps.push(("compile it", command)),
    }
    let others = Vec::from_iter(programs.iter().filter(|other| *other != folder).map(|other| format!("./{other}")));
    draft.notes.extend((!others.is_empty()).then(|| format!("its other programs are left out: {}", others.join(", "))));
    let place = format!("/usr/bin/{name}");
    draft.start(&[&place]);
    draft.entries.push(Entry::new("path", &file).with("to", &place));
    Ok(Some(draft))
}

/// Go links with the machine's C library by default, once a program uses the network.
fn is_static(project: &Project, file: &str) -> bool {
    let mut head = Vec::new();
    project.has(file)
        && std::fs::File::open(project.path(file)).and_then(|file| file.take(HEAD).read_to_end(&mut head)).is_ok()
        && head.starts_with(b"\x7fELF")
        && !head.windows(4).any(|part| part == b"/ld-" || part == b"/ld6")
}
