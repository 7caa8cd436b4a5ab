//! The characters outside quotes that a shell would expand, and we do not.

use super::tree::{Form, Word};
use super::{Outcome, Refusal, built_ins};
use crate::expand::is_name;
use crate::text::split_at_first;

const QUOTE_IT: &str = "name the files, or quote it if it is plain text";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A command's word, or a redirection's file.
    Argument,
    Assignment,
    /// No shell looks for file names in it, as in the words of `case`.
    Whole,
}

/// That of a word in a simple command.
pub(super) fn role(word: &Word, may_assign: bool) -> Outcome<Role> {
    if !may_assign {
        return Ok(Role::Argument);
    }
    if let ([name @ .., b'+'], Some(_)) = split_at_first(word.plain_start(), b'=')
        && is_name(name)
    {
        return Err(Refusal::unsupported("the assignment", b"+=", "write NAME=\"${NAME}more\""));
    }
    let Some(name) = word.assigned_name() else { return Ok(Role::Argument) };
    built_ins::check_variable(name).map(|()| Role::Assignment)
}

pub(super) fn check(word: &Word, role: Role, is_file: bool) -> Outcome {
    let (mut before, mut has_bracket, mut has_brace, mut has_list) = (None, false, false, false);
    let mut signs = 0;
    for part in &word.0 {
        if let Form::Choice { word, sign, .. } = &part.form {
            check(word, if *sign == b'=' && role == Role::Argument { Role::Whole } else { role }, false)?;
        }
        if part.is_quoted || !matches!(part.form, Form::Text) {
            before = Some(b'"');
            continue;
        }
        for &byte in &part.text {
            let starts_path = before.is_none()
                || role == Role::Assignment && (before == Some(b':') || before == Some(b'=') && signs == 1);
            match byte {
                b'~' if starts_path => return Err(Refusal::unsupported("the home folder", b"~", "write \"$HOME\"")),
                b'=' => signs += 1,
                _ if role != Role::Argument => {}
                b'*' | b'?' => return Err(Refusal::unsupported("the file name pattern", &[byte], QUOTE_IT)),
                b']' if has_bracket => return Err(Refusal::unsupported("the file name pattern", b"[", QUOTE_IT)),
                b'[' => has_bracket = true,
                // A file may have been written for bash.
                b'}' if has_list && is_file => return Err(Refusal::unsupported("the brace expansion", b"{", QUOTE_IT)),
                b'{' => has_brace = true,
                b',' => has_list |= has_brace,
                b'.' => has_list |= has_brace && before == Some(b'.'),
                _ => {}
            }
            before = Some(byte);
        }
    }
    Ok(())
}
