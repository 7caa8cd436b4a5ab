//! `SCRATCHKIT_AUTH_[NAME_]HOST`, with `USER` and `PASSWORD`, or `TOKEN`.

use super::credential::Credential;
use crate::host::Host;
use crate::settings::Environment;
use scratchkit_common::{Context, Result, bail, ensure, error};
use std::collections::BTreeSet;
use url::Url;

pub(super) fn find(environment: &Environment, url: &Url) -> Result<Option<Credential>> {
    let names = environment.all().keys().filter_map(|name| name.to_str());
    let groups: BTreeSet<&str> = names
        .filter(|name| name.starts_with("SCRATCHKIT_AUTH_"))
        .filter_map(|name| ["_USER", "_PASSWORD", "_TOKEN"].iter().find_map(|last| name.strip_suffix(last)))
        .collect();
    for group in groups {
        let value = |last| environment.text(&format!("{group}_{last}"));
        let (user, password, token) = (value("USER")?, value("PASSWORD")?, value("TOKEN")?.map(str::trim));
        if password.or(token).is_none() {
            continue;
        }
        let host = value("HOST")?.with_context(|| {
            error!("the credential in {group}_* is bound to no host", hint = "set {group}_HOST to HOST or HOST:PORT")
        })?;
        if !host.parse::<Host>().with_context(|| format!("bad {group}_HOST"))?.matches(url) {
            continue;
        }
        return Ok(Some(match (user, password, token) {
            (Some(user), Some(password), None) => Credential::Basic { user: user.into(), password: password.into() },
            (None, None, Some(token)) => {
                ensure!(token.chars().all(|c| c.is_ascii_graphic()), "{group}_TOKEN has a character that no token has");
                Credential::Bearer(token.to_owned())
            }
            _ => bail!("{group}_* is neither basic nor bearer", hint = "set either USER and PASSWORD, or TOKEN alone"),
        }));
    }
    Ok(None)
}
