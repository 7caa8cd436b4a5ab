//! One key of a schema: its default, and what limits its values.

use super::super::gvariant::{Literal, Value, number};
use super::super::{attribute, children};
use roxmltree::Node;
use std::collections::BTreeMap;

/// The names of an enumeration or of flags, with their numbers.
pub(super) type Names = Vec<(String, u32)>;

/// For each type that may have a range, its widest.
const LIMITS: [(&str, &str, &str); 8] = [
    ("y", "0", "255"),
    ("n", "-32768", "32767"),
    ("q", "0", "65535"),
    ("i", "-2147483648", "2147483647"),
    ("u", "0", "4294967295"),
    ("x", "-9223372036854775808", "9223372036854775807"),
    ("t", "0", "18446744073709551615"),
    ("d", "-inf", "inf"),
];

#[derive(Clone)]
pub(super) struct Key {
    default: Value,
    /// The locale's category, and the message to look up.
    pub(super) translation: Option<Value>,
    /// `e` for an enumeration, `f` for flags, or `c` for choices.
    names_are: u8,
    names: Names,
    /// Each with the name that it stands for.
    aliases: Vec<(String, String)>,
    range: Option<([f64; 2], Value)>,
    by_desktop: BTreeMap<String, Value>,
}

impl Key {
    pub(super) fn read(node: Node<'_, '_>, enumerations: &BTreeMap<String, Names>) -> Result<Self, String> {
        let named = |id: &str| enumerations.get(id).cloned().ok_or_else(|| format!("{id} is not defined"));
        let listed = |list, item| children(node, list).flat_map(move |list| children(list, item));
        let (kind, names_are, names) = match (node.attribute("enum"), node.attribute("flags")) {
            (Some(id), _) => ("s", b'e', named(id)?),
            (_, Some(id)) => ("as", b'f', named(id)?),
            _ => {
                let choices = listed("choices", "choice").map(|it| Ok((attribute(it, "value")?.into(), 0)));
                (attribute(node, "type")?, b'c', choices.collect::<Result<_, String>>()?)
            }
        };
        let alias = |it| Ok((attribute(it, "value")?.into(), attribute(it, "target")?.into()));
        let range = children(node, "range").next().map(|it| range(kind, it).ok_or("its range is not valid"));
        let key = Self {
            default: Value { kind: kind.into(), bytes: Vec::new() },
            translation: None,
            names_are,
            names,
            aliases: listed("aliases", "alias").map(alias).collect::<Result<_, String>>()?,
            range: range.transpose()?,
            by_desktop: BTreeMap::new(),
        };
        key.with_default(children(node, "default").next().ok_or("it has no default")?)
    }

    /// `node` is a `<default>` or an `<override>`.
    pub(super) fn with_default(mut self, node: Node<'_, '_>) -> Result<Self, String> {
        let text = String::from_iter(node.children().filter(Node::is_text).filter_map(|it| it.text()));
        self.default = self.value(&text).ok_or_else(|| format!("{} is not a value that it may have", text.trim()))?;
        let context = node.attribute("context").map(|context| format!("{context}\x04")).unwrap_or_default();
        let category = node.attribute("l10n").and_then(|name| name.bytes().next());
        self.translation = category.map(|it| Value::tuple(&[Value::byte(it), Value::text(&(context + text.trim()))]));
        Ok(self)
    }

    /// As in GLib's compiler, a value that the key cannot have changes nothing.
    pub(super) fn apply_override(&mut self, desktop: Option<&str>, text: &str) {
        match (self.value(text), desktop) {
            (Some(value), None) => (self.default, self.translation) = (value, None),
            (Some(value), Some(name)) if self.translation.is_none() => drop(self.by_desktop.insert(name.into(), value)),
            _ => {}
        }
    }

    fn value(&self, text: &str) -> Option<Value> {
        let literal = Literal::parse(text)?;
        let is_allowed = |leaf: &str| match &self.range {
            Some(([least, most], _)) => number(leaf).is_some_and(|it| (*least..=*most).contains(&it)),
            None => self.names.is_empty() || self.names.iter().any(|(name, _)| name == leaf),
        };
        Value::new(&self.default.kind, &literal).filter(|_| literal.leaves().into_iter().all(is_allowed))
    }

    /// The default, followed by each further fact under a letter.
    pub(super) fn compile(&self) -> Value {
        let entry = |(name, value): (&String, &Value)| Value::tuple(&[Value::text(name), value.boxed()]);
        let by_desktop = Vec::from_iter(self.by_desktop.iter().map(entry));
        let facts = [
            (b'l', self.translation.clone()),
            (self.names_are, (!self.names.is_empty()).then(|| self.name_table())),
            (b'r', self.range.clone().map(|(_, value)| value)),
            (b'd', (!by_desktop.is_empty()).then(|| Value::array("{sv}", &by_desktop))),
        ];
        let facts = facts.into_iter().filter_map(|(letter, fact)| Some(Value::tuple(&[Value::byte(letter), fact?])));
        Value::tuple(&Vec::from_iter([self.default.clone()].into_iter().chain(facts)))
    }

    /// Each name follows its number, between marks and padded to two or more words. An alias has another first mark,
    /// and its number is the place of its target.
    fn name_table(&self) -> Value {
        let (mut bytes, mut places) = (Vec::new(), BTreeMap::new());
        let mut add = |number: u32, mark: u8, name: &str| {
            let start = bytes.len();
            bytes.extend(number.to_le_bytes().into_iter().chain([mark]).chain(name.bytes()));
            bytes.resize((bytes.len() + 2).next_multiple_of(4).max(start + 12) - 1, 0);
            bytes.push(0xff);
            start as u32 / 4
        };
        places.extend(self.names.iter().map(|(name, number)| (name, add(*number, 0xff, name))));
        for (alias, place) in self.aliases.iter().filter_map(|(alias, target)| Some((alias, places.get(target)?))) {
            add(*place, 0xfe, alias);
        }
        Value { kind: "au".into(), bytes }
    }
}

fn range(kind: &str, node: Node<'_, '_>) -> Option<([f64; 2], Value)> {
    let (_, least, most) = LIMITS.into_iter().find(|(known, ..)| *known == kind)?;
    let end = |name, widest| {
        let literal = Literal::parse(node.attribute(name).unwrap_or(widest))?;
        Some((number(literal.leaves().first()?)?, Value::new(kind, &literal)?))
    };
    let (least, most) = (end("min", least)?, end("max", most)?);
    Some(([least.0, most.0], Value::tuple(&[least.1, most.1])))
}
