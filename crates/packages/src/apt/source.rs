//! One line of apt's sources, and how apt reaches it.

use crate::suite::is_flat;
use crate::url::authority;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::Word;
use scratchkit_remote::Access;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Source {
    /// It may hold a login. That goes only into a private file, from which apt takes any character.
    pub(crate) url: String,
    pub(crate) suite: String,
    pub(crate) components: Vec<Word>,
    /// `None` leaves it to the machine's own settings.
    pub(crate) access: Option<Arc<Access>>,
    /// Lists that are past their Valid-Until are accepted.
    pub(crate) may_be_frozen: bool,
}

impl Source {
    /// A source that apt reaches with the machine's own settings.
    pub(crate) fn new(url: &str, suite: &str, components: &[Word]) -> Self {
        let components = if is_flat(suite) { Vec::new() } else { components.to_vec() };
        Self { url: url.to_owned(), suite: suite.to_owned(), components, access: None, may_be_frozen: false }
    }

    pub(crate) fn reached_by(access: Access, suite: &str, components: &[Word]) -> Result<Self> {
        ensure!(
            access.authorization.is_none() || access.login.is_some(),
            "apt cannot send a bearer token to {}",
            authority(&access.url),
            hint = "give the token as the password of a user"
        );
        let (scheme, rest) = access.url.split_once("://").context("a mirror rule gives no URL")?;
        let escaped = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let login = access.login.as_ref().map(|(user, password)| format!("{}:{}@", escaped(user), escaped(password)));
        let url = format!("{scheme}://{}{rest}", login.unwrap_or_default());
        Ok(Self { access: Some(Arc::new(access)), ..Self::new(&url, suite, components) })
    }

    pub(super) fn lines(&self, with_sources: bool, accepts_expired: bool) -> String {
        let components: Vec<&str> = self.components.iter().map(Word::as_str).collect();
        // apt undoes one level of escapes when it reads the line.
        let url = self.url.replace('%', "%25").replace(' ', "%20").replace('"', "%22").replace('#', "%23");
        let option = if accepts_expired && self.may_be_frozen { " check-valid-until=no" } else { "" };
        let sources = (with_sources && !is_flat(&self.suite)).then_some("deb-src [target=Sources");
        let kinds = ["deb [target=Packages"].into_iter().chain(sources);
        kinds.map(|kind| format!("{kind}{option}] {url} {} {}\n", self.suite, components.join(" "))).collect()
    }
}
