//! Which credential belongs to which server.

mod docker;
mod netrc;
mod variables;

use crate::host;
use crate::settings::{Environment, Settings};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use scratchkit_common::Result;
use url::Url;

#[derive(Clone)]
pub(crate) enum Credential {
    Basic {
        user: String,
        password: String,
    },
    Bearer(String),
    /// OAuth2's, which only a registry's token service takes.
    RefreshToken(String),
}

impl Credential {
    pub(crate) fn of_userinfo(url: &Url) -> Option<Self> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (decode(url.username()), decode(url.password().unwrap_or_default()));
        (!user.is_empty() || !password.is_empty()).then_some(Self::Basic { user, password })
    }

    /// The value of `Authorization`.
    pub(crate) fn header(&self) -> Option<String> {
        match self {
            Self::Basic { user, password } => {
                Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
            }
            Self::Bearer(token) => Some(format!("Bearer {token}")),
            Self::RefreshToken(_) => None,
        }
    }
}

/// Where a download really comes from, without userinfo, and the credential for that place.
pub(crate) fn locate(settings: &Settings, url: &str) -> Result<(Url, Option<Credential>)> {
    let url = settings.mirrors.apply(host::parse_url(url)?)?;
    Ok((host::without_userinfo(&url), first_of(&[variables::find, netrc::find], settings, &url)?))
}

pub(crate) fn for_registry(settings: &Settings, url: &Url) -> Result<Option<Credential>> {
    first_of(&[variables::find, docker::find, netrc::find], settings, url)
}

type Store = fn(&Environment, &Url) -> Result<Option<Credential>>;

fn first_of(stores: &[Store], settings: &Settings, url: &Url) -> Result<Option<Credential>> {
    let written = Credential::of_userinfo(url);
    if written.is_some() || !settings.is_private_way(url) {
        return Ok(written);
    }
    stores.iter().find_map(|find| find(&settings.environment, url).transpose()).transpose()
}
