//! `probe`: a health check over HTTP, HTTPS or TCP. It is the only runtime program with network code.
#![no_std]

extern crate alloc;

mod attempt;
mod exchange;
mod http;
mod lookup;
mod result;
mod settings;
mod socket;
mod supervisor;
mod system;
mod target;
mod tls;

use alloc::format;
use scratchkit_bare::output::{stderr, stdout, write_all};
use scratchkit_bare::{Invocation, raw};
use settings::Settings;

/// Returns only 0 or 1: Docker reserves 2.
pub fn main(invocation: Invocation) -> u8 {
    let _ = raw::set_ignored(rustix::process::Signal::PIPE.as_raw() as u32, true);
    let outcome = Settings::parse(&invocation).and_then(|settings| match settings {
        Some(settings) => supervisor::run(&settings),
        None => Ok(settings::HELP.into()),
    });
    // The verdict stands even if nobody reads the reason.
    let _ = match &outcome {
        Ok(answer) => write_all(stdout(), format!("{answer}\n").as_bytes()),
        Err(reason) => write_all(stderr(), format!("probe: {reason}\n").as_bytes()),
    };
    outcome.is_err().into()
}
