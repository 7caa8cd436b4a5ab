//! The definition's steps, checked and made into the launcher's.

use super::check::{expandable, plain, variable};
use scratchkit_common::{Context, Result, Span, error};
use scratchkit_definition::{At, Order, Step as Keys};
use scratchkit_syntax::settings::{Pairs, Texts};
use scratchkit_syntax::step::{self, Action, Input, Run, Scripts, Serve, Step, Templates};
use std::collections::BTreeMap;

pub(super) fn convert(list: &[At<Keys>]) -> Result<Vec<Step<'_>>> {
    list.iter().map(|keys| Ok(Step { action: action(keys)?, when: conditions(keys.when.as_ref())? })).collect()
}

fn conditions(when: Option<&At<Vec<String>>>) -> Result<Texts<'_>> {
    each(when, |condition, span| {
        let hint = "write NAME or NAME=value, with ! in front for the opposite";
        step::holds(condition.as_bytes(), &|_| None)
            .with_context(|| error!("this is no condition", hint = "{hint}"))
            .at(span)?;
        plain(condition, span)
    })
}

fn action(keys: &At<Keys>) -> Result<Action<'_>> {
    check_keys(keys)?;
    let needs = |key: &str| error!("this step also needs `{key}`", hint = "add it").at(keys.span);
    Ok(if keys.run.is_some() {
        Action::Run(run(keys)?)
    } else if keys.serve.is_some() {
        Action::Serve(Serve {
            command: command(keys.serve.as_ref())?,
            ready: command(Some(keys.ready.as_ref().ok_or_else(|| needs("ready"))?))?,
            stop_signal: keys.stop_signal.as_ref().map_or("SIGTERM", |signal| &signal.value.0.0).as_bytes(),
            stop: command(keys.stop.as_ref())?,
        })
    } else if let Some(folder) = &keys.scripts {
        Action::Scripts(scripts(text(folder)?, keys)?)
    } else if let Some(from) = &keys.templates {
        Action::Templates(Templates {
            from: text(from)?,
            to: text(keys.to.as_ref().ok_or_else(|| needs("to"))?)?,
            suffix: keys.suffix.as_ref().map_or(Ok(&b".template"[..]), text)?,
            only: keys.only.as_ref().map_or(Ok(&b""[..]), text)?,
        })
    } else if let Some(path) = keys.write.as_ref().or(keys.append.as_ref()) {
        let text = (text(path)?, text(keys.text.as_ref().ok_or_else(|| needs("text"))?)?);
        Action::Write { path: text.0, text: text.1, is_append: keys.append.is_some() }
    } else if let Some(message) = &keys.say {
        Action::Say(plain(message, message.span)?)
    } else if let Some(message) = &keys.fail {
        Action::Fail(plain(message, message.span)?)
    } else {
        Action::Set(pairs(keys.set.as_ref(), expandable)?)
    })
}

/// A step has one action, and only that action's keys.
fn check_keys(keys: &At<Keys>) -> Result<()> {
    type Place = Option<Span>;
    fn at<T>(key: &Option<At<T>>) -> Place {
        key.as_ref().map(|key| key.span)
    }
    let of_run = [at(&keys.stdin), at(&keys.stdin_template), at(&keys.stdin_files), at(&keys.stdin_command)];
    let actions: [(&str, Place, &[Place]); 8] = [
        ("`run`", at(&keys.run), &[&of_run[..], &[at(&keys.capture), at(&keys.quiet)]].concat()),
        ("`serve`", at(&keys.serve), &[at(&keys.ready), at(&keys.stop_signal), at(&keys.stop)]),
        ("`scripts`", at(&keys.scripts), &[at(&keys.run_with), at(&keys.refuse), at(&keys.order)]),
        ("`templates`", at(&keys.templates), &[at(&keys.to), at(&keys.suffix), at(&keys.only)]),
        ("`write` or `append`", at(&keys.write).or(at(&keys.append)), &[at(&keys.text)]),
        ("`set`", at(&keys.set), &[]),
        ("`say`", at(&keys.say), &[]),
        ("`fail`", at(&keys.fail), &[]),
    ];
    let count = actions.iter().filter(|(_, span, _)| span.is_some()).count();
    if count != 1 || keys.write.is_some() && keys.append.is_some() {
        let names = actions.map(|(name, ..)| name).join(", ");
        return Err(error!("a step does exactly one thing", hint = "give it one of {names}").at(keys.span));
    }
    for (name, _, own) in actions.iter().filter(|(_, span, _)| span.is_none()) {
        if let Some(span) = own.iter().flatten().next() {
            return Err(error!("this key belongs to a step with {name}", hint = "remove it").at(*span));
        }
    }
    if let (Some(signal), Some(_)) = (&keys.stop_signal, &keys.stop) {
        return Err(error!("`stop` takes the place of this signal", hint = "remove one").at(signal.span));
    }
    match &keys.stdin_command {
        Some(source) if of_run.iter().flatten().count() > 1 => {
            Err(error!("this command gives the whole input", hint = "remove the other `stdin` keys").at(source.span))
        }
        _ => Ok(()),
    }
}

fn run(keys: &Keys) -> Result<Run<'_>> {
    let mut input = Vec::from_iter(keys.stdin.as_ref().map(text).transpose()?.map(Input::Text));
    input.extend(keys.stdin_template.as_ref().map(text).transpose()?.map(Input::Template));
    input.extend(each(keys.stdin_files.as_ref(), expandable)?.into_iter().map(Input::File));
    Ok(Run {
        command: command(keys.run.as_ref())?,
        input,
        input_command: command(keys.stdin_command.as_ref())?,
        capture: pairs(keys.capture.as_ref(), plain)?,
        is_quiet: At::or_default(&keys.quiet),
    })
}

fn scripts<'a>(folder: &'a [u8], keys: &'a Keys) -> Result<Scripts<'a>> {
    let mut readers = Vec::new();
    if let Some(table) = &keys.run_with {
        for (name, words) in table.iter() {
            readers.push((ending(name, table.span)?, command_words(words, table.span)?));
        }
    }
    let order = match keys.order.as_deref() {
        Some(Order::Dictionary) => step::Order::Dictionary,
        Some(Order::Bytes) | None => step::Order::Bytes,
    };
    Ok(Scripts { folder, order, readers, refused: each(keys.refuse.as_ref(), ending)? })
}

fn ending(text: &str, span: Span) -> Result<&[u8]> {
    if !text.starts_with('.') {
        return Err(error!("{text:?} is not the ending of a name", hint = "write it like \".sql\"").at(span));
    }
    plain(text, span)
}

fn text(key: &At<String>) -> Result<&[u8]> {
    expandable(key, key.span)
}

type Reader = fn(&str, Span) -> Result<&[u8]>;

fn each(list: Option<&At<Vec<String>>>, read: Reader) -> Result<Texts<'_>> {
    list.into_iter().flat_map(|list| list.iter().map(move |item| read(item, list.span))).collect()
}

fn pairs(table: Option<&At<BTreeMap<String, String>>>, read: Reader) -> Result<Pairs<'_>> {
    let Some(At { value: table, span }) = table else { return Ok(Vec::new()) };
    table.iter().map(|(name, value)| variable(name, *span).and(Ok((name.as_bytes(), read(value, *span)?)))).collect()
}

fn command(key: Option<&At<Vec<String>>>) -> Result<Texts<'_>> {
    key.map_or(Ok(Vec::new()), |words| command_words(words, words.span))
}

fn command_words(words: &[String], span: Span) -> Result<Texts<'_>> {
    if words.first().is_none_or(String::is_empty) {
        return Err(error!("this is not a command", hint = "start with a program").at(span));
    }
    let is_split = |word: &str| step::split_variable(word.as_bytes()).is_some();
    words.iter().map(|word| if is_split(word) { plain(word, span) } else { expandable(word, span) }).collect()
}
