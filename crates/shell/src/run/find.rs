//! `find`, which is part of the shell here because it starts other programs.

use super::state::{Flow, Shell};
use crate::call::{Status, status};
use crate::pattern;
use crate::text::base_name;
use scratchkit_tree::{Entry, Kind};

/// It bounds how deep expressions nest.
const MAX_WORDS: usize = 500;

enum Expression<'a> {
    Any(Vec<Self>),
    All(Vec<Self>),
    Not(Box<Self>),
    /// A test or an action, with its operands.
    Primary(&'a str, &'a [String]),
}

struct Found<'a> {
    /// As it is printed.
    name: &'a str,
    below_top: &'a str,
    entry: &'a Entry,
}

impl Shell<'_> {
    pub(super) fn find(&mut self, arguments: &[String]) -> Flow<Status> {
        let follows = arguments.iter().any(|word| matches!(&**word, "-H" | "-L" | "-follow"));
        let words = &arguments[arguments.iter().take_while(|word| matches!(&***word, "-H" | "-L" | "-P")).count()..];
        let (tops, mut rest) =
            words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        let has = |flags: &[&str]| words.iter().any(|word| flags.contains(&&**word));
        let depth =
            |flag: &str| words.array_windows().find(|[name, _]| name == flag).and_then(|[_, it]| it.parse().ok());
        let depths = depth("-mindepth").unwrap_or(0)..=depth("-maxdepth").unwrap_or(usize::MAX);
        let Some(expression) = (rest.len() <= MAX_WORDS).then(|| any(&mut rest)).flatten().filter(|_| rest.is_empty())
        else {
            return Ok(None);
        };
        let (here, mut is_whole) = ([".".to_owned()], true);
        for top in if tops.is_empty() { &here } else { tops } {
            let start = self.path(top)
                + if (follows || top.ends_with('/')) && self.machine.is_folder(&self.path(top)) { "/." } else { "" };
            let mut entries = self.machine.walk(&start);
            self.spend(entries.len() * 64)?;
            is_whole &= !entries.is_empty();
            if has(&["-depth", "-delete"]) {
                entries.reverse();
            }
            for (path, entry) in &entries {
                let below_top = path[start.trim_end_matches('/').len()..].trim_start_matches('/');
                let name = if below_top.is_empty() {
                    top.clone()
                } else {
                    format!("{}/{below_top}", top.trim_end_matches('/'))
                };
                let is_taken = depths.contains(&below_top.split_terminator('/').count())
                    && self.evaluate(&expression, &Found { name: &name, below_top, entry })?;
                if is_taken && !has(&["-print", "-print0", "-printf", "-exec", "-delete"]) {
                    self.print(&format!("{name}\n"))?;
                }
            }
        }
        Ok(status(is_whole))
    }

    fn evaluate(&mut self, expression: &Expression<'_>, found: &Found<'_>) -> Flow<bool> {
        match expression {
            Expression::Any(all) => all.iter().try_fold(false, |holds, one| Ok(holds || self.evaluate(one, found)?)),
            Expression::All(all) => all.iter().try_fold(true, |holds, one| Ok(holds && self.evaluate(one, found)?)),
            Expression::Not(inner) => Ok(!self.evaluate(inner, found)?),
            Expression::Primary(flag, operands) => self.primary(flag, operands, found),
        }
    }

    fn primary(
        &mut self,
        flag: &str,
        operands: &[String],
        &Found { name, below_top, entry }: &Found<'_>,
    ) -> Flow<bool> {
        let (operand, path) = (operands.first().map_or("", String::as_str), self.path(name));
        Ok(match flag {
            "-name" => pattern::matches(operand, base_name(name)),
            "-iname" => pattern::matches(&operand.to_lowercase(), &base_name(name).to_lowercase()),
            "-path" | "-wholename" => pattern::matches(operand, name),
            "-regex" => pattern::regex(&format!("^\\({operand}\\)$"), false, false).is_some_and(|it| it.is_match(name)),
            "-type" => operand.contains(letter(entry)),
            "-xtype" => operand.contains(self.machine.find(&path).map_or('l', |(_, entry)| letter(entry))),
            "-user" | "-uid" => self.machine.user(operand).is_some_and(|user| user.ids.uid == entry.meta.uid),
            "-group" | "-gid" => self.machine.group(operand).is_some_and(|group| group.gid == entry.meta.gid),
            "-empty" => {
                entry.content().map_or(entry.is_folder() && self.machine.list(&path).is_empty(), |it| it.size() == 0)
            }
            "-delete" => (!entry.is_folder() || self.machine.list(&path).is_empty()) && self.machine.remove(&path),
            "-exec" => self.run_program(&Vec::from_iter(operands.iter().map(|word| word.replace("{}", name))))? == 0,
            "-print" => self.print(&format!("{name}\n")).map(|()| true)?,
            "-print0" => self.print(&format!("{name}\0")).map(|()| true)?,
            "-printf" => {
                let fields = [("%f", base_name(name)), ("%P", below_top), ("%p", name)];
                let text =
                    fields.iter().fold(crate::text::unescape(operand), |text, (mark, value)| text.replace(mark, value));
                self.print(&text).map(|()| true)?
            }
            _ => true,
        })
    }
}

fn letter(entry: &Entry) -> char {
    match entry.kind {
        Kind::Folder(_) => 'd',
        Kind::File(_) => 'f',
        Kind::Symlink(_) => 'l',
        Kind::Special => 'p',
    }
}

fn eat(rest: &mut &[String], words: &[&str]) -> bool {
    rest.first().is_some_and(|first| words.contains(&&**first)) && rest.split_off_first().is_some()
}

fn any<'a>(rest: &mut &'a [String]) -> Option<Expression<'a>> {
    let mut alternatives = Vec::new();
    loop {
        let mut all = Vec::new();
        while rest.first().is_some_and(|word| !matches!(&**word, ")" | "-o" | "-or")) {
            all.push(one(rest)?);
        }
        alternatives.push(Expression::All(all));
        if !eat(rest, &["-o", "-or"]) {
            return Some(Expression::Any(alternatives));
        }
    }
}

/// `None` for a test that is not modelled.
fn one<'a>(rest: &mut &'a [String]) -> Option<Expression<'a>> {
    let flag = rest.split_off_first()?.as_str();
    let count = match flag {
        "!" | "-not" => return Some(Expression::Not(one(rest)?.into())),
        "(" => return any(rest).filter(|_| eat(rest, &[")"])),
        "-a" | "-and" | "-depth" | "-follow" | "-xdev" | "-empty" | "-delete" | "-print" | "-print0" => 0,
        "-name" | "-iname" | "-path" | "-wholename" | "-regex" | "-type" | "-xtype" | "-mindepth" | "-maxdepth" => 1,
        "-user" | "-uid" | "-group" | "-gid" => 1,
        "-printf" if rest.first()?.split('%').skip(1).all(|field| field.starts_with(['f', 'P', 'p'])) => 1,
        "-exec" => rest.iter().position(|word| word == ";" || word == "+")?,
        _ => return None,
    };
    let operands = rest.split_off(..count)?;
    if flag == "-exec" {
        rest.split_off_first();
    }
    Some(Expression::Primary(flag, operands))
}
