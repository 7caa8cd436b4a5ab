//! Tests against real consumers and peers. They need root; `cargo xtask e2e` runs them.

mod init;
