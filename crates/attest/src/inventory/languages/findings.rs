//! What one file tells of packages.

use crate::package::Package;
use crate::supplier::Supplier;
use scratchkit_common::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) packages: Vec<Found>,
    /// Relative paths, from a list of a package's files.
    pub(super) listed: Vec<String>,
    /// What a licence's text is known as.
    pub(super) license: Option<&'static str>,
    /// What could not be read.
    pub(super) problems: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Found {
    pub(crate) package: Package,
    /// Where it is in its file, such as `!/BOOT-INF/lib/a.jar`. Empty for the package that the file itself is.
    pub(crate) member: String,
    /// The index of the package that it is packed into, which comes before it.
    pub(crate) outer: Option<usize>,
}

impl Found {
    pub(super) fn new(package: Package, license: Option<String>, supplier: Option<Supplier>) -> Self {
        Self { package: Package { license, supplier, ..package }, ..Self::default() }
    }
}

impl Findings {
    /// Notes an error as a problem of `member`.
    pub(super) fn noting<T>(&mut self, member: &str, result: Result<T>) -> Option<T> {
        let place = member.strip_prefix("!/").map(|member| format!("{}: ", member.escape_debug())).unwrap_or_default();
        result.map_err(|error| self.problems.push(format!("{place}{}", error.message()))).ok()
    }
}
