//! Small questions about the files of a tree.

use scratchkit_tree::{ImagePath, Tree};

pub(crate) fn is_named_like_library(path: &ImagePath) -> bool {
    let name = path.name().unwrap_or_default();
    name.ends_with(b".so") || name.ends_with(b".node") || memchr::memmem::find(name, b".so.").is_some()
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rfind('/').map_or(".", |end| &path[..end.max(1)])
}

pub(crate) fn names_in<'tree>(tree: &'tree Tree, folder: &str) -> impl Iterator<Item = &'tree str> + use<'tree> {
    let children = tree.resolve(folder).ok().into_iter().flat_map(|folder| tree.children(&folder.path));
    children.filter_map(|(name, _)| str::from_utf8(name).ok())
}

pub(crate) fn text_of(tree: &Tree, path: &str, limit: u64) -> Option<String> {
    Some(scratchkit_common::text::decode(&tree.resolve(path).ok()?.entry.content()?.head(limit).ok()?).into_owned())
}
