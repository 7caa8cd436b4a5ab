//! Debian's control files, as dpkg's database has them. A package's record reads back as that package and no other.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_fuzz::tree_of;
use scratchkit_packages::Installed;

const FILES: [&str; 4] =
    ["/var/lib/dpkg/status", "/var/lib/dpkg/info/app.list", "/var/lib/dpkg/info/app.md5sums", "/usr/bin/app"];

fuzz_target!(|input: &[u8]| {
    let tree = tree_of(&FILES, input);
    for package in Installed::all_in(&tree).unwrap() {
        assert!(!package.name.contains('/') && !package.name.starts_with('.'), "the name becomes a file's name");
        assert!(package.files.keys().all(|path| tree.get(path).is_some()));

        let again = Installed::all_in(&tree_of(&FILES[..1], package.record.as_bytes())).unwrap();
        let again = Vec::from_iter(again.iter().map(|it| (&it.name, it.version.trim_end())));
        assert_eq!(again, [(&package.name, package.version.trim_end())]);
    }
});
