//! Which credential belongs to which server.

mod credential;
mod docker;
mod helper;
mod netrc;
mod variables;

pub(crate) use credential::Credential;

use crate::host;
use crate::settings::Settings;
use scratchkit_common::Result;
use url::Url;

/// Where a download really comes from, without userinfo, and the credential for that place.
pub(crate) fn locate(settings: &Settings, url: &str) -> Result<(Url, Option<Credential>)> {
    let url = settings.mirrors.apply(host::parse_url(url)?)?;
    Ok((host::without_userinfo(&url), find(settings, &url, None)?))
}

/// `repository` is the name within the registry, where `url` is a registry's.
pub(crate) fn find(settings: &Settings, url: &Url, repository: Option<&str>) -> Result<Option<Credential>> {
    let written = Credential::of_userinfo(url);
    if written.is_some() || !settings.is_private_way(url) {
        return Ok(written);
    }
    let found = variables::find(&settings.environment, url).transpose();
    let found = found.or_else(|| docker::find(settings, url, repository?).transpose());
    found.or_else(|| netrc::find(&settings.environment, url).transpose()).transpose()
}
