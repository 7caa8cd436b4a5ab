//! The packages of a variant lie above its parent's layers, unless that is only a template.

use super::*;
use crate::variants::{assert_on_top, variant};

/// `image.lock` serves each variant of `image.toml`.
fn project(definition: &str) -> Folder {
    let packages = [deb("one", &["- 0644 opt/one one"]), deb("two", &["- 0644 opt/two two"])];
    locked(definition, &[("one", &packages[..1]), ("two", &packages[1..])])
}

#[test]
fn they_lie_above_a_parents_program_and_above_its_packages() {
    let folder = project("add = [{ path = 'large', to = '/large' }]");
    folder.write("large", "x".repeat(300 << 10));
    let one = variant(&folder, "one", "image", "add = [{ deb = ['one'] }]");
    let two = variant(&folder, "two", "one", "add = [{ deb = ['two'] }]");
    assert_on_top(&build(&folder), &one);
    assert_on_top(&one, &two);
    assert_eq!(two.text("/usr/lib/os-release"), OS_RELEASE);
    assert!(two.has("/var/lib/dpkg/status.d/one") && two.has("/var/lib/dpkg/status.d/two"));
}

#[test]
fn a_variant_may_add_a_repository() {
    let folder = project("add = [{ deb = ['one'] }]");
    let lock = std::fs::read_to_string(folder.path("image.lock")).unwrap();
    folder.write("two.lock", lock.replace("deb trixie main:", "deb trixie main, extra main:"));
    let keys = "debian.repositories = ['http://127.0.0.1:1 extra main']\nadd = [{ deb = ['two'] }]";
    assert_on_top(&build(&folder), &variant(&folder, "two", "image", keys));
}

#[test]
fn they_lie_lowest_if_the_parent_is_a_template() {
    let folder = project("add = [{ text = 'x', to = '/etc/settings' }]");
    assert!(variant(&folder, "one", "image", "add = [{ deb = ['one'] }]").layers[0].contains_key("/opt/one"));
}
