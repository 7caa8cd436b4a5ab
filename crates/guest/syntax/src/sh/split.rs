//! Splits a command string into words. Whatever it accepts, a POSIX shell splits the same way.

use super::redirection::{Redirection, Target};
use super::refusal::Refusal;
use crate::expand::is_name;
use crate::text::join;
use alloc::vec;
use alloc::vec::Vec;

/// A command's words, and its redirections.
type Command = (Vec<Vec<u8>>, Vec<Redirection>);
type Outcome<T = ()> = Result<T, Refusal>;

const ARGUMENTS: &[u8] = br#""$@""#;
const RESERVED: &str = "! { } case do done elif else esac fi for if in then until while";
const QUOTE_IT: &str = "put it in single quotes if it is plain text";

pub(super) fn unsupported(construct: &'static str, spelling: &[u8], cure: &'static str) -> Refusal {
    Refusal::Unsupported { construct, spelling: spelling.to_vec(), cure }
}

pub(super) fn is_among(word: &[u8], names: &str) -> bool {
    names.split(' ').any(|name| name.as_bytes() == word)
}

/// The commands of `a && b && c`, with `arguments` in place of `"$@"`.
pub(super) fn split(script: &[u8], arguments: &[&[u8]]) -> Outcome<Vec<Command>> {
    let (mut rest, mut commands, mut command) = (script, Vec::new(), Command::default());
    // `"$@"` starts a command even when it gives no word.
    let mut is_started = false;
    loop {
        rest = match rest {
            [] if !is_started && !commands.is_empty() => return Err(Refusal::Malformed("nothing follows '&&'")),
            [] => break,
            [b' ' | b'\t', after @ ..] | [b'\\', b'\n', after @ ..] => after,
            [b'\n', after @ ..] if !is_started || after.iter().all(|byte| b" \t\n".contains(byte)) => after,
            [b'\n', ..] => return Err(unsupported("a second line after", b"\n", "join the commands with &&")),
            [b'&', b'&', ..] if !is_started => return Err(Refusal::Malformed("no command stands before '&&'")),
            [b'&', b'&', after @ ..] => {
                commands.push(core::mem::take(&mut command));
                is_started = false;
                after
            }
            [b'<' | b'>', ..] | [b'0'..=b'2', b'<' | b'>', ..] if command.0.iter().any(|word| word != b"exec") => {
                let (redirection, after) = read_redirection(rest)?;
                command.1.push(redirection);
                after
            }
            _ => {
                let (word, after) = match rest.strip_prefix(ARGUMENTS).filter(|after| ends_word(after)) {
                    Some(after) => (arguments.iter().map(|argument| argument.to_vec()).collect(), after),
                    None => read_word(rest, !is_started).map(|(word, after)| (vec![word], after))?,
                };
                command.0.extend::<Vec<_>>(word);
                is_started = true;
                after
            }
        };
    }
    commands.push(command);
    Ok(commands)
}

fn read_redirection(text: &[u8]) -> Outcome<(Redirection, &[u8])> {
    let (stream, rest) = match text {
        [digit @ b'0'..=b'2', rest @ ..] => (digit - b'0', rest),
        _ => (u8::from(text[0] == b'>'), text),
    };
    let (target, mut rest): (fn(Vec<u8>) -> Target, _) = match rest {
        [b'>', b'&', digit @ (b'1' | b'2'), after @ ..] if ends_word(after) => {
            return Ok((Redirection { stream, target: Target::Stream(digit - b'0') }, after));
        }
        [b'>', b'>', after @ ..] => (Target::Append, after),
        [b'>', after @ ..] => (Target::Write, after),
        _ => (Target::Read, &rest[1..]),
    };
    while let [b' ' | b'\t', after @ ..] | [b'\\', b'\n', after @ ..] = rest {
        rest = after;
    }
    if ends_word(rest) {
        return Err(Refusal::Malformed("no file follows a redirection"));
    }
    read_word(rest, false).map(|(path, after)| (Redirection { stream, target: target(path) }, after))
}

fn ends_word(rest: &[u8]) -> bool {
    matches!(rest, [] | [b' ' | b'\t' | b'\n', ..] | [b'&', b'&', ..])
}

fn read_word(mut rest: &[u8], is_first: bool) -> Outcome<(Vec<u8>, &[u8])> {
    let (mut word, mut is_quoted) = (Vec::new(), false);
    while !ends_word(rest) {
        let is_fresh = word.is_empty() && !is_quoted;
        is_quoted |= matches!(rest, [b'\'' | b'"' | b'\\', ..]) && !rest.starts_with(b"\\\n");
        rest = match rest {
            [b'\\', b'\n', after @ ..] => after,
            [b'\\'] => return Err(Refusal::Malformed("the command ends in a backslash")),
            [b'\\', byte, after @ ..] => {
                word.push(*byte);
                after
            }
            [b'\'', after @ ..] => {
                let end = after
                    .iter()
                    .position(|byte| *byte == b'\'')
                    .ok_or(Refusal::Malformed("a single quote is not closed"))?;
                word.extend_from_slice(&after[..end]);
                &after[end + 1..]
            }
            [b'"', after @ ..] => read_double_quoted(after, &mut word)?,
            [b'=', ..] if is_first && !is_quoted && is_name(&word) => {
                return Err(unsupported(
                    "the assignment",
                    &join!(word, "="),
                    "set it in the container, or use the tool env",
                ));
            }
            _ => {
                refuse_special(rest, is_fresh)?;
                word.push(rest[0]);
                &rest[1..]
            }
        };
    }
    if is_first && !is_quoted && is_among(&word, RESERVED) {
        return Err(unsupported("the keyword", &word, "only && joins commands"));
    }
    Ok((word, rest))
}

fn read_double_quoted<'a>(mut rest: &'a [u8], word: &mut Vec<u8>) -> Outcome<&'a [u8]> {
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return Err(Refusal::Malformed("a double quote is not closed")),
            [b'"', after @ ..] => return Ok(after),
            [b'\\', b'\n', after @ ..] => (None, after),
            [b'\\', byte @ (b'$' | b'`' | b'"' | b'\\'), after @ ..] => (Some(*byte), after),
            [byte, after @ ..] => {
                if b"$`".contains(byte) {
                    refuse_special(rest, false)?;
                }
                (Some(*byte), after)
            }
        };
        word.extend(byte);
    }
}

fn refuse_special(rest: &[u8], starts_word: bool) -> Outcome {
    let (construct, length, cure) = match rest {
        [b'|', b'|', ..] => ("the operator", 2, "only && joins commands"),
        [b'|', ..] => ("the pipe", 1, "only && joins commands"),
        [b';', ..] => ("the separator", 1, "join the commands with &&"),
        [b'&', ..] => ("the background operator", 1, "use a second container"),
        [b'<' | b'>', ..] => ("the redirection", 1, "only <, >, >>, 2>&1 and the like are, as words after the program"),
        [b'(' | b')', ..] => ("the subshell", 1, QUOTE_IT),
        [b'$', b'(', ..] => ("the command substitution", 2, QUOTE_IT),
        [b'`', ..] => ("the command substitution", 1, QUOTE_IT),
        [b'$', ..] => {
            ("the variable expansion", 1, "only a whole \"$@\" is; use Kubernetes' $(NAME), or `expand` under [launch]")
        }
        [b'[', b' ', ..] if starts_word => ("the built-in", 1, "write `test -f FILE` for `[ -f FILE ]`"),
        [b'*' | b'?' | b'[', ..] => {
            ("the file name pattern", 1, "name the files, or FOLDER/. for all; quote it if it is plain text")
        }
        [b'#', ..] if starts_word => ("the comment", 1, QUOTE_IT),
        [b'~', ..] if starts_word => ("the home folder", 1, "write the path out"),
        _ => return Ok(()),
    };
    Err(unsupported(construct, &rest[..length], cure))
}
