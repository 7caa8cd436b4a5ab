//! `grep`.

use crate::call::{Call, Status, status};
use crate::options::Options;
use crate::pattern;
use crate::text::{UNKNOWN, lines};
use regex::RegexBuilder;

const KNOWN: &str = "e regexp m E extended-regexp F fixed-strings G q quiet silent s no-messages v invert-match i ignore-case \
    w word-regexp x line-regexp c count o only-matching l files-with-matches h no-filename a text";

pub(super) fn grep(call: &mut Call<'_>) -> Status {
    let mut options = Options::parse(call.arguments, "e regexp m").only(KNOWN)?;
    let mut patterns = Vec::from_iter(options.values("e regexp").map(str::to_owned));
    if patterns.is_empty() {
        patterns.push(options.operands.drain(..options.operands.len().min(1)).next()?);
    }
    let translate = |pattern: &str| match () {
        () if call.name == "fgrep" || options.has("F fixed-strings") => Some(regex::escape(pattern)),
        () => pattern::translate(pattern, call.name == "egrep" || options.has("E extended-regexp")),
    };
    let any = patterns.iter().flat_map(|it| it.split('\n')).map(translate).collect::<Option<Vec<_>>>()?.join("|");
    let whole = match () {
        () if options.has("x line-regexp") => format!("^(?:{any})$"),
        () if options.has("w word-regexp") => format!(r"\b{{start-half}}(?:{any})\b{{end-half}}"),
        () => any,
    };
    let regex = RegexBuilder::new(&whole).case_insensitive(options.has("i ignore-case")).build().ok()?;
    let limit = options.value("m").map_or(Some(usize::MAX), |it| it.parse().ok())?;

    let (mut is_found, mut is_whole) = (false, true);
    for (name, text) in call.inputs(&options.operands) {
        is_whole &= text.is_some();
        let text = text.unwrap_or_default();
        let is_match = |line: &&str| !line.contains(UNKNOWN) && regex.is_match(line) != options.has("v invert-match");
        let found = Vec::from_iter(lines(&text).filter(is_match).take(limit));
        is_found |= !found.is_empty();
        let prefix = if options.operands.len() > 1 && !options.has("h no-filename") {
            format!("{name}:")
        } else {
            String::new()
        };
        let shown = match () {
            () if options.has("q quiet silent") => Vec::new(),
            () if text.contains(UNKNOWN) || whole.contains(UNKNOWN) => vec![UNKNOWN.to_string()],
            () if options.has("l files-with-matches") => Vec::from_iter((!found.is_empty()).then_some(name)),
            () if options.has("c count") => vec![format!("{prefix}{}", found.len())],
            () if options.has("o only-matching") => found
                .iter()
                .flat_map(|line| regex.find_iter(line))
                .map(|it| format!("{prefix}{}", it.as_str()))
                .collect(),
            () => found.iter().map(|line| format!("{prefix}{line}")).collect(),
        };
        shown.iter().for_each(|line| call.print_line(line));
    }
    if is_found || is_whole { status(is_found) } else { Some(2) }
}
