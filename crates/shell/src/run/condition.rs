//! `test`, `[` and `[[`.

use super::state::{Flow, Shell};
use crate::pattern;
use crate::syntax::{Part, Word};
use crate::text::{base_name, folder_name};
use scratchkit_tree::Kind;

const BINARY: [&str; 15] =
    ["=", "==", "!=", "=~", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];
/// It bounds how deep `!` and parentheses nest.
const MAX_WORDS: usize = 500;

struct Test<'a, 'shell> {
    shell: &'a Shell<'shell>,
    rest: &'a [String],
    /// In `[[`, the right side of `=` is a pattern.
    has_patterns: bool,
}

impl Shell<'_> {
    pub(super) fn test(&self, words: &[String], has_patterns: bool) -> u8 {
        let mut test = Test { shell: self, rest: words, has_patterns };
        match words.len() {
            0 => 1,
            1..=MAX_WORDS => test.any().filter(|_| test.rest.is_empty()).map_or(2, |holds| u8::from(!holds)),
            _ => 2,
        }
    }

    pub(super) fn double_brackets(&mut self, words: &[Word]) -> Flow {
        let mut texts: Vec<String> = Vec::new();
        for word in words {
            let is_pattern = texts.last().is_some_and(|last| matches!(&**last, "=" | "==" | "!="));
            texts.push(match &word[..] {
                [Part::Plain(sign)] if sign == "&&" => "-a".to_owned(),
                [Part::Plain(sign)] if sign == "||" => "-o".to_owned(),
                _ if is_pattern => self.pattern(word)?,
                _ => self.string(word)?,
            });
        }
        Ok(self.test(&texts, true))
    }
}

impl Test<'_, '_> {
    fn eat(&mut self, word: &str) -> bool {
        self.rest.first().is_some_and(|first| first == word) && self.rest.split_off_first().is_some()
    }

    fn any(&mut self) -> Option<bool> {
        let mut holds = self.all()?;
        while self.eat("-o") {
            holds |= self.all()?;
        }
        Some(holds)
    }

    fn all(&mut self) -> Option<bool> {
        let mut holds = self.one()?;
        while self.eat("-a") {
            holds &= self.one()?;
        }
        Some(holds)
    }

    fn one(&mut self) -> Option<bool> {
        match self.rest {
            [left, sign, right, rest @ ..] if BINARY.contains(&&**sign) => {
                self.rest = rest;
                self.compare(left, sign, right)
            }
            [not, _, ..] if not == "!" => self.eat("!").then(|| self.one())?.map(|holds| !holds),
            [open, _, ..] if open == "(" => self.eat("(").then(|| self.any())?.filter(|_| self.eat(")")),
            [flag, operand, rest @ ..] if flag.len() == 2 && flag.starts_with('-') => {
                self.rest = rest;
                Some(self.has_property(flag, operand))
            }
            _ => Some(!self.rest.split_off_first()?.is_empty()),
        }
    }

    fn compare(&self, left: &str, sign: &str, right: &str) -> Option<bool> {
        let find = |name| self.shell.machine.find(&self.shell.path(name)).map(|(path, _)| path);
        let order = || Some(left.trim().parse::<i64>().ok()?.cmp(&right.trim().parse().ok()?));
        Some(match sign {
            "=" | "==" | "!=" => {
                (if self.has_patterns { pattern::matches(right, left) } else { left == right }) != (sign == "!=")
            }
            "=~" => pattern::regex(right, true, false)?.is_match(left),
            "<" => left < right,
            ">" => left > right,
            "-eq" => order()?.is_eq(),
            "-ne" => order()?.is_ne(),
            "-lt" => order()?.is_lt(),
            "-le" => order()?.is_le(),
            "-gt" => order()?.is_gt(),
            "-ge" => order()?.is_ge(),
            // All files have one time.
            "-nt" => find(left).is_some() && find(right).is_none(),
            "-ot" => find(left).is_none() && find(right).is_some(),
            _ => find(left).is_some() && find(left) == find(right),
        })
    }

    fn has_property(&self, flag: &str, operand: &str) -> bool {
        let (machine, path) = (&self.shell.machine, self.shell.path(operand));
        match (flag, machine.find(&path)) {
            ("-n", _) => !operand.is_empty(),
            ("-z", _) => operand.is_empty(),
            ("-L" | "-h", _) => {
                machine.find_link(&path).is_some_and(|(_, entry)| matches!(entry.kind, Kind::Symlink(_)))
            }
            ("-e" | "-f" | "-x", None) => {
                folder_name(&path).ends_with("bin") && self.shell.is_modelled(base_name(&path))
            }
            (_, None) => false,
            ("-e" | "-r" | "-w", _) => true,
            ("-d", Some((_, entry))) => entry.is_folder(),
            ("-f", Some((_, entry))) => entry.content().is_some(),
            ("-s", Some((_, entry))) => machine.is_unknown(entry) || entry.content().is_none_or(|it| it.size() > 0),
            ("-O", Some((_, entry))) => entry.meta.uid == 0,
            ("-G", Some((_, entry))) => entry.meta.gid == 0,
            (_, Some((_, entry))) => {
                let bits = [("-x", 0o111), ("-k", 0o1000), ("-g", 0o2000), ("-u", 0o4000)];
                bits.iter().any(|(known, bits)| *known == flag && entry.meta.mode & bits != 0)
            }
        }
    }
}
