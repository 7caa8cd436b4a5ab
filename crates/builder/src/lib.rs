//! Builds FROM-scratch OCI images from your own program, with no daemon and no root. The command `scratchkit` is a thin
//! layer over this library, so both give the same digest.
//!
//! ```
//! use scratchkit_builder::{BuildOptions, Definition, Outputs, Silent, build};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! let text = "[[add]]\ntext = 'Hello, {{who}}'\nto = '/hello.txt'";
//! let definition = Definition::from_toml(text, folder.join("image.toml")).var("who", "world");
//! let options = BuildOptions { outputs: Outputs::layout(folder.join("image")), ..BuildOptions::default() };
//! # let options = BuildOptions { no_cache: true, ..options };
//! let built = build(&definition, &options, &Silent)?;
//! assert!(built.digest.to_string().starts_with("sha256:"));
//! assert!(built.findings().next().is_none());
//! # Ok::<(), scratchkit_builder::Error>(())
//! ```
//!
//! The library prints nothing, never exits, and installs no signal handler. It reports progress to an [`Observer`], and
//! failure as an [`Error`] with a hint.
//!
//! | To | Call |
//! | --- | --- |
//! | build one image, or many that share their work | [`build`], [`build_all`] |
//! | upload an image | [`Built::push`], [`push()`] |
//! | pin and collect the remote inputs | [`lock`], [`lock_all`], [`vendor`], [`vendor_all`] |
//! | find out which inputs have updates | [`check_locks`] |
//! | run a definition's tests | [`test::run`], [`test::run_on`] |
//! | publish only what has passed them | [`test::build`] |
//! | join the platforms that separate jobs built | [`merge()`] |
//! | swap the base of an image, without its sources | [`rebase()`] |
//! | look into any image | [`open_image`], [`audit()`], [`diff::compare`] |
//! | check an image by a rebuild | [`verify::run`] |

mod audit;
mod base_packages;
mod built;
pub mod cache;
mod definition;
pub mod diff;
mod fleet;
mod load;
mod locking;
mod merge;
mod names;
mod open;
mod options;
mod outputs;
mod pipeline;
mod push;
mod rebase;
mod several;
mod stages;
pub mod test;
mod updates;
pub mod verify;

pub use audit::{Audit, AuditedImage, audit};
pub use base_packages::{BasePackage, is_security_update};
pub use built::{Built, BuiltImage, BuiltLayer};
pub use definition::{Definition, schema};
pub use fleet::{build, build_all};
pub use load::{Engine, Loaded};
pub use locking::{Locked, Vendored, drop_streams, lock, vendor};
pub use merge::{MergeOptions, merge};
pub use names::Names;
pub use open::{Need, images_in, open_image};
pub use options::{Annotation, AnnotationLevel, BuildOptions, Outputs};
pub use outputs::{DigestFiles, refuse_definition};
pub use push::{PushOptions, PushedImage, push};
pub use rebase::{RebaseOptions, rebase};
pub use stages::check::Rejected;
pub use updates::{LockReport, LockState, check_locks, lock_all, vendor_all};

pub use scratchkit_analysis::{Finding, Setting, Severity};
pub use scratchkit_attest::{Origins, SbomFormat};
pub use scratchkit_common::threads::limit as limit_threads;
pub use scratchkit_common::{Error, Observer, Result, Silent, Task};
pub use scratchkit_definition::{Check, LockUse, Naming, Pinned, SourceChange, Unwanted};
pub use scratchkit_oci::{Compression, Digest, Image, ImageSet, Platform, Reference, Repository, Tag};
pub use scratchkit_remote::Pushed;
pub use scratchkit_tree::ImagePath;
