//! debconf with nobody to ask: each question has its default answer, or the one that a script has set.

use crate::stanza::Stanza;
use scratchkit_shell::{Call, Status};
use std::collections::BTreeMap;

/// Scripts read it to get the `db_` commands.
pub(super) const LIBRARY: &str = "/usr/share/debconf/confmodule";
const NO_SUCH_QUESTION: u8 = 10;
const NOT_ASKED: u8 = 30;

#[derive(Default)]
pub(super) struct Debconf {
    questions: BTreeMap<String, Question>,
}

#[derive(Clone)]
struct Question {
    template: Stanza,
    answer: Option<String>,
    flags: BTreeMap<String, String>,
    substitutions: BTreeMap<String, String>,
}

impl Question {
    fn field(&self, name: &str) -> String {
        let text = self.template.get(name).to_owned();
        self.substitutions.iter().fold(text, |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
    }

    fn value(&self) -> String {
        self.answer.clone().unwrap_or_else(|| self.field("Default"))
    }
}

impl Debconf {
    pub(super) fn load(&mut self, templates: &str) {
        for template in Stanza::parse_all(templates) {
            let question = self.questions.entry(template.get("Template").to_owned());
            question.or_insert(Question {
                template,
                answer: None,
                flags: BTreeMap::new(),
                substitutions: BTreeMap::new(),
            });
        }
    }

    pub(super) fn run(&mut self, call: &mut Call<'_>) -> Status {
        let (verb, words) = (call.name.trim_start_matches("db_"), call.arguments);
        let word = |place: usize| words.get(place).cloned().unwrap_or_default();
        let rest = |start: usize| words.get(start..).unwrap_or_default().join(" ");
        let (mut code, mut reply) = (0, String::new());
        match (verb, self.questions.get_mut(&word(usize::from(verb == "input")))) {
            ("get" | "set" | "reset" | "fget" | "fset" | "subst" | "metaget" | "register" | "input", None) => {
                code = NO_SUCH_QUESTION
            }
            ("get", Some(question)) => reply = question.value(),
            ("set", Some(question)) => question.answer = Some(rest(1)),
            ("reset", Some(question)) => question.answer = None,
            ("fget", Some(question)) => reply = question.flags.get(&word(1)).cloned().unwrap_or("false".to_owned()),
            ("fset", Some(question)) => drop(question.flags.insert(word(1), word(2))),
            ("subst", Some(question)) => drop(question.substitutions.insert(word(1), rest(2))),
            ("metaget", Some(question)) => {
                reply = if word(1) == "value" { question.value() } else { question.field(&word(1)) }
            }
            ("register", Some(question)) => {
                let copy = Question { answer: None, ..question.clone() };
                self.questions.entry(word(1)).or_insert(copy);
            }
            ("input", Some(question)) => {
                // With nobody to ask, a choice that has no answer among its choices becomes the first of them.
                let choices =
                    question.field(if question.template.get("Choices-C").is_empty() { "Choices" } else { "Choices-C" });
                if question.template.get("Type") == "select" && !choices.split(", ").any(|it| it == question.value()) {
                    question.answer = choices.split(", ").next().map(str::to_owned);
                }
                code = NOT_ASKED;
            }
            _ => {}
        }
        call.variables.insert("RET".to_owned(), reply);
        Some(code)
    }
}
