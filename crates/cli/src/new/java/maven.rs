//! What a pom.xml says of its jar.

use super::{Module, QUARKUS};
use crate::new::project::{Project, join};
use roxmltree::{Document, Node};

/// Properties may name each other in a circle.
const MAX_ROUNDS: usize = 16;

/// The top module, and those that it lists.
pub fn modules(project: &Project) -> Vec<Module> {
    let top = project.text("pom.xml");
    let top = Document::parse(&top).ok();
    let top = top.as_ref().map(Document::root_element);
    let listed = top.and_then(|top| child(top, "modules")).into_iter().flat_map(|list| list.children());
    let folders = [""].into_iter().chain(listed.filter(Node::is_element).filter_map(|it| Some(it.text()?.trim())));
    let module = |folder: &str| {
        let text = project.text(&join(folder, "pom.xml"));
        let own = Document::parse(&text).ok();
        Pom { own: own.as_ref().map(Document::root_element), top }.module(folder)
    };
    folders.map(module).collect()
}

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.tag_name().name() == name)
}

fn text_at<'a>(node: Option<Node<'a, 'a>>, path: &[&str]) -> Option<&'a str> {
    Some(path.iter().try_fold(node?, |node, name| child(node, name))?.text()?.trim())
}

struct Pom<'a> {
    own: Option<Node<'a, 'a>>,
    top: Option<Node<'a, 'a>>,
}

impl<'a> Pom<'a> {
    fn module(&self, folder: &str) -> Module {
        let (output, packaging) = (join(folder, "target"), text_at(self.own, &["packaging"]).unwrap_or("jar"));
        let list = |path: &[&str]| {
            let list = self.own.and_then(|own| path.iter().try_fold(own, |node, name| child(node, name)));
            Vec::from_iter(list.into_iter().flat_map(|list| list.children()).filter(Node::is_element))
        };
        let (plugins, dependencies) = (list(&["build", "plugins"]), list(&["dependencies"]));
        let plugin = |name: &str| plugins.iter().copied().find(|it| text_at(Some(*it), &["artifactId"]) == Some(name));
        let setting = |plugin: Option<Node<'a, 'a>>, name: &str| {
            Some(plugin?.descendants().find(|it| it.tag_name().name() == name)?.text()?.trim())
        };
        let [spring, shade, assembly, quarkus] =
            ["spring-boot-maven-plugin", "maven-shade-plugin", "maven-assembly-plugin", "quarkus-maven-plugin"]
                .map(plugin);

        let classifier = match () {
            () if assembly.is_some() && setting(assembly, "appendAssemblyId") != Some("false") => {
                setting(assembly, "descriptorRef")
            }
            () if setting(shade, "shadedArtifactAttached") == Some("true") => {
                setting(shade, "shadedClassifierName").or(Some("shaded"))
            }
            () => setting(spring, "classifier"),
        };
        let stem = setting(shade.or(assembly), "finalName").or(self.property("project.build.finalName"));
        let stem = self.fill(stem.unwrap_or("app")) + &classifier.map(|it| format!("-{it}")).unwrap_or_default();
        let name = format!("{stem}.{}", if packaging == "war" { "war" } else { "jar" });
        let is_bundled = spring.or(shade).or(assembly).or(quarkus).is_some();
        let makers = [plugin("maven-jar-plugin"), shade, assembly];
        let has_main_class = makers.iter().any(|it| setting(*it, "mainClass").or(setting(*it, "Main-Class")).is_some());
        let is_needed = |it: &Node<'a, 'a>| !matches!(text_at(Some(*it), &["scope"]), Some("test" | "provided"));
        let is_web =
            |it: &Node<'a, 'a>| text_at(Some(*it), &["artifactId"]).is_some_and(|it| it.contains("starter-web"));
        Module {
            jar: join(&output, if quarkus.is_some() { QUARKUS } else { &name }),
            is_runnable: packaging != "pom" && (has_main_class || spring.or(quarkus).is_some()),
            lacks_dependencies: !is_bundled && dependencies.iter().any(is_needed),
            is_server: quarkus.is_some() || dependencies.iter().any(is_web),
            folder: folder.to_owned(),
            output,
        }
    }

    fn property(&self, name: &str) -> Option<&'a str> {
        let inherited = |path: &[&str]| text_at(self.own, path).or(text_at(self.top, path));
        match name.strip_prefix("project.").unwrap_or(name) {
            "version" => text_at(self.own, &["version"]).or(text_at(self.own, &["parent", "version"])),
            "artifactId" => text_at(self.own, &["artifactId"]),
            "name" => text_at(self.own, &["name"]).or(Some("${project.artifactId}")),
            "build.finalName" => inherited(&["build", "finalName"]).or(self.own.and(Some("${artifactId}-${version}"))),
            _ => inherited(&["properties", name]),
        }
    }

    /// With the properties that are known filled in.
    fn fill(&self, text: &str) -> String {
        (0..MAX_ROUNDS).fold(text.to_owned(), |text, _| {
            let name = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            let known = name.filter_map(|name| Some((name, self.property(name)?))).next();
            known.map(|(name, value)| text.replacen(&format!("${{{name}}}"), value, 1)).unwrap_or_else(|| text.clone())
        })
    }
}
