//! The kinds of source. A new one is a file in this folder, and a line in [`KINDS`].

mod cargo;
mod deb;
mod dir;
pub(crate) mod image;
mod link;
mod path;
mod program;
mod pylock;
mod recipe;
mod text;
mod url;

pub use deb::named_packages;
pub use path::added_folders;
pub use recipe::BUCKET as RECIPES_BUCKET;

use crate::source::Source;
use scratchkit_definition::SharedKeys::{Caps, Libraries, Mode, Package, Patterns};
use scratchkit_definition::SourceKind;

/// Each source's type, the key that names it, and which of the shared keys have an effect on it.
pub const KINDS: &[SourceKind<Box<dyn Source>>] = &[
    SourceKind::of::<path::HostPath>("path", &[Mode, Caps, Patterns, Libraries, Package]),
    SourceKind::of::<text::Text>("text", &[Mode, Package]),
    SourceKind::of::<link::Link>("link", &[]),
    SourceKind::of::<dir::Dir>("dir", &[Mode]),
    SourceKind::of::<cargo::Cargo>("cargo", &[Mode, Caps, Patterns, Libraries, Package]),
    SourceKind::of::<url::Url>("url", &[Mode, Caps, Patterns, Libraries, Package]),
    SourceKind::of::<image::OtherImage>("image", &[Mode, Caps, Patterns, Libraries, Package]),
    SourceKind::of::<deb::Deb>("deb", &[Mode, Caps, Patterns, Libraries]),
    SourceKind::of::<pylock::Pylock>("pylock", &[Patterns]).in_layer("dependencies"),
    SourceKind::of::<recipe::RecipeSource>("recipe", &[Mode, Caps, Patterns]),
    SourceKind::of::<program::Program>("program", &[Mode, Caps, Package]),
];
