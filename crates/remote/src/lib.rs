//! HTTP, credentials, mirrors, the download cache and the registry protocol.
//!
//! Each module uses only those before it: `host`, `fault`, `retry`, `settings`, `credentials`, `http`, `registry`,
//! `wanted`, `cache`, `manifests`, `remote`, `download`, `fetch`, `pull`, `push`. No type that holds a secret has
//! `Debug`.

mod cache;
mod credentials;
mod download;
mod fault;
mod fetch;
mod host;
mod http;
mod manifests;
mod pull;
mod push;
mod registry;
mod remote;
mod retry;
mod settings;
mod wanted;

pub use cache::{DOWNLOADS_BUCKET, PUSHES_BUCKET};
pub use host::check_url;
pub use manifests::Manifests;
pub use push::{ImageLocation, Push, Pushed, Upload};
pub use remote::{Access, Options, Remote};
pub use wanted::{Delegate, Location, Wanted};
