//! A report for people, and for programs.

use super::{Change, Comparison, Report};
use crate::terminal::printable;
use indicatif::HumanBytes;
use serde_json::{Value, json};

impl Report {
    pub fn text(&self) -> String {
        if !self.differs() {
            return format!("both are {}\n", self.a);
        }
        let mut lines = vec![format!("A {}", self.a), format!("B {}", self.b)];
        for image in &self.images {
            lines.extend([String::new(), image.platform.clone()]);
            lines.extend(image.lines().iter().map(|line| format!("  {line}")));
        }
        if self.images.iter().all(|image| image.a == image.b) {
            lines.extend([String::new(), "only the index differs".to_owned()]);
        }
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    pub fn json(&self) -> Value {
        let images: Vec<Value> = self.images.iter().map(Comparison::json).collect();
        json!({ "same": !self.differs(), "a": self.a, "b": self.b, "images": images })
    }
}

impl Comparison {
    fn pull_size(&self) -> u64 {
        self.to_pull.iter().fold(0, |sum, size| size.saturating_add(sum))
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = match (&self.a, &self.b) {
            (_, None) => return vec!["only in A".to_owned()],
            (a, b) if a == b => return vec!["the same".to_owned()],
            (None, _) => vec!["only in B".to_owned()],
            _ => self.changes(),
        };
        let (size, count) = (HumanBytes(self.pull_size()), self.to_pull.len());
        lines.push(format!("a node that holds A pulls {size} in {count} layer{}", if count == 1 { "" } else { "s" }));
        lines
    }

    fn changes(&self) -> Vec<String> {
        let files = &self.files;
        let mut paths: Vec<String> = files.added.iter().map(|path| format!("+ {path}")).collect();
        paths.extend(files.removed.iter().map(|path| format!("- {path}")));
        paths.extend(files.changed.iter().map(|(path, changes)| {
            format!("~ {path}: {}", changes.iter().map(Change::of_file).collect::<Vec<_>>().join(", "))
        }));
        paths.extend(files.retimed.first().map(|first| match files.retimed.len() - 1 {
            0 => format!("~ {first}: only the time"),
            more => format!("~ {first} and {more} more: only the time"),
        }));
        let listed = |changes: &[Change]| changes.iter().map(Change::line).collect::<Vec<_>>();
        let mut lines = Vec::new();
        for (title, rows) in [("config", listed(&self.config)), ("packages", listed(&self.packages)), ("files", paths)]
        {
            lines.extend((!rows.is_empty()).then(|| title.to_owned()));
            lines.extend(rows.iter().map(|row| format!("  {row}")));
        }
        if lines.is_empty() {
            lines.push("the same settings and files, with other layers, history or encoding".to_owned());
        }
        lines
    }

    fn json(&self) -> Value {
        let listed = |changes: &[Change]| changes.iter().map(Change::json).collect::<Value>();
        let files = &self.files;
        let changed: Value =
            files.changed.iter().map(|(path, changes)| json!({ "path": path, "changes": listed(changes) })).collect();
        json!({
            "platform": self.platform,
            "a": self.a,
            "b": self.b,
            "config": listed(&self.config),
            "packages": listed(&self.packages),
            "files": { "added": files.added, "removed": files.removed, "changed": changed, "retimed": files.retimed },
            "pull": { "size": self.pull_size(), "layers": self.to_pull.len() },
        })
    }
}

impl Change {
    pub fn has_both(&self) -> bool {
        self.a.is_some() && self.b.is_some()
    }

    pub fn json(&self) -> Value {
        json!({ "name": self.name, "a": self.a, "b": self.b })
    }

    pub fn line(&self) -> String {
        match self {
            Self { name, a: Some(a), b: Some(b) } => format!("~ {name}: {a} -> {b}"),
            Self { name, a: Some(a), b: None } => format!("- {name}: {a}"),
            Self { name, b, .. } => format!("+ {name}: {}", b.as_deref().unwrap_or_default()),
        }
    }

    /// Two digests would tell a person nothing.
    fn of_file(&self) -> String {
        let [a, b] = [&self.a, &self.b].map(|side| side.as_deref().unwrap_or("none"));
        if self.name == "content" { self.name.clone() } else { format!("{} {a} -> {b}", self.name) }
    }
}
