//! Knows the commonest licences by their texts.

/// A short licence with its copyright lines. A longer text holds more than one licence.
const MAX_SHORT_TEXT: usize = 1800;
/// The Apache licence with its appendix.
const MAX_APACHE_TEXT: usize = 11_000;
/// The last words of the short licences.
const ENDINGS: [&str; 3] = ["other dealings in the software", "of such damage", "performance of this software"];
/// X11's licence is MIT's with one more sentence.
const X11: &str = "except as contained in this notice";
const MAX_X11_SENTENCE: usize = 320;
/// From "Neither the name of" to "may be used", with room for several holders.
const MAX_NAMES_CLAUSE: usize = 300;

/// In lower case, with one space in place of all that is between words.
pub(super) fn words(text: &str) -> String {
    Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())).join(" ").to_lowercase()
}

pub(crate) fn of_text(text: &str) -> Option<&'static str> {
    of_words(&words(text))
}

/// The same, if nothing follows the licence.
pub(super) fn of_whole_text(text: &str) -> Option<&'static str> {
    let words = words(text);
    let ends_as_x11 = words.rfind(X11).is_some_and(|at| words.len() - at <= MAX_X11_SENTENCE);
    of_words(&words).filter(|_| ends_as_x11 || ENDINGS.iter().any(|ending| words.ends_with(ending)))
}

/// The short licence that [`words`] start with, whatever follows it.
pub(super) fn at_start(words: &str) -> Option<&'static str> {
    let end = ENDINGS.iter().filter_map(|ending| Some(words.find(ending)? + ending.len())).min()?;
    let more = if words[end..].trim_start().starts_with(X11) { X11.len() + 1 } else { 0 };
    of_words(&words[..end + more])
}

fn of_words(text: &str) -> Option<&'static str> {
    let has = |phrase: &str| text.contains(phrase);
    if text.starts_with("apache license version 2 0 january 2004") && text.len() <= MAX_APACHE_TEXT {
        Some("Apache-2.0")
    } else if text.len() > MAX_SHORT_TEXT {
        None
    } else if has("to deal in the software without restriction") && has("portions of the software the software is") {
        Some(if has(X11) { "X11" } else { "MIT" })
    } else if has("distribute this software for any purpose with or without fee is hereby granted provided") {
        Some("ISC")
    } else if has("and sell this software and its documentation for any purpose is hereby granted without fee") {
        let is_open_groups = has("portions of the software the software is") && has(X11);
        let is_historical = has("in advertising or publicity") && has("performance of this software");
        is_open_groups.then_some("MIT-open-group").or(is_historical.then_some("HPND-sell-variant"))
    } else if has("redistribution and use in source and binary forms") && !has("advertising") {
        if has("must not be misrepresented") {
            return has("altered source versions must be plainly marked").then_some("bzip2-1.0.6");
        }
        let (_, after_second) = text.split_once("provided with the distribution ")?;
        let third = after_second.split_once("to endorse or promote").map(|(start, _)| start);
        // More words before that phrase would be a further condition.
        let has_three = third.is_some_and(|start| start.len() <= MAX_NAMES_CLAUSE && !start.contains("must"));
        let has_three = has_three && has("written permission this software is provided");
        after_second
            .starts_with("this software is provided")
            .then_some("BSD-2-Clause")
            .or(has_three.then_some("BSD-3-Clause"))
    } else {
        None
    }
}
