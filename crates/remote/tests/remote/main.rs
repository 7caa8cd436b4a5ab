//! The public interface against servers on loopback.

mod bench;
mod cache;
mod credentials;
mod docker;
mod faults;
mod mirrors;
mod network;
mod registry;
mod server;
