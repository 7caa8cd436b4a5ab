//! A script file: its encoding, its line ends and its `#!` line.

use super::options::Options;
use super::tree::Program;
use super::{IsPresent, Outcome, Refusal, is_among};
use crate::text::{split_at_first, without_mark};
use alloc::vec::Vec;

pub const MAX_FILE_SIZE: usize = 16 << 20;

/// `bytes` is all of the file, or more than [`MAX_FILE_SIZE`] of it. The flags of its `#!` line go into `options`.
///
/// `own_name` is what the tool was started as, which that line may name too.
pub fn parse_file(bytes: &[u8], own_name: &[u8], options: &mut Options, is_present: IsPresent<'_>) -> Outcome<Program> {
    if bytes.len() > MAX_FILE_SIZE {
        return Err(Refusal::new("the script is larger than 16 MiB", "keep its data in a file of its own"));
    }
    if matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] | [1..=255, 0, 1..=255, 0, ..]
    ) {
        return Err(Refusal::new("the script is in UTF-16", "save it as UTF-8"));
    }
    let mut text = Vec::with_capacity(bytes.len());
    for &byte in without_mark(bytes) {
        match byte {
            0 => return Err(Refusal::new("the file has a zero byte, so it is no script", "name a text file")),
            b'\n' if text.last() == Some(&b'\r') => _ = text.pop(),
            _ => {}
        }
        text.push(byte);
    }
    if let Some(line) = split_at_first(&text, b'\n').0.strip_prefix(b"#!") {
        apply_first_line(line, own_name, options).map_err(|refusal| refusal.in_line(1))?;
    }
    super::parse(text, true, is_present)
}

fn apply_first_line(line: &[u8], own_name: &[u8], options: &mut Options) -> Outcome {
    if line.contains(&b'\r') {
        return Err(Refusal::new("the line ends in a lone carriage return", "save the script with LF line ends"));
    }
    let words = Vec::from_iter(line.split(|byte| matches!(byte, b' ' | b'\t')).filter(|word| !word.is_empty()));
    let words = match &words[..] {
        [env, b"-S", rest @ ..] | [env, rest @ ..] if file_name(env) == b"env" => rest,
        words => words,
    };
    let [interpreter, flags @ ..] = words else { return Ok(()) };
    let name = file_name(interpreter);
    if !is_among(name, "sh bash dash ash") && name != file_name(own_name) {
        let cure = "run the script with that program, or write it for sh";
        return Err(Refusal::unsupported("the interpreter", split_at_first(name, b'=').0, cure));
    }
    match options.set(flags)? {
        Some([_, ..]) => Err(Refusal::new("the #! line has a word that is no option", "remove it")),
        _ => Ok(()),
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}
