//! The caches that triggers make.

use super::configuring::scripted;
use super::*;

#[test]
fn a_cache_covers_the_files_of_later_entries_and_a_note_names_what_it_lacks() {
    let script = "update-mime-database /usr/share/mime; glib-compile-schemas /schemas
                  /usr/lib/gdk-pixbuf-query-loaders $(find /loaders -name '*.so') > /loaders.cache";
    let types = |name: &str| {
        format!(
            "- 0644 usr/share/mime/packages/{name}.xml \
             <mime-info><mime-type type='x/{name}'><glob pattern='*.{name}'/></mime-type></mime-info>"
        )
    };
    let files = [
        &*types("a"),
        "- 0644 schemas/a.gschema.xml <schemalist><schema id='a'/></schemalist>",
        "- 0644 loaders/libpixbufloader-gif.so x",
        "- 0644 loaders/io-new.so x",
    ];
    let base = scripted("base", "", &[("postinst", script), ("triggers", "interest /usr/share/mime/packages")], &files);
    let more = deb_with("more", "Depends: base\n", &[&types("b")]);
    let folder = locked(
        "add = [{ deb = ['base'] }, { deb = ['more'] }]",
        &[("base", std::slice::from_ref(&base)), ("more", &[base.clone(), more])],
    );
    let built = build(&folder);
    assert_eq!(built.text("/usr/share/mime/globs2"), "50:x/a:*.a\n50:x/b:*.b\n");
    assert_mentions(built.text("/loaders.cache"), &["\"/loaders/libpixbufloader-gif.so\"\n\"gif\" 4"]);
    assert!(built.has("/schemas/gschemas.compiled"));
    assert_mentions(&notes(&folder), &["gdk-pixbuf will not use /loaders/io-new.so"]);
}
