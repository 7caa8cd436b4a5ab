//! What has been found out about a project, and the definition that says so.

use std::collections::BTreeMap;

/// The working folder of the runtimes' images.
pub const APP: &str = "/app";

/// What a project's folder has beside its application. `.git` stays out by itself.
const SECRETS: [&str; 12] = [
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".yarnrc*",
    ".pypirc",
    ".git-credentials",
    ".ssh",
    ".aws",
    "*.tfstate*",
];
const CLUTTER: [&str; 13] = [
    "/image.toml",
    "/image.lock",
    "/Dockerfile*",
    "/*compose*.y*ml",
    "/.dockerignore",
    ".git?*",
    ".hg",
    ".idea",
    ".vscode",
    ".DS_Store",
    ".cache",
    ".direnv",
    "*.log",
];

#[derive(Default)]
pub struct Draft {
    /// It completes "recognised".
    pub summary: String,
    /// Nothing says how the project starts.
    pub is_guess: bool,
    /// The name of a shipped image.
    pub runtime: Option<&'static str>,
    pub entrypoint: Vec<String>,
    pub port: Option<u16>,
    pub env: BTreeMap<String, String>,
    pub entries: Vec<Entry>,
    pub notes: Vec<String>,
    /// What must be done before a build, and the command for it.
    pub steps: Vec<(&'static str, String)>,
}

/// The lines of an `[[add]]`.
pub struct Entry(String);

impl Entry {
    pub fn new(source: &str, value: &str) -> Self {
        Self("[[add]]\n".to_owned()).with(source, value)
    }

    /// All of the folder but secrets, clutter, and the patterns `more`.
    pub fn whole_project(more: &[String]) -> Self {
        let mut text = Self::new("path", ".").with("to", APP).0 + "exclude = [\n";
        let groups = [
            ("Secrets. Pass settings to the container when it starts.", SECRETS.map(quoted).to_vec()),
            ("Files of tools.", CLUTTER.map(quoted).to_vec()),
            ("Caches, and what other entries add.", more.iter().map(|it| quoted(it)).collect()),
        ];
        for (comment, patterns) in groups {
            text += &format!("    # {comment}\n");
            text.extend(patterns.chunks(7).map(|line| format!("    {},\n", line.join(", "))));
        }
        Self(text + "]\n")
    }

    pub fn with(self, key: &str, value: &str) -> Self {
        self.with_line(&format!("{key} = {}", quoted(value)))
    }

    pub fn with_list(self, key: &str, values: &[impl AsRef<str>]) -> Self {
        self.with_line(&format!("{key} = {}", list(values)))
    }

    /// `line` must have nothing of the user's in it.
    pub fn with_line(self, line: &str) -> Self {
        Self(format!("{}{line}\n", self.0))
    }
}

impl Draft {
    pub fn start(&mut self, words: &[&str]) {
        self.entrypoint = words.iter().map(|word| (*word).to_owned()).collect();
    }

    /// The build fails, and names `file`, until the user has corrected the entrypoint.
    pub fn guess(&mut self, program: &str, file: &str) {
        self.start(&[program, &format!("{APP}/{file}")]);
        self.notes.push("nothing says how it starts, so correct `entrypoint` in image.toml".to_owned());
        self.is_guess = true;
    }

    pub fn to_toml(&self) -> String {
        let mut text = self.runtime.map(|name| format!("extends = \"builtin:{name}\"\n\n")).unwrap_or_default();
        text += &format!("[config]\nentrypoint = {}\n", list(&self.entrypoint));
        text.extend(self.port.map(|port| format!("ports = [{port}]\n")));
        if !self.env.is_empty() {
            let pairs = Vec::from_iter(self.env.iter().map(|(name, value)| format!("{name} = {}", quoted(value))));
            text += &format!("env = {{ {} }}\n", pairs.join(", "));
        }
        text.extend(self.entries.iter().map(|entry| format!("\n{}", entry.0)));
        text
    }
}

/// A TOML string in which nothing is a variable.
fn quoted(text: &str) -> String {
    toml::Value::from(text.replace("{{", "{{{{")).to_string()
}

fn list(values: &[impl AsRef<str>]) -> String {
    format!("[{}]", Vec::from_iter(values.iter().map(|it| quoted(it.as_ref()))).join(", "))
}

/// A pattern for just this path from the project's top.
pub fn only(path: &str) -> String {
    let escape = |c: char| if "*?[]{}\\ ".contains(c) { format!("\\{c}") } else { c.to_string() };
    format!("/{}", String::from_iter(path.chars().map(escape)))
}
