//! Rules that replace the start of a URL. A rule for image names becomes one for the registry's URLs.

use crate::host;
use scratchkit_common::{Context, Result, ensure};
use url::Url;

#[derive(Default)]
pub(crate) struct Mirrors(Vec<Rule>);

/// Neither side ends in `/`.
struct Rule {
    from: String,
    to: String,
}

impl Mirrors {
    pub(crate) fn add(&mut self, from: &str, to: &str) -> Result<()> {
        [from, to].into_iter().try_for_each(host::check_base_url)?;
        let (from, to) = if from.contains("://") {
            (host::parse_url(from)?, host::parse_url(to)?)
        } else {
            (registry_prefix(from)?, registry_prefix(to)?)
        };
        for side in [&from, &to] {
            ensure!(side.query().or(side.fragment()).is_none(), "{} is followed by a query", host::shown(side));
        }
        let text = |url: Url| url.as_str().trim_end_matches('/').to_owned();
        self.0.push(Rule { from: text(host::without_userinfo(&from)), to: text(to) });
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// By the longest rule that matches whole names, and the later of equal ones. The URL's own userinfo is not meant
    /// for the mirror, and is dropped.
    pub(crate) fn apply(&self, url: Url) -> Result<Url> {
        let bare = host::without_userinfo(&url);
        let matches = self.0.iter().filter_map(|rule| {
            let rest = bare.as_str().strip_prefix(&rule.from)?;
            (rest.is_empty() || rest.starts_with(['/', '?', '#'])).then_some((rule, rest))
        });
        let Some((rule, rest)) = matches.max_by_key(|(rule, _)| rule.from.len()) else { return Ok(url) };
        host::parse_url(&format!("{}{rest}", rule.to)).context("a mirror rule gives a bad URL")
    }
}

/// `HOST/PATH` is the start of image names. A URL is where a registry's API lies, with or without its `/v2/`.
fn registry_prefix(text: &str) -> Result<Url> {
    if !text.contains("://") {
        let (registry, path) = text.split_once('/').unwrap_or((text, ""));
        return host::registry_url(registry, path);
    }
    let mut url = host::parse_url(text)?;
    if !url.path().split('/').any(|name| name == "v2") {
        url.set_path(&format!("{}/v2", url.path().trim_end_matches('/')));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docker_hub_is_reached_at_its_api_host_unless_a_rule_names_it() {
        let url = || host::registry_url("docker.io", "library/debian").unwrap();
        assert_eq!(url().as_str(), "https://registry-1.docker.io/v2/library/debian");
        for (from, to, result) in [
            ("docker.io", "m.test", "https://m.test/v2/library/debian"),
            ("index.docker.io/", "m.test:8443/hub/", "https://m.test:8443/v2/hub/library/debian"),
            ("docker.io/library", "m.test/official", "https://m.test/v2/official/debian"),
            ("docker.io", "https://m.test/api/hub", "https://m.test/api/hub/v2/library/debian"),
            ("docker.io", "http://m.test/v2/hub", "http://m.test/v2/hub/library/debian"),
            ("https://registry-1.docker.io", "https://m.test/api", "https://m.test/api/v2/library/debian"),
            ("docker.io/lib", "m.test", url().as_str()),
        ] {
            let mut mirrors = Mirrors::default();
            mirrors.add(from, to).unwrap();
            assert_eq!(mirrors.apply(url()).unwrap().as_str(), result);
        }
    }
}
