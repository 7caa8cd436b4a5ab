//! The small commands that turn one text into another.

use crate::call::{Call, Status, status};
use crate::options::Options;
use crate::pattern;
use crate::text::{UNKNOWN, lines, unescape};

fn join<T: AsRef<str>>(lines: impl IntoIterator<Item = T>) -> String {
    lines.into_iter().fold(String::new(), |text, line| text + line.as_ref() + "\n")
}

pub(super) fn cat(call: &mut Call<'_>) -> Status {
    let inputs = call.inputs(&Options::parse(call.arguments, "").only("")?.operands);
    call.output.extend(inputs.iter().filter_map(|(_, text)| text.as_deref()));
    status(inputs.iter().all(|(_, text)| text.is_some()))
}

pub(super) fn tee(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "").only("a append")?;
    call.output = std::mem::take(call.input);
    super::files::for_each(call, &options.operands, |call, path| {
        let earlier = call.machine.read(path).filter(|_| options.has("a append")).unwrap_or_default();
        call.machine.write(path, &(earlier + &call.output), 0o666 & !call.umask)
    })
}

/// Also `tail`.
pub(super) fn head(call: &mut Call<'_>) -> Status {
    let spelled_out = |word: &String| match word.strip_prefix('-') {
        Some(number) if number.parse::<usize>().is_ok() => format!("-n{number}"),
        _ => word.clone(),
    };
    let options =
        Options::parse(&Vec::from_iter(call.arguments.iter().map(spelled_out)), "n lines c").only("n lines c")?;
    let (written, is_head) = (options.value("n lines c").unwrap_or("10"), call.name == "head");
    let count: usize = written.parse().ok()?;
    call.filter(&options.operands, |text| {
        let all = text.split_inclusive(|c| c == '\n' || options.has("c"));
        Some(match () {
            () if is_head => all.take(count).collect(),
            () if written.starts_with('+') => all.skip(count.saturating_sub(1)).collect(),
            () => all.clone().skip(all.count().saturating_sub(count)).collect(),
        })
    })
}

pub(super) fn cut(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "d delimiter f fields c b").only("d delimiter f fields c b s")?;
    let bound = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse::<usize>().ok() };
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(bound(first, 1)?..=bound(last, usize::MAX)?)
    };
    let ranges: Vec<_> = options.value("f fields c b")?.split(',').map(range).collect::<Option<_>>()?;
    let is_taken = |place: usize| ranges.iter().any(|range| range.contains(&(place + 1)));
    let separator = options.value("d delimiter").unwrap_or("\t");
    let cut_line = |line: &str| match () {
        () if options.has("c b") => {
            Some(line.chars().enumerate().filter(|(at, _)| is_taken(*at)).map(|(_, c)| c).collect())
        }
        () if !line.contains(separator) => (!options.has("s")).then(|| line.to_owned()),
        () => Some(
            Vec::from_iter(line.split(separator).enumerate().filter(|(at, _)| is_taken(*at)).map(|it| it.1))
                .join(separator),
        ),
    };
    call.filter(&options.operands, |text| Some(join(lines(text).filter_map(cut_line))))
}

pub(super) fn tr(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "").only("d s c")?;
    let members = |set: &String| {
        let (set, mut members) = (unescape(set), Vec::new());
        let mut rest = set.as_str();
        while let Some(after) = pattern::take_members(rest, &mut members) {
            rest = after;
        }
        members
    };
    let (mut from, to) = (members(options.operands.first()?), options.operands.get(1).map(members).unwrap_or_default());
    if options.has("c") {
        from = ('\0'..='\u{ff}').filter(|c| !from.contains(c)).collect();
    }
    let replace = |c: char| match from.iter().position(|known| *known == c) {
        Some(_) if options.has("d") => None,
        Some(place) => Some(*to.get(place).or(to.last()).unwrap_or(&c)),
        None => Some(c),
    };
    call.filter(&[], |text| {
        let mut result = Vec::from_iter(text.chars().filter_map(replace));
        result.dedup_by(|a, b| options.has("s") && a == b && if to.is_empty() { &from } else { &to }.contains(a));
        Some(String::from_iter(result))
    })
}

pub(super) fn sort(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "").only("r n u V")?;
    // Runs of digits count as numbers.
    let key = |line: &&str| {
        let runs = line.trim_start().as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        let run_key = |run: &[u8]| (run.len(), run.to_vec());
        options.has("n V").then(|| Vec::from_iter(runs.map(run_key)))
    };
    call.filter(&options.operands, |text| {
        let mut all = Vec::from_iter(lines(text));
        all.sort_by_cached_key(|line| (key(line), *line));
        all.dedup_by(|a, b| options.has("u") && a == b);
        if options.has("r") {
            all.reverse();
        }
        Some(join(all))
    })
}

pub(super) fn uniq(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "").only("u d c")?;
    let show = |run: &[&str]| if options.has("c") { format!("{:7} {}", run.len(), run[0]) } else { run[0].to_owned() };
    let is_shown = |run: &&[&str]| !options.has(if run.len() == 1 { "d" } else { "u" });
    call.filter(&options.operands, |text| {
        Some(join(Vec::from_iter(lines(text)).chunk_by(|a, b| a == b).filter(is_shown).map(show)))
    })
}

pub(super) fn wc(call: &mut Call<'_>) -> Status {
    let count: fn(&str) -> usize = match call.arguments {
        [flag] if flag == "-l" => |text| text.matches('\n').count(),
        [flag] if flag == "-w" => |text| text.split_ascii_whitespace().count(),
        [flag] if flag == "-c" => |text| text.chars().count(),
        _ => return None,
    };
    call.filter(&[], |text| Some(format!("{}\n", count(text))))
}

/// Only the program `/PATTERN/ { print $N }`, with or without its pattern.
pub(super) fn awk(call: &mut Call<'_>) -> Status {
    let options = Options::parse(call.arguments, "F").only("F")?;
    let (program, files) = options.operands.split_first().filter(|(program, _)| !program.contains(UNKNOWN))?;
    let (pattern, action) = program.trim().strip_suffix('}')?.rsplit_once('{')?;
    let pattern = if pattern.trim().is_empty() { "" } else { pattern.trim().strip_prefix('/')?.strip_suffix('/')? };
    let field: usize =
        action.trim().trim_end_matches(';').strip_prefix("print")?.trim().strip_prefix('$')?.parse().ok()?;
    let (regex, separator) = (pattern::regex(pattern, true, false)?, options.value("F"));
    let pick = |line: &str| match (field.checked_sub(1), separator) {
        (None, _) => line.to_owned(),
        (Some(place), Some(separator)) => line.split(separator).nth(place).unwrap_or_default().to_owned(),
        (Some(place), None) => line.split_ascii_whitespace().nth(place).unwrap_or_default().to_owned(),
    };
    call.filter(files, |text| Some(join(lines(text).filter(|line| regex.is_match(line)).map(pick))))
}
