//! Real applications on the shipped runtimes.

mod python;
