//! Small tools for hooks.
#![no_std]

extern crate alloc;

pub mod sleep;
