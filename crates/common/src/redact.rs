//! Hides credentials in what an error quotes. They may stand in any value, also one that was meant for another key.
//!
//! People paste passwords without encoding them, so no URL parser can say where one ends. Here a login ends at the last
//! `@` that a host follows. Where that is in doubt, too much is hidden.

use std::net::Ipv4Addr;
use std::ops::Range;

const WORD_ENDS: [char; 6] = [' ', '\t', '\n', '"', '\'', '`'];

/// Stars out logins, the queries of URLs, and the values of keys like `password`. Every byte keeps its place.
pub fn masked(text: &str) -> String {
    let mut shown = text.as_bytes().to_vec();
    for secret in in_urls(text).into_iter().chain(bare_logins(text)).chain(assigned_secrets(text)) {
        shown[secret].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b'*');
    }
    String::from_utf8(shown).expect("whole characters were replaced")
}

/// Whether `url` seems to have a password with a bare `/`, `?` or `#`, which a parser would take for the host and path.
pub fn has_unencoded_login(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    login_end(rest).is_some_and(|at| at > authority(rest).len() && host_after(rest, at).is_some_and(Host::is_clear))
}

/// What follows an `@`, if it can be a host.
#[derive(Clone, Copy)]
struct Host<'a> {
    name: &'a str,
    has_port: bool,
    has_path: bool,
}

impl Host<'_> {
    /// Unlike the end of an e-mail address or of a file's name.
    fn is_clear(self) -> bool {
        self.has_port || self.has_path
    }

    fn is_one_word(self) -> bool {
        !self.has_port && !self.name.contains(['.', '[', '{']) && self.name != "localhost"
    }
}

/// `None` for the other uses of `@`: `app@sha256:0`, `tool@1.2` and `/@scope`.
fn host_after(text: &str, at: usize) -> Option<Host<'_>> {
    let after = &text[at + 1..];
    let length = after.find(|c: char| !c.is_alphanumeric() && !".-_:[]{}".contains(c)).unwrap_or(after.len());
    let whole = after[..length].trim_end_matches(':');
    let name = whole.split(':').next().unwrap_or_default();
    let host = Host { name, has_port: name != whole, has_path: after[length..].starts_with('/') };
    let mut labels = name.strip_prefix('v').unwrap_or(name).split('.');
    let is_version = labels.next().is_some_and(|major| major.parse::<u64>().is_ok())
        && labels.next().is_none_or(|minor| minor.starts_with(|c: char| c.is_ascii_digit()))
        && name.parse::<Ipv4Addr>().is_err();
    let is_scope = text[..at].ends_with('/') && host.is_one_word();
    (!matches!(name, "" | "sha256" | "sha512") && !is_version && !is_scope).then_some(host)
}

/// What a parser takes for the login and the host. `rest` follows `://`.
fn authority(rest: &str) -> &str {
    rest.split(['/', '?', '#', '\\']).next().unwrap_or_default()
}

fn word(text: &str) -> &str {
    text.split(WORD_ENDS).next().unwrap_or_default()
}

/// The place of the `@` that ends a URL's login. `rest` follows `://`, and may go on after the URL.
fn login_end(rest: &str) -> Option<usize> {
    let start = word(authority(rest));
    let server = start.rsplit('@').next().unwrap_or_default();
    let (name, port) = server.split_once(':').unwrap_or((server, ""));
    let is_address = name == "localhost" || name.starts_with('[') || name.parse::<Ipv4Addr>().is_ok();
    let has_colon = start.contains(':');
    let is_cut_password =
        !start.contains('@') && !is_address && port.contains(|c: char| !c.is_ascii_digit() && c != ':');
    // A token may stand alone, and may have a `/`.
    let is_cut_token = !is_address && !name.contains('.');
    let ends_login = |at: usize| match host_after(rest, at) {
        _ if at < start.len() => !rest[at + 1..].starts_with("sha256:") && !rest[at + 1..].starts_with("sha512:"),
        None => is_cut_password && at < word(rest).len(),
        Some(_) if is_cut_password => true,
        Some(host) if at > word(rest).len() => has_colon && host.is_clear() && !host.is_one_word(),
        Some(host) if host.is_one_word() => has_colon && !is_address,
        Some(_) => has_colon || is_cut_token,
    };
    rest.rmatch_indices('@').map(|(at, _)| at).find(|at| ends_login(*at))
}

fn in_urls(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for start in text.match_indices("://").map(|(at, _)| at + 3) {
        let rest = &text[start..];
        let next_url =
            rest.match_indices("://").find(|(at, _)| ["http", "https"].iter().any(|it| rest[..*at].ends_with(it)));
        let host = start + login_end(&rest[..next_url.map_or(rest.len(), |(at, _)| at)]).unwrap_or(0);
        secrets.push(start..host);
        for from in [start, host] {
            let url = word(&text[from..]);
            let is_in_login = |at: &usize| from + at < host && host_after(text, host).is_some_and(Host::is_clear);
            secrets.extend(url.find('?').filter(|at| !is_in_login(at)).map(|at| from + at + 1..from + url.len()));
        }
    }
    secrets
}

/// `USER:PASSWORD@HOST` without a scheme, as in an image's name or a proxy.
fn bare_logins(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('@').filter_map(|(at, _)| {
        let host = host_after(text, at)?;
        // Only before what is surely a host may the password have spaces and quotes.
        let words = if host.is_clear() && !host.is_one_word() { 8 } else { 1 };
        let line = text[..at].rsplit('\n').next()?;
        let value = ["= \"", "= '"].iter().filter_map(|key| line.rfind(key)).max().map(|key| word(&line[key + 3..]));
        let nearest = || line.rsplit(WORD_ENDS).take(words).find(|word| word.trim_end_matches(':').contains(':'));
        let login = value.filter(|word| words > 1 && word.contains(':')).or_else(nearest);
        let login = login.filter(|word| !word.contains("://"))?;
        let user = login[..login.find(':')?].rfind(['/', '=']).map_or(0, |before| before + 1);
        Some(login.as_ptr().addr() - text.as_ptr().addr() + user..at)
    })
}

/// The rest of the line after `password = `, but for its quotes. After `PASSWORD=` it is one word.
fn assigned_secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('=').filter_map(|(at, _)| {
        let key = text[..at].trim_end_matches([' ', '"', '\'']).as_bytes();
        let ends_with = |end: &str| key[key.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes());
        ["password", "passwd", "token", "secret", "_key", "apikey"].into_iter().find(|end| ends_with(end))?;
        let written = text[at + 1..].trim_start_matches(' ');
        let value = written.strip_prefix(['"', '\'']).unwrap_or(written);
        let (start, line) = (text.len() - value.len(), value.lines().next()?);
        // `NAME=VALUE` is how a hint says what to pass.
        let line = if start == at + 1 { Some(word(line)).filter(|word| !word.starts_with("VALUE"))? } else { line };
        Some(start..start + line.strip_suffix(['"', '\'']).unwrap_or(line).len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_queries_and_passwords_are_hidden_in_place() {
        for (text, shown) in [
            ("a = 'https://token@h/é?k=é' b", "a = 'https://*****@h/é?****' b"),
            ("APP_SECRET = a b\n--var API_KEY=ab c", "APP_SECRET = ***\n--var API_KEY=** c"),
            ("https://to/ken@h.test/f", "https://******@h.test/f"),
            ("cannot read dir/me:p@ss@h:5000/app", "cannot read dir/*******@h:5000/app"),
            ("http://a.test:1/x=http://me:pw@b.test/y", "http://a.test:1/x=http://*****@b.test/y"),
            ("DB_PASSWORD = \"a\"b\"", "DB_PASSWORD = \"***\""),
        ] {
            assert_eq!(masked(text), shown);
        }
    }

    #[test]
    fn a_password_may_have_any_character() {
        let odd = ('\u{1}'..='~').chain(['é']).filter(|c| *c != '\n');
        for password in odd.flat_map(|c| [format!("{c}Z"), format!("Z{c}Z"), format!("12{c}Z"), format!("Z/Z{c}")]) {
            for start in ["https://me", "http://localhost", "me"] {
                let text = format!("from = \"{start}:{password}@h.test/app\"");
                let shown = masked(&text);
                assert!(!shown.contains('Z') && shown.len() == text.len(), "{text} became {shown}");
                assert!(shown.ends_with("@h.test/app\""), "{text} became {shown}");
            }
        }
    }

    #[test]
    fn other_uses_of_the_at_sign_stay() {
        for text in [
            "h/app:1@sha256:0 me@example.com docker://app@sha256:0",
            "http://h.test:4873/@scope/tool/-/tool.tgz: ask me@example.com",
            "https://h.test:8443/npm/tool@3.6.0/tool.js",
            "http://127.0.0.1:8080/tool@latest/tool.js",
            "https://h.test/feed@Local/tool",
            "pkg:deb/debian/libc6@2.36-9 /lib/systemd/getty@tty1.service",
        ] {
            assert_eq!((masked(text).as_str(), has_unencoded_login(text)), (text, false));
        }
    }

    #[test]
    fn a_login_that_a_parser_would_cut_is_recognised() {
        for login in ["me:/pw", "me:12/pw", "me:12?pw", "me:#pw", "me:p@ss/word", "to/ken"] {
            assert!(has_unencoded_login(&format!("https://{login}@h.test/f")), "{login}");
        }
        assert!(!has_unencoded_login("https://me:p@ss%2F@h.test/icon@2x.png"));
    }
}
