//! The kinds of credential.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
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

    /// A login as Docker stores it. Without a secret it is none.
    pub(super) fn of_login(user: &str, secret: &str) -> Option<Self> {
        (!secret.is_empty()).then(|| match user {
            "<token>" => Self::RefreshToken(secret.to_owned()),
            _ => Self::Basic { user: user.to_owned(), password: secret.to_owned() },
        })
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
