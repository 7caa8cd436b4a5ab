//! `WWW-Authenticate: Bearer`, which says where tokens come from.

use crate::host;
use crate::http::Response;
use http_auth::ChallengeParser;
use url::Url;

pub(super) struct Challenge {
    pub(super) realm: Url,
    pub(super) service: Option<String>,
    pub(super) scopes: Vec<String>,
}

impl Challenge {
    /// `None` where the registry takes credentials itself.
    pub(super) fn of(response: &Response) -> Option<Self> {
        let offers = response.headers("www-authenticate").flat_map(|it| ChallengeParser::new(it).map_while(Result::ok));
        offers.filter(|offer| offer.scheme.eq_ignore_ascii_case("bearer")).find_map(|offer| {
            let parameter = |name: &str| {
                let found = offer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
                found.map(|(_, value)| value.to_unescaped())
            };
            Some(Self {
                realm: host::without_userinfo(&host::parse_url(&parameter("realm")?).ok()?),
                service: parameter("service"),
                scopes: parameter("scope").unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
            })
        })
    }
}
