//! Hides credentials in what an error quotes. They may stand in any value, also one that was meant for another key.

/// Stars out logins, and the queries of URLs. Every byte keeps its place.
pub fn masked(text: &str) -> String {
    let mut shown = text.to_owned();
    let mut hide = |secret: &str| {
        let start = secret.as_ptr().addr() - text.as_ptr().addr();
        shown.replace_range(start..start + secret.len(), &"*".repeat(secret.len()));
    };
    for word in text.split(['"', '\'', ' ', '\n']) {
        let url = word.split_once("://").map(|(_, rest)| rest);
        for (login, host) in word.split('/').filter_map(|part| part.rsplit_once('@')) {
            // `NAME:TAG@DIGEST` is no login. In a URL, a token may stand alone.
            let is_digest = host.starts_with("sha256:") || host.starts_with("sha512:");
            if !is_digest && (login.contains(':') || url.is_some_and(|url| url.as_ptr() == login.as_ptr())) {
                hide(login);
            }
        }
        if let Some((_, query)) = url.and_then(|url| url.split_once('?')) {
            hide(query);
        }
    }
    shown
}

#[test]
fn logins_and_queries_are_hidden_with_or_without_a_scheme() {
    for (text, shown) in [
        ("a = 'https://token@h/é?k=é' b", "a = 'https://*****@h/é?****' b"),
        ("cannot read dir/me:p@ss@h:5000/app", "cannot read dir/*******@h:5000/app"),
        (
            "h/app:1@sha256:0 me@example.com docker://app@sha256:0",
            "h/app:1@sha256:0 me@example.com docker://app@sha256:0",
        ),
    ] {
        assert_eq!(masked(text), shown);
    }
}
