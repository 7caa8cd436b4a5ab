//! The files that the builder brings itself: those of `[system]`, `[runtime]` and `[launch]`.

pub mod accounts;
pub(crate) mod java_trust;
pub mod launch;
mod put;
pub mod runtime;
pub(crate) mod skeleton;
pub mod system;
pub mod trust;
