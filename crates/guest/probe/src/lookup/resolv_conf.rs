//! /etc/resolv.conf, with the defaults and limits of resolv.conf(5).

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::{Ipv4Addr, SocketAddr};
use core::time::Duration;
use scratchkit_bare::number::decimal;

const PORT: u16 = 53;

pub struct ResolvConf {
    pub servers: Vec<SocketAddr>,
    pub timeout: Duration,
    pub attempts: u32,
    search: Vec<String>,
    ndots: u32,
}

impl ResolvConf {
    pub fn parse(text: &str) -> Self {
        // The timeout is not the usual 5 s, which would leave a second server no time.
        let timeout = Duration::from_secs(2);
        let mut conf = Self { servers: Vec::new(), timeout, attempts: 2, search: Vec::new(), ndots: 1 };
        for mut words in lines_of_words(text) {
            match words.next() {
                Some("nameserver") => {
                    conf.servers.extend(words.next().and_then(|word| Some(SocketAddr::new(word.parse().ok()?, PORT))));
                }
                Some("search" | "domain") => {
                    let domains = words.map(|domain| domain.trim_matches('.'));
                    conf.search = domains.filter(|domain| !domain.is_empty()).map(String::from).collect();
                }
                Some("options") => words.for_each(|option| conf.set(option)),
                _ => {}
            }
        }
        if conf.servers.is_empty() {
            conf.servers.push((Ipv4Addr::LOCALHOST, PORT).into());
        }
        conf
    }

    fn set(&mut self, option: &str) {
        match option.split_once(':').and_then(|(name, value)| Some((name, decimal(value.as_bytes())?))) {
            Some(("ndots", dots)) => self.ndots = dots.min(15),
            Some(("timeout", seconds)) => self.timeout = Duration::from_secs(seconds.clamp(1, 30).into()),
            Some(("attempts", attempts)) => self.attempts = attempts.clamp(1, 5),
            _ => {}
        }
    }

    /// The full names that `name` can stand for, in the order in which to ask for them.
    pub fn candidates(&self, name: &str) -> Vec<String> {
        if let Some(absolute) = name.strip_suffix('.') {
            return [absolute.into()].into();
        }
        let mut names: Vec<_> = self.search.iter().map(|domain| format!("{name}.{domain}")).collect();
        let comes_first = name.matches('.').count() >= self.ndots as usize;
        names.insert(if comes_first { 0 } else { names.len() }, name.into());
        names
    }
}

/// The words of each line, without comments.
pub fn lines_of_words(text: &str) -> impl Iterator<Item = core::str::SplitAsciiWhitespace<'_>> {
    text.lines().map(|line| line.split(['#', ';']).next().unwrap_or_default().split_ascii_whitespace())
}

#[test]
fn ndots_decides_whether_the_search_list_comes_first() {
    let conf = ResolvConf::parse("domain old\nsearch ns.svc. svc . # note\r\noptions edns0 ndots:2\n");
    assert_eq!(conf.candidates("a.b"), ["a.b.ns.svc", "a.b.svc", "a.b"]);
    assert_eq!(conf.candidates("a.b.c"), ["a.b.c", "a.b.c.ns.svc", "a.b.c.svc"]);
    assert_eq!(conf.candidates("a."), ["a"]);
}
