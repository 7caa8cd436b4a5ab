//! The netrc file. Its `default` entry is bound to no host, and is not used.

use super::credential::Credential;
use crate::host::Host;
use crate::settings::Environment;
use scratchkit_common::Result;
use scratchkit_common::text;
use url::Url;

pub(super) fn find(environment: &Environment, url: &Url) -> Result<Option<Credential>> {
    let Some(path) = environment.file("NETRC", environment.in_home(".netrc")) else { return Ok(None) };
    let text = text::read(&path)?;
    let (name, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default());
    let (mut rest, mut is_ours, mut user, mut password) = (&text[..], false, None, None);
    while let Some(keyword) = word(&mut rest) {
        match keyword.to_ascii_lowercase().as_str() {
            "machine" | "default" if password.is_some() => break,
            "machine" => {
                let machine = word(&mut rest).unwrap_or_default();
                (is_ours, user) = (machine.parse::<Host>().is_ok_and(|host| host.covers(name, port)), None);
            }
            "default" => is_ours = false,
            "login" => user = word(&mut rest).filter(|_| is_ours),
            "password" => password = word(&mut rest).filter(|_| is_ours),
            "account" => drop(word(&mut rest)),
            "macdef" => rest = rest.split_once("\n\n").map_or("", |(_, after)| after),
            // Only in a keyword's place, since a password may start with `#`.
            comment if comment.starts_with('#') => rest = rest.split_once('\n').map_or("", |(_, after)| after),
            _ => {}
        }
    }
    Ok(password.map(|password| Credential::Basic { user: user.unwrap_or_default(), password }))
}

/// Takes one word, which may be in double quotes with `\` escapes.
fn word(rest: &mut &str) -> Option<String> {
    let text = rest.trim_start();
    let Some(quoted) = text.strip_prefix('"') else {
        let (word, after) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        *rest = after;
        return (!word.is_empty()).then(|| word.to_owned());
    };
    let (mut chars, mut word) = (quoted.chars(), String::new());
    while let Some(c) = chars.next().filter(|c| *c != '"') {
        word.extend(if c == '\\' { chars.next() } else { Some(c) });
    }
    *rest = chars.as_str();
    Some(word)
}
