//! A failure is the line that says why.

use alloc::string::String;

/// The error is a reason for the user, and never holds a credential.
pub type Result<T> = core::result::Result<T, String>;
