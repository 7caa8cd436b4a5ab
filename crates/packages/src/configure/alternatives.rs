//! `update-alternatives`: of the programs that offer a name, the one with the highest priority gets it.

use scratchkit_shell::{Call, Machine, Status, status};
use scratchkit_tree::Kind;
use std::collections::BTreeMap;

const FOLDER: &str = "/etc/alternatives";

#[derive(Default)]
pub(super) struct Alternatives(BTreeMap<String, Group>);

#[derive(Default)]
struct Group {
    choices: Vec<Choice>,
    /// The path that `--set` chose.
    manual: Option<String>,
    /// The links that are in place.
    current: Vec<Link>,
}

struct Choice {
    priority: i64,
    /// The first is the master, and the others follow it.
    links: Vec<Link>,
}

#[derive(Clone)]
struct Link {
    place: String,
    name: String,
    target: String,
}

impl Alternatives {
    pub(super) fn run(&mut self, call: &mut Call<'_>) -> Status {
        let is_plain_option = |word: &&str| matches!(*word, "--quiet" | "--verbose" | "--force");
        let words = Vec::from_iter(call.arguments.iter().map(String::as_str).filter(|word| !is_plain_option(word)));
        let name = *words.get(if words.first() == Some(&"--install") { 2 } else { 1 })?;
        let group = self.0.entry(name.to_owned()).or_default();
        match words[..] {
            ["--install", place, _, target, priority, ref others @ ..] => {
                if call.machine.find(target).is_none() {
                    return Some(2);
                }
                let links = [[place, name, target]]
                    .into_iter()
                    .chain(others.as_chunks().0.iter().map(|[_, a, b, c]| [*a, *b, *c]));
                let links =
                    links.map(|link| link.map(str::to_owned)).map(|[place, name, target]| Link { place, name, target });
                group.choices.retain(|choice| choice.links[0].target != target);
                group.choices.push(Choice { priority: priority.parse().ok()?, links: links.collect() });
            }
            ["--remove", _, target] => group.choices.retain(|choice| choice.links[0].target != target),
            ["--remove-all", _] => group.choices.clear(),
            ["--set", _, target] => group.manual = Some(target.to_owned()),
            ["--auto", _] => group.manual = None,
            ["--list" | "--query" | "--display", _] => {
                group.choices.iter().for_each(|choice| call.print_line(&choice.links[0].target));
                return Some(if group.choices.is_empty() { 2 } else { 0 });
            }
            _ => return None,
        }
        group.update(call.machine);
        status(true)
    }
}

impl Group {
    fn update(&mut self, machine: &mut Machine) {
        // Of equals, the first stays.
        let best =
            self.choices.iter().rev().max_by_key(|it| (self.manual.as_ref() == Some(&it.links[0].target), it.priority));
        let links = best.map(|choice| choice.links.clone()).unwrap_or_default();
        if links.first().map(|link| &link.target) == self.current.first().map(|link| &link.target) {
            return;
        }
        for link in self.current.drain(..) {
            machine.remove(&link.place);
            machine.remove(&format!("{FOLDER}/{}", link.name));
        }
        for link in links {
            let is_free =
                machine.find_link(&link.place).is_none_or(|(_, entry)| matches!(entry.kind, Kind::Symlink(_)));
            let between = format!("{FOLDER}/{}", link.name);
            if is_free
                && machine.find(&link.target).is_some()
                && machine.link(&between, &link.target)
                && machine.link(&link.place, &between)
            {
                self.current.push(link);
            }
        }
    }
}
