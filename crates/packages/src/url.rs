//! The URLs of repositories, as apt spells them.

use std::fs;
use std::net::IpAddr;
use std::path::PathBuf;

/// `text` without the user and password of any URL in it.
pub(crate) fn without_logins(text: &str) -> String {
    let mut parts = text.split("://");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |all, part| {
        let authority = part.split(['/', ' ']).next().unwrap_or_default();
        all + "://" + &part[authority.rfind('@').map_or(0, |at| at + 1)..]
    })
}

pub(crate) fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The host and port of a URL.
pub(crate) fn authority(url: &str) -> String {
    without_logins(url).split('/').nth(2).unwrap_or_default().to_owned()
}

/// The host alone, and an IPv6 address without its brackets.
pub(crate) fn host(url: &str) -> String {
    let authority = authority(url);
    let host = authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(&*authority, |it| it.0);
    host.trim_matches(['[', ']']).to_owned()
}

/// A URL in the one spelling in which it can be compared and shown.
pub(crate) fn base(url: &str) -> String {
    decoded(&without_logins(url)).trim_end_matches('/').to_owned()
}

pub(crate) fn is_http(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}

/// The path that a `file:` or `copy:` URL names.
pub(crate) fn local_path(url: &str) -> Option<PathBuf> {
    url.strip_prefix("file:").or(url.strip_prefix("copy:")).map(|path| decoded(path).into())
}

/// For `mirror+file:`, the mirrors that the file lists. Any other URL stands for itself.
pub(crate) fn mirrors(url: &str) -> Vec<String> {
    let list = url.trim_end_matches('/').strip_prefix("mirror+").and_then(local_path);
    let Some(text) = list.and_then(|path| fs::read_to_string(path).ok()) else { return vec![url.to_owned()] };
    let urls = text.lines().filter_map(|line| line.split_whitespace().next());
    urls.filter(|url| !url.starts_with('#')).map(str::to_owned).collect()
}

/// Where a mirror that is laid out like Debian's own has the security updates. It is always on the same host.
pub(crate) fn security_beside(url: &str) -> Option<String> {
    let mut names: Vec<&str> = url.trim_end_matches('/').split('/').collect();
    let first_of_path = if url.contains("://") { 3 } else { 1 };
    let name = names.iter_mut().skip(first_of_path).rfind(|name| matches!(**name, "debian" | "debian.list"))?;
    *name = if *name == "debian" { "debian-security" } else { "debian-security.list" };
    Some(names.join("/"))
}

/// Whether old lists from here may be an attacker's replay, which is what Valid-Until guards against.
pub(crate) fn can_be_replayed(url: &str) -> bool {
    let is_timestamp = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "0") == "00000000T000000Z";
    mirrors(url).iter().any(|url| {
        let host = host(url);
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        !(url.starts_with("https:") || local_path(url).is_some() || is_loopback || url.split('/').any(is_timestamp))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn messages_lose_every_login() {
        let text = "E: http://me:p@ss@a:1/x@y via https://token@b failed, me@c";
        assert_eq!(super::without_logins(text), "E: http://a:1/x@y via https://b failed, me@c");
    }

    #[test]
    fn security_updates_are_looked_for_on_the_same_host_only() {
        for (url, beside) in [
            ("http://m/debian/", Some("http://m/debian-security")),
            ("http://m/archive/debian/20250520T000000Z", Some("http://m/archive/debian-security/20250520T000000Z")),
            ("mirror+file:/etc/apt/mirrors/debian.list/", Some("mirror+file:/etc/apt/mirrors/debian-security.list")),
            ("http://debian/repository", None),
        ] {
            assert_eq!(super::security_beside(url).as_deref(), beside);
        }
    }

    #[test]
    fn only_a_live_mirror_over_plain_http_can_be_replayed() {
        let urls = ["http://m/debian", "https://m/debian", "http://m/debian/20250520T000000Z/", "file:/srv/debian"];
        assert_eq!(urls.map(super::can_be_replayed), [true, false, false, false]);
    }
}
