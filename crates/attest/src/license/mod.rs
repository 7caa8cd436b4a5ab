//! Turns what packages say of their licences into SPDX expressions.

mod dep5;
mod names;
mod prose;
mod terms;
#[cfg(test)]
mod tests;
mod texts;

use spdx::{Expression, ParseMode};
use terms::Terms;

pub(crate) use terms::Texts;
pub(crate) use texts::of_text;

/// Anything longer is a licence's text, and not its name.
const MAX_NAME: usize = 200;

/// Whether SPDX 2.3 takes this as an expression, in a document that refers to no other.
pub(crate) fn is_expression(text: &str) -> bool {
    let mode = ParseMode { allow_deprecated: true, allow_postfix_plus_on_gpl: true, ..ParseMode::STRICT };
    let is_foreign = |word: &str| word.starts_with("DocumentRef-") || word.starts_with("AdditionRef-");
    !words(text).any(|word| is_foreign(word) || word == "LicenseRef-") && Expression::parse_mode(text, mode).is_ok()
}

/// The licences in an expression that are not on SPDX's list.
pub(crate) fn references(expression: &str) -> impl Iterator<Item = &str> {
    words(expression).filter(|word| word.starts_with("LicenseRef-"))
}

fn words(expression: &str) -> impl Iterator<Item = &str> {
    expression.split(|c: char| c.is_whitespace() || "()".contains(c))
}

/// The expression for an expression, or for a licence's name, address or text.
pub(crate) fn recognize(text: &str) -> Option<String> {
    let line = one_line(text);
    if is_expression(&line) && !line.split(' ').any(is_lower_case_operator) {
        return Some(line);
    }
    names::expression(&line).or_else(|| of_text(&line)).map(str::to_owned).or_else(|| compound(&line))
}

/// The same, or else a name for it. `None` if the text states nothing.
pub(crate) fn stated(text: &str) -> Option<String> {
    let line = one_line(text);
    if ["", "unknown", "noassertion", "none"].contains(&&*line.to_lowercase()) {
        return None;
    }
    recognize(&line).or_else(|| match line.char_indices().nth(MAX_NAME) {
        Some((end, _)) => Some(format!("{}...", &line[..end])),
        None => Some(line),
    })
}

/// For a licence that has both. Either may be empty.
pub(crate) fn named(name: &str, url: &str) -> Option<String> {
    recognize(name).or_else(|| recognize(url)).or_else(|| stated(name)).or_else(|| stated(url))
}

/// For the `license` of a `Cargo.toml`, in which `/` once stood for `OR`.
pub(crate) fn of_crate(text: &str) -> Option<String> {
    recognize(&text.replace('/', " OR ")).or_else(|| stated(text))
}

/// The expression for a Debian package's copyright file, and the texts that it refers to.
pub(crate) fn of_copyright_file(file: &str) -> Option<(String, Texts)> {
    if file.trim().is_empty() {
        return None;
    }
    let (file, mut texts) = (&file.replace("\r\n", "\n").replace('\r', "\n"), Texts::new());
    let terms = dep5::read(file, &mut texts).unwrap_or_else(|| prose::read(file, &mut texts));
    Some((terms.expression(), texts))
}

/// The same for a package that has only a licence's text.
pub(crate) fn of_own_text(package: &str, text: &str) -> Option<(String, Texts)> {
    let mut texts = Texts::new();
    let terms = texts::of_whole_text(text).map_or_else(|| Terms::own(package, text, &mut texts), Terms::known);
    (!text.is_empty()).then(|| (terms.expression(), texts))
}

/// The text in the continuation lines of a field of Debian's control format.
pub(crate) fn unfolded(lines: &str) -> String {
    let lines =
        lines.lines().map(|line| if line.trim() == "." { "" } else { line.get(1..).unwrap_or(line).trim_end() });
    Vec::from_iter(lines).join("\n").trim().to_owned()
}

/// Joins what [`stated`] gave with `AND` or `OR`. Among several, a name becomes a `LicenseRef`.
pub(crate) fn join(licenses: impl IntoIterator<Item = String>, operator: &str) -> Option<String> {
    let mut licenses = Vec::from_iter(licenses);
    licenses.sort();
    licenses.dedup();
    if licenses.len() < 2 {
        return licenses.pop();
    }
    let operand = |license: String| {
        if !is_expression(&license) {
            let words = license.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|it| !it.is_empty());
            let name = Vec::from_iter(words).join("-");
            format!("LicenseRef-{}", if name.is_empty() { "unnamed" } else { &name })
        } else if license.contains(" OR ") || license.contains(" AND ") {
            format!("({license})")
        } else {
            license
        }
    };
    Some(Vec::from_iter(licenses.into_iter().map(operand)).join(&format!(" {operator} ")))
}

/// Such as `MIT or Apache 2.0`, if every part is known.
fn compound(line: &str) -> Option<String> {
    let raised = line.split(' ').map(|it| if is_lower_case_operator(it) { it.to_uppercase() } else { it.to_owned() });
    let line = Vec::from_iter(raised).join(" ");
    if is_expression(&line) {
        return Some(line);
    }
    let inner = line.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(&line);
    [" OR ", " AND "].into_iter().find_map(|operator| {
        let parts = inner.split(operator).map(|part| names::expression(part).map(str::to_owned));
        join(parts.collect::<Option<Vec<_>>>()?, operator.trim())
    })
}

fn is_lower_case_operator(word: &str) -> bool {
    ["or", "and", "with"].contains(&word)
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
