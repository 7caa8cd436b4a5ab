//! The stages of a build, in their order. Each takes what the one before made, and returns a value of its own type.

pub(crate) mod resolve;

pub(crate) mod fetch;

pub(crate) mod populate;

pub(crate) mod configure;

pub(crate) mod check;

pub(crate) mod plan_layers;

pub(crate) mod write;

// What only one stage uses.
mod bytecode;
mod dependencies;
mod inherit;
mod java;
pub(crate) mod lookups;
pub(crate) mod metadata;
pub(crate) mod on_base;
mod page_times;
mod recent;
pub(crate) mod record;
mod run_config;
mod user;
mod venv;
mod volumes;
