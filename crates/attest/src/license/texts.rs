//! Knows the commonest licences by their texts.

/// A short licence with its copyright lines. A longer text holds more than one licence.
const MAX_SHORT_TEXT: usize = 1800;
/// The Apache licence with its appendix.
const MAX_APACHE_TEXT: usize = 11_000;

pub(crate) fn of_text(text: &str) -> Option<&'static str> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let text = Vec::from_iter(words).join(" ").to_lowercase();
    let has = |phrase: &str| text.contains(phrase);
    if text.starts_with("apache license version 2 0 january 2004") && text.len() <= MAX_APACHE_TEXT {
        Some("Apache-2.0")
    } else if text.len() > MAX_SHORT_TEXT {
        None
    } else if has("to deal in the software without restriction") && has("portions of the software the software is") {
        Some("MIT")
    } else if has("distribute this software for any purpose with or without fee is hereby granted provided") {
        Some("ISC")
    } else if has("redistribution and use in source and binary forms") && !has("advertising") {
        let has_two_clauses = has("provided with the distribution this software is provided");
        let has_three = has("to endorse or promote") && has("written permission this software is provided");
        has_two_clauses.then_some("BSD-2-Clause").or(has_three.then_some("BSD-3-Clause"))
    } else {
        None
    }
}
