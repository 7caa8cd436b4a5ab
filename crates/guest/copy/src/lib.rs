//! `cp`, `ln` and `mkdir`, with GNU's meanings, for init containers that have no distribution around them.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod cp;
pub mod ln;
pub mod mkdir;
mod operands;

use scratchkit_bare::{files, report};
