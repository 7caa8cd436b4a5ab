//! Which proxy a URL goes through.

use crate::host::{self, Host};
use crate::settings::Environment;
use ipnet::IpNet;
use scratchkit_common::{Context, Result};
use std::net::IpAddr;
use url::Url;

/// Loopback never goes through one, since it would be the proxy's own.
pub(crate) fn proxy_for(environment: &Environment, url: &Url) -> Result<Option<Url>> {
    let variable = |name: String| -> Result<_> {
        Ok(environment.text(&name)?.or(environment.text(&name.to_ascii_uppercase())?).map(str::trim))
    };
    let exceptions = variable("no_proxy".to_owned())?.unwrap_or_default();
    if host::is_loopback(url) || exceptions.split([',', ' ']).any(|entry| is_excepted(entry, url)) {
        return Ok(None);
    }
    let Some(proxy) = variable(format!("{}_proxy", url.scheme()))? else { return Ok(None) };
    let proxy = if proxy.contains("://") { proxy.to_owned() } else { format!("http://{proxy}") };
    let proxy = host::check_base_url(&proxy).and_then(|()| host::parse_url(&proxy));
    proxy.map(Some).with_context(|| format!("bad {}_PROXY", url.scheme().to_ascii_uppercase()))
}

fn is_excepted(entry: &str, url: &Url) -> bool {
    let name = url.host_str().unwrap_or_default();
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    if let Ok(network) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return address.is_ok_and(|address| network.contains(&address));
    }
    // An entry also stands for its subdomains, so each parent of the name is tried.
    let parents = name.match_indices('.').filter(|_| address.is_err()).map(|(dot, _)| &name[dot + 1..]);
    let mut names = parents.chain([name]);
    let listed = entry.trim_start_matches(['*', '.']).parse::<Host>();
    entry == "*" || listed.is_ok_and(|host| names.any(|name| host.covers(name, url.port_or_known_default())))
}
