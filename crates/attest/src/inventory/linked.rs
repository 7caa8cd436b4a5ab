//! What went into a program.

use crate::package::Package;
use serde::{Deserialize, Serialize};

/// What an ELF file says of itself.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Program {
    /// Crates and Go modules.
    pub(crate) modules: Vec<Package>,
    pub(crate) compilers: Vec<String>,
    /// Why `modules` may be incomplete.
    #[serde(rename = "trouble")]
    pub(crate) warning: Option<String>,
}
