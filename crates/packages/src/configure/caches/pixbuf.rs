//! `loaders.cache`, by which gdk-pixbuf finds its modules. Only running a module tells what it loads, so that is data.

use serde::Deserialize;
use std::collections::BTreeSet;
use std::sync::LazyLock;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/pixbuf-loaders.toml")).expect("a test of this module reads it")
});

#[derive(Deserialize)]
struct Table {
    loader: Vec<Loader>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Loader {
    files: Vec<String>,
    entry: String,
}

pub(super) fn describe(modules: &[String], omissions: &mut BTreeSet<String>) -> String {
    let mut text = String::from("# GdkPixbuf Image Loader Modules file\n");
    for path in modules {
        let name = path.rsplit('/').next().unwrap_or_default();
        match TABLE.loader.iter().find(|loader| loader.files.iter().any(|file| file == name)) {
            Some(loader) => text += &format!("\"{path}\"\n{}\n", loader.entry),
            None => drop(omissions.insert(format!(
                "gdk-pixbuf will not use {path}, since the formats that it loads are not known; add a file that \
                 gdk-pixbuf-query-loaders has made, and name it in GDK_PIXBUF_MODULE_FILE"
            ))),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_modules_are_listed_and_the_others_are_named() {
        let mut omissions = BTreeSet::new();
        let text = describe(&["/l/io-new.so".into(), "/l/libpixbufloader-gif.so".into()], &mut omissions);
        let gif = "\"gif\" 4 \"gdk-pixbuf\" \"GIF\" \"LGPL\"\n\"image/gif\" \"\"\n\"gif\" \"\"\n\"GIF8\" \"\" 100\n\n";
        assert_eq!(text.split_once('\n').unwrap().1, format!("\"/l/libpixbufloader-gif.so\"\n{gif}"));
        assert!(matches!(&Vec::from_iter(omissions)[..], [only] if only.contains("/l/io-new.so")));
    }
}
