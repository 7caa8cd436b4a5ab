//! Tests against real consumers and peers. They need root; `cargo xtask e2e` runs them.

mod copy_faults;
mod copy_gnu;
#[path = "../runtime/copy_shell.rs"]
mod copy_shell;
mod copy_tree;
mod init;
