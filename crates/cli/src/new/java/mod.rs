//! A Maven or Gradle project: the jar that it has built, or will build.

mod gradle;
mod maven;

use super::draft::{APP, Draft, Entry};
use super::project::{Project, folder_of, join, last_name};
use scratchkit_common::Result;
use std::fs::File;
use std::io::{BufReader, Read};

pub const MARKERS: &[&str] = &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

const NOT_TO_RUN: [&str; 5] = ["-plain", "-sources", "-javadoc", "-tests", "-test-fixtures"];
const QUARKUS: &str = "quarkus-app/quarkus-run.jar";
const MAX_MANIFEST: u64 = 1 << 20;
const MAX_PACKAGE_DEPTH: usize = 12;

/// What a build file says of one module.
struct Module {
    folder: String,
    /// Where its jars go.
    output: String,
    /// The jar that a build should make.
    jar: String,
    /// The build gives that jar a main class.
    is_runnable: bool,
    /// It has dependencies, and they are not put into that jar.
    lacks_dependencies: bool,
    /// It is a server that listens on 8080 unless told otherwise.
    is_server: bool,
}

pub fn draft(project: &Project) -> Result<Draft> {
    let is_maven = project.has("pom.xml") || project.first_of(MARKERS).is_none();
    let (tool, modules, command) = match is_maven {
        true => ("Maven", maven::modules(project), if project.has("mvnw") { "./mvnw package" } else { "mvn package" }),
        false => (
            "Gradle",
            gradle::modules(project),
            if project.has("gradlew") { "./gradlew build" } else { "gradle build" },
        ),
    };
    let built = modules.iter().find_map(|module| Some((module, built_jar(project, module)?)));
    let planned = || modules.iter().find(|module| module.is_runnable && !project.has(&module.jar));
    let runnable = built.or_else(|| planned().map(|module| (module, module.jar.clone())));
    let class =
        modules.iter().filter(|_| runnable.is_none()).find_map(|it| Some((it, main_class(project, &it.folder)?)));
    let (module, jar) = runnable.clone().unwrap_or_else(|| {
        let module = class.as_ref().map_or(&modules[0], |(module, _)| module);
        (module, module.jar.clone())
    });

    let mut draft = Draft { runtime: Some("jre"), port: module.is_server.then_some(8080), ..Draft::default() };
    draft.summary = format!("a Java project of {tool}, with {jar}");
    draft.steps.extend((!project.has(&jar)).then(|| ("build it", command.to_owned())));
    // Scanners may have nothing but its name to tell the package and the version by.
    let place = format!("{APP}/{}", last_name(&jar));
    draft.entries.push(match jar.ends_with(QUARKUS) {
        true => Entry::new("path", folder_of(&jar)).with("to", APP),
        false => Entry::new("path", &jar).with("to", &place),
    });
    // Where Maven's dependency plug-in is usually told to put them.
    let beside = ["lib", "libs", "dependency"].map(|name| (name, join(&module.output, name)));
    let beside =
        beside.iter().find(|(_, folder)| !project.find(folder, ".jar", 0).is_empty() && !jar.ends_with(QUARKUS));
    if let Some((name, folder)) = beside {
        draft.entries.insert(0, Entry::new("path", folder).with("to", &format!("{APP}/{name}")));
    } else if module.lacks_dependencies {
        draft
            .notes
            .push("its dependencies are not in the jar; bundle them, with the Shade or the Shadow plug-in".to_owned());
    }
    match class {
        Some((_, class)) => {
            let libraries = beside.map(|(name, _)| format!(":{APP}/{name}/*")).unwrap_or_default();
            draft.start(&["java", "-cp", &format!("{place}{libraries}"), &class]);
        }
        None => draft.start(&["java", "-jar", &place]),
    }
    if runnable.is_none() && draft.entrypoint[1] == "-jar" {
        draft.is_guess = true;
        draft.notes.push("it has no main class, so correct `entrypoint` in image.toml".to_owned());
    }
    Ok(draft)
}

/// One that has a main class: the one that the build file leads to, or else the largest, which has the dependencies.
fn built_jar(project: &Project, module: &Module) -> Option<String> {
    let is_candidate = |path: &String| {
        let stem = path.strip_suffix(".jar").or(path.strip_suffix(".war"));
        stem.is_some_and(|stem| !NOT_TO_RUN.iter().any(|it| stem.ends_with(it)))
            && !last_name(path).starts_with("original-")
    };
    let jars = project.list(&module.output).into_iter().filter(is_candidate).chain([module.jar.clone()]);
    let size = |path: &String| project.path(path).metadata().map_or(0, |found| found.len());
    let runnable = jars.filter(|jar| project.has(jar) && has_main_class(project, jar) == Some(true));
    runnable.max_by_key(|jar| (*jar == module.jar && !module.lacks_dependencies, size(jar)))
}

fn has_main_class(project: &Project, jar: &str) -> Option<bool> {
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(project.path(jar)).ok()?)).ok()?;
    let mut manifest = Vec::new();
    archive.by_name("META-INF/MANIFEST.MF").ok()?.take(MAX_MANIFEST).read_to_end(&mut manifest).ok()?;
    Some(String::from_utf8_lossy(&manifest).lines().any(|line| line.to_ascii_lowercase().starts_with("main-class:")))
}

/// The first class of the module that has a method `main`.
fn main_class(project: &Project, folder: &str) -> Option<String> {
    project.find(&join(folder, "src/main/java"), ".java", MAX_PACKAGE_DEPTH).iter().find_map(|file| {
        let text = Some(project.text(file)).filter(|text| text.contains("void main("))?;
        let package = text.lines().find_map(|line| line.trim().strip_prefix("package ")?.split(';').next());
        let class = last_name(file).trim_end_matches(".java");
        Some(package.map_or(class.to_owned(), |package| format!("{}.{class}", package.trim())))
    })
}
