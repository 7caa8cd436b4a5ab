//! Runs an image through crun, runc or bubblewrap, by default as Kubernetes' restricted profile would.
//!
//! An error's message may end in a line that starts with `hint: `.

mod bundle;
mod console;
mod container;
mod mounts;
mod platform;
mod runner;
mod runtime;
mod settings;
mod streams;
mod user;
mod workshop;

pub use container::Container;
pub use runner::{Captured, Ending, Interrupted, Runner};
pub use runtime::Runtime;
pub use settings::{Capability, Mount, Settings, Source};
pub use streams::MAX_OUTPUT;
pub use workshop::Workshop;
