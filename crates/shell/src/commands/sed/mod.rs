//! `sed`.

mod script;

use crate::call::{Call, Status, status};
use crate::options::Options;
use crate::text::{UNKNOWN, lines};
use regex::Captures;
use script::{Action, Address, Step};

pub(super) fn sed(call: &mut Call<'_>) -> Status {
    // The ending for a backup follows `-i` in the same word.
    let without_backup = |word: &String| if word.starts_with("-i.") { "-i".to_owned() } else { word.clone() };
    let options = Options::parse(&Vec::from_iter(call.arguments.iter().map(without_backup)), "e expression");
    let mut options = options.only("e expression n quiet silent i in-place E r regexp-extended s follow-symlinks")?;
    let mut script = Vec::from_iter(options.values("e expression")).join("\n");
    if script.is_empty() {
        script = options.operands.drain(..options.operands.len().min(1)).next()?;
    }
    let steps = script::parse(&script, options.has("E r regexp-extended"));
    let is_quiet = options.has("n quiet silent");
    if !options.has("i in-place") {
        return call.filter(&options.operands, |text| Some(edit(&steps?, text, is_quiet)));
    }
    let mut is_whole = true;
    if steps.is_none() {
        call.machine.unmodelled.replace(Some(call.name.to_owned()));
    }
    for (name, text) in call.inputs(&options.operands) {
        // A file that was edited in an unknown way is not known either.
        let edited = text.map(|text| steps.as_ref().map_or(UNKNOWN.into(), |steps| edit(steps, &text, is_quiet)));
        is_whole &= edited.is_some_and(|text| call.machine.write(&call.path(&name), &text, 0o644));
    }
    steps.and(status(is_whole))
}

fn edit(steps: &[Step], text: &str, is_quiet: bool) -> String {
    let (mut output, mut is_in_range) = (String::new(), vec![false; steps.len()]);
    let mut input = lines(text).zip(1..).peekable();
    let mut goes_on = true;
    while let Some((line, mut number)) = input.next().filter(|_| goes_on) {
        let (mut line, mut appended, mut prints, mut next) = (line.to_owned(), String::new(), !is_quiet, 0);
        while let Some(step) = steps.get(next) {
            let is_selected = step.selects(&line, number, input.peek().is_none(), &mut is_in_range[next]);
            next += 1;
            match &step.action {
                Action::Block(end) if !is_selected => next = *end,
                _ if !is_selected => {}
                Action::Block(_) => {}
                Action::Substitute { regex, replacement, occurrence, is_global, prints } => {
                    let mut count = 0;
                    let replaced = regex.replace_all(&line, |found: &Captures<'_>| {
                        count += 1;
                        let is_taken = count == *occurrence || *is_global && count > *occurrence;
                        if is_taken { fill(replacement, found) } else { found[0].to_owned() }
                    });
                    line = replaced.into_owned();
                    output.extend((*prints && count >= *occurrence).then(|| format!("{line}\n")));
                }
                Action::Text('a', text) => appended.extend([text, "\n"]),
                Action::Text('i', text) => output.extend([text, "\n"]),
                Action::Text(_, text) => {
                    output.extend((!is_in_range[next - 1]).then(|| format!("{text}\n")));
                    (prints, next) = (false, steps.len());
                }
                Action::Plain('d') => (prints, next) = (false, steps.len()),
                Action::Plain('p') => output.extend([&line, "\n"]),
                Action::Plain('n') if input.peek().is_some() => {
                    let (following, its_number) = input.next().unwrap_or_default();
                    output.extend(prints.then(|| format!("{line}\n")));
                    (line, number) = (following.to_owned(), its_number);
                }
                Action::Plain(_) => (goes_on, next) = (false, steps.len()),
            }
        }
        output.extend(prints.then(|| format!("{line}\n")));
        output += &appended;
    }
    if !text.ends_with('\n')
        && output.ends_with('\n')
        && !steps.iter().any(|step| matches!(step.action, Action::Text(..)))
    {
        output.pop();
    }
    output
}

impl Step {
    fn selects(&self, line: &str, number: usize, is_last: bool, is_in_range: &mut bool) -> bool {
        let is_at = |address: &Address| match address {
            Address::Line(wanted) => number == (*wanted).max(1),
            Address::LastLine => is_last,
            Address::Match(regex) => regex.is_match(line),
        };
        let was_in_range = *is_in_range;
        let is_selected = was_in_range || self.first.as_ref().is_none_or(is_at);
        *is_in_range = is_selected
            && self.last.as_ref().is_some_and(|last| match last {
                Address::Line(end) => number < *end,
                // Only a range from line 0 can end on its first line.
                _ => !(is_at(last) && (was_in_range || matches!(self.first, Some(Address::Line(0))))),
            });
        is_selected != self.is_negated
    }
}

fn fill(replacement: &str, found: &Captures<'_>) -> String {
    let (mut text, mut chars) = (String::new(), replacement.chars());
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            ('&', _) => text += &found[0],
            (_, Some(digit @ '0'..='9')) => {
                text += found.get(digit as usize - '0' as usize).map_or("", |it| it.as_str())
            }
            (_, Some('L' | 'U' | 'l' | 'u')) => text.push(UNKNOWN),
            (_, Some(escaped)) => text.push(script::unescaped(escaped)),
            (_, None) => text.push(c),
        }
    }
    text
}
