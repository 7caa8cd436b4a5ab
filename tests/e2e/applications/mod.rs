//! Real applications on the shipped runtimes.

mod java;
mod node;
mod python;
mod runtime;
