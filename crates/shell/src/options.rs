//! A command's options, in GNU's style.

pub struct Options {
    flags: Vec<(String, String)>,
    pub operands: Vec<String>,
}

impl Options {
    /// `with_values` names the options that take a value, as in `"m mode"`. Options may follow operands.
    pub fn parse(arguments: &[String], with_values: &str) -> Self {
        Self::read(arguments, with_values, false)
    }

    /// For a command that runs another: its options end at the first operand.
    pub(crate) fn parse_leading(arguments: &[String], with_values: &str) -> Self {
        Self::read(arguments, with_values, true)
    }

    fn read(arguments: &[String], with_values: &str, ends_at_operand: bool) -> Self {
        let (mut flags, mut operands, mut words) = (Vec::new(), Vec::new(), arguments.iter().cloned());
        while let Some(word) = words.next() {
            if word == "--" {
                break;
            } else if let Some(long) = word.strip_prefix("--") {
                flags.push(match long.split_once('=') {
                    Some((name, value)) => (name.to_owned(), value.to_owned()),
                    None if is_among(with_values, long) => (long.to_owned(), words.next().unwrap_or_default()),
                    None => (long.to_owned(), String::new()),
                });
            } else if word.len() > 1 && word.starts_with('-') {
                let mut letters = word[1..].chars();
                while let Some(name) = letters.next().map(String::from) {
                    let rest = is_among(with_values, &name).then(|| String::from_iter(&mut letters));
                    let value = rest.and_then(|rest| if rest.is_empty() { words.next() } else { Some(rest) });
                    flags.push((name, value.unwrap_or_default()));
                }
            } else {
                operands.push(word);
                if ends_at_operand {
                    break;
                }
            }
        }
        operands.extend(words);
        Self { flags, operands }
    }

    /// `names` are spellings of one option, as in `"p parents"`.
    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }

    /// The last one given.
    pub fn value(&self, names: &str) -> Option<&str> {
        self.flags.iter().rfind(|(name, _)| is_among(names, name)).map(|(_, value)| &**value)
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(|(name, _)| is_among(names, name)).map(|(_, value)| &**value)
    }

    /// `None` if it has another option, whose effect is then not known.
    pub fn only(self, names: &str) -> Option<Self> {
        self.flags.iter().all(|(name, _)| is_among(names, name)).then_some(self)
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
