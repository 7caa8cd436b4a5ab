//! `pom.properties` and `pom.xml`, which Maven puts side by side into a jar.

use crate::license;
use crate::supplier::Supplier;
use roxmltree::{Document, Node, ParsingOptions};
use scratchkit_common::{Context, Result, ensure};

#[derive(Default)]
pub(super) struct Pom {
    pub(super) group: String,
    pub(super) artifact: String,
    pub(super) version: String,
    pub(super) license: Option<String>,
    pub(super) supplier: Option<Supplier>,
}

impl Pom {
    pub(super) fn named(artifact: &str) -> Self {
        Self { artifact: artifact.to_owned(), ..Self::default() }
    }

    fn coordinates(&mut self) -> [(&'static str, &mut String); 3] {
        [("groupId", &mut self.group), ("artifactId", &mut self.artifact), ("version", &mut self.version)]
    }

    /// These are the values that the build used, so they win over those of `pom.xml`.
    pub(super) fn add_properties(&mut self, text: &str) -> Result<()> {
        let mut missing = Vec::new();
        for (key, field) in self.coordinates() {
            let mut pairs = text.lines().filter_map(|line| line.split_once(['=', ':']));
            match pairs.find(|(name, value)| name.trim() == key && !value.trim().is_empty()) {
                Some((_, value)) => *field = value.trim().replace('\\', ""),
                None => missing.push(key),
            }
        }
        ensure!(missing.is_empty(), "it has no {}", missing.join(", "));
        Ok(())
    }

    pub(super) fn add_project(&mut self, xml: &str) -> Result<()> {
        // Maven knows HTML's entities, which poms use in people's names.
        let xml = without_html_entities(xml.trim_start());
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(&xml, options).context("it is not XML")?;
        let project = document.root_element();
        let value = |node: Node<'_, '_>, path: &str| expand(project, text(node, path)).unwrap_or_default();
        for (key, field) in self.coordinates().into_iter().filter(|(_, field)| field.is_empty()) {
            let is_inherited = key != "artifactId" && text(project, key).is_empty();
            *field = value(project, &format!("{}{key}", if is_inherited { "parent." } else { "" }));
        }
        let list = |name| child(project, name).into_iter().flat_map(|it| it.children()).filter(Node::is_element);
        let licenses = list("licenses").filter_map(|it| license::named(&value(it, "name"), &value(it, "url")));
        // Maven's reference says that a user may choose among them.
        self.license = license::join(licenses, "OR");
        let developer = || list("developers").find_map(|it| Supplier::person(&value(it, "name"), &value(it, "email")));
        self.supplier = Supplier::organization(&value(project, "organization.name")).or_else(developer);
        Ok(())
    }
}

fn child<'a, 'b>(node: Node<'a, 'b>, name: &str) -> Option<Node<'a, 'b>> {
    node.children().find(|child| child.tag_name().name() == name)
}

/// `path` has the names of elements, with dots between them.
fn text<'a>(node: Node<'a, '_>, path: &str) -> &'a str {
    path.split('.').try_fold(node, child).and_then(|node| node.text()).unwrap_or_default().trim()
}

/// Replaces one `${NAME}`. `None` if it takes a parent pom to know the value, since that is not in the jar.
fn expand(project: Node<'_, '_>, value: &str) -> Option<String> {
    let Some((before, rest)) = value.split_once("${") else { return Some(value.to_owned()) };
    let (name, after) = rest.split_once('}')?;
    let property = child(project, "properties").and_then(|it| child(it, name)?.text());
    let found = property.unwrap_or_else(|| text(project, name.trim_start_matches("project."))).trim();
    Some(format!("{before}{found}{after}")).filter(|it| !found.is_empty() && !it.contains("${"))
}

/// Leaves each as the text that it is written with.
fn without_html_entities(xml: &str) -> String {
    let mut parts = xml.split('&');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |all, part| {
        let is_xml = ["#", "amp;", "lt;", "gt;", "quot;", "apos;"].iter().any(|name| part.starts_with(name));
        all + if is_xml { "&" } else { "&amp;" } + part
    })
}
