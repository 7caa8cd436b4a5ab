//! `extends`: one definition laid over another, before either is interpreted.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// These lists are one value each, so they are replaced. Every other list is a collection, and is added to, unless
/// the new one is empty.
const REPLACED_LISTS: [&str; 7] = ["entrypoint", "cmd", "command", "default-command", "arguments", "tags", "platforms"];

pub(crate) fn extend<'text>(parent: &mut DeTable<'text>, child: DeTable<'text>) {
    // As in a Dockerfile, the old arguments do not suit a new entrypoint.
    let has_entrypoint = child.get("config").is_some_and(|config| config.get_ref().get("entrypoint").is_some());
    if let Some(DeValue::Table(config)) = parent.get_mut("config").map(Spanned::get_mut).filter(|_| has_entrypoint) {
        config.remove("cmd");
    }
    extend_table(parent, child);
}

fn extend_table<'text>(parent: &mut DeTable<'text>, child: DeTable<'text>) {
    for (key, value) in child {
        let span = value.span();
        let merged = match (parent.remove(key.get_ref().as_ref()).map(Spanned::into_inner), value.into_inner()) {
            (Some(DeValue::Table(mut old)), DeValue::Table(new)) => {
                extend_table(&mut old, new);
                DeValue::Table(old)
            }
            (Some(DeValue::Array(old)), DeValue::Array(new))
                if !new.is_empty() && !REPLACED_LISTS.contains(&key.get_ref().as_ref()) =>
            {
                DeValue::Array(old.into_iter().chain(new).collect())
            }
            (_, new) => new,
        };
        parent.insert(key, Spanned::new(span, merged));
    }
}

/// TOML reads `org.example.title = "x"` as tables inside tables. Among labels and the like, it can only mean one key.
pub(crate) fn join_dotted_keys(definition: &mut DeTable<'_>) {
    let Some(DeValue::Table(config)) = definition.get_mut("config").map(Spanned::get_mut) else { return };
    for section in ["labels", "annotations", "env"] {
        if let Some(DeValue::Table(pairs)) = config.get_mut(section).map(Spanned::get_mut) {
            *pairs = joined(std::mem::take(pairs));
        }
    }
}

fn joined(table: DeTable<'_>) -> DeTable<'_> {
    let mut pairs = DeTable::new();
    for (key, mut value) in table {
        match value.get_mut() {
            DeValue::Table(inner) if !inner.is_empty() => {
                for (rest, value) in joined(std::mem::take(inner)) {
                    pairs.insert(Spanned::new(rest.span(), format!("{key}.{rest}").into()), value);
                }
            }
            _ => drop(pairs.insert(key, value)),
        }
    }
    pairs
}

/// The table with every span moved by `offset`.
pub(crate) fn shifted(table: DeTable<'_>, offset: usize) -> DeTable<'_> {
    table.into_iter().map(|(key, value)| (moved(key, offset, |key| key), shifted_value(value, offset))).collect()
}

fn shifted_value(value: Spanned<DeValue<'_>>, offset: usize) -> Spanned<DeValue<'_>> {
    moved(value, offset, |value| match value {
        DeValue::Table(table) => DeValue::Table(shifted(table, offset)),
        DeValue::Array(items) => DeValue::Array(items.into_iter().map(|item| shifted_value(item, offset)).collect()),
        scalar => scalar,
    })
}

fn moved<A, B>(spanned: Spanned<A>, offset: usize, convert: impl FnOnce(A) -> B) -> Spanned<B> {
    let span = spanned.span();
    Spanned::new(span.start + offset..span.end + offset, convert(spanned.into_inner()))
}
