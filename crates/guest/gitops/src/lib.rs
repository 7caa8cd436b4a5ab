//! Stand-ins for the shell scripts that git and Argo CD run by name.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod askpass;
mod capture;
pub mod submodule;
pub mod wrappers;

use alloc::vec::Vec;
use scratchkit_bare::Invocation;

fn arguments(invocation: &Invocation) -> Vec<&'static [u8]> {
    invocation.args.iter().skip(1).map(|arg| arg.to_bytes()).collect()
}
