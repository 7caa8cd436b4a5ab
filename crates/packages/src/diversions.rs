//! The files of other packages that a `preinst` script moves aside with dpkg-divert. The script is read, and never run.

use scratchkit_tree::ImagePath;

/// Each makes the command do something else than add a diversion.
const OTHER_ACTIONS: [&str; 4] = ["--remove", "--list", "--listpackage", "--truename"];

pub(crate) struct Diversions {
    /// The path and where it goes, as the script spells them.
    plain: Vec<(String, String)>,
    /// If the script computes a path, as in a loop or a function: the last name of each of its words.
    mentioned: Vec<String>,
}

impl Diversions {
    pub(crate) fn of(script: &str) -> Self {
        let script = script.replace("\\\n", " ").replace(['"', '\''], "");
        let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
        let commands = lines.flat_map(|line| line.split([';', '&', '|']));
        let commands = Vec::from_iter(commands.map(|command| Vec::from_iter(command.split_whitespace())));
        let (computed, plain): (Vec<_>, _) = commands
            .iter()
            .filter_map(|words| added(words))
            .partition(|(from, to)| from.contains('$') || to.contains('$'));
        let words = commands.iter().flatten().filter(|_| !computed.is_empty());
        Self { plain, mentioned: words.filter_map(|word| word.rsplit(['/', '=']).next()).map(str::to_owned).collect() }
    }

    /// Where another package's file goes that would be at `path`. The script may spell it without `/usr`.
    pub(crate) fn target(&self, path: &ImagePath) -> Option<ImagePath> {
        let path = path.to_string();
        let to = match self.plain.iter().find(|(from, _)| *from == path || format!("/usr{from}") == path) {
            Some((_, to)) => to.clone(),
            None if self.mentioned.iter().any(|name| path.rsplit('/').next() == Some(name)) => default_target(&path),
            None => return None,
        };
        to.parse().ok()
    }
}

fn default_target(path: &str) -> String {
    format!("{path}.distrib")
}

/// The diversion that one command adds.
fn added(words: &[&str]) -> Option<(String, String)> {
    let start = words.iter().position(|word| word.rsplit('/').next() == Some("dpkg-divert"))?;
    let mut words = words[start + 1..].iter().copied().take_while(|word| !word.contains('>') && !word.starts_with('#'));
    let (mut from, mut to) = (None, None);
    while let Some(word) = words.next() {
        match word {
            "--divert" => to = words.next(),
            "--package" | "--admindir" | "--instdir" | "--root" => _ = words.next(),
            _ if OTHER_ACTIONS.contains(&word) => return None,
            _ if word.starts_with('-') => {}
            _ => from = Some(word),
        }
    }
    from.map(|from| (from.to_owned(), to.map_or_else(|| default_target(from), str::to_owned)))
}

#[cfg(test)]
mod tests {
    use super::Diversions;

    #[test]
    fn a_script_diverts_only_what_it_adds() {
        for (script, target) in [
            (
                "dpkg-divert --package p --rename \\\n --divert \"/usr/bin/a.real\" --add /usr/bin/a",
                Some("/usr/bin/a.real"),
            ),
            ("if true; then /usr/bin/dpkg-divert /bin/a >/dev/null; fi", Some("/bin/a.distrib")),
            ("for name in a b; do dpkg-divert --add /usr/bin/$name; done", Some("/usr/bin/a.distrib")),
            ("for name in b c; do dpkg-divert --add /usr/bin/$name; done", None),
            ("dpkg-divert --remove /usr/bin/a\n # dpkg-divert --add /usr/bin/a", None),
        ] {
            let found = Diversions::of(script).target(&"/usr/bin/a".parse().unwrap());
            assert_eq!(found.map(|path| path.to_string()).as_deref(), target, "{script}");
        }
    }
}
