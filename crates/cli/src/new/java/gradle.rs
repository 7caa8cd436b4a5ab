//! What Gradle's files say of a jar. They are programs, so only their usual lines are understood.

use super::{Module, QUARKUS};
use crate::new::project::{Project, join, last_name};

/// The top project, and those in its folders.
pub fn modules(project: &Project) -> Vec<Module> {
    let (settings, top) = (script(project, "settings"), script(project, "build"));
    let own_name = value_of(&settings, "rootProject.name").unwrap_or_else(|| project.name());
    let shared_version = value_of(&top, "version").or_else(|| property(project, "version"));
    let is_included = |folder: &String| project.has_folder(folder) && settings.contains(folder.as_str());
    let module = |folder: String| {
        let build = script(project, &join(&folder, "build"));
        let has = |signs: &[&str]| {
            build.lines().any(|line| !line.contains("apply false") && signs.iter().any(|sign| line.contains(sign)))
        };
        let is_spring = has(&["org.springframework.boot\"", "org.springframework.boot'", "plugins.spring.boot"]);
        let (is_shadow, is_quarkus) = (has(&[".shadow", "io.ktor.plugin"]), has(&["io.quarkus"]));

        let name = value_of(&build, "archiveBaseName").or_else(|| value_of(&build, "archivesName"));
        let name = name.unwrap_or_else(|| if folder.is_empty() { own_name.clone() } else { last_name(&folder).into() });
        let version =
            value_of(&build, "archiveVersion").or_else(|| value_of(&build, "version")).or(shared_version.clone());
        let classifier = value_of(&build, "archiveClassifier").or((is_shadow && !is_spring).then(|| "all".to_owned()));
        let parts = [Some(name), version, classifier].into_iter().flatten().filter(|part| !part.is_empty());
        let file = value_of(&build, "archiveFileName").unwrap_or_else(|| Vec::from_iter(parts).join("-") + ".jar");
        let (output, is_bundled) =
            (join(&folder, "build/libs"), is_spring || is_shadow || is_quarkus || has(&["zipTree"]));
        Module {
            jar: if is_quarkus { join(&folder, &format!("build/{QUARKUS}")) } else { join(&output, &file) },
            is_runnable: is_spring || is_quarkus || has(&["Main-Class"]) || is_shadow && has(&["mainClass"]),
            lacks_dependencies: !is_bundled && has(&["implementation ", "implementation(", "runtimeOnly"]),
            is_server: is_quarkus || has(&["starter-web"]),
            folder,
            output,
        }
    };
    [String::new()].into_iter().chain(project.list("").into_iter().filter(is_included)).map(module).collect()
}

/// In Groovy or in Kotlin, without its lines of comment.
fn script(project: &Project, stem: &str) -> String {
    let text = project.text(&format!("{stem}.gradle")) + &project.text(&format!("{stem}.gradle.kts"));
    Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n")
}

/// The text in a line such as `key = 'text'`, `key 'text'` or `key.set("text")`.
fn value_of(script: &str, key: &str) -> Option<String> {
    script.split(['\n', '{', ';']).find_map(|line| {
        let rest = line.trim_start().strip_prefix(key)?;
        let rest = rest.strip_prefix(".set(").unwrap_or(rest).trim_start_matches([' ', '\t', '=']);
        let (text, _) = rest.strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
        (!text.contains('$')).then(|| text.to_owned())
    })
}

fn property(project: &Project, key: &str) -> Option<String> {
    let text = project.text("gradle.properties");
    let mut pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().to_owned())
}
