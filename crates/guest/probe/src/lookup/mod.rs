//! Names to addresses: `localhost`, then /etc/hosts, then DNS.

mod dns;
mod resolv_conf;

use crate::result::Result;
use crate::system::{lossy, read_file};
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use resolv_conf::{ResolvConf, lines_of_words};

pub fn addresses(name: &str) -> Result<Vec<IpAddr>> {
    if let Ok(address) = name.parse() {
        return Ok(vec![address]);
    }
    let bare_name = name.trim_end_matches('.');
    // Always both, whatever /etc/hosts says (RFC 6761): the server may listen on either.
    if bare_name.rsplit('.').next() == Some("localhost") {
        return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    let listed = in_hosts(&optional_text(b"/etc/hosts"), bare_name);
    if listed.is_empty() {
        dns::resolve(name, &ResolvConf::parse(&optional_text(b"/etc/resolv.conf")))
    } else {
        Ok(listed)
    }
}

fn optional_text(path: &[u8]) -> String {
    lossy(scratchkit_bare::without_mark(&read_file(path).unwrap_or_default()))
}

fn in_hosts(hosts: &str, name: &str) -> Vec<IpAddr> {
    let entries = lines_of_words(hosts).filter_map(|mut words| Some((words.next()?.parse().ok()?, words)));
    let is_name = |word: &str| word.trim_end_matches('.').eq_ignore_ascii_case(name);
    entries.filter_map(|(address, mut names)| names.any(is_name).then_some(address)).collect()
}

#[test]
fn hosts_gives_every_address_of_a_name_or_alias() {
    let hosts = "10.0.0.1\tdb.example DB\r\n#10.0.0.2 db\n10.0.0.3 web # db\nfd00::1 db\nnonsense db\n";
    assert_eq!(in_hosts(hosts, "db"), ["10.0.0.1", "fd00::1"].map(|text| text.parse::<IpAddr>().unwrap()));
}
