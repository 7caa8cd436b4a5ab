//! A PID-1 init that stands in for tini.
//!
//! All signals stay blocked and are taken one at a time, so there is no handler, and no timer while the child runs.
#![no_std]

extern crate alloc;

mod child;
mod grace;
mod log;
mod options;
mod run;
mod supervisor;
mod terminal;

use scratchkit_bare::Invocation;

pub fn main(invocation: Invocation) -> u8 {
    let mut options = options::Options::default();
    options::read(&mut options, &invocation);
    run::run(&options, &invocation)
}
