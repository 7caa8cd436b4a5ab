//! Mistakes in `[launch]` that the launcher would only meet in a container.

use super::NAME;
use scratchkit_common::{Context, Error, Result, Span, error};
use scratchkit_definition::{At, Config, Launch};
use scratchkit_syntax::{expand, pattern};

pub(super) fn preparations(keys: &Launch) -> Result<()> {
    for place in &keys.trust {
        let refused = |cause| explained(&format!("{:?} ", place.value), cause, ": ");
        pattern::alternatives(place.as_bytes()).map_err(refused).at(place.span)?;
    }
    keys.secrets.iter().try_for_each(|name| variable(name, name.span))?;
    for (name, alias) in &keys.aliases {
        [name, alias].into_iter().try_for_each(|name| variable(name, alias.span))?;
    }
    keys.only_for.iter().try_for_each(file_name)?;
    keys.default_command_for.iter().chain(&keys.not_with).try_for_each(|word| plain(word, word.span).map(drop))?;
    if let Some(umask) = keys.umask.as_ref().filter(|umask| umask.value.0.0 > 0o777) {
        return Err(error!("a umask is at most \"0777\"", hint = "\"0027\" is a usual one").at(umask.span));
    }
    if let Some(folder) = keys.folders.iter().find(|folder| folder.path.is_root()) {
        return Err(error!("the root cannot be created", hint = "name a folder in it").at(folder.path.span));
    }
    Ok(())
}

pub(super) fn command(keys: &Launch, config: &Config) -> Result<()> {
    let refuse = |span: Span, message: &str, hint: &str| Err(error!("{message}", hint = "{hint}").at(span));
    let entrypoint = config.entrypoint.as_ref().filter(|words| !words.is_empty());
    if let Some(words) = &keys.default_command {
        if words.first().is_none_or(|first| first.starts_with('-')) {
            return refuse(words.span, "this is not a command", "start with a program");
        }
        if entrypoint.is_some() {
            return refuse(
                words.span,
                "the entrypoint always comes first, so this would never be used",
                "remove `entrypoint` under [config], or set it to []",
            );
        }
    }
    if let (Some(ending), None) = (keys.default_command_for.first(), &keys.default_command) {
        return refuse(ending.span, "there is no command to put in front", "add `default-command`");
    }
    if let Some(words) = keys.arguments.as_ref().filter(|_| keys.only_for.is_empty() && entrypoint.is_none()) {
        return refuse(words.span, "every command would get these arguments", "name the program in `only-for`");
    }
    if let Some(flag) = keys.ignore_arguments.as_ref().filter(|flag| flag.value)
        && (entrypoint.is_none() || config.cmd.as_ref().is_some_and(|words| !words.is_empty()))
    {
        return refuse(
            flag.span,
            "only the entrypoint is run",
            "put the whole command into `entrypoint`, and none into `cmd`",
        );
    }
    for words in [&config.entrypoint, &config.cmd, &keys.default_command, &keys.arguments].into_iter().flatten() {
        words.iter().try_for_each(|word| plain(word, words.span).map(drop))?;
        if words.iter().any(|word| word == Launch::PROGRAM_PATH || word == NAME) {
            return refuse(words.span, "the launcher would run twice", "leave it out; [launch] puts it in front");
        }
        for word in words.iter().filter(|_| keys.expand) {
            expandable(word, words.span)?;
        }
    }
    Ok(())
}

/// The launcher's own messages are one line, in which the cure follows `separator`.
pub(super) fn explained(subject: &str, message: Vec<u8>, separator: &str) -> Error {
    let message = String::from_utf8_lossy(&message);
    match message.split_once(separator) {
        Some((cause, cure)) => error!("{subject}{cause}", hint = "{cure}"),
        None => error!("{subject}{message}"),
    }
}

/// A text for the launcher's settings.
pub(super) fn plain(text: &str, span: Span) -> Result<&[u8]> {
    if text.contains('\0') {
        return Err(error!("the launcher takes no text with a zero byte", hint = "remove it").at(span));
    }
    Ok(text.as_bytes())
}

pub(super) fn expandable(text: &str, span: Span) -> Result<&[u8]> {
    let refused = |cause| explained(&format!("{text:?} cannot be expanded: "), cause, "; ");
    expand::check(text.as_bytes()).map_err(refused).at(span)?;
    plain(text, span)
}

pub(super) fn variable(name: &str, span: Span) -> Result<()> {
    if expand::is_name(name.as_bytes()) {
        return Ok(());
    }
    // It is not quoted back: it may be NAME=value.
    Err(error!("this is not a variable's name", hint = "write the name alone, in letters, digits and `_`").at(span))
}

pub(super) fn file_name(name: &At<String>) -> Result<()> {
    if name.is_empty() || name.starts_with('.') || name.contains(['/', '\0']) {
        let hint = "write it without a folder, and with no dot in front";
        return Err(error!("{:?} is not a plain name", name.value, hint = "{hint}").at(name.span));
    }
    Ok(())
}
