//! Runs an image through crun, runc or bubblewrap, by default as Kubernetes' restricted profile would.

mod bundle;
mod console;
mod container;
mod driver;
mod mounts;
mod platform;
mod probe;
mod runner;
mod runtime;
mod server;
mod settings;
mod streams;
mod toolchain;
mod trace;

pub use container::Container;
pub use runner::{Captured, Ending, Interrupted, Runner, SignalSender};
pub use runtime::Runtime;
pub use server::{Served, ServerEnding, ServerTest};
pub use settings::{Capability, Mount, MountSource, Settings};
pub use streams::MAX_OUTPUT;
pub use toolchain::Toolchain;
pub use trace::{Lookup, Purpose, Tracer};
