//! A Node project: its own files, and `node_modules` as its package manager has made it.

use super::draft::{APP, Draft, Entry, only};
use super::project::{Project, keys};
use super::start_line::StartLine;
use scratchkit_common::Result;
use serde_json::Value;

pub const MARKERS: &[&str] = &["package.json", "server.js", "index.js", "app.js"];

const MODULES: &str = "node_modules";
const USUAL_FILES: [&str; 8] =
    ["server.js", "index.js", "app.js", "main.js", "server.mjs", "index.mjs", "src/server.js", "src/index.js"];
const CACHES: [&str; 8] =
    ["/node_modules", "/.npm", "/.pnpm-store", "/.yarn", "/.next/cache", ".turbo", ".eslintcache", "/coverage"];
/// A workspace's members have packages of their own, which neither .dockerignore nor another pattern may cut into.
const OF_MEMBERS: [&str; 2] = ["!node_modules", "!**/node_modules/**"];
/// Scripts may call each other in a circle.
const MAX_SCRIPTS: usize = 8;

pub fn draft(project: &Project) -> Result<Draft> {
    let (package, mut draft) = (project.json("package.json")?, Draft { runtime: Some("node"), ..Draft::default() });
    let start = find_start(project, &package, &mut draft);
    if start.is_none() {
        draft.guess("node", "index.js");
    }
    draft.summary = format!("a Node project{}", start.map(|it| format!(" that starts by {it}")).unwrap_or_default());

    let files = Vec::from_iter(draft.entrypoint.iter().filter_map(|word| word.strip_prefix(APP)?.strip_prefix('/')));
    let is_next = files.iter().any(|file| file.starts_with("node_modules/next/"));
    let needed = if is_next { Some(".next/BUILD_ID") } else { files.into_iter().find(|it| !it.starts_with(MODULES)) };
    let is_unbuilt = needed.is_some_and(|file| !project.has(file)) && package["scripts"]["build"].is_string();
    let output = needed.and_then(|file| despite_dockerignore(project, file.split_once('/')?.0));

    let has_modules = project.has_folder(MODULES);
    let is_workspace = !package["workspaces"].is_null() || project.has("pnpm-workspace.yaml");
    let needs_modules = keys(&package["dependencies"]).next().is_some() || is_workspace;
    let (manager, install, only_production) =
        match project.first_of(&["pnpm-lock.yaml", "yarn.lock", "package-lock.json"]) {
            Some("pnpm-lock.yaml") => ("pnpm", "pnpm install --frozen-lockfile", " --prod"),
            Some("yarn.lock") if project.has(".yarnrc.yml") => {
                ("yarn", "YARN_NODE_LINKER=node-modules yarn install", "")
            }
            Some("yarn.lock") => ("yarn", "yarn install --frozen-lockfile", " --production"),
            Some(_) => ("npm", "npm ci", " --omit=dev"),
            None => ("npm", "npm install", " --omit=dev"),
        };
    let starts_tool = draft.entrypoint.iter().any(|word| word.contains(MODULES));
    if !has_modules && (needs_modules || is_unbuilt || starts_tool) {
        let flag = if is_unbuilt || starts_tool { "" } else { only_production };
        draft.steps.push(("install its dependencies", format!("{install}{flag}")));
    }
    draft.steps.extend(is_unbuilt.then(|| ("build it", format!("{manager} run build"))));

    // As an entry of its own, it fails the build while it is missing, and no pattern for the project's files cuts into it.
    if needs_modules || has_modules || starts_tool {
        let entry = Entry::new("path", MODULES).with("to", &format!("{APP}/{MODULES}"));
        draft.entries.push(entry.with_list("exclude", &["/.cache"]));
    }
    let patterns = OF_MEMBERS.into_iter().filter(|_| is_workspace).chain(CACHES);
    let left_out = Vec::from_iter(output.into_iter().chain(patterns.map(str::to_owned)));
    draft.entries.push(Entry::whole_project(&left_out));
    Ok(draft)
}

/// Takes `folder` back from a `.dockerignore` that lists all of it, because a Dockerfile builds it again.
fn despite_dockerignore(project: &Project, folder: &str) -> Option<String> {
    let names_it = |line: &str| line.trim().trim_start_matches("./").trim_matches(['/', '*']) == folder;
    project.text(".dockerignore").lines().any(names_it).then(|| format!("!{}", only(folder)))
}

/// Sets the entrypoint, and says where it is from.
fn find_start(project: &Project, package: &Value, draft: &mut Draft) -> Option<String> {
    if let Some(line) = StartLine::of_procfile(project, draft)
        && follow(project, package, line, draft).is_some()
    {
        return Some("its Procfile".to_owned());
    }
    // Nest's own `start` compiles first.
    if let Some(name) = ["start:prod", "start"].into_iter().find(|name| package["scripts"][name].is_string()) {
        let line = package["scripts"][name].as_str().and_then(StartLine::parse);
        if line.and_then(|line| follow(project, package, line, draft)).is_some() {
            return Some(format!("the script {name:?} of package.json"));
        }
        draft.notes.push(format!("the script {name:?} needs a shell, npm or a missing program, so it is not used"));
    }
    let named = [("`main`", package["main"].as_str()), ("`bin`", program_of(package, package["name"].as_str()))];
    let named =
        named.into_iter().filter_map(|(key, file)| Some((format!("{key} of package.json"), resolve(project, file?))));
    let usual = project.first_of(&USUAL_FILES).map(|file| (file.to_owned(), file.to_owned()));
    // `npm init` writes a `main` whether or not that file is ever made.
    let will_exist = |file: &str| project.has(file) || package["scripts"]["build"].is_string() && file.contains('/');
    let (source, file) = named.chain(usual).find(|(_, file)| will_exist(file))?;
    draft.start(&["node", &format!("{APP}/{file}")]);
    Some(source)
}

/// Makes `line` the entrypoint, without npm and without the tools that only restart a program.
fn follow(project: &Project, package: &Value, mut line: StartLine, draft: &mut Draft) -> Option<()> {
    let mut earlier = Vec::new();
    while let ["npm" | "pnpm" | "yarn", "run", script] | ["npm" | "pnpm" | "yarn", script] = as_strs(&line.words)[..] {
        let next = StartLine::parse(package["scripts"][script].as_str()?).filter(|_| earlier.len() < MAX_SCRIPTS)?;
        earlier.push(std::mem::replace(&mut line, next));
    }
    let all = as_strs(&line.words);
    let (program, arguments) = all.strip_prefix(&["npx"]).unwrap_or(&all).split_first()?;
    let mut words = match *program {
        "node" => arguments.to_vec(),
        "nodemon" => vec![arguments.last().copied().filter(|it| !it.starts_with('-')).unwrap_or(".")],
        _ if program.contains('/') && !program.ends_with(".sh") || program.ends_with("js") => all.clone(),
        _ => {
            let tool = installed_program(project, package, program)?;
            draft.start(&[&["node", &format!("{APP}/{tool}")], arguments].concat());
            Vec::new()
        }
    };
    if !words.is_empty() {
        if let Some(place) = words.iter().position(|word| word.starts_with("--env-file")) {
            words.drain(place..(place + if words[place].contains('=') { 1 } else { 2 }).min(words.len()));
            draft.notes.push("the file of --env-file stays out, so pass its variables to the container".to_owned());
        }
        words.retain(|word| !word.starts_with("--watch"));
        let takes_value = |word: &str| ["-r", "--require", "--import", "--loader", "-e", "--eval"].contains(&word);
        let script =
            (0..words.len()).find(|at| !words[*at].starts_with('-') && (*at == 0 || !takes_value(words[at - 1])));
        draft.start(&[&["node"], &words[..]].concat());
        if let Some(at) = script {
            let file = if [".", "./"].contains(&words[at]) {
                package["main"].as_str().unwrap_or("index.js")
            } else {
                words[at]
            };
            draft.entrypoint[at + 1] =
                if file.starts_with('/') { file.into() } else { format!("{APP}/{}", resolve(project, file)) };
        }
    }
    earlier.iter().chain([&line]).for_each(|line| line.apply(draft));
    (draft.entrypoint.len() > 1).then_some(())
}

fn as_strs(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

/// The script behind a dependency's command. What pnpm puts into `.bin` is for a shell, so the package is asked.
fn installed_program(project: &Project, package: &Value, command: &str) -> Option<String> {
    let names = Vec::from_iter(keys(&package["dependencies"]).chain(keys(&package["devDependencies"])));
    let in_package = |name: &&str| {
        let manifest = project.json(&format!("{MODULES}/{name}/package.json")).ok()?;
        let file = manifest["bin"][command].as_str().or(manifest["bin"].as_str().filter(|_| *name == command))?;
        Some(format!("{MODULES}/{name}/{}", file.trim_start_matches("./")))
    };
    let before_install = || match command {
        "next" => format!("{MODULES}/next/dist/bin/next"),
        _ => format!("{MODULES}/.bin/{command}"),
    };
    names.iter().find_map(in_package).or_else(|| names.contains(&command).then(before_install))
}

fn program_of<'a>(package: &'a Value, name: Option<&str>) -> Option<&'a str> {
    let bin = &package["bin"];
    bin.as_str().or_else(|| bin[keys(bin).min_by_key(|key| Some(*key) != name)?].as_str())
}

/// The file that Node takes `path` for.
fn resolve(project: &Project, path: &str) -> String {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let mut spellings = ["", ".js", "/index.js"].into_iter().map(|ending| format!("{path}{ending}"));
    spellings.find(|file| project.has(file)).unwrap_or_else(|| path.to_owned())
}
