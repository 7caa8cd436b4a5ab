//! What the name of a suite says.

/// The release whose security updates `suite` holds. Debian 10 and earlier have the second spelling.
pub(crate) fn secured_by(suite: &str) -> Option<&str> {
    suite.strip_suffix("-security").or(suite.strip_suffix("/updates"))
}

pub fn is_security(suite: &str) -> bool {
    secured_by(suite).is_some()
}

/// A flat repository has a folder in place of a suite, and no components.
pub(crate) fn is_flat(suite: &str) -> bool {
    suite.ends_with('/')
}
