//! ld.so.cache, which survives being written again, and ld.so.conf, whose `include` lines may form circles.
#![no_main]
// The files below hold more than these two parsers.
#![allow(dead_code)]

#[path = "../../crates/analysis/src/loader/cache.rs"]
mod cache;
#[path = "../../crates/analysis/src/loader/conf.rs"]
mod conf;
#[path = "../../crates/analysis/src/elf/mod.rs"]
mod elf;
#[path = "../../crates/analysis/src/loader/files.rs"]
mod files;
#[path = "../../crates/analysis/src/loader/libc.rs"]
mod libc;

use libfuzzer_sys::fuzz_target;
use scratchkit_fuzz::tree_of;
use scratchkit_oci::Platform;

const FILES: [&str; 3] = ["/etc/ld.so.conf", "/etc/ld.so.conf.d/a.conf", "/etc/ld.so.conf.d/b.conf"];

fuzz_target!(|input: &[u8]| {
    // One of each byte order.
    for platform in [Platform::Amd64, Platform::S390x] {
        if let Some(entries) = cache::decode(input, platform) {
            assert_eq!(
                cache::decode(&cache::encode(&entries, &cache::Cache::new(), platform), platform),
                Some(entries)
            );
        }
    }
    let tree = tree_of(&FILES, input);
    for folder in conf::folders(&tree) {
        assert!(!folder.path.ends_with('/') && !folder.path.contains(['\n', '#']), "{:?}", folder.path);
        assert!(folder.named_in.iter().all(|file| tree.resolve(file).is_ok()));
    }
});
