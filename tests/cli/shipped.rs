//! `builtin:NAME`, which stands for an image that comes with the builder.

use crate::support::{Built, Folder, THIS_MACHINE, assert_mentions, elf};
use scratchkit_tests::workspace_root;

#[test]
fn a_shipped_image_builds_with_no_checkout_and_equals_its_folder() {
    let folder = Folder::empty();
    let built = folder.json(&["build", "builtin:debug", "--out", "out"]);
    let checkout = workspace_root().join("images/debug");
    assert_eq!(built["digest"], folder.run(&["build", checkout.to_str().unwrap(), "--out", "other"]).trim());
    assert_eq!(built["name"], "localhost/debug");
}

#[test]
fn a_child_has_its_own_name_and_its_variables_name_files_beside_it() {
    let folder = Folder::empty();
    folder.write("carrier/image.toml", "extends = \"builtin:plugin-carrier\"\nvars.plugin = \"plugin\"");
    folder.write_with_mode("carrier/plugin", elf(THIS_MACHINE, None), 0o755);
    let built = folder.json(&["build", "carrier", "--out", "out"]);
    assert_eq!(built["name"], "localhost/carrier");
    let image = Built::read(&folder.path("out"), built["digest"].as_str().unwrap());
    assert!(image.layers.iter().flat_map(|layer| layer.values()).any(|file| file.body == elf(THIS_MACHINE, None)));
}

#[test]
fn the_lock_of_a_shipped_image_is_in_the_working_folder_and_takes_no_name_of_the_users() {
    let folder = Folder::empty();
    folder.write("base.lock", "mine");
    folder.run(&["vendor", "builtin:base"]);
    assert!(folder.path("builtin-base.lock").is_file() && folder.path("builtin-base.vendor").is_dir());
    folder.run(&["build", "builtin:base", "--locked", "--offline", "--out", "out"]);
    assert_eq!(std::fs::read(folder.path("base.lock")).unwrap(), b"mine");
}

#[test]
fn an_unknown_name_is_refused_with_the_likely_one() {
    Folder::with("extends = \"builtin:postgress\"").refuse(&["image.toml:1", "did you mean `postgres`?"]);
    assert_mentions(&Folder::empty().fail(&["build", "builtin:x", "--out", "out"]), &["no shipped image", "nginx, "]);
}
