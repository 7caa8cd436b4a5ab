//! One line of apt's sources, and how apt reaches it.

use super::authority;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::Word;
use scratchkit_remote::Access;

pub(crate) struct Source {
    /// It may hold a login. That goes only into a private file, from which apt takes any character.
    pub(crate) url: String,
    pub(crate) suite: String,
    pub(crate) components: Vec<Word>,
    /// `None` leaves it to the machine's own settings.
    pub(crate) access: Option<Access>,
}

impl Source {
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
        Ok(Self { url, suite: suite.to_owned(), components: components.to_vec(), access: Some(access) })
    }

    pub(super) fn lines(&self, with_sources: bool) -> String {
        let components: Vec<&str> = self.components.iter().map(Word::as_str).collect();
        // apt undoes one level of escapes when it reads the line.
        let url = self.url.replace('%', "%25").replace(' ', "%20").replace('"', "%22").replace('#', "%23");
        let kinds = ["deb [target=Packages]"].into_iter().chain(with_sources.then_some("deb-src [target=Sources]"));
        kinds.map(|kind| format!("{kind} {url} {} {}\n", self.suite, components.join(" "))).collect()
    }

    /// The name under which apt looks for settings of this source's own.
    pub(super) fn host(&self) -> String {
        let authority = authority(&self.url);
        let host = authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(&*authority, |it| it.0);
        host.trim_matches(['[', ']']).to_owned()
    }
}
