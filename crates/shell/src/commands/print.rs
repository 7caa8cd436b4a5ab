//! The commands that make text of their arguments alone.

use crate::call::{Call, Status, status};
use crate::options::Options;
use crate::pattern;
use crate::text::{UNKNOWN, base_name, folder_name, unescape};

/// As dash's, which replaces escapes. bash's `-e` is passed over.
pub(super) fn echo(call: &mut Call<'_>) -> Status {
    let flag = call.arguments.first().filter(|first| matches!(&***first, "-n" | "-e" | "-ne" | "-en"));
    call.output = unescape(&call.arguments[usize::from(flag.is_some())..].join(" "));
    call.output.extend(flag.is_none_or(|flag| flag == "-e").then_some('\n'));
    status(true)
}

pub(super) fn printf(call: &mut Call<'_>) -> Status {
    let (format, values) = call.arguments.strip_prefix(&["--".to_owned()]).unwrap_or(call.arguments).split_first()?;
    let (format, mut values, mut output) = (unescape(format), values.iter(), String::new());
    loop {
        let (mut rest, left_before) = (format.as_str(), values.len());
        while let Some((plain, field)) = rest.split_once('%') {
            let (width, after) = field.split_at(field.find(|c: char| !c.is_ascii_digit() && c != '-')?);
            let (letter, after) = after.split_at_checked(1)?;
            let value = match letter {
                "%" => "%".to_owned(),
                "s" => values.next().cloned().unwrap_or_default(),
                "d" | "i" | "u" => values.next().cloned().unwrap_or("0".to_owned()),
                "b" => unescape(values.next().map_or("", String::as_str)),
                _ => return None,
            };
            let missing =
                usize::from(width.trim_start_matches('-').parse::<u8>().unwrap_or(0)).saturating_sub(value.len());
            let padding = if width.starts_with('0') { "0" } else { " " }.repeat(missing);
            output.extend(if width.starts_with('-') { [plain, &value, &padding] } else { [plain, &padding, &value] });
            rest = after;
        }
        output += rest;
        if values.len() == 0 || values.len() == left_before {
            call.output = output;
            return status(true);
        }
    }
}

pub(super) fn basename(call: &mut Call<'_>) -> Status {
    let operands = Options::parse(call.arguments, "").only("")?.operands;
    let name = base_name(operands.first()?);
    call.print_line(operands.get(1).and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name));
    status(true)
}

pub(super) fn dirname(call: &mut Call<'_>) -> Status {
    for path in Options::parse(call.arguments, "").operands {
        call.print_line(if path.contains(UNKNOWN) { &path } else { folder_name(&path) });
    }
    status(true)
}

pub(super) fn seq(call: &mut Call<'_>) -> Status {
    let numbers: Vec<i16> = call.arguments.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (first, last) = match numbers[..] {
        [last] => (1, last),
        [first, last] => (first, last),
        _ => return None,
    };
    (first..=last).for_each(|number| call.print_line(number.to_string()));
    status(true)
}

pub(super) fn expr(call: &mut Call<'_>) -> Status {
    let [left, sign, right] = call.arguments else { return None };
    let number = |text: &str| text.parse::<i64>().ok();
    let result = match &**sign {
        _ if left.contains(UNKNOWN) || right.contains(UNKNOWN) => UNKNOWN.into(),
        ":" => {
            let regex = pattern::regex(&format!("^{}", right.trim_start_matches('^')), false, false)?;
            match (regex.captures_len(), regex.captures(left)) {
                (1, found) => found.map_or(0, |found| found[0].chars().count()).to_string(),
                (_, found) => found.and_then(|found| found.get(1)).map_or("", |it| it.as_str()).to_owned(),
            }
        }
        "+" => number(left)?.checked_add(number(right)?)?.to_string(),
        "-" => number(left)?.checked_sub(number(right)?)?.to_string(),
        "*" => number(left)?.checked_mul(number(right)?)?.to_string(),
        "/" => number(left)?.checked_div(number(right)?)?.to_string(),
        _ => return None,
    };
    call.print_line(&result);
    status(!result.is_empty() && result != "0")
}
