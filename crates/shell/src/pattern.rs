//! The shell's patterns, and POSIX's regular expressions in the spelling of the crate `regex`.

use regex::{Regex, RegexBuilder};

/// Whether all of `text` matches. A backslash makes the next character plain.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let (mut p, mut t, mut after_star) = (pattern, text, None);
    while let Some(c) = t.chars().next() {
        if let Some(rest) = p.strip_prefix('*') {
            (p, after_star) = (rest, Some((rest, t)));
        } else if let Some(rest) = match_one(p, c) {
            (p, t) = (rest, &t[c.len_utf8()..]);
        } else if let Some((rest, tried)) = after_star {
            let mut tried: std::str::Chars<'_> = tried.chars();
            tried.next();
            (p, t, after_star) = (rest, tried.as_str(), Some((rest, tried.as_str())));
        } else {
            return false;
        }
    }
    p.chars().all(|c| c == '*')
}

/// The rest of `pattern`, if its first element matches `c`.
fn match_one(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let is_match = match (chars.next()?, bracket(pattern, true)) {
        (_, Some((set, rest))) => return set.contains(c).then_some(rest),
        ('?', _) => true,
        ('\\', _) => chars.next().unwrap_or('\\') == c,
        (plain, _) => plain == c,
    };
    is_match.then_some(chars.as_str())
}

pub(crate) struct Set {
    is_negated: bool,
    members: Vec<char>,
}

impl Set {
    fn contains(&self, c: char) -> bool {
        self.members.contains(&c) != self.is_negated
    }
}

/// A bracket expression at the start of `text`, and what follows it. Only the shell knows `!` and backslashes in one.
fn bracket(text: &str, is_shells: bool) -> Option<(Set, &str)> {
    let inside = text.strip_prefix('[')?;
    let negated = inside.strip_prefix(|c| c == '^' || is_shells && c == '!');
    let (mut rest, mut members) = (negated.unwrap_or(inside), Vec::new());
    loop {
        if let Some(after) = rest.strip_prefix(']').filter(|_| !members.is_empty()) {
            return Some((Set { is_negated: negated.is_some(), members }, after));
        }
        rest = take_members(rest.strip_prefix('\\').filter(|_| is_shells).unwrap_or(rest), &mut members)?;
    }
}

/// Adds the character, the range or the class that `text` starts with, and returns the rest.
pub(crate) fn take_members<'a>(text: &'a str, members: &mut Vec<char>) -> Option<&'a str> {
    if let Some((name, rest)) = text.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
        let is_member = |c: &char| match name {
            "alnum" => c.is_ascii_alphanumeric(),
            "alpha" => c.is_ascii_alphabetic(),
            "blank" => matches!(c, ' ' | '\t'),
            "cntrl" => c.is_ascii_control(),
            "digit" => c.is_ascii_digit(),
            "graph" => c.is_ascii_graphic(),
            "lower" => c.is_ascii_lowercase(),
            "print" => !c.is_ascii_control(),
            "punct" => c.is_ascii_punctuation(),
            "space" => c.is_whitespace(),
            "upper" => c.is_ascii_uppercase(),
            _ => c.is_ascii_hexdigit(),
        };
        members.extend(('\0'..='\x7f').filter(is_member));
        return Some(rest);
    }
    let mut chars = text.chars();
    let (first, after_first) = (chars.next()?, chars.as_str());
    match (chars.next(), chars.next()) {
        (Some('-'), Some(last)) if last != ']' => {
            members.extend(first..=last.min('\u{ff}'));
            Some(chars.as_str())
        }
        _ => {
            members.push(first);
            Some(after_first)
        }
    }
}

/// `None` for what `regex` cannot do, such as a back reference.
pub(crate) fn regex(pattern: &str, is_extended: bool, ignores_case: bool) -> Option<Regex> {
    RegexBuilder::new(&translate(pattern, is_extended)?)
        .case_insensitive(ignores_case)
        .dot_matches_new_line(true)
        .build()
        .ok()
}

pub(crate) fn translate(pattern: &str, is_extended: bool) -> Option<String> {
    let (mut out, mut rest, mut at_start) = (String::new(), pattern, true);
    while let Some(c) = rest.chars().next() {
        if let Some((set, after)) = bracket(rest, false) {
            let members: String = set.members.iter().map(|member| format!("\\x{{{:x}}}", u32::from(*member))).collect();
            out += &format!("[{}{members}]", if set.is_negated { "^" } else { "" });
            (rest, at_start) = (after, false);
            continue;
        }
        rest = &rest[c.len_utf8()..];
        let (c, is_escaped) = if c == '\\' { (rest.chars().next()?, true) } else { (c, false) };
        rest = if is_escaped { &rest[c.len_utf8()..] } else { rest };
        let at_end = rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|");
        let is_operator = match c {
            '(' | ')' | '{' | '}' | '|' | '+' | '?' => is_escaped != is_extended,
            '.' => !is_escaped,
            '*' => !is_escaped && !at_start,
            '^' => !is_escaped && (is_extended || at_start),
            '$' => !is_escaped && (is_extended || at_end),
            _ => false,
        };
        match c {
            _ if is_operator => out.push(c),
            '1'..='9' if is_escaped => return None,
            'n' | 't' | 'r' | 'w' | 'W' | 's' | 'S' | 'b' | 'B' | '<' | '>' if is_escaped => out.extend(['\\', c]),
            _ => out += &regex::escape(&c.to_string()),
        }
        at_start = is_operator && matches!(c, '(' | '|' | '^');
    }
    Some(out)
}
